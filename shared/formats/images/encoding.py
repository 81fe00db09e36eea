"""Encode the judged pixels afresh, for formats that can hold too much to list.

Further sizes and layers, thumbnails, depth maps and metadata are all left behind.
"""

import re
from io import BytesIO
from typing import Any

from PIL import ExifTags, Image

from shared.formats import images
from shared.formats.model import FileType
from shared.formats.pixels.display import Display
from shared.formats.pixels.picture import Picture

JPEG_QUALITY, LONGEST_JPEG_SIDE = 90, 65_500
_LONGEST_ICON_SIDE, _LONGEST_AVIF_SIDE = 256, 16_384
# A picture of more pixels is likely a photo or a scan, and would make a huge PNG.
_LARGEST_DRAWING = 4_000_000
_LARGEST_AVIF = 9_000_000  # Pixels. Beyond it, the encoder takes too much time and memory.
# The creation and modification times of an animation's movie, track and media headers.
_DATES = re.compile(rb"((?:mvhd|tkhd|mdhd)\x01...).{16}", re.DOTALL)
_AVIF_OPTIONS: dict[str, Any] = {"quality": 80, "speed": 9}


def encode_still(picture: Picture, original: FileType) -> tuple[bytes, FileType]:
    image, profile = picture.region(picture.box, picture.size), picture.profile
    served = _served_type(picture, original)
    # A copy that cannot carry the profile has it applied.
    carries_profile = image.mode in ("RGB", "RGBA") and served not in (images.BMP, images.ICO)
    if profile and not carries_profile:
        image = profile.to_srgb(image)
    if image.mode in ("CMYK", "LA"):
        image = image.convert("RGBA" if picture.transparent else "RGB")
    image.info = {}
    embedded = profile.content if profile and carries_profile else None

    options: dict[FileType, dict[str, Any]] = {
        images.JPEG: {"format": "JPEG", "quality": JPEG_QUALITY},
        images.PNG: {"format": "PNG", "compress_level": 3},
        images.AVIF: {"format": "AVIF", **_AVIF_OPTIONS},
        images.WEBP: {"format": "WEBP", "lossless": True, "exact": True, "method": 1, "quality": 20},
        images.BMP: {"format": "BMP"},
        images.ICO: {"format": "ICO", "sizes": [image.size]},
    }
    output = BytesIO()
    image.save(output, icc_profile=embedded, **options[served])
    return output.getvalue(), served


def encode_animation(
    image: Image.Image, display: Display, first: Picture, durations: list[int]
) -> tuple[bytes, FileType]:
    """Encode an animated AVIF. Its still fallback, which may be any picture, becomes its first frame."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = first.orientation  # The encoder stores it as a rotation, not as EXIF.
    profile = first.profile.content if first.profile else b""
    output = BytesIO()
    _DisplayedFrames(image, display).save(
        output, "AVIF", save_all=True, duration=durations, exif=exif, icc_profile=profile, **_AVIF_OPTIONS
    )
    return _without_dates(output.getvalue()), images.AVIF


def _without_dates(avif: bytes) -> bytes:
    """Clear the time of encoding, so that a file's served copy always has the same hash."""
    headers, marker, frames = avif.partition(b"mdat")
    return _DATES.sub(lambda box: box[1] + bytes(16), headers) + marker + frames


class _DisplayedFrames(Image.Image):
    """An animation as it is displayed. It holds one frame at a time, where a list would hold them all."""

    is_animated = True

    def __init__(self, stored: Image.Image, display: Display) -> None:
        super().__init__()
        self._stored, self._display = stored, display
        self.seek(0)

    def seek(self, frame: int) -> None:
        self._stored.seek(frame)
        self._stored.load()
        shown = self._display.show(self._stored)
        self.im, self._mode, self._size = shown.im, shown.mode, shown.size

    def tell(self) -> int:
        return self._stored.tell()


def _served_type(picture: Picture, original: FileType) -> FileType:
    pixels, longest = picture.size[0] * picture.size[1], max(picture.size)
    if original == images.AVIF and pixels <= _LARGEST_AVIF and longest <= _LONGEST_AVIF_SIDE:
        return original
    if original in (images.WEBP, images.PNG):
        return original
    if original == images.ICO:
        return original if longest <= _LONGEST_ICON_SIDE else images.PNG
    if original == images.BMP:
        # Viewers differ on a BMP's alpha, and a large one is better compressed.
        return images.PNG if picture.transparent or pixels > _LARGEST_DRAWING else original
    lossless = original in (images.TIFF, images.JXL) and pixels <= _LARGEST_DRAWING
    return images.PNG if lossless or picture.transparent or longest > LONGEST_JPEG_SIDE else images.JPEG
