"""Removes a picture's metadata, and whatever follows its end, without changing its format or its pixels."""

from contextlib import suppress

from shared.formats import images
from shared.formats.cleaning import UNCHANGED
from shared.formats.images.decoding import Opened, open_image
from shared.formats.images.parts import Removed
from shared.formats.images.sensor_data import is_camera_raw
from shared.formats.images.stripping import bitmaps, blanking, gif, heif, jpeg, jxl, png, tiff, webp
from shared.formats.images.unjudged import has_unjudged_parts
from shared.formats.model import Cleaned, ImageTooLarge, Source, Undecodable

_BLANKERS = {
    images.JPEG: blanking.blank_jpeg,
    images.PNG: blanking.blank_png,
    images.WEBP: blanking.blank_webp,
}
# These zeros complete the longest piece of a GIF that is cut short, and end its block.
_GIF_ENDING = bytes(256) + b";"


def clean(source: Source) -> Cleaned:
    # Its maker's notes hold both a serial number and what it takes to develop it.
    if source.file_type == images.TIFF and is_camera_raw(source.content):
        return UNCHANGED
    is_whole = len(source.content) == source.size
    try:
        content, removed = _stripped(source)
    except (Undecodable, ImageTooLarge) as error:
        if _opened(source):
            return Cleaned(is_stripped=False, failure=str(error))
        return _clean_damaged(source) if is_whole else UNCHANGED
    if not (is_whole or removed.tail):
        # The picture may go on in the bytes that were not read.
        failure = "it is too large for its metadata to be removed" if _opened(source) else None
        return Cleaned(is_stripped=False, failure=failure)
    return Cleaned(None if is_whole and content == source.content else content)


def drops_parts(source: Source, opened: Opened) -> bool:
    """Tell whether the file holds something to see that is not judged, and that its clean copy lacks."""
    try:
        removed = opened.removed or _stripped(source)[1]
    except Undecodable:
        return True
    still = opened.image if opened.frames == 1 else None
    return len(source.content) < source.size or has_unjudged_parts(removed, still)


def _stripped(source: Source) -> tuple[bytes, Removed]:
    data = source.content
    match source.file_type:
        case images.JPEG:
            stripped = jpeg.strip_jpeg(data, keeps_layout=True)
            if stripped.lacked_end:
                # Only decoding tells where a JPEG without an end marker ends.
                trailer = len(jpeg.strip_jpeg(data).content) - len(open_image(source).stripped or b"")
                return stripped.content[: -trailer - len(jpeg.END_MARKER)] + jpeg.END_MARKER, stripped.removed
        case images.PNG:
            stripped = png.strip_png(data, keeps_layout=True)
        case images.GIF:
            stripped = gif.strip_gif(data)
        case images.WEBP:
            stripped = webp.strip_webp(data)
        case images.HEIC | images.AVIF:
            return heif.strip_heif(data, is_avif=source.file_type == images.AVIF)
        case images.JXL:
            opened = _opened(source)
            return jxl.strip_jxl(data, may_decode=opened is not None)
        case images.TIFF:
            return tiff.strip_tiff(data)
        case images.BMP:
            return bitmaps.strip_bmp(data)
        case _:
            return bitmaps.strip_ico(data)
    return stripped.content, stripped.removed


def _opened(source: Source) -> Opened | None:
    """Open a picture, unless it is one that gets no verdict anyway."""
    with suppress(Undecodable, ImageTooLarge):
        opened = open_image(source)
        return None if opened.is_unscannable else opened
    return None


def _clean_damaged(source: Source) -> Cleaned:
    if blank := _BLANKERS.get(source.file_type):
        copy = bytearray(source.content)
        content = bytes(copy[: blank(memoryview(copy))])
        return Cleaned(None if content == source.content else content, not blanking.has_metadata(content))
    if source.file_type == images.GIF:
        with suppress(Undecodable):
            return Cleaned(gif.strip_gif(source.content + _GIF_ENDING).content)
    return UNCHANGED
