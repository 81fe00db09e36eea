"""Finds the strings in JSON without parsing it, since a parsed string can take four times its bytes."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from shared.settings import MIB

_MARK = re.compile(rb'["\[{,]')
_CHARACTERS = re.compile(rb'(?:[^"\\]++|\\.)*+', re.DOTALL)
_COLON = re.compile(rb"\s*+:\s*+")
_LONGEST_KEY = 100
# A pattern holds the GIL, and so every other request, for as long as one match takes.
_MATCHED_AT_ONCE = MIB // 4


class String(NamedTuple):
    """Where a string is, without its quotes. `key` is that of the field whose value it is."""

    key: bytes | None
    start: int
    end: int


def tokens_in(json: bytes) -> Iterator[String | None]:
    """Yield each string, and None for each comma and opening bracket between them."""
    position, previous = 0, None
    while mark := _MARK.search(json, position):
        position = mark.end()
        if mark[0] != b'"':
            yield None
            continue
        end, key = end_of_run(_CHARACTERS, json, position, len(json)), None
        if not json.startswith(b'"', end):
            return
        if previous and _COLON.fullmatch(json, previous.end + 1, mark.start()):
            key = json[previous.start : min(previous.end, previous.start + _LONGEST_KEY)]
        yield (previous := String(key, position, end))
        position = end + 1


def end_of_run(repetition: re.Pattern[bytes], json: bytes, start: int, end: int) -> int:
    """Return how far a repetition of short units reaches."""
    while (run := repetition.match(json, start, min(end, start + _MATCHED_AT_ONCE))) and run.end() > start:
        start = run.end()
    return start
