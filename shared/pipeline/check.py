"""The check step: gather the evidence that the policy decides on, from the cheapest source first."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from shared.checks.block_index import BlockIndex
from shared.checks.cache import Cache, CacheEntry
from shared.checks.model import Check, File, ViewCheck
from shared.checks.rate_limit import Limiter
from shared.checks.runner import CheckRunner
from shared.formats.kinds import possible_kinds
from shared.formats.model import Coverage, View
from shared.gateways.blobs import Blobs
from shared.pipeline.attempt import Attempt
from shared.pipeline.examination import Examination
from shared.pipeline.read import Readings
from shared.policy.decide import gravest_of_each_kind
from shared.policy.rules import Rules
from shared.readers.model import Reader
from shared.uploads.evidence import Finding
from shared.usage.meter import Meter

# These can still reject a file that cannot be approved, and so spare a moderator.
MOST_VIEWS_OF_A_HELD_FILE = 5


@dataclass(frozen=True)
class Checker:
    checks: Mapping[Check, Limiter]
    """In the order in which they run, each with its limiter."""
    readers: Mapping[Reader, Limiter]
    rules: Rules
    cache: Cache
    block_index: BlockIndex
    blobs: Blobs

    def check(self, attempt: Attempt, examination: Examination, meter: Meter) -> None:
        """Read and check a file. This stops as soon as the site is sure to reject it."""
        cached = attempt.enter_context(self.cache.open(examination.original.sha256))
        _Run(self, attempt, examination, cached, meter).through_the_stages()


class _Run:
    """The checks of one file, in stages that each cost more than the last."""

    def __init__(
        self, checker: Checker, attempt: Attempt, examination: Examination, cached: CacheEntry, meter: Meter
    ) -> None:
        self._checker, self._attempt, self._cached, self._meter = checker, attempt, cached, meter
        self._examination, self._evidence, upload = examination, examination.evidence, attempt.upload
        self._readings: Readings | None = None
        self._views_left: int | None = None
        examination.hash_record, self._evidence.is_trusted = cached.record, upload.is_trusted
        # An earlier approval may settle what would reject these bytes, so they are checked in full.
        self._may_stop = not (cached.record.ruling and cached.record.ruling.approves)
        checks = {
            check: limiter
            for check, limiter in checker.checks.items()
            if not (upload.is_trusted and isinstance(check, ViewCheck))
        }
        self._runner = CheckRunner(
            checks, meter, lambda finding: self._may_stop and checker.rules.rejects(finding)
        )

    def through_the_stages(self) -> None:
        examination, record, index = self._examination, self._cached.record, self._checker.block_index
        # Every verdict reads the index afresh. This look only spares a blocked file its paid calls.
        if not index.is_loaded or (record.ruling and not record.ruling.approves):
            index.refresh()
        if record.blocked_at or index.entry_for([record.id]):
            return
        self._check_original()
        if self._is_rejected:
            return
        if examination.original.file_type.kind != "other":
            self._runner.admit_views()
        view_set = examination.decode()
        if self._runner.has_classifier and not self._checker.rules.may_approve(view_set.coverage):
            self._views_left = MOST_VIEWS_OF_A_HELD_FILE
        if not (self._is_rejected or index.entry_for(view_set.member_hashes)):
            if not self._evidence.is_trusted:
                self._readings = Readings(
                    self._checker.readers, self._attempt, examination, view_set, self._meter
                )
            self._evidence.is_checked = self._check(view_set.views)
        if self._readings:
            self._evidence.is_checked &= self._check_what_is_read(self._readings)
        if not self._is_given_up:
            examination.wait_for_rendition()
        examination.keep_extracts()

    @property
    def _is_rejected(self) -> bool:
        kind = self._evidence.kind
        is_refused = self._may_stop and kind is not None and not self._checker.rules.allows(kind)
        return is_refused or self._runner.rejects(self._evidence.findings)

    @property
    def _is_given_up(self) -> bool:
        """Whether the free work ends too. A rejected picture's is quick, and a moderator may need it."""
        return self._is_rejected and self._attempt.is_heavy

    def _check_original(self) -> None:
        original = self._examination.original

        def chunks() -> Iterator[bytes]:
            return iter([original.content]) if original.content else self._checker.blobs.read(original.path)

        self._add(self._runner.check_file(File(original.sha256, original.size, original.file_type, chunks)))
        # A kind is refused by the file's first bytes, where decoding could not change the answer.
        if not any(map(self._checker.rules.allows, possible_kinds(original.file_type.kind))):
            self._evidence.kind = original.file_type.kind

    def _check_what_is_read(self, readings: Readings) -> bool:
        """Return False if a rejection has left something unread, or a passage unchecked."""
        if self._is_given_up:
            readings.close()
            return not readings.has_work
        is_checked = self._check_passages(readings.free())
        if is_checked:
            readings.note_checked()
        if readings.has_paid_work and self._views_left is None:
            is_checked = not self._is_rejected and self._check_passages(readings.paid())
            if is_checked:
                readings.note_checked()
        return is_checked

    def _check_passages(self, passages: Sequence[View]) -> bool:
        self._evidence.views.total += len(passages)
        return not passages or (not self._is_rejected and self._check(passages))

    def _check(self, views: Sequence[View]) -> bool:
        """Have the classifiers judge these views, and return False if a rejection has stopped some."""
        views = self._worth_paying_for(views)
        results = self._runner.check_views(views, self._cached)
        self._add(results.findings)
        self._evidence.views.checked += results.checked
        if results.checked == len(views) or not self._runner.has_classifier:
            return True
        # Either a rejection stopped the rest, or a service could not read a view.
        self._evidence.coverage = Coverage.PARTLY_CHECKED if self._is_rejected else Coverage.UNDECODABLE
        return not self._is_rejected

    def _worth_paying_for(self, views: Sequence[View]) -> Sequence[View]:
        """Return all the views or, of a file that a person must see in any case, a few from end to end."""
        if self._views_left is None:
            return views
        count = min(self._views_left, len(views))
        self._views_left -= count
        self._evidence.has_skipped_views |= count < len(views)
        return [views[number * (len(views) - 1) // max(1, count - 1)] for number in range(count)]

    def _add(self, findings: Sequence[Finding]) -> None:
        self._evidence.findings = gravest_of_each_kind(
            [*self._evidence.findings, *findings], self._checker.rules
        )
