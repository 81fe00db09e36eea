"""Strips a JPEG, or the first picture of an MPO."""

import re
import struct
from collections.abc import Iterator
from io import BytesIO

from shared.formats.images.parts import (
    Removed,
    Stripped,
    colours_only,
    not_too_many,
    orientation_only,
    take,
    unpack,
)
from shared.formats.images.stripping.directories import orientation_and_resolution
from shared.formats.model import Undecodable

END_MARKER = b"\xff\xd9"

MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd7\xff]")  # All but those that occur within a scan.
_SCAN_OR_END = re.compile(rb"\xff\xda\0[\x08\x0a\x0c\x0e]|" + END_MARKER)
_END, _SCAN, _JFIF, _EXIF, _ICC, _ADOBE = 0xD9, 0xDA, 0xE0, 0xE1, 0xE2, 0xEE
_COMMON_FRAME_HEADERS = {0xC0, 0xC2}
_FRAME_HEADERS = {*_COMMON_FRAME_HEADERS, 0xC1, 0xC3, 0xC9, 0xCA}
_PROGRESSIVE_FRAME_HEADERS = {0xC2, 0xCA}
_ALL_COEFFICIENTS = 2**64 - 1  # A bit for each of the 64 numbers of a block.
_CODING_TABLES = {0xC4, 0xCC, 0xDB, 0xDD}
_PLAIN_JFIF = b"JFIF\0\x01\x01\0\0\x01\0\x01\0\0"  # No resolution and no thumbnail.
_ICC_PREFIX = b"ICC_PROFILE\0"
_ICC_PIECE_BYTES = 65_519
# Encoders write about ten. Each costs a pass over the whole picture, so thousands would hang the decoder.
_MAX_SCANS = 100


def strip_jpeg(data: bytes, keeps_layout: bool = False) -> Stripped:
    """With `keeps_layout` its resolution stays, from which a document may take its size."""
    body, colour_hints, profile_pieces = BytesIO(), {}, {}
    exif, width, height, channels, scans, is_common = None, 0, 0, 0, 0, False
    lacked_end, has_thumbnail, dropped, end = True, False, BytesIO(), 0
    for marker, payload, whole, position in not_too_many(_segments(data)):
        end = position
        start, lacked_end = bytes(payload[:12]), marker != _END
        if marker in _FRAME_HEADERS:
            if channels:
                raise Undecodable("it has two frame headers")
            height, width, channels = unpack(">xHHB", payload)
            is_common = marker in _COMMON_FRAME_HEADERS
        if marker == _SCAN or marker in _FRAME_HEADERS or marker in _CODING_TABLES:
            scans += marker == _SCAN
            body.write(whole)
        elif marker == _JFIF and start.startswith(b"JFIF\0"):
            colour_hints[_JFIF] = _segment(_JFIF, start.ljust(14, b"\0") if keeps_layout else _PLAIN_JFIF)
            has_thumbnail |= any(payload[14:])
        elif marker == _ADOBE and start.startswith(b"Adobe"):
            colour_hints[_ADOBE] = _segment(_ADOBE, start)
        elif marker == _EXIF and start.startswith(b"Exif\0\0"):
            exif = exif or bytes(payload)
            dropped.write(payload)
        elif marker == _ICC and start == _ICC_PREFIX:
            profile_pieces[bytes(payload[12:13])] = payload[14:]
        else:
            dropped.write(payload)
    if not 0 < scans <= _MAX_SCANS:
        raise Undecodable(f"it has {scans} scans of its pixels, and may have from 1 to {_MAX_SCANS}")

    head = [b"\xff\xd8", colour_hints.get(_JFIF, b"")]
    if exif := (orientation_and_resolution if keeps_layout else orientation_only)(exif):
        head.append(_segment(_EXIF, b"Exif\0\0" + exif))
    profile = b"".join(profile_pieces[number] for number in sorted(profile_pieces))
    head += _profile(colours_only(profile, {1: "L", 4: "CMYK"}.get(channels, "RGB")))
    content = b"".join([*head, colour_hints.get(_ADOBE, b""), body.getbuffer(), END_MARKER])
    removed = Removed(dropped.getvalue(), data[end:], has_thumbnail)
    return Stripped(content, (width, height), 1, scans, is_common, lacked_end, removed=removed)


def _segments(data: bytes) -> Iterator[tuple[int, memoryview, memoryview, int]]:
    """Yield each marker, payload, whole segment and its end, up to the end of the first picture.

    That is its end marker or, where the file stops or a trailer stands in the marker's place, its last scan.
    """
    view, position, progress = memoryview(data), 2, _Progress()
    while found := MARKER.search(data, position):
        marker = found[0][1]
        if marker == _END:
            yield marker, view[:0], view[:0], found.end()
            return
        payload = take(view, found.end() + 2, int.from_bytes(take(view, found.end(), 2)) - 2)
        position = found.end() + 2 + len(payload)
        if marker == _SCAN:
            following = MARKER.search(data, position)
            position = following.start() if following else len(data)
        yield marker, payload, view[found.start() : position], position
        progress.note(marker, payload)
        if marker == _SCAN and progress.is_complete and not _SCAN_OR_END.match(data, position):
            return
    raise Undecodable("the file is cut short")


class _Progress:
    """Follows the headers, to tell when the scans have given every channel all its detail."""

    def __init__(self) -> None:
        self._channels, self._is_progressive = 0, False
        self._finished: dict[int, int] = {}

    @property
    def is_complete(self) -> bool:
        return 0 < self._channels == list(self._finished.values()).count(_ALL_COEFFICIENTS)

    def note(self, marker: int, payload: memoryview) -> None:
        if marker in _FRAME_HEADERS:
            (self._channels,) = unpack(">5xB", payload)
            self._is_progressive = marker in _PROGRESSIVE_FRAME_HEADERS
        elif marker == _SCAN:
            (count,) = unpack("B", payload)
            *channels, first, last, precision = unpack("x" + "Bx" * count + "3B", payload)
            bits_to_come = precision & 0x0F
            coefficients = 0 if bits_to_come else (2 << last) - (1 << first)
            for channel in channels:
                given = coefficients if self._is_progressive else _ALL_COEFFICIENTS
                self._finished[channel] = self._finished.get(channel, 0) | given


def _segment(marker: int, payload: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, len(payload) + 2) + payload


def _profile(profile: bytes) -> Iterator[bytes]:
    starts = range(0, len(profile), _ICC_PIECE_BYTES)
    for number, start in enumerate(starts, 1):
        piece = profile[start : start + _ICC_PIECE_BYTES]
        yield _segment(_ICC, _ICC_PREFIX + bytes([number, len(starts)]) + piece)
