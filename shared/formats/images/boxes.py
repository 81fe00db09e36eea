"""Walks the boxes of an ISO base media file, such as an AVIF."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from shared.formats.images.parts import not_too_many, unpack

# The bytes that come before the boxes within each of these.
_PREAMBLE_BYTES = {b"meta": 4, b"stsd": 8, b"av01": 78}


class FileBox(NamedTuple):
    name: bytes
    payload: memoryview
    has_long_header: bool = False

    def write(self) -> bytes:
        if self.has_long_header:
            return (1).to_bytes(4) + self.name + (16 + len(self.payload)).to_bytes(8) + self.payload
        return (8 + len(self.payload)).to_bytes(4) + self.name + self.payload


class Readable(Protocol):
    """Bytes that may be in memory or on disk."""

    def __getitem__(self, place: slice, /) -> bytes | bytearray: ...


class PlacedBox(NamedTuple):
    name: bytes
    start: int
    body: int
    """Where its payload starts."""
    end: int
    is_cut_short: bool


def placed_boxes(data: Readable, start: int, end: int) -> Iterator[PlacedBox]:
    """Yield where each box lies, even one that is cut short, up to any bytes that are no box."""
    while start + 8 <= end:
        header = bytes(data[start : start + 16])
        length, name = unpack(">I4s", header)
        body = start + (16 if length == 1 else 8)
        last = start + (int.from_bytes(header[8:]) if length == 1 else length or end - start)
        if body > min(last, end) or min(name) < ord(" "):
            return
        yield PlacedBox(name, start, body, min(last, end), last > end)
        start = last


def boxes_in(data: bytes | memoryview, *path: bytes) -> Iterator[FileBox]:
    """Yield each box within the first box on this path, up to any bytes that are no box."""
    return not_too_many(_walk(payload_of(data, *path)))


def payload_of(data: bytes | memoryview, *path: bytes) -> memoryview:
    """Return what the first box on this path holds, which is nothing if there is none."""
    for name in path:
        found = next((box.payload for box in boxes_in(data) if box.name == name), b"")
        data = found[_PREAMBLE_BYTES.get(name, 0) :]
    return memoryview(data)


def with_payload(data: memoryview, name: bytes, payload: bytes) -> bytes:
    """Return these boxes, with a new payload in the first of this name."""
    boxes = list(boxes_in(data))
    boxes[[box.name for box in boxes].index(name)] = FileBox(name, memoryview(payload))
    return b"".join(box.write() for box in boxes)


def _walk(data: memoryview) -> Iterator[FileBox]:
    position = 0
    while position + 8 <= len(data):
        length, name = unpack(">I4s", data, position)
        has_long_header = length == 1
        if has_long_header:
            length = int.from_bytes(data[position + 8 : position + 16])
        start = position + (16 if has_long_header else 8)
        position = position + length if length else len(data)
        if not start <= position <= len(data):
            return
        yield FileBox(name, data[start:position], has_long_header)
