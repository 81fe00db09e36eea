"""The parts of this package, and their jobs."""

from collections.abc import Callable

from shared.checks.site_words import WordStore
from shared.infrastructure import Infrastructure
from shared.jobs.record import JobKind
from shared.pipeline.pipeline import Pipeline
from shared.records.record import Duty
from shared.review.blocking import BlockList
from shared.review.cases import Cases
from shared.review.consequences import Consequences
from shared.review.decisions import Decisions
from shared.review.policies import Policies
from shared.review.reporting import Reporting
from shared.review.rescans import Rescans
from shared.review.suspensions import Suspensions
from shared.review.takedowns import Takedowns
from shared.review.text_checks import TextChecks
from shared.uploads.presenter import Presenter
from shared.uploads.views import ViewStore
from shared.verdicts.services import VerdictServices


class ReviewServices:
    def __init__(
        self,
        base: Infrastructure,
        presenter: Presenter,
        judging: VerdictServices,
        pipeline: Pipeline,
        wait_for_lists: Callable[[], object],
    ) -> None:
        verdicts = judging.verdicts
        self.rescans = Rescans(base.jobs, verdicts, judging.lineages, wait_for_lists)
        self.takedowns = Takedowns(base.jobs, verdicts, judging.lineages, wait_for_lists)
        self.suspensions = Suspensions(base.jobs, verdicts.store)
        self.block_list = BlockList(verdicts, self.rescans)
        self.decisions = Decisions(verdicts, pipeline, base.jobs)
        self.reporting = Reporting(verdicts)
        self.cases = Cases(verdicts, ViewStore(base.blobs), self.block_list, presenter)
        self.policies = Policies(verdicts.lookup.policies, verdicts.rules, base.settings.max_upload_bytes)
        self.words = WordStore(base.records)
        self.text_checks = TextChecks(pipeline.checker, verdicts.lookup, self.policies, pipeline.meters)
        base.jobs.serve(JobKind.DECISION, Consequences(verdicts, judging.lineages, self.block_list).stages)
        base.jobs.serve(JobKind.RESCAN, self.rescans.stages)
        base.jobs.serve(JobKind.BLOCK_RESCAN, self.rescans.block_stages)
        base.jobs.serve(JobKind.TAKEDOWN, self.takedowns.stages)
        base.jobs.serve(JobKind.TAKEDOWN_UNDO, self.takedowns.undo_stages)
        base.jobs.serve(JobKind.SUSPENSION, self.suspensions.stages)
        base.sweep.serve(self.takedowns.store, {Duty.EXPIRY: self.takedowns.store.remove})
