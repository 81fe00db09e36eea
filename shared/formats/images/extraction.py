"""Decodes an image once, for its views, its previews and the copy to serve."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pkgutil import resolve_name

from shared.formats import raw
from shared.formats.images import JPEG, TIFF, WEBP, animations, cleaning, encoding, scans
from shared.formats.images.decoding import Opened, open_image
from shared.formats.images.sensor_data import is_camera_raw
from shared.formats.model import Coverage, Extraction, FileType, Rendition, Source, Undecodable, View, ViewSet
from shared.formats.pixels.display import Display
from shared.formats.pixels.picture import Picture
from shared.formats.pixels.previews import Preview
from shared.formats.pixels.views import ViewPlan

_Encode = Callable[[], tuple[bytes, FileType]]


def extract(source: Source) -> Extraction:
    if source.file_type == TIFF and is_camera_raw(source.content):
        developed: Extraction = resolve_name(raw.FORMAT.extractor)(source)
        return developed
    opened = open_image(source)
    if opened.is_unscannable:
        return _first_picture_only(opened)
    # A picture on its own is always served as a copy, so only a member can bring other parts along.
    drops_parts = not source.is_served and cleaning.drops_parts(source, opened)
    found = _extract(source, opened)
    view_set = replace(found.view_set, drops_parts=drops_parts)
    # Such a PNG is served with its tag, which many viewers ignore.
    if opened.stripped and opened.display.colour_tag and (opened.frames > 1 or not source.is_served):
        untagged = _extract(source, replace(opened, display=Display())).view_set
        views = [replace(view, label=f"{view.label} without its colour tag") for view in untagged.views]
        view_set = view_set.joined(replace(untagged, views=views))
    if view_set.coverage is Coverage.PARTLY_CHECKED:
        view_set = replace(view_set, cause=_limit_passed(opened))
    return replace(found, view_set=view_set)


def _first_picture_only(opened: Opened) -> Extraction:
    if opened.file_type == TIFF:
        label, cause = "preview", "it is a TIFF that starts with a preview, and its picture cannot be found"
    else:
        label, cause = "frame 1", "it is an animated JPEG XL, of which only the first frame can be decoded"
    held = Extraction.without_views(Coverage.UNSCANNABLE, cause=cause)
    with suppress(Undecodable):
        view = next(ViewPlan(Picture(next(opened.play())), max_views=1).views(label))
        return replace(held, view_set=replace(held.view_set, views=[view], total=1))
    return held


def _limit_passed(opened: Opened) -> str:
    if len(opened.pages) > 1:
        return "its pages go past the upload's limit of views"
    if opened.frames > 1 and animations.too_long(opened.size, opened.frames):
        return (
            f"it has over {animations.MAX_FRAMES:,} frames, or {animations.MAX_TOTAL_PIXELS:,} pixels in all"
        )
    return "its tiles go past the limit of views for one picture"


def _extract(source: Source, opened: Opened) -> Extraction:
    max_views = source.limits.max_views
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
        view_set = ViewSet(views, total, coverage)
        preview = Preview(picture)

    return Extraction(view_set, lambda: preview.added_to(_copy_to_serve(opened, picture, encode)))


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
    needs_encoding = needs_turning or (opened.display.colour_tag and opened.frames == 1)
    content, served = (opened.stripped, original) if opened.stripped and not needs_encoding else encode()
    # An animation that is too long to play gives only its first frame to the encoder.
    is_animated = opened.frames > 1 and (
        content is opened.stripped or not animations.too_long(opened.size, opened.frames)
    )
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
        is_animated=is_animated,
    )
