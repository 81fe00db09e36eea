"""Reads the directories of tags that make up a TIFF or a block of EXIF."""

import struct
from dataclasses import dataclass

from PIL.ExifTags import Base as Tag

from shared.formats.images.parts import orientation_only, take, unpack
from shared.formats.model import Undecodable
from shared.formats.pixels.exif import orientation_in

_SHORT, _RATIONAL = 3, 5
_WHOLE_NUMBERS = {1: "B", 3: "H", 4: "I", 13: "I", 16: "Q", 18: "Q"}
_BYTES_OF_TYPE = dict(enumerate((1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8), 1))
# Directories can share their entries and their values, so a small file could ask for endless reading.
_MOST_READ = 2_000_000


@dataclass(frozen=True)
class Entry:
    kind: int
    start: int
    end: int
    """Its value lies from `start` to here, which is inside the entry if the value is short."""
    is_inline: bool
    whole: bytes


@dataclass(frozen=True)
class Directory:
    start: int
    end: int
    entries: dict[int, Entry]
    following: int


class Directories:
    def __init__(self, data: bytes) -> None:
        self._data, self._order = data, "<" if data.startswith(b"II") else ">"
        is_big = b"+" in data[2:4]
        self._count, self._offset = (self._order + code for code in ("QQ" if is_big else "HI"))
        self._entry = struct.Struct(self._order + ("HHQQ" if is_big else "HHII"))
        self._word = struct.calcsize(self._offset)
        self._left = _MOST_READ
        self.header_bytes = 2 * self._word
        self.first: int = unpack(self._offset, data, self._word)[0]

    def read(self, start: int) -> Directory:
        (count,) = unpack(self._count, self._data, start)
        first, size, entries = start + struct.calcsize(self._count), self._entry.size, {}
        last = first + count * size
        take(memoryview(self._data), first, count * size)
        self._spend(count)
        for place in range(first, last, size):
            tag, kind, values, offset = self._entry.unpack_from(self._data, place)
            length = values * _BYTES_OF_TYPE.get(kind, 0)
            is_inline = length <= self._word
            value = place + size - self._word if is_inline else offset
            entries[tag] = Entry(kind, value, value + length, is_inline, self._data[place : place + size])
        following = unpack(self._offset, self._data, last)[0] if last + self._word <= len(self._data) else 0
        return Directory(start, last + self._word, entries, following)

    def numbers(self, directory: Directory, tag: int) -> tuple[int, ...]:
        """Return a tag's whole numbers, of which a missing tag has none."""
        entry = directory.entries.get(tag)
        if entry is None or entry.kind not in _WHOLE_NUMBERS:
            return ()
        count = (entry.end - entry.start) // _BYTES_OF_TYPE[entry.kind]
        self._spend(count)
        return unpack(f"{self._order}{count}{_WHOLE_NUMBERS[entry.kind]}", self._data, entry.start)

    def fraction(self, directory: Directory, tag: int) -> tuple[int, ...]:
        entry = directory.entries.get(tag)
        return (
            unpack(self._order + "II", self._data, entry.start) if entry and entry.kind == _RATIONAL else ()
        )

    def written(self, entries: list[Entry], following: int) -> bytes:
        rows = b"".join(entry.whole for entry in entries)
        return struct.pack(self._count, len(entries)) + rows + struct.pack(self._offset, following)

    def _spend(self, count: int) -> None:
        self._left -= count
        if self._left < 0:
            raise Undecodable("the file has too many parts")


def orientation_and_resolution(exif: bytes | None) -> bytes:
    """Return EXIF with only the tags by which a document lays the picture out."""
    try:
        file = Directories((exif or b"").removeprefix(b"Exif\0\0"))
        first = file.read(file.first)
        across, down = file.fraction(first, Tag.XResolution), file.fraction(first, Tag.YResolution)
        unit = file.numbers(first, Tag.ResolutionUnit)
    except Undecodable:
        return orientation_only(exif)
    if not (across and down):
        return orientation_only(exif)
    values = 8 + 2 + 4 * 12 + 4
    rows = [
        struct.pack(">HHIH2x", Tag.Orientation, _SHORT, 1, orientation_in(exif)),
        struct.pack(">HHII", Tag.XResolution, _RATIONAL, 1, values),
        struct.pack(">HHII", Tag.YResolution, _RATIONAL, 1, values + 8),
        struct.pack(">HHIH2x", Tag.ResolutionUnit, _SHORT, 1, unit[0] if unit in ((1,), (3,)) else 2),
    ]
    return b"MM\0*" + struct.pack(">IH", 8, 4) + b"".join(rows) + struct.pack(">4x4I", *across, *down)
