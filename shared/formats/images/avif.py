"""Reads an AVIF's crop box and colour tag, which Pillow ignores, and mends what older encoders wrote."""

import struct
from dataclasses import dataclass
from fractions import Fraction

from shared.formats.images.boxes import FileBox, boxes_in, payload_of, with_payload
from shared.formats.images.parts import not_too_many, unpack
from shared.formats.pixels.colour_tags import ColourTag
from shared.formats.pixels.picture import Box, Size

_TRACK_PROPERTIES = (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"av01")
_MOST_LINKS = 255  # Their count is one byte.


@dataclass(frozen=True)
class _Links:
    """An `ipma` box, which lists the properties of each item by their numbers, counted from 1."""

    header: bytes
    of_item: dict[int, list[int]]

    @classmethod
    def read(cls, box: memoryview) -> "_Links":
        header, count = unpack(">4sI", box)
        links, position = cls(header, {}), 8
        for _ in not_too_many(iter(range(count))):
            item, length = unpack(links._layout(0), box, position)
            links.of_item[item] = list(unpack(links._layout(length), box, position)[2:])
            position += struct.calcsize(links._layout(length))
        return links

    @classmethod
    def joined(cls, lists: list["_Links"]) -> "_Links":
        """Some encoders write a box for each item."""
        if len(headers := {each.header for each in lists} or {bytes(4)}) == 1:
            return cls(headers.pop(), {item: own for each in lists for item, own in each.of_item.items()})
        widened = {
            item: own if each._is_wide else [(link & 0x80) << 8 | link & 0x7F for link in own]
            for each in lists
            for item, own in each.of_item.items()
        }
        return cls(b"\x01\0\0\x01", widened)

    def numbers(self, item: int) -> list[int]:
        # The top bit marks a property that a reader must understand.
        return [link & (0x7FFF if self._is_wide else 0x7F) for link in self.of_item.get(item, ())]

    def write(self) -> bytes:
        rows = (
            struct.pack(self._layout(len(links)), item, len(links), *links)
            for item, links in self.of_item.items()
        )
        return self.header + len(self.of_item).to_bytes(4) + b"".join(rows)

    @property
    def _is_wide(self) -> bool:
        return bool(self.header[3] & 1)

    def _layout(self, length: int) -> str:
        return f">{'I' if self.header[0] else 'H'}B{length}{'H' if self._is_wide else 'B'}"


class Items:
    """The still pictures of a file, with their properties."""

    def __init__(self, content: bytes) -> None:
        self.meta = payload_of(content, b"meta")
        lists = [_Links.read(box.payload) for box in boxes_in(self.meta, b"iprp") if box.name == b"ipma"]
        self.links, self.has_several_lists = _Links.joined(lists), len(lists) > 1
        self.primary = int.from_bytes(payload_of(self.meta, b"pitm")[4:8])
        self._listed = dict(enumerate(boxes_in(self.meta, b"iprp", b"ipco"), 1))

    def properties(self, item: int) -> dict[int, FileBox]:
        return {number: self._listed[number] for number in self.links.numbers(item) if number in self._listed}


def properties_of(content: bytes, is_animated: bool) -> list[FileBox]:
    """Return the boxes that describe the picture, or the frames, that a viewer shows."""
    if is_animated:
        return list(boxes_in(content, *_TRACK_PROPERTIES))
    items = Items(content)
    return list(items.properties(items.primary).values())


def colour_tag(properties: list[FileBox]) -> ColourTag | None:
    tags = (box.payload for box in properties if box.name == b"colr" and bytes(box.payload[:4]) == b"nclx")
    return next((ColourTag(*unpack(">4xHH", tag)) for tag in tags), None)


def crop_box(properties: list[FileBox], size: Size) -> Box | None:
    """Return the part of the stored picture that is shown. An impossible one is ignored, as in a browser."""
    numbers = next((unpack(">4IiIiI", box.payload) for box in properties if box.name == b"clap"), None)
    if numbers is None or 0 in numbers[1::2]:
        return None
    width, height, across, down = map(Fraction, numbers[::2], numbers[1::2])
    left, top = int(across + (size[0] - width) / 2), int(down + (size[1] - height) / 2)
    right, bottom = left + round(width), top + round(height)
    is_possible = 0 <= left < right <= size[0] and 0 <= top < bottom <= size[1]
    return (left, top, right, bottom) if is_possible else None


def with_alpha_size(content: bytes) -> bytes:
    """Return the file with a size for its alpha and one list of properties. Only Pillow demands them."""
    items = Items(content)
    sizes = [number for number, box in items.properties(items.primary).items() if box.name == b"ispe"]
    links = dict(items.links.of_item)
    for item, own in items.links.of_item.items():
        names = {box.name for box in items.properties(item).values()}
        if b"auxC" in names and b"ispe" not in names:
            links[item] = [*sizes[:1], *own][:_MOST_LINKS]
    if links == items.links.of_item and not items.has_several_lists:
        return content

    ipma = _Links(items.links.header, links).write()
    others = (box.write() for box in boxes_in(items.meta, b"iprp") if box.name != b"ipma")
    iprp = b"".join(others) + FileBox(b"ipma", memoryview(ipma)).write()
    meta = FileBox(b"meta", memoryview(bytes(4) + with_payload(items.meta, b"iprp", iprp)))
    # Items are found by their place in the file, so the old box stays as padding and the new one goes last.
    kept = (box._replace(name=b"free") if box.name == b"meta" else box for box in boxes_in(content))
    return b"".join(box.write() for box in (*kept, meta))
