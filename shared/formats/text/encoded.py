"""Finds where a text holds an encoded file, and writes another file in the same manner.

A file may be in a `data:` address, in a part of an e-mail, or in base64 that starts with a format's
signature, as in a vCard or a notebook.
"""

import binascii
import html
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from urllib.parse import quote, unquote_to_bytes

from shared.formats import registry
from shared.formats.model import HEAD_BYTES
from shared.formats.text import TEXT_FORMATS, as_text

# Anything shorter is a placeholder or an example, and too short for a picture of anything.
SHORTEST_FILE = 48

_SHORTEST_LINE, _LONGEST_LINE = 20, 200
# HTML, addresses, JSON and scripts each have a way to escape a digit.
_DIGITS = (
    r"[A-Za-z0-9+/]++|\\/|(?:%|\\u00|\\x|&#x(?=..;))(?i:2[bf]|3\d|[46][1-9a-f]|[57][\da]);?"
    r"|&#(?:4[3789]|5[0-7]|6[5-9]|[78]\d|9[0789]|1[01]\d|12[0-2]);"
)
_SPACE = r"[ \t\r\n\f]|\\[rnt]|%0[ADad]|%20|&#(?:1[03]|x0?[ADad]);"
_LINE = re.compile(f"(?:{_DIGITS})++")
_SPACES = re.compile(f"(?:{_SPACE})*+")
# Source code and notebooks put each line in quotes of its own.
_LINE_BREAK = re.compile(rf"""(?:{_SPACE})*+(["'])[ ,+]*+\r?\n[ \t+]*+b?\1|(?:{_SPACE})++""")
_DIGITS_AND_SPACES = re.compile(f"(?:{_DIGITS}|{_SPACE})*+")
_PADDING = re.compile(rf"(?:(?:{_SPACE}){{0,4}}(?:=|%3[Dd]|\\u003[Dd]|\\x3[Dd]|&#61;|&#x3[Dd];)){{0,2}}")
_AFTER_A_LAST_LINE = re.compile(rf"""(?:{_SPACE})*?(?:[\r\n"')<>]|\\"|\Z)""")
_CLOSING_QUOTE = re.compile(rf"""(?:{_SPACE})*+\\?["')]""")
_SIZE_IN_A_SOURCE_SET = re.compile(r"\s\d{1,5}[wx]\Z")
_BACKSLASHED = re.compile(r"\\(?:u00|x)([0-9A-Fa-f]{2})|\\[rnt]")
_NOT_A_DIGIT = re.compile(rb"[^A-Za-z0-9+/]+")

_BASE64_ADDRESS = re.compile(r"data:[^,<>]{0,200};\s*base64\s*,\s*", re.IGNORECASE)
_PLAIN_ADDRESS = re.compile(
    r"""(?:(")|(')|url\(\s*)data:(?![^,]{0,200}base64)[^,"'<>]{0,200},((?(1)[^"]*|(?(2)[^']*|[^)]*)))""",
    re.IGNORECASE,
)
# A vCard's first line of digits is as short as the name before it leaves room for.
_BARE_START = re.compile(
    r"(?<![A-Za-z0-9+/\\])(?:[A-Za-z0-9+/\\]{40}|(?<=:)[A-Za-z0-9+/]{0,39}\r?\n [A-Za-z0-9+/]{40})"
)
_JSON_STRING = r'"(?:[^"\\]++|\\.)*+"'
_NOTEBOOK_DRAWING = re.compile(rf'"image/svg\+xml":\s*({_JSON_STRING}|\[(?:\s*+{_JSON_STRING},?)++\s*\])')
_ELEMENT_START = re.compile(r"(?:(?<=>)|(?<=\[CDATA\[))\s*+[A-Za-z0-9+/]{40}")


@dataclass(frozen=True)
class EncodedFile:
    start: int
    end: int
    content: bytes = field(repr=False)
    encode: Callable[[bytes], str]
    """Returns what would stand between `start` and `end` for another file."""
    charset: str | None = None
    """The encoding that an e-mail declares for it."""


def base64_addresses(text: str) -> Iterator[EncodedFile]:
    position = 0
    while address := _BASE64_ADDRESS.search(text, position):
        start, is_quoted = address.end(), text.endswith(('"', "'", "("), 0, address.start())
        longest = _end_of(_DIGITS_AND_SPACES, text, start)
        position = _end_of_lines(text, start)
        is_closed = is_quoted and _CLOSING_QUOTE.match(text, _end_of(_PADDING, text, longest))
        # Between quotes, a browser passes over white space wherever it is. Elsewhere, words may follow.
        if is_closed and not _SIZE_IN_A_SOURCE_SET.search(text, start, longest):
            position = _end_of(_PADDING, text, longest)
        if len((file := base64_file(text, start, position)).content) >= SHORTEST_FILE:
            yield file


