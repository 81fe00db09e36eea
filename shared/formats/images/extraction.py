"""Decodes an image once, for its views, its previews and the copy to serve."""

from collections.abc import Callable
from functools import partial
from itertools import islice

from PIL.IcoImagePlugin import IcoImageFile

from shared.formats.images import HEIC, JPEG, WEBP, animations, encoding, scans
from shared.formats.images.decoding import Opened, open_image
from shared.formats.model import Coverage, Extraction, FileType, Rendition, Source, View, ViewSet
from shared.formats.pixels.picture import Picture
from shared.formats.pixels.previews import Preview
from shared.formats.pixels.views import ViewPlan

_Encode = Callable[[], tuple[bytes, FileType]]


def extract(source: Source) -> Extraction:
    opened, max_views = open_image(source), source.limits.max_views
    if opened.is_unscannable:
        return Extraction.without_views(Coverage.UNSCANNABLE)
    if len(opened.pages) > 1:
        return scans.extract_pages(opened.image, opened.pages, source)
    if opened.stripped and opened.is_own_view:
        return _extract_without_decoding(opened, opened.stripped)
    picture = Picture(next(opened.play()))
    encode: _Encode = partial(encoding.encode_still, picture, opened.file_type)

    if opened.frames > 1 and not animations.too_long(opened.size, opened.frames):
        # Made now, since playing the animation paints over its first frame.
        preview = Preview(picture)
        view_set, durations = animations.sample_frames(opened.play, max_views)
        encode = partial(encoding.encode_animation, opened.image, opened.display, picture, durations)
    else:
        plan = ViewPlan(picture, max_views)
        views = list(islice(plan.views("frame 1" if opened.frames > 1 else ""), max_views))
        total = len(plan) * opened.frames
        coverage = Coverage.COMPLETE if len(views) == total else Coverage.PARTLY_CHECKED
        view_set = ViewSet(views, total, coverage, drops_parts=_has_further_pictures(opened))
        preview = Preview(picture)

    return Extraction(view_set, lambda: preview.added_to(_copy_to_serve(opened, picture, encode)))


def _has_further_pictures(opened: Opened) -> bool:
    if isinstance(opened.image, IcoImageFile):
        return len(opened.image.ico.entry) > 1
    return opened.file_type == HEIC and getattr(opened.image, "n_frames", 1) > 1


def _extract_without_decoding(opened: Opened, stripped: bytes) -> Extraction:
    """Use a stripped JPEG as its own view. It is decoded, for its thumbnail, while the view is checked."""

    def render() -> Rendition:
        picture = Picture(next(opened.play()))
        return Preview(picture).added_to(_copy_to_serve(opened, picture, lambda: (stripped, JPEG)))

    return Extraction(ViewSet([View("image", stripped)], 1, Coverage.COMPLETE), render)


def _copy_to_serve(opened: Opened, picture: Picture, encode: _Encode) -> Rendition:
    original = opened.file_type
    # Browsers ignore a WebP's orientation, so one that needs turning is encoded afresh, without loss.
    needs_turning = original == WEBP and picture.orientation != 1
    content, served = (opened.stripped, original) if opened.stripped and not needs_turning else encode()
    # A JPEG may be decoded at a fraction of its size; a HEIC's is certain only once it is decoded.
    width, height = picture.turned(opened.size) if original == JPEG else picture.size
    return Rendition(
        content,
        served.content_type,
        served.extension,
        inline=True,
        converted=not original.inline,
        width=width,
        height=height,
    )
