"""Decoded pixels of any mode and orientation, read as a viewer sees them."""

import math
from collections.abc import Iterator
from functools import cached_property

from PIL import Image, ImageMath

from shared.formats.model import decoder_errors
from shared.formats.pixels.exif import orientation_in
from shared.formats.pixels.profiles import read_profile

Box = tuple[int, int, int, int]
Size = tuple[int, int]

# The readers of these formats turn the picture themselves.
TURNED_BY_READER = ("TIFF", "HEIF", "JXL")
# Converting and resizing each copy their input, so a large picture goes through them a band at a time.
_BAND_PIXELS = 4_000_000
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def size_of(box: Box) -> Size:
    return box[2] - box[0], box[3] - box[1]


def scaled(size: Size, scale: float) -> Size:
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


class Picture:
    """A decoded image. The boxes and sizes of its methods are those of the upright picture."""

    def __init__(self, source: Image.Image) -> None:
        with decoder_errors():
            source.load()
        self._source = source
        self.orientation = 1 if source.format in TURNED_BY_READER else orientation_in(source.info.get("exif"))
        grey = Image.getmodebase(source.mode) == "L"
        self._colour_mode = "CMYK" if source.mode == "CMYK" else "L" if grey else "RGB"
        self.profile = read_profile(source.info.get("icc_profile"), self._colour_mode)
        self.size = self.turned(source.size)
        self.box: Box = (0, 0, *self.size)
        self._whole: Image.Image | None = None

    def turned(self, size: Size) -> Size:
        """Convert a stored size to the displayed one, or the reverse."""
        return (size[1], size[0]) if self.orientation >= 5 else size

    @cached_property
    def transparent(self) -> bool:
        """Whether any pixel is transparent. Alpha that is opaque all over does not count."""
        return self._source.has_transparency_data and self._any_transparency(self.box)

    def transparent_within(self, box: Box) -> bool:
        return self.transparent and (box == self.box or self._any_transparency(box))

    def region(self, box: Box, size: Size) -> Image.Image:
        """Return a part of the picture at a size, upright and in 8 bits. The profile is not applied."""
        if box != self.box:
            return self._read(box, size)
        # The thumbnail follows the view of the whole, and is made from it.
        if self._whole is None or self._whole.width < size[0] or self._whole.height < size[1]:
            self._whole = self._read(box, size)
        if self._whole.size == size:
            return self._whole
        return self._whole.resize(size, Image.Resampling.BICUBIC, reducing_gap=1.25)

    def _read(self, box: Box, size: Size) -> Image.Image:
        image = self._resized(self._stored(box), self.turned(size))
        return image.transpose(_UPRIGHT[self.orientation]) if self.orientation != 1 else image

    def _stored(self, box: Box) -> Box:
        left, top, right, bottom = box
        if self.orientation in (2, 3, 6, 7):
            left, right = self.size[0] - right, self.size[0] - left
        if self.orientation in (3, 4, 7, 8):
            top, bottom = self.size[1] - bottom, self.size[1] - top
        return (top, left, bottom, right) if self.orientation >= 5 else (left, top, right, bottom)

    def _resized(self, box: Box, size: Size) -> Image.Image:
        mode = self._colour_mode + "A" * self.transparent
        source = self._source
        if size == source.size and mode == source.mode:
            return source
        left, top, right, bottom = box
        ratio = (bottom - top) / size[1]
        output = Image.new(mode, size)
        for first, last in _bands(size[1], (right - left) * ratio):
            start, end = top + first * ratio, min(bottom, top + last * ratio)
            # The filter reads beyond a band's edge, so it is given those rows too and leaves no seam.
            above, below = max(top, math.floor(start - ratio)), min(bottom, math.ceil(end + ratio))
            band = self._eight_bit((left, above, right, below), mode)
            within = (0, start - above, band.width, end - above)
            output.paste(band.resize((size[0], last - first), Image.Resampling.BILINEAR, within), (0, first))
        return output

    def _any_transparency(self, box: Box) -> bool:
        left, top, right, bottom = self._stored(box)
        mode = self._colour_mode + "A"
        bands = ((left, top + first, right, top + last) for first, last in _bands(bottom - top, right - left))
        return any(self._eight_bit(band, mode).getchannel("A").getextrema() != (255, 255) for band in bands)

    def _eight_bit(self, box: Box, mode: str) -> Image.Image:
        band = self._source.crop(box)
        if band.mode[0] in "IF":
            return self._narrowed(band, mode)
        if band.mode == "P" and band.has_transparency_data:
            band = band.convert("RGBA")
        return band if band.mode == mode else band.convert(mode)

    def _narrowed(self, deep: Image.Image, mode: str) -> Image.Image:
        """Scale deep grey to 8 bits. Pillow's own conversion would clip it to white."""
        key = deep.info.pop("transparency", None)
        deep = deep if deep.mode == "F" else deep.convert("I")
        scale = 255 / self._white_level
        grey = deep.point(lambda level: level * scale + 0.5).convert("L")
        if mode == "LA":
            grey.putalpha(ImageMath.lambda_eval(lambda a: (a["deep"] != key) * 255, deep=deep).convert("L"))
        return grey

    @cached_property
    def _white_level(self) -> float:
        if self._source.mode.startswith("I;16"):
            return 65_535
        # Integers of 32 bits and floats have no agreed white.
        brightest = self._source.getextrema()[1]
        return brightest if isinstance(brightest, int | float) and 1 < brightest < math.inf else 1


def _bands(rows: int, pixels_per_row: float) -> Iterator[tuple[int, int]]:
    step = max(1, int(_BAND_PIXELS / pixels_per_row))
    return ((first, min(rows, first + step)) for first in range(0, rows, step))
