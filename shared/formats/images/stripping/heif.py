"""Strips a HEIC or an AVIF down to its primary picture or its animation. The pixels stay at their offsets."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace

from shared.formats.images import movie_boxes
from shared.formats.images.avif import Items
from shared.formats.images.boxes import FileBox, PlacedBox, boxes_in, payload_of, placed_boxes
from shared.formats.images.parts import Removed, not_too_many, take, unpack
from shared.formats.images.ranges import KeptRanges, Range, gaps_between
from shared.formats.images.stripping.blanking import blank_profile
from shared.formats.model import Undecodable

_METADATA_ITEMS = (b"Exif", b"mime", b"uri ")
_DESCRIPTIONS = (b"udes", b"altt", b"crtt", b"mdft", b"uuid")
_ALPHA = (b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha", b"urn:mpeg:hevc:2015:auxid:1")
_IN_FILE, _IN_HEADER = 0, 1
_MOST_THUMBNAILS = 4


@dataclass(frozen=True)
class _Location:
    row: bytes
    method: int
    ranges: list[Range]


class _Header:
    """The `meta` box, which lists a file's items: its pictures, their tiles, and its metadata."""

    def __init__(self, data: bytes) -> None:
        self.items = Items(data)
        meta = self.items.meta
        self._iinf, self._iloc, self._iref = (payload_of(meta, name) for name in (b"iinf", b"iloc", b"iref"))
        self._id = "I" if any(self._iref[:1]) else "H"
        self.entries: dict[int, tuple[bytes, FileBox]] = {}
        for box in boxes_in(self._iinf[8 if any(self._iinf[:1]) else 6 :]):
            item, kind = unpack(">4xI2x4s" if bytes(box.payload[:1]) == b"\x03" else ">4xH2x4s", box.payload)
            self.entries[item] = kind, box
        self.locations = dict(self._locations(len(data)))
        self.references: list[tuple[bytes, int, tuple[int, ...]]] = []
        for box in boxes_in(self._iref[4:]):
            item, count = unpack(f">{self._id}H", box.payload)
            self.references.append(
                (box.name, item, unpack(f">{self._id}H{count}{self._id}", box.payload)[2:])
            )
        if self.items.primary not in self.entries:
            raise Undecodable("it has no primary picture")

    def needed_for(self, picture: int) -> set[int]:
        """Return a picture, its alpha, and the tiles of both."""
        parts: dict[int, list[int]] = {}
        for name, item, targets in self.references:
            if name == b"dimg":
                parts.setdefault(item, []).extend(targets)
            elif name == b"auxl" and self._is_alpha(item):
                for target in targets:
                    parts.setdefault(target, []).append(item)
        needed, waiting = set(), [picture]
        while waiting:
            needed.add(item := waiting.pop())
            waiting += parts.pop(item, ())
        return needed

    def written(self, primary: int, kept: set[int]) -> bytes:
        """Return the box with only these items."""
        entries = [box.write() for item, (_, box) in self.entries.items() if item in kept]
        rows = [location.row for item, location in self.locations.items() if item in kept]
        pitm = payload_of(self.items.meta, b"pitm")
        payloads = {
            b"pitm": bytes(pitm[:4]) + primary.to_bytes(len(pitm[4:8])),
            b"iinf": b"".join([self._iinf[:4], len(entries).to_bytes(4 if self._iinf[0] else 2), *entries]),
            b"iloc": b"".join([self._iloc[:6], len(rows).to_bytes(4 if self._iloc[0] == 2 else 2), *rows]),
            b"iprp": self._properties(kept),
            b"idat": self._inline_data(kept),
        }
        if references := b"".join(self._references(kept)):
            payloads[b"iref"] = bytes(self._iref[:4]) + references
        boxes = (
            box._replace(payload=memoryview(payloads.get(box.name, box.payload))).write()
            for box in boxes_in(self.items.meta)
            if box.name in (b"hdlr", b"dinf", *payloads)
        )
        return _box(b"meta", bytes(4) + b"".join(boxes))

    def _is_alpha(self, item: int) -> bool:
        properties = self.items.properties(item).values()
        return any(box.name == b"auxC" and bytes(box.payload[4:]).startswith(_ALPHA) for box in properties)

    def _locations(self, file_size: int) -> Iterator[tuple[int, _Location]]:
        version, first, second = unpack("B3xBB", self._iloc)
        position, id_bytes, extents = 6, 4 if version == 2 else 2, 0

        def number(length: int) -> int:
            nonlocal position
            position += length
            return int.from_bytes(take(self._iloc, position - length, length))

        for _ in not_too_many(iter(range(number(id_bytes)))):
            row, item = position, number(id_bytes)
            method = number(2) & 15 if version else _IN_FILE
            number(2)
            base, count, ranges = number(second >> 4), number(2), []
            if (extents := extents + count) > len(self._iloc):
                raise Undecodable("the file has too many parts")
            for _ in range(count):
                number(second & 15 if version else 0)
                start = base + number(first >> 4)
                ranges.append((start, start + (number(first & 15) or file_size)))
            yield item, _Location(bytes(self._iloc[row:position]), method, ranges)

    def _references(self, kept: set[int]) -> Iterator[bytes]:
        for name, item, targets in self.references:
            if item in kept and (left := [target for target in targets if target in kept]):
                yield _box(name, struct.pack(f">{self._id}H{len(left)}{self._id}", item, len(left), *left))

    def _properties(self, kept: set[int]) -> bytes:
        """Properties are known by their numbers, so one that goes leaves an empty box in its place."""
        links = self.items.links
        links = replace(links, of_item={item: own for item, own in links.of_item.items() if item in kept})
        used = {number for item in links.of_item for number in links.numbers(item)}
        listed = []
        for number, box in enumerate(boxes_in(self.items.meta, b"iprp", b"ipco"), 1):
            payload = memoryview(bytearray(box.payload))
            if number not in used or box.name in _DESCRIPTIONS:
                listed.append(_box(b"free", bytes(len(payload))))
                continue
            if box.name == b"colr" and bytes(payload[:4]) != b"nclx":
                blank_profile(payload[4:])
            listed.append(box._replace(payload=payload).write())
        return _box(b"ipco", b"".join(listed)) + _box(b"ipma", links.write())

    def _inline_data(self, kept: set[int]) -> bytes:
        data = bytearray(payload_of(self.items.meta, b"idat"))
        for start, end in gaps_between(self.ranges_of(kept, _IN_HEADER), 0, len(data)):
            data[start:end] = bytes(end - start)
        return bytes(data)

    def ranges_of(self, items: set[int], method: int) -> list[Range]:
        locations = [location for item, location in self.locations.items() if item in items]
        if any(location.method not in (_IN_FILE, _IN_HEADER) for location in locations):
            raise Undecodable("its picture is stored inside another of its items")
        return [each for location in locations if location.method == method for each in location.ranges]


