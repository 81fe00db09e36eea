"""The pipeline: claim, seal, extract, read, check, decide and publish."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from shared.gateways.blobs import Blobs
from shared.pipeline.attempt import Attempt, Attempts
from shared.pipeline.check import Checker
from shared.pipeline.early_lookup import EarlyLookup
from shared.pipeline.examination import Examination
from shared.pipeline.extract import Extractor
from shared.pipeline.forwarded_copy import ForwardedCopyMaker
from shared.pipeline.intake import Intake
from shared.pipeline.publish import Publisher
from shared.pipeline.read import Readings
from shared.pipeline.seal import SealedFile, Sealer
from shared.records.lease import Lease
from shared.uploads import transitions
from shared.uploads.evidence import Evidence
from shared.uploads.record import Upload
from shared.uploads.sections import Step
from shared.usage.meter import Meters
from shared.verdicts.applying import Prepared, Verdicts

# Applies a verdict to a draft, with what a worker has prepared.
Conclusion = Callable[[Upload, Prepared, datetime], object]


@dataclass(frozen=True)
class Pipeline:
    sealer: Sealer
    extractor: Extractor
    checker: Checker
    copy_maker: ForwardedCopyMaker
    verdicts: Verdicts
    blobs: Blobs
    meters: Meters

    def process(self, lease: Lease[Upload], intake: Intake, *, is_awaited: bool = False) -> None:
        """Make whatever a claimed upload lacks. `Attempts.start` says what each failure leads to.

        If a caller is waiting, it is worth writing the served copy before the verdict is known.
        """
        attempts = Attempts(self.verdicts, self.meters.budget.limit)
        with self.meters.of_claim(lease) as meter, attempts.start(lease) as attempt:
            if attempt.upload.work.delayed == "budget":
                meter.admit()
            if attempt.upload.is_being_forwarded:
                self.copy_maker.make(attempt)
                return
            original = self.sealer.seal(attempt, intake)
            if not attempt.upload.awaits_checks:
                conclude = self._conclude if attempt.upload.awaits_outcome else None
                self.decode_again(attempt, original, conclude)
                return
            evidence = Evidence(hashes=attempt.upload.evidence.hashes)
            examination = Examination(evidence, original, self.extractor.extract(attempt, original))
            publisher = Publisher(self.blobs, attempt, examination)
            if is_awaited:
                examination.extraction.rendered.add_done_callback(publisher.write_early)
            early = EarlyLookup(self.verdicts.lookup, attempt, examination)
            self.checker.check(attempt, examination, meter)
            self._record(attempt, examination, publisher, self._conclude, early)

    def decode_again(self, attempt: Attempt, original: SealedFile, conclude: Conclusion | None) -> None:
        """Make a stored file's extracts and views, with no paid call. With `conclude`, publish it too."""
        upload = attempt.upload
        evidence = upload.evidence.model_copy(deep=True)
        examination = Examination(evidence, original, self.extractor.extract(attempt, original))
        view_set = examination.decode()
        # An earlier release took a short archive for text, so no classifier has seen what is in it.
        if not evidence.is_extracted and (evidence.kind, original.file_type.kind) == ("text", "archive"):
            evidence.kind, evidence.has_skipped_views = "archive", True
            conclude = conclude or self._conclude
        if not (evidence.is_extracted or upload.is_trusted):
            readings = Readings(self.checker.readers, attempt, examination, view_set)
            # Any language that they find meets the lists from now on, but no classifier has seen it.
            if not readings.free():
                readings.note_checked()
        if conclude or not attempt.is_heavy or (upload.served and not upload.served.is_stripped):
            examination.wait_for_rendition()
        earlier = self.verdicts.lookup.extracts.read(upload)
        examination.keep_extracts(earlier.passages if earlier else ())
        self._record(attempt, examination, Publisher(self.blobs, attempt, examination), conclude)

    def _record(
        self,
        attempt: Attempt,
        examination: Examination,
        publisher: Publisher,
        conclude: Conclusion | None,
        early: EarlyLookup | None = None,
    ) -> None:
        """Store the evidence. In the same write, decide and publish."""
        attempt.wait_for_seal()
        lookup = self.verdicts.lookup
        lookup.extracts.write(
            attempt.upload.id, attempt.lease.token, examination.evidence, examination.extracts
        )

        def record(draft: Upload, now: datetime) -> None:
            draft.evidence = examination.evidence.model_copy()
            transitions.end_work(draft)
            if conclude:
                listings = early.listings_for(draft) if early else None
                facts = partial(lookup.facts_of, extracts=examination.extracts, listings=listings)
                conclude(draft, Prepared(facts, publisher.write_blobs), now)
            else:
                publisher.replace_unclean_copy(draft, now)
                publisher.write_for_moderators(draft, has_case=draft.has_case)

        attempt.lease.write(record)

    def _conclude(self, draft: Upload, prepared: Prepared, now: datetime) -> None:
        step = Step(action="published" if draft.verdict else "judged")
        self.verdicts.apply(draft, step, now, prepared, if_changed=True)
