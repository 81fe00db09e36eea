"""Overwrites a picture's metadata in place, for a picture that is damaged or that must keep its length.

Each function reads as far as it can, and returns where the picture ends.
"""

import re
import struct
import zlib

from shared.formats.images.parts import orientation_only
from shared.formats.images.stripping.jpeg import MARKER

_JFIF, _EXIF, _ICC, _ADOBE, _LAST_APPLICATION, _COMMENT, _END = 0xE0, 0xE1, 0xE2, 0xEE, 0xEF, 0xFE, 0xD9
_SHOWN_PNG_CHUNKS = {
    *(b"IHDR", b"PLTE", b"IDAT", b"tRNS", b"acTL", b"fcTL", b"fdAT", b"pHYs"),
    *(b"sRGB", b"gAMA", b"cHRM", b"cICP", b"sBIT", b"bKGD"),
}
_SHOWN_WEBP_CHUNKS = {b"VP8X", b"VP8 ", b"VP8L", b"ALPH", b"ANIM", b"ANMF", b"ICCP"}
_HAS_EXIF_OR_XMP = 0x0C
_DEVICE_TAGS = (b"mmod", b"meta")
_TEXT_TYPES = (b"desc", b"text", b"mluc")
_AS_SPACES = b"\0" + b" " * 255
# The EXIF that `blank_jpeg` writes has one tag, the orientation.
_METADATA = re.compile(
    rb"(?:Exif\0\0|eXIf|EXIF....)(?!MM\0\*\0\0\0\x08\0\x01\x01\x12)(?:II\*|MM\0)|<x:xmpmeta", re.DOTALL
)


def has_metadata(content: bytes) -> bool:
    """Tell whether EXIF or XMP is left where the damage kept it from being found."""
    return _METADATA.search(content) is not None


def blank_jpeg(data: memoryview) -> int:
    position = 2
    while found := MARKER.search(data, position):
        marker, position = data[found.start() + 1], found.end()
        if marker == _END:
            return position
        length = max(2, int.from_bytes(data[position : position + 2]))
        payload, position = data[position + 2 : position + length], position + length
        start = bytes(payload[:13])
        if marker == _ICC and start.startswith(b"ICC_PROFILE\0"):
            if start.endswith(b"\x01"):
                blank_profile(payload[14:])
        elif (marker, start[:5]) in ((_JFIF, b"JFIF\0"), (_ADOBE, b"Adobe")):
            _fill(payload, start[:12])
        elif marker == _EXIF and start.startswith(b"Exif\0\0") and (exif := orientation_only(bytes(payload))):
            _fill(payload, b"Exif\0\0" + exif)
        elif _JFIF <= marker <= _LAST_APPLICATION or marker == _COMMENT:
            _fill(payload)
    return len(data)


def blank_png(data: memoryview) -> int:
    position = 8
    while position + 8 <= len(data):
        length, name = struct.unpack_from(">I4s", data, position)
        end = position + 12 + length
        if name == b"IEND":
            return min(end, len(data))
        if not name.isalpha():
            break
        if name not in _SHOWN_PNG_CHUNKS:
            # Readers pass over a private chunk.
            _fill(data[position + 4 : end], b"blNk")
            if end <= len(data):
                data[end - 4 : end] = zlib.crc32(data[position + 4 : end - 4]).to_bytes(4)
        position = end
    return len(data)


def blank_webp(data: memoryview) -> int:
    position, declared = 12, 8 + int.from_bytes(data[4:8], "little")
    while position + 8 <= len(data) and position != declared:
        name, length = struct.unpack_from("<4sI", data, position)
        if not name.replace(b" ", b"").isalnum():
            break
        if name == b"VP8X" and position + 8 < len(data):
            data[position + 8] &= ~_HAS_EXIF_OR_XMP
        elif name == b"ICCP":
            blank_profile(data[position + 8 : position + 8 + length])
        elif name not in _SHOWN_WEBP_CHUNKS:
            _fill(data[position : position + 8 + length], struct.pack("<4sI", b"JUNK", length))
        position += 8 + length + length % 2
    return declared if position == declared else len(data)


def blank_profile(profile: memoryview) -> None:
    """Overwrite what a colour profile says in words, and of the device that it was made for."""
    table = bytes(profile[132 : 132 + 12 * min(int.from_bytes(profile[128:132]), 100)])
    tags = list(struct.iter_unpack(">4sII", table[: len(table) // 12 * 12]))
    described = [tag for tag in tags if tag[0] in _DEVICE_TAGS or profile[tag[1] :][:4] in _TEXT_TYPES]
    colours = [(tag[1], tag[1] + tag[2]) for tag in tags if tag not in described]
    for _, start, size in described:
        if not any(first < start + size and start < last for first, last in colours):
            _blank_tag(profile[start : start + size])


def _blank_tag(tag: memoryview) -> None:
    """Turn a text into spaces, so that the lengths which its tag declares stay true."""
    kind, count = bytes(tag[:4]), int.from_bytes(tag[8:12])
    if kind not in _TEXT_TYPES:
        _fill(tag[8:])
        return
    text = tag[16 + 12 * count :] if kind == b"mluc" else tag[12 : 12 + count] if kind == b"desc" else tag[8:]
    text[:] = bytes(text).translate(_AS_SPACES)
    if kind == b"desc":
        _fill(tag[12 + count :])  # Its translations.


def _fill(data: memoryview, start: bytes = b"") -> None:
    data[:] = start[: len(data)].ljust(len(data), b"\0")
