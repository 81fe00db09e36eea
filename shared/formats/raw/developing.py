"""Has LibRaw find a raw file's main preview, or develop its sensor's data. Either gives an upright JPEG."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BytesIO

import rawpy
from PIL import Image

from shared.formats.images.encoding import JPEG_QUALITY
from shared.formats.images.stripping.jpeg import strip_jpeg
from shared.formats.model import MIB, Source, Undecodable

# Sony's previews have 1,616 px. A smaller one is only a thumbnail, unless the sensor has no more.
_LEAST_PREVIEW_SIDE, _LEAST_SHARE_OF_SENSOR = 1600, 0.9
# A larger sensor is developed at half its size, which takes a fifth of the time.
_MOST_PIXELS_AT_FULL_SIZE = 16_000_000
_BYTES_PER_PIXEL, _MOST_BYTES, _PIXELS_A_SECOND = 20, 1200 * MIB, 2_000_000
# LibRaw makes up what some files lack. Even a lossy DNG has under ten.
_MOST_PIXELS_IN_A_BYTE = 64
_UNREADABLE = "its sensor's data is damaged, or from a camera that LibRaw does not know"


def jpeg_to_serve(source: Source) -> bytes:
    with _opened(source) as raw, suppress(rawpy.LibRawError, Undecodable):
        preview, sensor = raw.extract_thumb(), max(raw.sizes.width, raw.sizes.height)
        least_side = min(_LEAST_PREVIEW_SIDE, sensor * _LEAST_SHARE_OF_SENSOR)
        if isinstance(preview.data, bytes) and max(strip_jpeg(preview.data).size) >= least_side:
            return preview.data
    return developed(source)


def developed(source: Source, most_pixels: int = _MOST_PIXELS_AT_FULL_SIZE) -> bytes:
    """Develop the sensor's data with the camera's white balance, at half its size if it has more pixels."""
    with _opened(source) as raw:
        sizes, limit = raw.sizes, source.limits.max_image_pixels
        pixels = max(sizes.raw_width * sizes.raw_height, sizes.width * sizes.height)
        if pixels > limit:
            raise Undecodable(f"its sensor has {pixels:,} pixels, and the limit is {limit:,}")
        if pixels > source.size * _MOST_PIXELS_IN_A_BYTE:
            raise Undecodable("it is cut short: it is too small to hold its sensor's data")
        source.allowance.reserve_memory(min(pixels * _BYTES_PER_PIXEL, _MOST_BYTES))
        source.allowance.extend_deadline(pixels / _PIXELS_A_SECOND)
        levels = raw.postprocess(use_camera_wb=True, half_size=pixels > most_pixels)
    output = BytesIO()
    Image.fromarray(levels[..., :3].squeeze()).save(output, "JPEG", quality=JPEG_QUALITY)
    return output.getvalue()


def has_unreadable_preview(source: Source) -> bool:
    """Tell whether its main preview is in a codec that LibRaw leaves out, such as HEVC or JPEG XL."""
    with _opened(source) as raw:
        try:
            raw.extract_thumb()
        except (rawpy.LibRawError, NotImplementedError) as error:
            return not isinstance(error, rawpy.LibRawNoThumbnailError)
    return False


@contextmanager
def _opened(source: Source) -> Iterator[rawpy.RawPy]:
    try:
        with rawpy.imread(BytesIO(source.content)) as raw:
            yield raw
    except (rawpy.LibRawError, OSError) as error:
        damage = Undecodable(_UNREADABLE)
        damage.detail = repr(error)
        raise damage from error
