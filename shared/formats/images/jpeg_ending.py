"""Finds where the picture ends in a JPEG that has no end marker.

The compressed pixels do not say how long they are, and Pillow does not tell how many it has read. So the file
is decoded with noise after it: if the noise changes the picture, the decoder had not finished.
"""

import hashlib
from bisect import bisect_left
from io import BytesIO

from PIL import Image, ImageChops

from shared.formats.images.containers.jpeg import END_MARKER
from shared.formats.model import Undecodable, decoder_errors
from shared.formats.pictures.picture import Size, scaled
from shared.formats.pictures.views import scale_for_judging

# A decoder that waits for a restart marker skips all else, so the noise holds each of the eight.
_NOISE = b"".join(
    hashlib.shake_128(marker).digest(32).replace(b"\xff", b"\0") + marker
    for marker in (bytes([0xFF, 0xD0 + number]) for number in range(8))
)
# Noise may happen to start as the missing bits did, but not both of these.
_NOISES = (b"\x00" + _NOISE, b"\xfe" + _NOISE)
_SMALLEST_SCALE = 1 / 4  # At an eighth, the decoder ignores all but the first number of each block.
# A picture still looks whole without this share of its rows, or without part of its last row of blocks.
_MOST_MISSING_SHARE, _BLOCK_ROWS = 0.02, 18
_SEARCH_GROWTH = 16


def without_trailer(content: bytes, size: Size) -> bytes:
    """Return a stripped JPEG less whatever follows its pixels. Raise `Undecodable` if it lacks many."""
    body = content.removesuffix(END_MARKER).rstrip(b"\xff")
    with _open(body, size) as picture:
        missing = ImageChops.difference(picture, _open(body + _NOISE, size)).getbbox(alpha_only=False)
        if missing:
            missing_rows = size[1] * (1 - missing[1] / picture.height)
            # The last scan of a progressive JPEG only sharpens what is already there.
            is_whole = missing_rows <= max(size[1] * _MOST_MISSING_SHARE, _BLOCK_ROWS)
            if not (is_whole or picture.info.get("progressive")):
                raise Undecodable("the file is cut short")
            return body + END_MARKER
        pixels = picture.tobytes()

    def harms_picture(removed: int) -> bool:
        shortened = body[:-removed].rstrip(b"\xff")
        try:
            return any(_open(shortened + noise, size).tobytes() != pixels for noise in _NOISES)
        except Undecodable:
            return True

    # Most trailers are short, so the search starts from the end.
    harmless, harmful = 0, 1
    while not harms_picture(harmful):
        harmless, harmful = harmful, harmful * _SEARCH_GROWTH
    harmless += bisect_left(range(harmless + 1, harmful), True, key=harms_picture)
    return body[: len(body) - harmless] + END_MARKER


def _open(body: bytes, size: Size) -> Image.Image:
    with decoder_errors():
        image = Image.open(BytesIO(body + END_MARKER), formats=["JPEG"])
        image.draft(None, scaled(size, max(scale_for_judging(size), _SMALLEST_SCALE)))
        image.load()
    return image
