"""Make JPEG XL files for tests. pylibjxl writes only sRGB tags, so other headers are spelt out here."""

import numpy as np
import pylibjxl

from tests.formats.heif_builders import box


def jxl(image, **options):
    return pylibjxl.encode(np.asarray(image), **{"lossless": True, "effort": 1, **options})


def tagged_jxl(image, primaries, transfer, in_boxes=False):
    """A lossless RGB picture of 64 x 64, whose pixels must already be in that colour space."""

    def choice(value):
        return [(2, value)] if value < 2 else [(2, 2), (4, value - 2)]

    size = [(1, 1), (5, 7), (3, 1)]
    eight_bits_and_no_alpha = [(1, 0), (1, 0), (3, 0), (1, 1), (2, 0), (1, 0)]
    colours = [(2, 0), *choice(0), *choice(1), *choice(primaries), (1, 0), *choice(transfer), *choice(1)]
    no_extensions = [(2, 0), (1, 1)]
    bits = length = 0
    for width, value in [*size, *eight_bits_and_no_alpha, *colours, *no_extensions]:
        bits, length = bits | value << length, length + width

    plain = jxl(image, effort=7)
    assert plain.startswith(b"\xff\x0a\x4f\x40\x24")
    codestream = b"\xff\x0a" + bits.to_bytes((length + 7) // 8, "little") + plain[5:]
    if not in_boxes:
        return codestream
    return box(b"JXL ", b"\r\n\x87\n") + box(b"ftyp", b"jxl \0\0\0\0jxl ") + box(b"jxlc", codestream)
