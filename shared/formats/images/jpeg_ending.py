"""Finds where the picture ends in a JPEG that has no end marker.

The compressed pixels do not say how long they are, and Pillow does not tell how many it has read. So the file
is decoded with noise after it: if the noise changes the picture, the decoder had not finished.
"""

import hashlib
from bisect import bisect_left
from io import BytesIO

from PIL import Image, ImageChops

from shared.formats.images.stripping.jpeg import END_MARKER
from shared.formats.model import Undecodable, decoder_errors
from shared.formats.pixels.picture import Size

# A decoder that waits for a restart marker skips all else, so the noise holds each of the eight.
_NOISE = b"".join(
    hashlib.shake_128(marker).digest(32).replace(b"\xff", b"\0") + marker
    for marker in (bytes([0xFF, 0xD0 + number]) for number in range(8))
)
# Noise may happen to start as the missing bits did, but not both of these.
_NOISES = (b"\x00" + _NOISE, b"\xfe" + _NOISE)
# A large picture is compared at a quarter of its size. At an eighth, the decoder ignores most of each block.
_SHORTEST_COMPARED_LENGTH, _MOST_SHRINKING = 1000, 4
# A picture still looks whole without this share of its rows, or without part of its last row of blocks.
_MOST_MISSING_SHARE, _BLOCK_ROWS = 0.02, 18
_SEARCH_GROWTH = 16


def without_trailer(content: bytes, size: Size) -> bytes:
    """Return a stripped JPEG less whatever follows its pixels. Raise `Undecodable` if it lacks many."""
    body = content.removesuffix(END_MARKER).rstrip(b"\xff")
    picture = _decode(body, size)
    missing = ImageChops.difference(picture, _decode(body + _NOISE, size)).getbbox(alpha_only=False)
    if missing is None:
        fingerprint = _fingerprint(picture)
        del picture
        return body[: len(body) - _trailer_length(body, size, fingerprint)] + END_MARKER

    missing_rows = size[1] * (1 - missing[1] / picture.height)
    looks_whole = missing_rows <= max(size[1] * _MOST_MISSING_SHARE, _BLOCK_ROWS)
    # The last scan of a progressive JPEG only sharpens what is already there.
    if not (looks_whole or picture.info.get("progressive")):
        raise Undecodable("the file is cut short")
    return body + END_MARKER


def _trailer_length(body: bytes, size: Size, fingerprint: bytes) -> int:
    """Return how many of the last bytes can go without changing the picture."""

    def changes_picture(removed: int) -> bool:
        shortened = body[:-removed].rstrip(b"\xff")
        try:
            return any(_fingerprint(_decode(shortened + noise, size)) != fingerprint for noise in _NOISES)
        except Undecodable:
            return True

    # Most trailers are short, so the search starts from the end.
    harmless, harmful = 0, 1
    while not changes_picture(harmful):
        harmless, harmful = harmful, harmful * _SEARCH_GROWTH
    return harmless + bisect_left(range(harmless + 1, harmful), True, key=changes_picture)


def _decode(body: bytes, size: Size) -> Image.Image:
    shrinking = min(max(1, max(size) // _SHORTEST_COMPARED_LENGTH), _MOST_SHRINKING)
    with decoder_errors():
        image = Image.open(BytesIO(body + END_MARKER), formats=["JPEG"])
        image.draft(None, (max(1, size[0] // shrinking), max(1, size[1] // shrinking)))
        image.load()
    return image


def _fingerprint(image: Image.Image) -> bytes:
    return hashlib.sha256(image.tobytes()).digest()
