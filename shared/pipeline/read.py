"""The read step: have each reader turn the views of its medium into passages."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from shared.checks.rate_limit import Limiter
from shared.errors import InputRefused
from shared.formats.model import Coverage, View, ViewSet
from shared.pipeline.examination import Examination
from shared.readers.model import Reader


def views_to_read(readers: Iterable[Reader], view_set: ViewSet) -> dict[Reader, Sequence[View]]:
    pictures = [view for view in view_set.views if isinstance(view.content, bytes)]
    return {
        each: views for each in readers if (views := view_set.sound if each.medium == "sound" else pictures)
    }


def read(
    unread: Mapping[Reader, Sequence[View]], limiters: Mapping[Reader, Limiter], examination: Examination
) -> list[View]:
    """Return the passages that were read or heard, and add them to the file's views."""
    evidence, passages = examination.evidence, []
    for reader, views in unread.items():
        try:
            passages += limiters[reader].call(partial(reader.read, views))
        except InputRefused:
            evidence.coverage, evidence.cause = (
                Coverage.UNDECODABLE,
                f"{reader.name} refused its {reader.medium}",
            )
        else:
            evidence.unheard = None if reader.medium == "sound" else evidence.unheard
    evidence.views.total += len(passages)
    examination.views += passages
    return passages
