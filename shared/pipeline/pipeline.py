"""The pipeline: claim, seal, extract, check, decide and publish."""

from dataclasses import dataclass
from functools import partial
from typing import Protocol

from shared.pipeline.attempt import Attempts
from shared.pipeline.check import Checker
from shared.pipeline.copying import Copier
from shared.pipeline.extract import Extractor
from shared.pipeline.intake import Intake
from shared.pipeline.placement import Placement, Placer
from shared.pipeline.publish import Publisher
from shared.pipeline.seal import Sealer
from shared.policy.decide import decide
from shared.policy.rules import Rules
from shared.records.lease import Lease
from shared.uploads.record import Upload


class Entry(Protocol):
    """A way into the pipeline: a queue's message, a request on the express path, or a forward."""

    @property
    def intake(self) -> Intake: ...

    @property
    def is_awaited(self) -> bool:
        """Whether a caller is waiting, which makes it worth writing the copies before the verdict."""

    def claim(self) -> Lease[Upload] | None:
        """Claim the upload, or return None if it is not this worker's to process."""


@dataclass(frozen=True)
class Pipeline:
    attempts: Attempts
    sealer: Sealer
    extractor: Extractor
    checker: Checker
    rules: Rules
    placer: Placer
    publisher: Publisher
    copier: Copier

    def process(self, entry: Entry) -> None:
        """Take one upload from its claim to its verdict. `Attempts.start` says what each failure leads to."""
        lease = entry.claim()
        if lease is None:
            return
        with self.attempts.start(lease) as attempt:
            if attempt.upload.is_being_forwarded:
                self.copier.copy(attempt)
                return
            original = self.sealer.seal(attempt, entry.intake)
            extraction = self.extractor.extract(attempt, original)
            copies = self.publisher.prepare(attempt, original, extraction, early=entry.is_awaited)
            placement = Placement(self.placer, attempt)
            evidence = self.checker.check(attempt, original, extraction, self.rules)
            verdict = decide(evidence, self.rules)
            placement.publish(verdict, extraction.passages, partial(self.publisher.publish, copies))
