"""Turns an SVG into the views of its drawing, its text and its embedded pictures, and a PNG to serve."""

from itertools import islice

from shared.formats.images import PNG
from shared.formats.images.encoding import encode_still
from shared.formats.members.budget import distinct_hashes
from shared.formats.model import (
    MIB,
    OPAQUE_TYPE,
    Coverage,
    Extraction,
    Rendition,
    Source,
    Undecodable,
    View,
    ViewSet,
)
from shared.formats.pixels.picture import Picture
from shared.formats.pixels.previews import Preview
from shared.formats.pixels.views import ViewPlan
from shared.formats.svg import MAX_SVG_BYTES, fonts, markup
from shared.formats.svg.drawing import draw
from shared.formats.svg.references import DrawingParts
from shared.formats.text import as_text, passages

# `UNSCANNABLE` decides about a drawing that is too large, damaged or beyond the renderer.
TOO_LARGE = Extraction.without_views(
    Coverage.UNSCANNABLE, cause=f"it is a drawing of over {MAX_SVG_BYTES // MIB} MiB"
)


def extract(source: Source) -> Extraction:
    if source.size > MAX_SVG_BYTES:
        return TOO_LARGE
    svg, parts, limits = as_text(source.content), DrawingParts(source), source.limits

    def view_set(views: list[View], total: int, cause: str | None = None) -> ViewSet:
        return ViewSet(
            views,
            total,
            Coverage.UNSCANNABLE if cause else Coverage.COMPLETE,
            drops_parts=parts.drops_parts,
            cause=cause,
            member_hashes=distinct_hashes(parts.hashes),
            unchecked=frozenset(["shapes"] if parts.has_own_font else []),
        )

    try:
        root = markup.parse(svg)
        parts.take_from(root)
        image = draw(root, source)
        if is_unstyled := image.getbbox() is None and not source.is_served:
            # A page's style sheet or script may colour an icon, or use a part of it.
            image = draw(markup.outlined(root), source)
    except Undecodable as error:
        # Entities that expand too far hold a file whatever `UNSCANNABLE` says.
        if "<!ENTITY" in svg:
            raise
        return Extraction(view_set([], 0, str(error)), _in_its_own_form)
    picture = Picture(image)
    is_blank = image.getbbox() is None

    plan, text_views = ViewPlan(picture, limits.max_views), passages(parts.text + parts.tooltips)
    views = [] if is_blank else list(islice(plan.views(), limits.max_views))
    views += [*text_views, *parts.views][: max(0, limits.max_total_views - len(views))]
    total = (0 if is_blank else len(plan)) + len(text_views) + parts.total_views

    shortfalls = {
        "it has letters that no installed font has": not fonts.can_write(parts.text),
        "it is blank when it is drawn": is_blank and not is_unstyled,
        "it goes past the limit of views": len(views) < total,
    }
    if cause := parts.cause or next((cause for cause, applies in shortfalls.items() if applies), None):
        # The views are still judged, and may reject the file. A PNG could lose a part in silence.
        return Extraction(view_set(views, total, cause), _in_its_own_form)
    return Extraction(view_set(views, total), lambda: as_png(picture))


def as_png(picture: Picture) -> Rendition:
    content, _ = encode_still(picture, PNG)
    width, height = picture.size
    copy = Rendition(
        content, PNG.content_type, PNG.extension, inline=True, converted=True, width=width, height=height
    )
    return Preview(picture).added_to(copy)


def _in_its_own_form() -> Rendition:
    return Rendition(None, OPAQUE_TYPE, None)
