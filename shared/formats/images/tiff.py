"""Lists the pages of a TIFF, each with the shape that its resolution gives it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from numbers import Real
from typing import Any

from PIL import Image
from PIL.ExifTags import Base as Tag

from shared.formats.model import Undecodable, decoder_errors
from shared.formats.pixels.picture import Size

# A few kilobytes can declare hours of decoding. These allow 450 pages of A4 at 300 dpi, or 1,000 of a fax.
MAX_PAGES, MAX_TOTAL_PIXELS = 1000, 4_000_000_000

_PREVIEW_OR_MASK = 0b101  # Bits of NewSubfileType.
_CENTIMETRES = 3
# A writer that knows no resolution often says 1. Such a page is sized as on a screen.
_LOWEST_TRUE_DPI, _SCREEN_DPI = 30, 96
# The least square pixels in use are those of a fax of 408 x 98 dpi. Less than 1% is a rounding error.
_LEAST_STRETCH, _MOST_STRETCH = 1.01, 5


@dataclass(frozen=True)
class Page:
    index: int
    shown_size: Size
    """Upright, and stretched until the pixels are square."""
    dpi: float
    """At that size."""
    tile_pixels: int

    @property
    def decoded_pixels(self) -> int:
        # A tile is decoded whole, and may be declared far larger than the picture.
        return max(math.prod(self.shown_size), self.tile_pixels)


def list_pages(image: Image.Image) -> list[Page]:
    """Return the pages, without previews and masks, and leave the image at the first.

    DNG and its kin start with a preview and keep the photo where Pillow does not look, so they have none.
    """
    if not _is_page(image):
        return []
    pages = []
    for index in count():
        if not _seek(image, index):
            break
        if _is_page(image):
            pages.append(_page(image, index))
        if index >= MAX_PAGES or sum(page.decoded_pixels for page in pages) > MAX_TOTAL_PIXELS:
            raise Undecodable("the pages are too many, or too large together")
    _seek(image, 0)
    return pages


def load_page(image: Image.Image, page: Page) -> Image.Image:
    """Decode a page. It is valid only until the next is taken."""
    _seek(image, page.index)
    with decoder_errors():
        image.load()
    return image


def _seek(image: Image.Image, index: int) -> bool:
    """Go to a picture, and tell whether there is one."""
    with decoder_errors():
        try:
            image.seek(index)
        except EOFError:
            return False
        except SyntaxError:
            # Pillow knows no mode for a mask.
            if _is_page(image):
                raise
    if not _tag(image, Tag.InterColorProfile):
        image.info.pop("icc_profile", None)  # Pillow keeps that of an earlier page.
    return True


def _is_page(image: Image.Image) -> bool:
    return not _number(image, Tag.NewSubfileType) & _PREVIEW_OR_MASK


def _page(image: Image.Image, index: int) -> Page:
    (width, height), (across, down) = image.size, _dpi(image)
    if not (width and height):
        raise Undecodable("a page has no pixels")
    dpi = max(across, down)
    if _LEAST_STRETCH < dpi / min(across, down) <= _MOST_STRETCH:
        width, height = round(width * dpi / across), round(height * dpi / down)
    tile_pixels = _number(image, Tag.TileWidth) * _number(image, Tag.TileLength)
    return Page(index, (width, height), dpi if dpi >= _LOWEST_TRUE_DPI else _SCREEN_DPI, tile_pixels)


def _dpi(image: Image.Image) -> tuple[float, float]:
    """Return the resolution across and down the upright page."""
    values = _tag(image, Tag.XResolution), _tag(image, Tag.YResolution)
    if not all(isinstance(value, Real) and 0 < float(value) < math.inf for value in values):
        return _SCREEN_DPI, _SCREEN_DPI
    unit = 2.54 if _tag(image, Tag.ResolutionUnit) == _CENTIMETRES else 1
    across, down = (float(value) * unit for value in values)
    return (down, across) if _tag(image, Tag.Orientation) in (5, 6, 7, 8) else (across, down)


def _number(image: Image.Image, tag: Tag) -> int:
    value = _tag(image, tag)
    if not isinstance(value, int):
        raise Undecodable(f"TIFF tag {tag.name} is not a number")
    return value


def _tag(image: Image.Image, tag: Tag) -> Any:
    tags: Mapping[int, Any] = getattr(image, "tag_v2", {})
    with decoder_errors():
        return tags.get(tag, 0)
