"""What one attempt finds out about a file: by decoding it, which is free, and from the checks."""

from collections.abc import Sequence
from typing import Literal

from shared.checks.hash_records import HashRecord
from shared.formats.model import Coverage, Undecodable, View, ViewSet
from shared.pipeline.extract import SandboxJob
from shared.pipeline.seal import SealedFile
from shared.uploads.evidence import Evidence, Extracts

LONGEST_CAUSE = 200
# Any request that applies a verdict may match all of it against the lists.
LONGEST_STORED_TEXT = 2_000_000
# Each has an index row. A file gets another only when a later release makes another copy of it.
MOST_OTHER_HASHES = 4

_DECODED = (Coverage.COMPLETE, Coverage.SAMPLED, Coverage.PARTLY_CHECKED)


class DecodingStopped(Exception):
    """The sandbox has stopped a file that was decoded before. Nothing may be concluded from that."""


class Examination:
    def __init__(self, evidence: Evidence, original: SealedFile, extraction: SandboxJob) -> None:
        self.evidence, self.original, self.extraction = evidence, original, extraction
        self.views: list[View] = []
        self.extracts = Extracts()
        self.hash_record: HashRecord | None = None
        """What the site had ruled about these bytes when the checks began."""
        self.is_decoded = False
        self._was_decoded = evidence.coverage in _DECODED
        self._is_first = evidence.coverage is None

    def decode(self) -> ViewSet:
        """Wait for the views. They are described in the evidence, unless an earlier attempt has done that."""
        view_set, evidence = self.extraction.view_set(), self.evidence
        self.views, self.is_decoded = list(view_set.views), True
        if self._is_first:
            evidence.kind = view_set.kind or self.original.file_type.kind
            evidence.sampled_video, evidence.unheard = view_set.sampled_video, _kind_of_sound(view_set)
            evidence.coverage, evidence.cause = view_set.coverage, view_set.cause
            evidence.undrawn = sorted(view_set.unchecked)
            evidence.views.total = view_set.total
        if self._is_first or not evidence.is_extracted:
            evidence.has_unread_pictures = any(isinstance(view.content, bytes) for view in self.views)
        return view_set

    def wait_for_rendition(self) -> None:
        rendered = self.extraction.result()
        if rendered.sha256 and rendered.sha256 not in (self.original.sha256, *self.evidence.hashes):
            self.evidence.hashes = [*self.evidence.hashes[: MOST_OTHER_HASHES - 1], rendered.sha256]
        failure = rendered.rendition.cleaning_failure
        self.evidence.is_stripped = rendered.rendition.is_stripped
        self.evidence.cleaning_failure = failure and failure[:LONGEST_CAUSE]
        is_damaged = isinstance(rendered.failure, Undecodable)
        if rendered.failure and self._is_first:
            self.evidence.coverage = Coverage.UNDECODABLE
            self.evidence.cause = rendered.cause[:LONGEST_CAUSE]
        elif rendered.failure and self._was_decoded and not is_damaged:
            raise DecodingStopped

    def keep_extracts(self, earlier: Sequence[tuple[str, str]] = ()) -> None:
        """Gather what lists are matched against, with the `earlier` passages that were read or heard."""
        view_set = self.extraction.view_set()
        for_lists = list(view_set.text_for_lists)
        labels = {view.label for view in self.views} | {each.label for each in for_lists}
        self.views += [View(label, text) for label, text in earlier if label not in labels]
        self.extracts = extracts = Extracts(
            passages=[(view.label, view.content) for view in self.views if isinstance(view.content, str)],
            pictures=self.extraction.hashes(),
            members=list(view_set.member_hashes),
        )
        if sum(each.length for each in for_lists) > LONGEST_STORED_TEXT:
            extracts.long_text, extracts.needs_long_text = for_lists, True
        else:
            extracts.passages += [(each.label, each.text()) for each in for_lists]
        self.evidence.is_extracted = True
        if self.extraction.finished():
            self.wait_for_rendition()


def _kind_of_sound(view_set: ViewSet) -> Literal["soundtrack", "sound_file"] | None:
    if view_set.kind == "audio" or view_set.has_sound_file:
        return "sound_file"
    return "soundtrack" if view_set.has_sound else None