def plain_addresses(markup: str) -> Iterator[EncodedFile]:
    for address in _PLAIN_ADDRESS.finditer(markup):
        if len(content := unquote_to_bytes(html.unescape(address[3]))) >= SHORTEST_FILE:
            yield EncodedFile(*address.span(3), content, partial(quote, safe=""))


def bare_files(text: str, *, is_markup: bool = False) -> Iterator[EncodedFile]:
    """Yield the base64 that starts with a format's signature. In markup, it must be an element's content."""
    position = 0
    while found := (_ELEMENT_START if is_markup else _BARE_START).search(text, position):
        start = _end_of(_SPACES, text, found.start())
        end = _end_of_lines(text, start)
        if has_signature(decode_base64(text[start : min(end, start + HEAD_BYTES)])):
            if len((file := base64_file(text, start, end)).content) >= SHORTEST_FILE:
                yield file
            position = end
        else:
            position = max(end, found.end())


def notebook_drawings(text: str) -> Iterator[EncodedFile]:
    """Yield each SVG in a notebook's output, which is a string or a list of lines and not base64."""
    for found in _NOTEBOOK_DRAWING.finditer(text):
        with suppress(ValueError):
            if has_signature(content := "".join(json.loads(found[1])).encode()):
                yield EncodedFile(*found.span(1), content, lambda copy: json.dumps(as_text(copy)))


def without_overlaps(*kinds: Iterable[EncodedFile]) -> list[EncodedFile]:
    """Put files in order, and drop each that begins inside another."""
    kept: list[EncodedFile] = []
    for file in sorted((file for kind in kinds for file in kind), key=lambda file: file.start):
        if not kept or file.start >= kept[-1].end:
            kept.append(file)
    return kept


def has_signature(content: bytes) -> bool:
    """Tell a file of a format that can be judged from a key, a token or a hash."""
    head = content[:HEAD_BYTES]
    types = (each.recognise(head) for each in registry.FORMATS if each not in TEXT_FORMATS)
    file_type = next(filter(None, types), None)
    # A frame of MP3 starts with only eleven fixed bits, as one key in a few thousand does.
    return bool(file_type and file_type.kind != "other" and (head[0] != 0xFF or file_type.kind == "image"))


def base64_file(text: str, start: int, end: int) -> EncodedFile:
    return EncodedFile(start, end, decode_base64(text[start:end]), partial(_as_base64, text, start, end))


def decode_base64(text: str) -> bytes:
    plain = _BACKSLASHED.sub(lambda escape: f"%{escape[1] or '20'}", html.unescape(text))
    digits = _NOT_A_DIGIT.sub(b"", unquote_to_bytes(plain))
    # Browsers ask for no padding. One digit on its own holds no byte.
    return binascii.a2b_base64((digits[:-1] if len(digits) % 4 == 1 else digits) + b"==")


def _end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start


def _end_of_lines(text: str, start: int) -> int:
    """Return where base64 ends, be it one line or many. The words after it look like base64 too."""
    end = _end_of(_LINE, text, start)
    length, least_length = end - start, 0
    # Only the first line and the last are shorter than the others. Escapes make a line look longer.
    while least_length <= length <= _LONGEST_LINE and (gap := _LINE_BREAK.match(text, end)):
        if not (line := _LINE.match(text, gap.end())):
            break
        padded = _end_of(_PADDING, text, line.end())
        if len(line[0]) < _SHORTEST_LINE and not _AFTER_A_LAST_LINE.match(text, padded):
            break
        is_plain = not any(mark in text[end - length : end] for mark in "\\%&")
        least_length = max(_SHORTEST_LINE, length if is_plain else 0)
        end, length = line.end(), len(line[0])
    return _end_of(_PADDING, text, end)


def _as_base64(text: str, start: int, end: int, content: bytes) -> str:
    """Encode a file with the lengths of line and the line breaks of the one that it replaces."""
    digits = binascii.b2a_base64(content, newline=False).decode()
    first = _end_of(_LINE, text, start) - start
    gap = _LINE_BREAK.match(text, start + first, end)
    if not gap or gap.end() == end:
        return digits
    width = max(first, _end_of(_LINE, text, gap.end()) - gap.end(), _SHORTEST_LINE)
    lines = (digits[offset : offset + width] for offset in range(first, len(digits), width))
    return gap[0].join([digits[:first], *lines])