def strip_heif(data: bytes, is_avif: bool) -> tuple[bytes, Removed]:
    header = _Header(data)
    primary = header.items.primary
    content, removed = _with_only(data, header, primary, is_animated=is_avif and data[8:12] != b"avif")
    thumbnails = [item for name, item, of in header.references if name == b"thmb" and primary in of]
    thumbnails = thumbnails[:_MOST_THUMBNAILS]
    known = set().union(*map(header.needed_for, [primary, *thumbnails]))
    has_further = removed.has_further_pictures or any(
        item not in known and kind not in _METADATA_ITEMS for item, (kind, _) in header.entries.items()
    )
    return content, replace(
        removed,
        has_further_pictures=has_further,
        thumbnails=lambda: (_with_only(data, header, item, is_animated=False)[0] for item in thumbnails),
    )


def _with_only(data: bytes, header: _Header, picture: int, is_animated: bool) -> tuple[bytes, Removed]:
    boxes = list(not_too_many(placed_boxes(data, 0, len(data))))
    if not (meta := next((box for box in boxes if box.name == b"meta"), None)):
        raise Undecodable("its header is damaged")
    movie = next((box for box in boxes if box.name == b"moov"), None)
    played = movie if is_animated else None
    end = max(box.end for box in boxes if box.name in (b"meta", b"mdat") or box is played)
    items, kept = header.needed_for(picture), KeptRanges(data)
    ranges = header.ranges_of(items, _IN_FILE)
    for box in boxes:
        if box is meta:
            kept.rewrite(box.start, _padded(header.written(picture, items), box.end - box.start))
        elif box is played:
            _keep_animation(data, box, kept, ranges)
        elif box.name in (b"ftyp", b"mdat") and box.start < end:
            kept.keep(box.start, box.end if box is boxes[0] else box.body)
        elif box.start < end:
            kept.rewrite(box.start, struct.pack(">I4s", box.end - box.start, b"free"))
    for each in ranges:
        kept.keep(*each)
    content, removed = kept.copy(end, least_length=end)
    return content, replace(removed, has_further_pictures=movie is not played)


def _keep_animation(data: bytes, movie: PlacedBox, kept: KeptRanges, still: list[Range]) -> None:
    tracks = list(movie_boxes.tracks_in(data, movie))
    if sorted(track.handler for track in tracks) not in ([b"pict"], [b"auxv", b"pict"], [b"pict", b"pict"]):
        raise Undecodable("it has further tracks")
    frames = {frame for track in tracks for chunk in track.chunks() for frame in chunk}
    if not frames.issuperset(still):
        raise Undecodable("its still picture is not one of its frames")
    for frame in frames:
        kept.keep(*frame)
    copy = bytearray(data[movie.start : movie.end])
    movie_boxes.blank_descriptions(copy, next(placed_boxes(copy, 0, len(copy))))
    kept.rewrite(movie.start, bytes(copy))


def _box(name: bytes, payload: bytes) -> bytes:
    return FileBox(name, memoryview(payload)).write()


def _padded(box: bytes, length: int) -> bytes:
    spare = length - len(box)
    if spare and spare < 8:
        raise Undecodable("its header cannot be rewritten in place")
    return box + (_box(b"free", bytes(spare - 8)) if spare else b"")
