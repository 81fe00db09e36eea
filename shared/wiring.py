"""Joins the parts that each package offers."""

from dataclasses import replace

from shared.admin.erasure import Eraser
from shared.admin.holds import Holds
from shared.admin.stats import StatsReader
from shared.events.webhooks import Webhooks
from shared.gateways.connections import Gateways
from shared.gateways.tokens import TokenVerifier
from shared.imports.services import ImportServices
from shared.infrastructure import Infrastructure
from shared.jobs.record import JobKind
from shared.migration.job import Migration
from shared.migration.table import UpgradingTable
from shared.pipeline.services import PipelineServices
from shared.review.services import ReviewServices
from shared.settings import Settings, load_settings
from shared.threads import Once
from shared.timing import Clock
from shared.uploads.services import UploadServices
from shared.usage.services import UsageServices
from shared.verdicts.services import VerdictServices


class Services(Infrastructure):
    def __init__(self, settings: Settings, gateways: Gateways, clock: Clock) -> None:
        records = UpgradingTable(gateways.records, gateways.blobs, clock)
        super().__init__(settings, replace(gateways, records=records), clock)
        self.tokens = TokenVerifier(settings, clock)
        self.uploads = uploads = UploadServices(self)
        self.show = uploads.presenter.to_caller
        self.judging = judging = VerdictServices(self, uploads)
        self.usage = UsageServices(self, uploads.store)
        self.pipelines = PipelineServices(self, uploads, judging, self.usage.meters)
        self.imports = ImportServices(self, uploads, judging.sharing, self.pipelines)
        self.migration = Migration(self, records, self.pipelines.live)
        wait_for_lists, documents = self.migration.wait_for_rows, self.imports.documents
        self.review = review = ReviewServices(
            self, uploads.presenter, judging, self.pipelines.live, wait_for_lists
        )
        self.migration.last_stages.append(review.block_list.apply_to_stored_files)
        self.eraser = Eraser(
            self.jobs,
            judging.verdicts,
            documents.removal,
            review.policies,
            review.takedowns.store,
            wait_for_lists,
        )
        self.jobs.serve(JobKind.ERASURE, self.eraser.stages)
        self.holds = Holds(self.jobs, uploads.store, uploads.cleanup)
        self.jobs.serve(JobKind.HOLD_RELEASE, self.holds.stages)
        self.stats = StatsReader(records, self.queues, self.usage.budget, settings.prices, clock)
        self.webhooks = Webhooks(
            gateways.webhook,
            self.queues,
            [uploads.store.dispatcher, uploads.store.accounts.dispatcher, documents.store.dispatcher],
        )


@Once
def services() -> Services:
    """Return the services. They are built on first use, since a failure at import would hide its cause."""
    settings, clock = load_settings(), Clock()
    return Services(settings, Gateways.connect(settings, clock), clock)
