"""Copies a file whose parts must stay at their offsets, with zeros in place of all that is not kept."""

from collections.abc import Iterable, Iterator

from shared.formats.images.parts import Removed
from shared.formats.model import Undecodable

Range = tuple[int, int]


def gaps_between(ranges: Iterable[Range], start: int, end: int) -> Iterator[Range]:
    """Yield the stretches from `start` to `end` that none of the ranges covers."""
    for first, last in [*sorted(ranges), (end, end)]:
        if start < min(first, end):
            yield start, min(first, end)
        start = max(start, last)


class KeptRanges:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._ranges: list[Range] = []
        self._rewritten: dict[int, bytes] = {}

    def keep(self, start: int, end: int) -> None:
        """Keep as much of this range as the file has."""
        if start < min(end, len(self._data)):
            self._ranges.append((start, min(end, len(self._data))))

    def rewrite(self, start: int, content: bytes) -> None:
        self._rewritten[start] = content

    def copy(self, known_end: int, least_length: int = 0) -> tuple[bytes, Removed]:
        """Return the copy and what it lacks. Whatever follows `known_end` is no part of the file's format."""
        rewritten = [(start, start + len(content)) for start, content in self._rewritten.items()]
        ranges = self._ranges + rewritten
        length = max(least_length, *(end for _, end in ranges))
        if _covered(ranges, length) != _covered(self._ranges, length) + sum(b - a for a, b in rewritten):
            raise Undecodable("its headers overlap its pixels")
        copy, dropped = bytearray(self._data[:length]), []
        known_end = max(known_end, length)
        for start, end in gaps_between(ranges, 0, known_end):
            dropped.append(self._data[start:end].rstrip(b"\0"))
            copy[start:end] = bytes(max(0, min(end, length) - start))
        for start, content in self._rewritten.items():
            copy[start : start + len(content)] = content
        return bytes(copy), Removed(b"".join(dropped), self._data[known_end:])


def _covered(ranges: list[Range], length: int) -> int:
    return length - sum(end - start for start, end in gaps_between(ranges, 0, length))
