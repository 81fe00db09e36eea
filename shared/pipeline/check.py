"""The check step: gather the evidence that the policy decides on, from the cheapest source first."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from shared.checks import blocklist
from shared.checks.block_index import BlockIndex
from shared.checks.cache import Cache, CacheEntry
from shared.checks.model import Check, File
from shared.checks.rate_limit import Limiter
from shared.checks.runner import CheckRunner
from shared.formats.model import Coverage
from shared.gateways.blobs import Blobs
from shared.pipeline.attempt import Attempt
from shared.pipeline.extract import SandboxJob
from shared.pipeline.seal import SealedFile
from shared.policy.decide import Evidence
from shared.policy.rules import Rules
from shared.uploads.moderation import Views


@dataclass(frozen=True)
class Checker:
    checks: Mapping[Check, Limiter]
    """In the order in which they run, each with its limiter."""
    cache: Cache
    block_index: BlockIndex
    blobs: Blobs

    def check(self, attempt: Attempt, original: SealedFile, extraction: SandboxJob, rules: Rules) -> Evidence:
        if self.block_index.is_stale:
            attempt.start(self.block_index.refresh)
        upload, cached = attempt.upload, attempt.enter_context(self.cache.open(original.sha256))
        decision = cached.decision
        evidence = Evidence(
            rejected_before=decision.rejected,
            clearance=decision.clearance,
            approval=upload.moderation if upload.is_being_published else None,
        )
        runner = CheckRunner(self.checks, lambda found: rules.rejects(found) and evidence.is_new(found))

        def chunks() -> Iterator[bytes]:
            return iter([original.content]) if original.content else self.blobs.read(original.path)

        file = File(original.sha256, original.size, original.file_type, decision, chunks)
        evidence = replace(evidence, findings=runner.check_file(file))
        if not (evidence.approval or runner.rejects(evidence.findings)):
            if original.file_type.kind != "other":
                runner.admit_views()
            evidence = _with_views(evidence, runner, extraction, cached)
        if runner.rejects(evidence.findings) or not self._is_copy_blocked(extraction):
            return evidence
        return replace(evidence, findings=[blocklist.MATCH, *evidence.findings])

    def _is_copy_blocked(self, extraction: SandboxJob) -> bool:
        sha256 = extraction.result().sha256
        return bool(sha256 and self.block_index.entry_for(sha256))


def _with_views(
    evidence: Evidence, runner: CheckRunner, extraction: SandboxJob, cached: CacheEntry
) -> Evidence:
    view_set = extraction.view_set()
    extraction.checked_views += view_set.views
    results = runner.check_views(view_set.views, cached)
    coverage = view_set.coverage
    if results.checked < len(view_set.views):
        # Either a rejection stopped the rest, or a service could not read a view.
        coverage = Coverage.PARTLY_CHECKED if runner.rejects(results.findings) else Coverage.UNDECODABLE
    return replace(
        evidence,
        findings=[*evidence.findings, *results.findings],
        views=Views(checked=results.checked, total=view_set.total),
        coverage=Coverage.UNDECODABLE if extraction.result().failure else coverage,
    )
