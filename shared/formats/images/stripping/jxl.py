"""Strips a JPEG XL."""

from bisect import bisect_left

from shared.formats.images.boxes import placed_boxes
from shared.formats.images.parts import Removed, not_too_many
from shared.formats.model import Undecodable, decoder_errors

_PIXELS = (b"jxlc", b"jxlp")
_KEPT = (b"JXL ", b"ftyp", b"jxll", b"jxli", *_PIXELS)
_METADATA = (b"Exif", b"xml ", b"brob", b"jumb", b"jbrd", b"free")


def strip_jxl(data: bytes, may_decode: bool) -> tuple[bytes, Removed]:
    """Keep the boxes of the picture. Where no box says that it ends, only decoding can tell."""
    if data.startswith(b"\xff\x0a"):
        content, removed, is_open_ended = data, Removed(), True
    else:
        boxes = list(not_too_many(placed_boxes(data, 0, len(data))))
        kept = [box for box in boxes if box.name in _KEPT]
        if not any(box.name in _PIXELS for box in kept):
            raise Undecodable("the file lacks its pixels")
        end = max(box.end for box in boxes if box.name in (*_KEPT, *_METADATA))
        inside = b"".join(
            data[box.body : box.end] for box in boxes if box.name not in _KEPT and box.end <= end
        )
        content = b"".join(data[box.start : box.end] for box in kept)
        removed, is_open_ended = Removed(inside, data[end:]), data.startswith(bytes(4), kept[-1].start)
    if may_decode and is_open_ended and _decodes(content[:-1]):
        end = bisect_left(range(len(content)), True, key=lambda length: _decodes(content[:length]))
        return content[:end], Removed(removed.inside, content[end:])
    return content, removed


def _decodes(content: bytes) -> bool:
    import pylibjxl  # It brings numpy, which most files never need.

    try:
        with decoder_errors():
            pylibjxl.decode(content)
    except Undecodable:
        return False
    return True
