"""Strips a WebP, still or animated."""

import struct
from collections.abc import Iterator
from io import BytesIO
from itertools import islice

from shared.formats.images.parts import (
    Removed,
    Stripped,
    colours_only,
    not_too_many,
    orientation_only,
    take,
    unpack,
)
from shared.formats.model import Undecodable

_PIXELS = {b"ALPH", b"VP8 ", b"VP8L"}
_HAS_PROFILE, _HAS_ALPHA, _HAS_EXIF, _IS_ANIMATED = 0x20, 0x10, 0x08, 0x02


def strip_webp(data: bytes) -> Stripped:
    once: dict[bytes, memoryview] = {}
    body, dropped, frames = BytesIO(), BytesIO(), 0
    declared = take(memoryview(data), 12, int.from_bytes(data[4:8], "little") - 4)
    for name, payload in not_too_many(_riff_chunks(declared)):
        if name == b"ANMF":
            frames += 1
            parts = islice(_riff_chunks(payload[16:]), 2)  # Alpha, if any, and then colour.
            pixels = (_riff_chunk(*chunk) for chunk in parts if chunk[0] in _PIXELS)
            body.write(_riff_chunk(name, b"".join([take(payload, 0, 16), *pixels])))
        elif name not in once and (name in _PIXELS or name in (b"VP8X", b"ICCP", b"EXIF", b"ANIM")):
            once[name] = payload
        else:
            dropped.write(payload)

    picture = b"VP8 " if b"VP8 " in once else b"VP8L"
    features, canvas = unpack("B3x6s", once[b"VP8X"]) if b"VP8X" in once else (0, b"")
    if not ((b"ANIM" in once and frames) if features & _IS_ANIMATED else picture in once):
        raise Undecodable("the file lacks its pixels")
    pictures = bool(frames) + (b"VP8 " in once) + (b"VP8L" in once)
    removed = Removed(dropped.getvalue() + once.get(b"EXIF", b""), data[12 + len(declared) :], pictures > 1)
    if not canvas:
        return Stripped(
            _riff([_riff_chunk(picture, once[picture])]), _size(picture, once[picture]), removed=removed
        )

    profile = colours_only(bytes(once.get(b"ICCP", b"")), "RGB")
    exif = b"" if frames else orientation_only(bytes(once.get(b"EXIF", b"")))
    flags = features & (_HAS_ALPHA | _IS_ANIMATED) | _HAS_PROFILE * bool(profile) | _HAS_EXIF * bool(exif)
    chunks = [_riff_chunk(b"VP8X", struct.pack("<I", flags) + canvas)]
    if profile:
        chunks.append(_riff_chunk(b"ICCP", profile))
    if flags & _IS_ANIMATED:
        chunks += [_riff_chunk(b"ANIM", once[b"ANIM"][:6]), body.getvalue()]
    else:
        frames = 1
        if b"ALPH" in once and picture == b"VP8 " and flags & _HAS_ALPHA:
            chunks.append(_riff_chunk(b"ALPH", once[b"ALPH"]))
        chunks.append(_riff_chunk(picture, once[picture]))
    if exif:
        chunks.append(_riff_chunk(b"EXIF", exif))
    size = int.from_bytes(canvas[:3], "little") + 1, int.from_bytes(canvas[3:], "little") + 1
    return Stripped(_riff(chunks), size, frames, removed=removed)


def _size(name: bytes, payload: memoryview) -> tuple[int, int]:
    if name == b"VP8L":
        (bits,) = unpack("<I", payload, 1)
        return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    width, height = unpack("<HH", payload, 6)
    return width & 0x3FFF, height & 0x3FFF


def _riff_chunks(data: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    position = 0
    while position + 8 <= len(data):
        name, length = unpack("<4sI", data, position)
        yield name, take(data, position + 8, length)
        position += 8 + length + length % 2


def _riff_chunk(name: bytes, payload: bytes | memoryview) -> bytes:
    return b"".join([name, struct.pack("<I", len(payload)), payload, bytes(len(payload) % 2)])


def _riff(chunks: list[bytes]) -> bytes:
    return b"".join([b"RIFF", struct.pack("<I", 4 + sum(map(len, chunks))), b"WEBP", *chunks])
