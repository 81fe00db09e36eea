"""Says what would be judged, served and paid for."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from pydantic import model_validator

from airlock_cli.inspection.decoding import Decoded
from shared.formats.model import Coverage, ImageTooLarge, Limits, View
from shared.formats.sandbox.reading_pool import ReadingPool
from shared.formats.text.language import has_language
from shared.gateways.connections import reading_models
from shared.pipeline.check import MOST_VIEWS_OF_A_HELD_FILE
from shared.policy.rules import Rules
from shared.readers.model import Material, Reading
from shared.readers.pictures import PictureReader
from shared.settings import Settings

# The lines under each heading.
Report = dict[str, list[str]]

_QUOTED_CHARACTERS = 60


class OfflineSettings(Settings):
    """The environment's settings, of which none is required."""

    public_base_url: str = ""

    @model_validator(mode="after")
    def _check_groups(self) -> Self:
        return self


def report_on(path: Path, settings: Settings, limits: Limits) -> Report:
    with TemporaryDirectory() as folder:
        try:
            decoded = Decoded.of(path, limits, Path(folder))
        except ImageTooLarge as error:
            return {"Refused": [f"image_too_large: {error}"]}
    view_set, reading = decoded.view_set, _read(decoded.view_set.views, settings)
    paid = [*view_set.views, *(each for each in reading.passages if has_language(str(each.content)))]
    may_pass = Rules.of_site(settings).may_approve(view_set.coverage)
    is_unread = not reading.is_whole and any(isinstance(view.content, bytes) for view in view_set.views)
    unchecked = [*["frames"] * (view_set.coverage is Coverage.SAMPLED), *["picture_text"] * is_unread]
    kind = view_set.kind or decoded.file_type.kind
    return {
        "Format": [f"{kind}, {(decoded.rendition if kind == 'office' else decoded.file_type).content_type}"],
        "Coverage": [": ".join(filter(None, (view_set.coverage, view_set.cause or reading.cause)))],
        "Unchecked": [*unchecked, *sorted(view_set.unchecked)],
        "Members": [f"{label} ({content_type})" for label, content_type in view_set.members],
        "Views": list(map(_described, [*view_set.views, *reading.passages])),
        "Served": [_served(decoded, path.stat().st_size)],
        "Removed": _removed(decoded),
        "Calls": _calls(paid, view_set.sound) if may_pass else [_calls_of_a_held_file(paid)],
    }


def _read(views: Sequence[View], settings: Settings) -> Reading:
    pictures, passages = ([each for each in views if isinstance(each.content, kind)] for kind in (bytes, str))
    with closing(ReadingPool(reading_models(settings))) as pool:
        return PictureReader(pool).read(Material(pictures, passages, "inspect", lambda: None))


def _described(view: View) -> str:
    if isinstance(view.content, bytes):
        return view.label
    start = " ".join(view.content[:_QUOTED_CHARACTERS].split())
    return f'{view.label}: "{start}' + ('"' if len(view.content) <= _QUOTED_CHARACTERS else '…"')


def _served(decoded: Decoded, size: int) -> str:
    rendition = decoded.rendition
    copy = (
        "the same bytes" if rendition.size is None else f"a copy of {rendition.size:,} bytes, from {size:,}"
    )
    return f"{copy}, as {rendition.content_type}, {'inline' if rendition.inline else 'for download'}"


def _removed(decoded: Decoded) -> list[str]:
    rendition, lines = decoded.rendition, list(decoded.removed)
    if decoded.view_set.drops_parts:
        lines.append("a further picture, track or part that is not judged")
    if rendition.cleaning_failure:
        return [*lines, f"not all of its metadata, which holds the file: {rendition.cleaning_failure}"]
    if not rendition.is_stripped:
        return [*lines, "it may keep hidden metadata, so its upload says stripped: false"]
    return lines or ["nothing" if rendition.size is None else "whatever is not needed to show it"]


def _calls(views: Sequence[View], sound: Sequence[View]) -> list[str]:
    # The answer about a repeated view is remembered.
    contents = {view.content for view in views}
    passages = [content for content in contents if isinstance(content, str)]
    pictures, characters = len(contents) - len(passages), sum(map(len, passages))
    to_classifier = f"{len(contents)} to each classifier: {pictures} for pictures, {len(passages)} for text"
    return [
        to_classifier + (f" of {characters:,} characters" if passages else ""),
        *([f"{len(sound)} to the transcriber, and then some for what is said"] if sound else []),
    ]


def _calls_of_a_held_file(views: Sequence[View]) -> str:
    count = min(len(views), MOST_VIEWS_OF_A_HELD_FILE)
    return f"{count} to each classifier, since only a moderator can approve it"
