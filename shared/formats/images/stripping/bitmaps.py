"""Strips the pictures of Windows: a BMP, and an icon."""

import struct
from dataclasses import replace
from io import BytesIO

from PIL.IcoImagePlugin import IcoFile

from shared.formats.images.parts import Removed, unpack
from shared.formats.images.ranges import KeptRanges
from shared.formats.images.stripping.png import strip_png
from shared.formats.model import Undecodable, decoder_errors

_FILE_HEADER, _OLDEST_HEADER, _USUAL_HEADER, _HEADER_WITH_PROFILE = 14, 12, 40, 124
_RUN_LENGTHS, _MASK_BYTES = (1, 2), {0: 0, 3: 12, 6: 16}
_ICON_HEADER, _ICON_ENTRY = 6, 16


def strip_bmp(data: bytes) -> tuple[bytes, Removed]:
    """Drop what lies around the pixels, and a profile or the path of one, which the views ignore."""
    (start,) = unpack("<I", data, 10)
    head_bytes, pixel_bytes, _ = _layout(data, _FILE_HEADER)
    # Some writers leave the palette out of the offset, or give none.
    start = max(start, _FILE_HEADER + head_bytes) if start <= _FILE_HEADER + data[_FILE_HEADER] else start
    end = min(start + pixel_bytes, len(data))
    head = bytearray(data[: min(start, _FILE_HEADER + head_bytes)])
    known_end = end
    if head[_FILE_HEADER] == _HEADER_WITH_PROFILE and data[70:74] in (b"DEBM", b"KNIL"):
        known_end = _FILE_HEADER + sum(unpack("<II", data, 126))
        head[70:74], head[126:134] = b"BGRs", bytes(8)
    if end < len(data):
        head[2:6] = end.to_bytes(4, "little")
    kept = KeptRanges(data)
    kept.rewrite(0, bytes(head))
    kept.keep(start, end)
    return kept.copy(known_end)


def strip_ico(data: bytes) -> tuple[bytes, Removed]:
    """Keep only the picture that is judged, which is the largest."""
    with decoder_errors():
        entries = IcoFile(BytesIO(data)).entry
    start = entries[0].offset
    if data.startswith(b"\x89PNG", start):
        stripped = strip_png(data[start:], keeps_layout=True)
        picture, removed = stripped.content, stripped.removed
    else:
        head_bytes, pixel_bytes, mask_bytes = _layout(data, start)
        # The height that an icon declares counts its picture and its mask.
        end = start + head_bytes + (pixel_bytes + mask_bytes) // 2
        picture, removed = data[start:end], Removed(tail=data[end:])
    rows = range(_ICON_HEADER, _ICON_HEADER + _ICON_ENTRY * len(entries), _ICON_ENTRY)
    row = next(row for row in rows if unpack("<I", data, row + 12) == (start,))
    header = struct.pack("<3H8sII", 0, 1, 1, data[row : row + 8], len(picture), _ICON_HEADER + _ICON_ENTRY)
    inside = data[rows.stop : start] + removed.inside
    return header + picture, replace(removed, inside=inside, has_further_pictures=len(entries) > 1)


def _layout(data: bytes, start: int) -> tuple[int, int, int]:
    """Return the length of a bitmap's header and palette, of its pixels, and of a mask of its size."""
    (header,) = unpack("<I", data, start)
    if header == _OLDEST_HEADER:
        width, height, depth = unpack("<HH2xH", data, start + 4)
        compression = declared = colours = 0
    else:
        width, height, depth, compression, declared, colours = unpack("<ii2xHII8xI", data, start + 4)
    if compression not in (*_RUN_LENGTHS, *_MASK_BYTES):
        raise Undecodable("its pixels are compressed in an unknown way")
    palette = (colours or (2**depth if depth <= 8 else 0)) * (3 if header == _OLDEST_HEADER else 4)
    masks = _MASK_BYTES.get(compression, 0) if header == _USUAL_HEADER else 0
    pixels, mask = ((abs(width) * bits + 31) // 32 * 4 * abs(height) for bits in (depth, 1))
    return header + masks + palette, (declared or len(data)) if compression in _RUN_LENGTHS else pixels, mask
