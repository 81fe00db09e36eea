"""Takes from each picture what its edited copies are recognised by: its PDQ hashes and its miniatures."""

from base64 import b64encode
from collections.abc import Sequence
from io import BytesIO

import numpy as np
from PIL import Image

from shared.formats.model import MINIATURE_SIDE, PictureHash, View
from shared.formats.pixels import borders, pdq
from shared.formats.pixels.picture import Box, Size

# A JPEG is decoded at a fraction of its size, but with over two pixels for each of PDQ's cells.
_SMALLEST_DECODED = (144, 144)


def hash_views(views: Sequence[View]) -> list[PictureHash]:
    """Hash each picture that is not blank."""
    hashed = (hash_picture(view.label, view.content) for view in views if isinstance(view.content, bytes))
    return [each for each in hashed if each]


def hash_picture(label: str, content: bytes) -> PictureHash | None:
    grey, size = decode_as_grey(content)
    orientations = pdq.orientations(np.asarray(grey, np.float32), size)
    miniatures, main_part = miniatures_of(grey)
    return PictureHash(label, orientations, miniatures, main_part) if orientations or miniatures else None


def decode_as_grey(content: bytes) -> tuple[Image.Image, Size]:
    """Return a picture, which may be reduced, and its full size."""
    with Image.open(BytesIO(content), formats=["JPEG", "PNG"]) as image:
        size = image.size
        image.draft("L", _SMALLEST_DECODED)
        return image.convert("L"), size


def miniatures_of(grey: Image.Image) -> tuple[tuple[str, ...], str | None]:
    """Return those of the picture with and without its borders, and that of its main part, if they differ."""
    luma = np.asarray(grey)
    if not (trimmed := borders.without_borders(luma)):
        return (), None
    boxes, main = dict.fromkeys([(0, 0, *grey.size), trimmed]), borders.main_part(luma)
    miniatures = tuple(_miniature(grey, box) for box in boxes)
    return miniatures, _miniature(grey, main) if main and main not in boxes else None


def _miniature(grey: Image.Image, box: Box) -> str:
    # A smaller gap would be quicker, but lines of text would then beat against the pixels.
    small = grey.crop(box).resize((MINIATURE_SIDE, MINIATURE_SIDE), Image.Resampling.LANCZOS, reducing_gap=6)
    return b64encode(small.tobytes()).decode()
