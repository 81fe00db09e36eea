"""Judges a raw file: the JPEG that is served in its place or, if it is served as it is, all its pictures."""

import re
from contextlib import suppress
from dataclasses import replace
from io import BytesIO
from itertools import islice
from zipfile import is_zipfile

from shared.formats import images
from shared.formats.images.extraction import extract as extract_image
from shared.formats.model import (
    MAX_INSPECTED_BYTES,
    MIB,
    OPAQUE_TYPE,
    Coverage,
    Extraction,
    ImageTooLarge,
    Rendition,
    Source,
    Undecodable,
    View,
    ViewSet,
)
from shared.formats.raw import developing
from shared.formats.raw.previews import previews_in

# Enough for a view, so that a larger sensor is developed at half its size.
_PIXELS_TO_JUDGE = 4_000_000
_MOST_PREVIEWS_OF_A_HELD_FILE = 4
# Signatures that are too long to occur in a sensor's data by chance.
_OTHER_FILE = re.compile(
    rb"\x89PNG\r\n|GIF8[79]a|WEBPVP8|Rar!\x1a\x07|7z\xbc\xaf\x27\x1c|%PDF-[12]|\0\0\0.ftyp(?!crx)", re.DOTALL
)
_KEEPS_POSITION = "a camera's raw file cannot lose its position and serial number inside another file"


def extract(source: Source) -> Extraction:
    try:
        if source.size > MAX_INSPECTED_BYTES:
            raise Undecodable(f"it is a raw file of more than the limit of {MAX_INSPECTED_BYTES // MIB} MiB")
        if source.limits.keeps_metadata:
            if developing.has_unreadable_preview(source):
                raise Undecodable("its preview is in a codec that cannot be decoded")
            return _as_it_is(source, developing.developed(source, _PIXELS_TO_JUDGE))
        if not source.is_served:
            return Extraction.without_views(Coverage.UNSCANNABLE, cause=_KEEPS_POSITION)
        found = _extracted(developing.jpeg_to_serve(source), source)
    except Undecodable as damage:
        damage.views = _readable_previews(source) if source.is_served else []
        raise
    return replace(found, render=lambda: replace(found.render(), converted=True))


def _as_it_is(source: Source, sensor: bytes) -> Extraction:
    found = _extracted(sensor, source)
    # Makers keep further data in forms of their own, such as a second, smaller picture from the sensor.
    view_set = replace(_named("sensor", found.view_set), unchecked=frozenset(["hidden_parts"]))
    for number, preview in enumerate(previews_in(source), 1):
        try:
            view_set = view_set.joined(_named(f"preview {number}", _extracted(preview, source).view_set))
        except (Undecodable, ImageTooLarge) as error:
            raise Undecodable(f"its preview {number} is too large, or cannot be decoded") from error
    if len(view_set.views) > (limit := source.limits.max_views):
        cause = f"its previews go past the limit of {limit} views for one picture"
        view_set = replace(
            view_set, views=view_set.views[:limit], coverage=Coverage.PARTLY_CHECKED, cause=cause
        )
    elif _OTHER_FILE.search(source.content) or is_zipfile(BytesIO(source.content)):
        cause = "it has another file inside it that is not judged, and is served unchanged"
        view_set = replace(view_set, coverage=Coverage.UNSCANNABLE, cause=cause)

    def render() -> Rendition:
        shown = found.render()
        return Rendition(None, OPAQUE_TYPE, None, thumbnail=shown.thumbnail, placeholder=shown.placeholder)

    return Extraction(view_set, render)


def _readable_previews(source: Source) -> list[View]:
    views: list[View] = []
    with suppress(Undecodable):
        for number, preview in enumerate(islice(previews_in(source), _MOST_PREVIEWS_OF_A_HELD_FILE), 1):
            with suppress(Undecodable, ImageTooLarge):
                found = _extracted(preview, source)
                found.render()  # A JPEG that is its own view is first decoded here.
                views += _named(f"preview {number}", found.view_set).views[:1]
    return views


def _extracted(jpeg: bytes, source: Source) -> Extraction:
    return extract_image(Source(jpeg, images.JPEG, len(jpeg), source.limits, source.allowance))


def _named(name: str, view_set: ViewSet) -> ViewSet:
    views = [replace(view, label=f"{name} {view.label}".removesuffix(" image")) for view in view_set.views]
    return replace(view_set, views=views)
