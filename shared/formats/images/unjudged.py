"""Tells whether a picture's file holds anything for a reader to see that its views do not stand for."""

import re
from collections.abc import Iterator
from io import BytesIO
from itertools import islice

from PIL import Image, ImageChops, ImageOps, ImageStat

from shared.formats.images.parts import Removed
from shared.formats.model import Undecodable, decoder_errors

_PADDING = b"\0\xff \t\r\n"
# No picture, archive or recording fits in so few bytes. Samsung's phones end a photo with a few notes.
_LONGEST_STRAY_TAIL, _LONGEST_SAMSUNG_TAIL = 16, 1024
# A camera's EXIF takes up to 64 KiB, and its XMP and its thumbnail as much again.
_MOST_METADATA_BYTES = 192 * 1024
_JPEG = re.compile(rb"\xff\xd8\xff[\xc0\xc4\xdb\xdd\xe0-\xef\xfe]")
# The last two are a JPEG and a PNG in base64, as XMP holds them.
_OTHER_FILE = re.compile(
    rb"\x89PNG\r\n|GIF8[79]a|WEBPVP8|\0\0\0.ftyp|PK\x03\x04|Rar!\x1a|7z\xbc\xaf|%PDF-|%!PS| EMF\0"
    rb"|/9j/[24]|iVBORw0KGgo",
    re.DOTALL,
)
_MOST_THUMBNAILS, _MOST_THUMBNAIL_PIXELS = 8, 2_500_000
# A thumbnail is compared in cells, and may differ by so many levels of 255 in any one and on average.
_CELLS, _MOST_DIFFERENCE, _MOST_MEAN_DIFFERENCE = (24, 24), 64, 10


def has_unjudged_parts(removed: Removed, image: Image.Image | None = None) -> bool:
    """Tell whether what a clean copy lacks is more than metadata, padding, and thumbnails of `image`."""
    if removed.has_further_pictures or len(removed.inside) > _MOST_METADATA_BYTES:
        return True
    tail = removed.tail.strip(_PADDING)
    if len(tail) > (_LONGEST_SAMSUNG_TAIL if tail.endswith(b"SEFT") else _LONGEST_STRAY_TAIL):
        return True
    if _OTHER_FILE.search(rest := removed.inside + tail):
        return True
    starts = [found.start() for found in islice(_JPEG.finditer(rest), _MOST_THUMBNAILS + 1)]
    if image is None or len(starts) > _MOST_THUMBNAILS:
        return bool(starts)
    try:
        return not (
            all(_shows(rest[start:], image) for start in starts)
            and all(_shows(thumbnail, image) for thumbnail in removed.thumbnails())
        )
    except Undecodable:
        return True


def _shows(content: bytes, image: Image.Image) -> bool:
    """Tell whether a thumbnail shows this picture and nothing else."""
    with decoder_errors():
        thumbnail = Image.open(BytesIO(content), formats=["JPEG", "AVIF", "HEIF"])
        if thumbnail.width * thumbnail.height > _MOST_THUMBNAIL_PIXELS:
            return False
        cells = thumbnail.convert("RGB").resize(_CELLS, Image.Resampling.BOX)
        small = ImageOps.contain(image, thumbnail.size, Image.Resampling.BOX).convert("RGB")
    for expected in _as_thumbnails(small, thumbnail.size):
        difference = ImageChops.difference(cells, expected.resize(_CELLS, Image.Resampling.BOX))
        mean = max(ImageStat.Stat(difference).mean)
        if max(difference.tobytes()) <= _MOST_DIFFERENCE and mean <= _MOST_MEAN_DIFFERENCE:
            return True
    return False


def _as_thumbnails(small: Image.Image, size: tuple[int, int]) -> Iterator[Image.Image]:
    """Yield a picture as cameras fit it into a thumbnail: stretched, between black bars, or cropped."""
    yield small
    yield ImageOps.pad(small, size)
    yield ImageOps.fit(small, size)
