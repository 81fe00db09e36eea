"""The thumbnail, and the placeholder that a page shows until the thumbnail has loaded."""

import base64
from dataclasses import replace
from io import BytesIO

from PIL import Image

from shared.formats.model import Rendition
from shared.formats.pixels.picture import Box, Picture, Size, scaled, size_of
from shared.formats.pixels.profiles import Profile

THUMBNAIL_SIDE = 512
PLACEHOLDER_SIDE = 16

# A longer picture would shrink to a sliver, so its thumbnail shows a part of it.
_LONGEST_WHOLE_SHAPE, _CROPPED_SHAPE = 3, 2
_LARGEST_LOSSLESS_SIDE = 128  # Lossy WebP smears the colours of an icon or an emoji.
_WEBP_EFFORT = 2  # Of 6. The default, 4, takes twice as long to save a few percent.


class Preview:
    """Keeps only a thumbnail's worth of pixels, so that the picture can be let go."""

    def __init__(self, picture: Picture) -> None:
        box = _recognisable_part(picture.size)
        self._image = picture.region(box, _within(size_of(box), THUMBNAIL_SIDE)).copy()
        self._profile = picture.profile

    def added_to(self, rendition: Rendition) -> Rendition:
        image = in_srgb(self._image, self._profile)
        tiny = image.resize(_within(image.size, PLACEHOLDER_SIDE), Image.Resampling.BOX)
        placeholder = "data:image/webp;base64," + base64.b64encode(webp(tiny, quality=50)).decode()
        thumbnail = webp(image, quality=80, lossless=max(image.size) <= _LARGEST_LOSSLESS_SIDE)
        return replace(rendition, thumbnail=thumbnail, placeholder=placeholder)


def scale_for_thumbnail(size: Size) -> float:
    """Return how far a picture may be shrunk, and still give a thumbnail of the full size."""
    return min(1, THUMBNAIL_SIDE / max(size_of(_recognisable_part(size))))


def _recognisable_part(size: Size) -> Box:
    """Choose the top of a long screenshot, the middle of a panorama, and all of anything else."""
    width, height = size
    if max(size) <= max(_LONGEST_WHOLE_SHAPE * min(size), THUMBNAIL_SIDE):
        return 0, 0, width, height
    length = max(_CROPPED_SHAPE * min(size), THUMBNAIL_SIDE)
    if height > width:
        return 0, 0, width, length
    left = (width - length) // 2
    return left, 0, left + length, height


def _within(size: Size, side: int) -> Size:
    return scaled(size, min(1, side / max(size)))


def in_srgb(image: Image.Image, profile: Profile | None) -> Image.Image:
    image = profile.to_srgb(image) if profile else image
    return image.convert("RGBA" if image.has_transparency_data else "RGB")


def webp(image: Image.Image, quality: int, lossless: bool = False) -> bytes:
    output = BytesIO()
    image.save(output, "WEBP", quality=quality, lossless=lossless, method=_WEBP_EFFORT, icc_profile=b"")
    return output.getvalue()
