"""The parts of this package, and its job."""

from shared.checks.site_words import WordStore
from shared.infrastructure import Infrastructure
from shared.jobs.record import JobKind
from shared.pipeline.pipeline import Pipeline
from shared.review.blocking import BlockList
from shared.review.cases import Cases
from shared.review.consequences import Consequences
from shared.review.decisions import Decisions
from shared.review.policies import Policies
from shared.review.reporting import Reporting
from shared.review.text_checks import TextChecks
from shared.uploads.presenter import Presenter
from shared.uploads.views import ViewStore
from shared.verdicts.services import VerdictServices


class ReviewServices:
    def __init__(
        self, base: Infrastructure, presenter: Presenter, judging: VerdictServices, pipeline: Pipeline
    ) -> None:
        verdicts = judging.verdicts
        self.block_list = BlockList(verdicts)
        self.decisions = Decisions(verdicts, pipeline, base.jobs)
        self.reporting = Reporting(verdicts)
        self.cases = Cases(verdicts, ViewStore(base.blobs), self.block_list, presenter)
        self.policies = Policies(verdicts.lookup.policies, verdicts.rules, base.settings.max_upload_bytes)
        self.words = WordStore(base.records)
        self.text_checks = TextChecks(pipeline.checker, verdicts.lookup, self.policies)
        base.jobs.serve(JobKind.DECISION, Consequences(verdicts, judging.lineages, self.block_list).stages)
