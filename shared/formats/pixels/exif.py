"""Reads the one EXIF tag that changes how a picture looks."""

import struct

from PIL import ExifTags

_BYTE_ORDERS = {b"II*\0": "<", b"MM\0*": ">"}
_SHORT, _LONG = 3, 4
_ENTRY_BYTES = 12


def orientation_in(exif: bytes | None) -> int:
    """Return the orientation, from 1 to 8. As in a browser, EXIF that is missing or broken means upright.

    Pillow's reader copies the value of every tag, and thousands of tags can all point at the whole block.
    """
    block = (exif or b"").removeprefix(b"Exif\0\0")
    if (order := _BYTE_ORDERS.get(block[:4])) is None:
        return 1
    try:
        (directory,) = struct.unpack_from(f"{order}I", block, 4)
        (count,) = struct.unpack_from(f"{order}H", block, directory)
        for entry in range(directory + 2, directory + 2 + count * _ENTRY_BYTES, _ENTRY_BYTES):
            tag, kind, values = struct.unpack_from(f"{order}HHI", block, entry)
            if tag == ExifTags.Base.Orientation and kind in (_SHORT, _LONG) and values == 1:
                (orientation,) = struct.unpack_from(
                    order + ("H" if kind == _SHORT else "I"), block, entry + 8
                )
                return int(orientation) if 1 <= orientation <= 8 else 1
    except struct.error:
        pass
    return 1
