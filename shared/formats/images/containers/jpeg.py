"""Strips a JPEG, or the first picture of an MPO."""

import re
import struct
from collections.abc import Iterator
from io import BytesIO

from shared.formats.images.containers.parts import (
    Stripped,
    colours_only,
    not_too_many,
    orientation_only,
    take,
    unpack,
)
from shared.formats.model import Undecodable

_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd7\xff]")  # All but those that occur within a scan.
_END, _SCAN, _JFIF, _EXIF, _ICC, _ADOBE = 0xD9, 0xDA, 0xE0, 0xE1, 0xE2, 0xEE
_COMMON_FRAME_HEADERS = {0xC0, 0xC2}
_FRAME_HEADERS = {*_COMMON_FRAME_HEADERS, 0xC1, 0xC3, 0xC9, 0xCA}
_CODING_TABLES = {0xC4, 0xCC, 0xDB, 0xDD}
_PLAIN_JFIF = b"JFIF\0\x01\x01\0\0\x01\0\x01\0\0"  # No resolution and no thumbnail.
_ICC_PREFIX = b"ICC_PROFILE\0"
_ICC_PIECE_BYTES = 65_519
# Encoders write about ten. Each costs a pass over the whole picture, so thousands would hang the decoder.
_MAX_SCANS = 100


def strip_jpeg(data: bytes) -> Stripped:
    body, colour_hints, profile_pieces = BytesIO(), {}, {}
    exif, width, height, channels, scans, is_common = None, 0, 0, 0, 0, False
    for marker, payload, whole in not_too_many(_segments(data)):
        start = bytes(payload[:12])
        if marker in _FRAME_HEADERS:
            if channels:
                raise Undecodable("two frame headers")
            height, width, channels = unpack(">xHHB", payload)
            is_common = marker in _COMMON_FRAME_HEADERS
        if marker == _SCAN or marker in _FRAME_HEADERS or marker in _CODING_TABLES:
            scans += marker == _SCAN
            body.write(whole)
        elif marker == _JFIF and start.startswith(b"JFIF\0"):
            colour_hints[_JFIF] = _segment(_JFIF, _PLAIN_JFIF)
        elif marker == _ADOBE and start.startswith(b"Adobe"):
            colour_hints[_ADOBE] = _segment(_ADOBE, start)
        elif marker == _EXIF and start.startswith(b"Exif\0\0"):
            exif = exif or bytes(payload)
        elif marker == _ICC and start == _ICC_PREFIX:
            profile_pieces[bytes(payload[12:13])] = payload[14:]
    if not 0 < scans <= _MAX_SCANS:
        raise Undecodable(f"{scans} scans")

    head = [b"\xff\xd8", colour_hints.get(_JFIF, b"")]
    if exif := orientation_only(exif):
        head.append(_segment(_EXIF, b"Exif\0\0" + exif))
    profile = b"".join(profile_pieces[number] for number in sorted(profile_pieces))
    head += _profile(colours_only(profile, {1: "L", 4: "CMYK"}.get(channels, "RGB")))
    content = b"".join([*head, colour_hints.get(_ADOBE, b""), body.getbuffer(), b"\xff\xd9"])
    return Stripped(content, (width, height), passes=scans, is_common_jpeg=is_common)


def _segments(data: bytes) -> Iterator[tuple[int, memoryview, memoryview]]:
    """Yield each marker, payload and whole segment, up to the end of the first picture."""
    view, position = memoryview(data), 2
    while found := _MARKER.search(data, position):
        marker = found[0][1]
        if marker == _END:
            return
        payload = take(view, found.end() + 2, int.from_bytes(take(view, found.end(), 2)) - 2)
        position = found.end() + 2 + len(payload)
        if marker == _SCAN:
            following = _MARKER.search(data, position)
            position = following.start() if following else len(data)
        yield marker, payload, view[found.start() : position]
    raise Undecodable("the file is cut short")


def _segment(marker: int, payload: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, len(payload) + 2) + payload


def _profile(profile: bytes) -> Iterator[bytes]:
    starts = range(0, len(profile), _ICC_PIECE_BYTES)
    for number, start in enumerate(starts, 1):
        piece = profile[start : start + _ICC_PIECE_BYTES]
        yield _segment(_ICC, _ICC_PREFIX + bytes([number, len(starts)]) + piece)
