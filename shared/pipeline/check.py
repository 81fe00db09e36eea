"""The check step: gather the evidence that the policy decides on, from the cheapest source first."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from shared.checks import blocklist
from shared.checks.block_index import BlockIndex
from shared.checks.cache import Cache, CacheEntry
from shared.checks.model import Check, File, ViewCheck
from shared.checks.rate_limit import Limiter
from shared.checks.runner import CheckRunner
from shared.checks.transcription import Transcriber
from shared.errors import InputRefused, Unavailable
from shared.formats.kinds import possible_kinds
from shared.formats.model import Coverage, Undecodable, View, ViewSet
from shared.gateways.blobs import Blobs
from shared.pipeline.attempt import Attempt
from shared.pipeline.extract import Rendered, SandboxJob
from shared.pipeline.seal import SealedFile
from shared.policy.decide import Evidence
from shared.policy.rules import Rules
from shared.uploads.moderation import Contents, Finding
from shared.uploads.quota import Quota

LONGEST_CAUSE = 200


@dataclass(frozen=True)
class Checker:
    checks: Mapping[Check, Limiter]
    """In the order in which they run, each with its limiter."""
    transcriber: Transcriber | None
    cache: Cache
    block_index: BlockIndex
    blobs: Blobs
    quota: Quota

    def check(self, attempt: Attempt, original: SealedFile, extraction: SandboxJob, rules: Rules) -> Evidence:
        if self.block_index.is_stale:
            attempt.start(self.block_index.refresh)
        cached = attempt.enter_context(self.cache.open(original.sha256))
        gatherer = _Gatherer(self, attempt, original, extraction, cached, rules)
        try:
            for stage in gatherer.stages():
                if not gatherer.is_rejected:
                    stage()
        finally:
            # Its create has counted as one. This is no write of the record, which may be deleted by now.
            if attempt.upload.is_metered and gatherer.paid_calls > 1:
                with suppress(Unavailable):
                    self.quota.count(attempt.upload.owner, checks=gatherer.paid_calls - 1)
        return gatherer.evidence


class _Gatherer:
    """Gathers the evidence about one file, in stages that each cost more than the last."""

    def __init__(
        self,
        checker: Checker,
        attempt: Attempt,
        original: SealedFile,
        extraction: SandboxJob,
        cached: CacheEntry,
        rules: Rules,
    ) -> None:
        self._checker, self._upload, self._original = checker, attempt.upload, original
        self._extraction, self._cached, self._rules = extraction, cached, rules
        self._transcriptions = 0
        checks = {
            check: limiter
            for check, limiter in checker.checks.items()
            if not (self._upload.is_trusted and isinstance(check, ViewCheck))
        }
        self._runner = CheckRunner(checks, lambda found: rules.rejects(found) and self.evidence.is_new(found))
        self.evidence = Evidence(
            rejected_before=cached.decision.rejected,
            clearance=cached.decision.clearance,
            approval=self._upload.moderation if self._upload.is_being_published else None,
            is_trusted=self._upload.is_trusted,
        )

    @property
    def paid_calls(self) -> int:
        return len(self._cached.to_store) + self._transcriptions

    @property
    def is_rejected(self) -> bool:
        contents = self.evidence.contents
        return self._runner.rejects(self.evidence.findings) or bool(
            contents and not self._rules.allows(contents)
        )

    def stages(self) -> list[Callable[[], None]]:
        if self.evidence.approval:
            return [self._check_block_list, self._check_copy]
        return [
            self._check_original,
            self._guess_kind,
            self._find_contents,
            self._check_views,
            self._check_hashes,
            self._check_sound,
            self._check_copy,
        ]

    def _check_block_list(self) -> None:
        """Nothing else can overrule a moderator's approval, so no other check may delay it."""
        if blocklist.blocking_entry(self._checker.block_index, self._cached.decision):
            self._add([blocklist.MATCH])

    def _check_original(self) -> None:
        original = self._original

        def chunks() -> Iterator[bytes]:
            return iter([original.content]) if original.content else self._checker.blobs.read(original.path)

        file = File(
            original.sha256,
            original.size,
            original.file_type,
            self._cached.decision,
            chunks,
            self._upload.name or "",
        )
        self._add(self._runner.check_file(file))

    def _guess_kind(self) -> None:
        """Refuse a kind by the file's first bytes, where decoding could not change the answer."""
        kind = self._original.file_type.kind
        if not any(self._rules.allows(Contents(kind=each)) for each in possible_kinds(kind)):
            self.evidence.contents = Contents(kind=kind)

    def _find_contents(self) -> None:
        file_type = self._original.file_type
        if file_type.kind != "other":
            self._runner.admit_views()
        view_set = self._extraction.view_set()
        self.evidence.contents = Contents(
            kind=view_set.kind or file_type.kind,
            is_svg=file_type.content_type == "image/svg+xml",
            sampled_video=view_set.sampled_video,
            unheard=_kind_of_sound(view_set),
        )
        self.evidence.coverage, self.evidence.views.total = view_set.coverage, view_set.total
        self.evidence.cause = view_set.cause

    def _check_views(self) -> None:
        self._judge(self._extraction.view_set().views)
        if not self._upload.work.is_heavy:
            # Even for a rejected picture, whose rendition a moderator may need in order to see it.
            self._note_failure(self._extraction.result())

    def _check_hashes(self) -> None:
        self._add(self._runner.check_hashes(self._extraction.hashes()))

    def _check_sound(self) -> None:
        transcriber, sound, contents = (
            self._checker.transcriber,
            self._extraction.view_set().sound,
            self.evidence.contents,
        )
        if not (transcriber and sound and contents) or self._upload.is_trusted:
            return
        self._transcriptions += len(sound)
        try:
            transcript = transcriber.transcript(sound)
        except InputRefused:
            self.evidence.coverage, self.evidence.cause = (
                Coverage.UNDECODABLE,
                "the transcriber refused its sound",
            )
        else:
            contents.unheard = None
            self.evidence.views.total += len(transcript)
            self._judge(transcript)

    def _check_copy(self) -> None:
        rendered = self._extraction.result()
        self._note_failure(rendered)
        if rendered.sha256 and self._checker.block_index.entry_for(rendered.sha256):
            self._add([blocklist.MATCH])

    def _note_failure(self, rendered: Rendered) -> None:
        if failure := rendered.failure:
            self.evidence.coverage = Coverage.UNDECODABLE
            # The other messages can quote a traceback, which is for the log.
            is_damaged = isinstance(failure, Undecodable)
            self.evidence.cause = str(failure)[:LONGEST_CAUSE] if is_damaged else "decoding it was stopped"

    def _judge(self, views: Sequence[View]) -> None:
        self._extraction.checked_views += views
        results = self._runner.check_views(views, self._cached)
        self._add(results.findings)
        self.evidence.views.checked += results.checked
        if results.checked < len(views) and self._runner.has_classifier:
            # Either a rejection stopped the rest, or a service could not read a view.
            self.evidence.coverage = Coverage.PARTLY_CHECKED if self.is_rejected else Coverage.UNDECODABLE

    def _add(self, findings: Sequence[Finding]) -> None:
        self.evidence.findings = [*self.evidence.findings, *findings]


def _kind_of_sound(view_set: ViewSet) -> Literal["soundtrack", "sound_file"] | None:
    if view_set.kind == "audio" or view_set.has_sound_file:
        return "sound_file"
    return "soundtrack" if view_set.has_sound else None
