"""Finds every preview in a raw file. Each program shows another, and none need match the sensor's picture."""

import re
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO

from PIL import Image

from shared.formats.images.encoding import JPEG_QUALITY
from shared.formats.images.sensor_data import stored_pictures
from shared.formats.model import Source, Undecodable, decoder_errors
from shared.formats.pixels.picture import Picture

# Makers point to their previews from private tags, so these are found by their first bytes.
_JPEG = re.compile(rb"\xff\xd8\xff[\xc0-\xc2\xc4\xdb\xdd\xe0-\xef\xfe]")
# A camera writes up to four, and the sensor's data looks like the start of one about once in 200 MB.
_MOST_CANDIDATES = 32
_MOST_BITMAP_PIXELS = 16_000_000
_TIFF_HEADERS = (b"II*\0", b"MM\0*")


def previews_in(source: Source) -> Iterator[bytes]:
    """Yield each as a JPEG, which other bytes may follow. Raise `Undecodable` if one cannot be read."""
    content = source.content
    pictures = stored_pictures(content) if content[:4] in _TIFF_HEADERS else []
    of_sensor = {piece for picture in pictures if picture.is_sensor_data for piece in picture.pieces}
    starts = (found.start() for found in _JPEG.finditer(content) if found.start() not in of_sensor)
    for number, start in enumerate(starts):
        if number == _MOST_CANDIDATES:
            raise Undecodable(f"it has more than the limit of {_MOST_CANDIDATES} previews")
        if _has_jpeg_header(rest := content[start:]):
            yield rest
    for picture in pictures:
        if not (picture.is_sensor_data or _JPEG.match(content, picture.pieces[0])):
            yield _bitmap(content, picture.directory)


def _has_jpeg_header(content: bytes) -> bool:
    with suppress(Undecodable), decoder_errors():
        return bool(Image.open(BytesIO(content), formats=["JPEG"]))
    return False


def _bitmap(tiff: bytes, directory: int) -> bytes:
    """Read one directory's picture, by making it the file's first."""
    first = directory.to_bytes(4, "little" if tiff.startswith(b"II") else "big")
    try:
        with decoder_errors():
            image = Image.open(BytesIO(b"".join([tiff[:4], first, memoryview(tiff)[8:]])), formats=["TIFF"])
        if image.width * image.height > _MOST_BITMAP_PIXELS:
            raise Undecodable
        picture = Picture(image)
    except Undecodable as error:
        raise Undecodable("one of its previews is too large, or cannot be decoded") from error
    output = BytesIO()
    picture.region(picture.box, picture.size).convert("RGB").save(output, "JPEG", quality=JPEG_QUALITY)
    return output.getvalue()
