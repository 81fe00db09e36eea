"""A DNG, laid out as cameras do: a small bitmap first, and below it the sensor's data and a JPEG preview."""

import struct

import numpy as np

from testkit.builders import SECRET, saved

_BYTE, _TEXT, _SHORT, _LONG, _SIGNED_FRACTION = 1, 2, 3, 4, 10
_CODES = {_BYTE: "B", _TEXT: "B", _SHORT: "H", _LONG: "I", _SIGNED_FRACTION: "i"}
# A sensor with this matrix sees the colours of sRGB.
_XYZ_TO_SRGB = (3.2406, -1.5372, -0.4986, -0.9689, 1.8758, 0.0415, 0.0557, -0.2040, 1.0570)
_PREVIEW, _RGB, _YCBCR, _COLOUR_FILTER_ARRAY, _JPEG = 1, 2, 6, 32803, 7


def dng(sensor, preview=None, thumbnail=None, orientation=1, declared_size=None):
    file = bytearray(b"II*\0" + bytes(4))

    def put(content):
        file.extend(bytes(len(file) % 2))
        file.extend(content)
        return len(file) - len(content)

    def directory(size, content, bits, kind, colours, compression=1, **others):
        tags = {254: (_LONG, [kind]), 256: (_LONG, size[:1]), 257: (_LONG, size[1:]), 258: (_SHORT, bits)}
        tags |= {259: (_SHORT, [compression]), 262: (_SHORT, [colours]), 273: (_LONG, [put(content)])}
        tags |= {277: (_SHORT, [len(bits)]), 278: (_LONG, size[1:]), 279: (_LONG, [len(content)])}
        rows = []
        for tag, (form, values) in sorted((tags | others.get("tags", {})).items()):
            packed = struct.pack(f"<{len(values)}{_CODES[form]}", *values)
            value = packed if len(packed) <= 4 else struct.pack("<I", put(packed))
            rows.append(
                struct.pack("<HHI4s", tag, form, len(values) // (1 + (form == _SIGNED_FRACTION)), value)
            )
        return put(struct.pack("<H", len(rows)) + b"".join(rows) + bytes(4))

    light = (np.asarray(sensor) / 255) ** 2.2 * 65535
    mosaic = light[..., 1].copy()
    mosaic[::2, ::2], mosaic[1::2, 1::2] = light[::2, ::2, 0], light[1::2, 1::2, 2]
    pattern = {33421: (_SHORT, [2, 2]), 33422: (_BYTE, [0, 1, 1, 2])}
    size, levels = declared_size or sensor.size, mosaic.astype("<u2").tobytes()
    below = [directory(size, levels, [16], 0, _COLOUR_FILTER_ARRAY, tags=pattern)]
    if preview:
        below.append(directory(preview.size, saved(preview, "JPEG"), [8] * 3, _PREVIEW, _YCBCR, _JPEG))
    thumbnail = thumbnail or sensor.reduce(2)
    matrix = [part for entry in _XYZ_TO_SRGB for part in (round(entry * 10_000), 10_000)]
    tags = {271: (_TEXT, b"Maker\0"), 272: (_TEXT, b"Camera\0"), 274: (_SHORT, [orientation])}
    tags |= {330: (_LONG, below), 50706: (_BYTE, [1, 4, 0, 0]), 50721: (_SIGNED_FRACTION, matrix)}
    tags |= {50735: (_TEXT, SECRET + b"\0"), 50778: (_SHORT, [21])}
    first = directory(thumbnail.size, thumbnail.tobytes(), [8] * 3, _PREVIEW, _RGB, tags=tags)
    file[4:8] = struct.pack("<I", first)
    return bytes(file)
