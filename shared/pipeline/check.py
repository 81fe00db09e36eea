"""The check step: gather the evidence that the policy decides on, from the cheapest source first."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from shared.checks.cache import Cache
from shared.checks.model import File
from shared.checks.runner import CheckRunner
from shared.formats.model import Coverage
from shared.gateways.blobs import Blobs
from shared.pipeline.attempt import Attempt
from shared.pipeline.extract import SandboxJob
from shared.pipeline.seal import SealedFile
from shared.policy.decide import Evidence
from shared.uploads.moderation import Views


@dataclass(frozen=True)
class Checker:
    runner: CheckRunner
    cache: Cache
    blobs: Blobs

    def check(self, attempt: Attempt, original: SealedFile, extraction: SandboxJob) -> Evidence:
        upload, cached = attempt.upload, attempt.enter_context(self.cache.open(original.sha256))

        def chunks() -> Iterator[bytes]:
            return iter([original.content]) if original.content else self.blobs.read(original.path)

        evidence = Evidence(
            self.runner.check_file(
                File(original.sha256, original.size, original.file_type, cached.decision, chunks)
            ),
            rejected_before=cached.decision.rejected,
            approval=upload.moderation if upload.is_being_published else None,
        )
        if evidence.approval or self.runner.rejects(evidence.findings):
            return evidence

        if original.file_type.kind != "other":
            self.runner.admit_views()
        view_set = extraction.view_set()
        results = self.runner.check_views(view_set.views, cached)
        coverage = view_set.coverage
        if results.checked < len(view_set.views):
            # Either a rejection stopped the rest, or a service could not read a view.
            coverage = (
                Coverage.PARTLY_CHECKED if self.runner.rejects(results.findings) else Coverage.UNDECODABLE
            )
        return replace(
            evidence,
            findings=[*evidence.findings, *results.findings],
            views=Views(checked=results.checked, total=view_set.total),
            coverage=Coverage.UNDECODABLE if extraction.result().failure else coverage,
        )
