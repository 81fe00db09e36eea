"""Builds every part once, and joins them."""

from functools import partial

from shared.admin.erasure import Eraser
from shared.admin.stats import StatsReader
from shared.events.dispatcher import Dispatcher
from shared.events.outbox import Destinations
from shared.events.webhooks import Webhooks
from shared.gateways import storage
from shared.gateways.blobs import Blobs
from shared.gateways.centrifugo import Centrifugo
from shared.gateways.content_safety import ContentSafety
from shared.gateways.queues import Queues
from shared.gateways.signing import UrlSigner
from shared.gateways.tables import TableGateway
from shared.gateways.tokens import TokenVerifier
from shared.gateways.webhook import Webhook
from shared.imports import documents
from shared.imports.batches import Batches
from shared.imports.expansion import Expander
from shared.imports.files import Files
from shared.imports.manifest import Planner
from shared.imports.messages import ImportMessages
from shared.imports.pacing import Pacer
from shared.imports.removal import Removal
from shared.imports.store import DocumentStore
from shared.moderation.examiner import Examiner
from shared.moderation.express import Express
from shared.moderation.intake import FromIncoming, Intake
from shared.moderation.judge import Judge
from shared.moderation.lanes import ImportLane, Lane, LiveLane
from shared.moderation.originals import Originals
from shared.moderation.policy import Policy
from shared.moderation.scores import ScoreStore
from shared.moderation.worker import Worker
from shared.resources import Queue, Table
from shared.review.blocking import Rulings
from shared.review.decisions import Decisions
from shared.settings import Settings, SettingsError, load_settings
from shared.sweep import Sweep
from shared.threads import Once
from shared.uploads.blob_events import BlobEvents
from shared.uploads.cleanup import Cleanup
from shared.uploads.presenter import Presenter
from shared.uploads.sharing import Sharing
from shared.uploads.store import UploadStore
from shared.uploads.transfers import Transfers


class Services:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._connect()
        self._build_uploads()
        self._build_moderation()
        self._build_documents()
        self.imports = Once(self._build_import_worker)
        self.webhooks = Webhooks(
            self.webhook, self.queues, [self.upload_dispatcher, self.document_dispatcher]
        )
        self._plan_sweep()

    def _connect(self) -> None:
        """Makes the clients. None of them calls its service yet."""
        try:
            self.account = storage.connect(self.settings)
        except ValueError:
            raise SettingsError(
                "AzureWebJobsStorage: not a connection string for blobs, queues and tables"
            ) from None
        self.blobs = Blobs(self.account.blobs)
        self.signer = UrlSigner(self.account.blobs)
        self.queues = Queues(self.account.queues)
        self.records = TableGateway(self.account.tables.get_table_client(Table.RECORDS))
        self.pacing = TableGateway(self.account.tables.get_table_client(Table.PACING))
        self.content_safety = ContentSafety(self.settings)
        self.centrifugo = Centrifugo.configured(self.settings)
        self.webhook = Webhook.configured(self.settings)
        self.tokens = TokenVerifier(self.settings)
        self.destinations = Destinations(push=self.centrifugo is not None, webhook=self.webhook is not None)

    def _build_uploads(self) -> None:
        self.uploads = UploadStore(self.records, self.queues, self.destinations, self.settings)
        self.presenter = Presenter(self.blobs, self.signer, self.settings)
        self.upload_dispatcher = Dispatcher(self.uploads, self.presenter.event, self.centrifugo, self.queues)
        self.transfers = Transfers(self.uploads, self.blobs, self.signer, self.centrifugo, self.settings)
        self.blob_events = BlobEvents(self.uploads, self.blobs, self.settings)
        self.cleanup = Cleanup(self.uploads, self.blobs, self.settings)
        self.sharing = Sharing(self.uploads, self.blobs, self.cleanup)

    def _build_moderation(self) -> None:
        self.originals = Originals(self.blobs, self.settings)
        self.scores = ScoreStore(self.records)
        self.rulings = Rulings(self.records, self.uploads, self.cleanup)
        live_lane = LiveLane(self.content_safety, self.pacing)
        self.worker = self._worker(Queue.MODERATION, FromIncoming(self.blobs), live_lane)
        self.express = Express(self.uploads, self.blobs, self.worker)
        self.decisions = Decisions(self.uploads, self.blobs, self.originals, self.rulings, self.cleanup)
        self.eraser = Eraser(self.uploads, self.cleanup)
        self.stats = StatsReader(self.records, self.queues)

    def _build_documents(self) -> None:
        store, files = DocumentStore(self.records, self.blobs), Files(self.uploads)
        expander = Expander(store, self.uploads, self.sharing, self.queues, self.settings.import_rate)
        planner = partial(Planner, settings=self.settings, preview_url=self.presenter.preview_url)
        batches = Batches(store, files, expander, self.queues, self.destinations, planner)
        removal = Removal(store, files, self.uploads, self.cleanup, self.destinations)
        self.documents = documents.Documents(
            store, files, batches, removal, self.presenter, self.destinations, self.settings
        )
        self.document_dispatcher = Dispatcher(store, documents.event, self.centrifugo, self.queues)
        self.uploads.listeners.append(batches.after_upload_write)
        # Documents go first, or one that is still importing would make new uploads.
        self.eraser.steps.insert(0, removal.erase_some)

    def _build_import_worker(self) -> ImportMessages:
        # Imported here so that the HTTP API starts without httpx and the address guard.
        from shared.gateways.origin import Origins
        from shared.imports.download import Downloader
        from shared.imports.intake import FromLink

        settings = self.settings
        max_bytes = min(settings.import_max_bytes, settings.max_upload_bytes)
        pacer = Pacer(self.pacing, settings.import_rate, settings.import_concurrency)
        downloader = Downloader(Origins(max_bytes), pacer.turn, settings.import_timeout_seconds)
        intake = FromLink(self.documents.store, self.documents.removal, downloader, self.blobs, max_bytes)
        worker = self._worker(Queue.IMPORTS, intake, ImportLane(self.content_safety, self.pacing))
        return ImportMessages(worker, self.documents.batches, settings.import_concurrency)

    def _worker(self, queue: Queue, intake: Intake, lane: Lane) -> Worker:
        policy = Policy(self.settings)
        judge = Judge(lane, self.scores, policy)
        examiner = Examiner(
            self.uploads, self.blobs, self.originals, self.rulings, judge, policy, self.cleanup.retention
        )
        return Worker(queue, intake, examiner, self.uploads, self.cleanup, self.queues)

    def _plan_sweep(self) -> None:
        self.sweep = Sweep(self.records)
        self.sweep.serve(
            self.uploads,
            {
                "wake": self.uploads.wake_if_overdue,
                "incoming": self.blob_events.check,
                "evidence": self.cleanup.drop_evidence,
                "retired": self.cleanup.remove_retired,
                "ruling": self.rulings.settle,
                "events": self.upload_dispatcher.pay_overdue,
                "forget": self.uploads.remove,
            },
        )
        self.sweep.serve(
            self.documents.store,
            {
                "batch": self.documents.batches.check_overdue,
                "files": self.documents.removal.delete_files,
                "revisions": self.documents.store.remove_loose,
                "events": self.document_dispatcher.pay_overdue,
            },
        )
        self.sweep.serve(self.scores, {"expiry": self.scores.remove})
        self.sweep.serve(self.eraser.store, {"erase": self.eraser.run})


@Once
def services() -> Services:
    """Built on first use, since an exception at import would unload the whole app and hide its cause."""
    return Services(load_settings())
