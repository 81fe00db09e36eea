"""Reads the tracks of a `moov` box, and overwrites its descriptions. An MP4 and an animated AVIF have one."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, islice, pairwise, repeat
from typing import Protocol

from shared.formats.images.boxes import PlacedBox, Readable, placed_boxes
from shared.formats.images.parts import not_too_many, unpack
from shared.formats.images.ranges import Range
from shared.formats.model import MIB, Undecodable

# A table of a few bytes can declare billions.
MAX_SAMPLES = 2_000_000
# What a player needs of each box that holds others.
_NEEDED = {
    b"moov": (b"mvhd", b"trak", b"mvex", b"iods", b"cmov"),
    b"moof": (b"mfhd", b"traf"),
    b"traf": (b"tfhd", b"tfdt", b"trun", b"sdtp", b"sbgp", b"sgpd", b"subs", b"saiz", b"saio", b"senc"),
    b"trak": (b"tkhd", b"edts", b"tref", b"tapt", b"mdia"),
    b"mdia": (b"mdhd", b"hdlr", b"minf", b"elng"),
}
_DATED = (b"mvhd", b"tkhd", b"mdhd")
_HANDLER_NAME_START = 24


class Writable(Readable, Protocol):
    def __setitem__(self, place: slice, content: bytes, /) -> None: ...


@dataclass(frozen=True)
class MovieTrack:
    data: Readable
    box: PlacedBox

    @property
    def handler(self) -> bytes:
        """Such as `vide` or `soun`."""
        return self._payload(b"mdia", b"hdlr")[8:12]

    @property
    def id(self) -> int:
        header = self._payload(b"tkhd")
        return int.from_bytes(header[20:24] if header[:1] == b"\x01" else header[12:16])

    def table(self, name: bytes) -> bytes:
        return self._payload(b"mdia", b"minf", b"stbl", name)

    def chunks(self) -> Iterator[list[Range]]:
        """Yield the places of the samples of each chunk."""
        same_size, count = unpack(">4xII", sizes := self.table(b"stsz"))
        if count > MAX_SAMPLES:
            raise Undecodable("a track has too many samples")
        lengths = repeat(same_size, count) if same_size else (row[0] for row in _rows(">I", sizes[4:]))
        runs = {first: samples for first, samples, _ in _rows(">III", self.table(b"stsc"))}
        samples = 0
        for number, start in enumerate(self.chunk_starts(), 1):
            samples = runs.get(number, samples)
            yield list(pairwise(accumulate(islice(lengths, samples), initial=start)))

    def chunk_starts(self) -> list[int]:
        wide = self.table(b"co64")
        return [row[0] for row in (_rows(">Q", wide) if wide else _rows(">I", self.table(b"stco")))]

    def _payload(self, *path: bytes) -> bytes:
        box = self.box
        for name in path:
            if not (found := next((each for each in children(self.data, box) if each.name == name), None)):
                return b""
            box = found
        return bytes(self.data[box.body : box.end])


def children(data: Readable, box: PlacedBox) -> Iterator[PlacedBox]:
    return not_too_many(placed_boxes(data, box.body, box.end))


def tracks_in(data: Readable, movie: PlacedBox) -> Iterator[MovieTrack]:
    return (MovieTrack(data, box) for box in children(data, movie) if box.name == b"trak")


def blank_descriptions(data: Writable, parent: PlacedBox) -> bool:
    """Overwrite the tags, dates and names in a movie or a fragment. Return whether all of it was read."""
    end, is_read = parent.body, True
    for box in children(data, parent):
        end = box.end
        if box.name not in _NEEDED[parent.name]:
            blank_box(data, box)
        elif box.name in _NEEDED:
            is_read &= blank_descriptions(data, box)
        elif box.name in _DATED:
            is_wide = data[box.body : box.body + 1] == b"\x01"
            zero(data, box.body + 4, min(box.end, box.body + (20 if is_wide else 12)))
        elif box.name == b"hdlr":
            zero(data, box.body + _HANDLER_NAME_START, box.end)
    zero(data, end, parent.end)
    return is_read and parent.end - end < 8


def blank_box(data: Writable, box: PlacedBox) -> None:
    data[box.start + 4 : box.start + 8] = b"free"
    zero(data, box.body, box.end)


def zero(data: Writable, start: int, end: int) -> None:
    for place in range(start, end, MIB):
        data[place : min(end, place + MIB)] = bytes(min(end - place, MIB))


def _rows(layout: str, table: bytes) -> Iterator[tuple[int, ...]]:
    length = unpack(">4xI", table)[0] * struct.calcsize(layout)
    if length > min(len(table) - 8, MAX_SAMPLES * struct.calcsize(layout)):
        raise Undecodable("a track's index is cut short, or too long")
    return struct.iter_unpack(layout, memoryview(table)[8 : 8 + length])
