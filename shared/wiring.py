"""Builds every part once, and joins them."""

from collections.abc import Callable
from functools import partial

from shared.admin.erasure import Eraser
from shared.admin.reindexing import Reindexer
from shared.admin.stats import StatsReader
from shared.checks import transcription
from shared.checks.block_index import BlockIndex
from shared.checks.cache import Cache, Format1Scores
from shared.checks.rate_limit import ImportLimiter, Limiter, LiveLimiter
from shared.checks.registry import configured_checks
from shared.checks.transcription import Transcriber
from shared.events.dispatcher import Transports
from shared.events.webhooks import Webhooks
from shared.formats.model import Limits
from shared.gateways.connections import Gateways
from shared.gateways.tokens import TokenVerifier
from shared.imports import presenter as document_presenter
from shared.imports.batches import Batches
from shared.imports.documents import Documents
from shared.imports.expansion import Expander
from shared.imports.files import Files
from shared.imports.messages import ImportMessages
from shared.imports.pacing import Pacer
from shared.imports.planner import Planner, largest_file
from shared.imports.record import Document
from shared.imports.removal import Removal
from shared.imports.sent_files import SentFiles
from shared.imports.shares import DownloadShares
from shared.imports.store import DocumentStore
from shared.pipeline.attempt import Attempts
from shared.pipeline.check import Checker
from shared.pipeline.copying import Copier
from shared.pipeline.express import Express
from shared.pipeline.extract import Extractor
from shared.pipeline.forwarding import Forwarding
from shared.pipeline.intake import FromIncoming
from shared.pipeline.pipeline import Pipeline
from shared.pipeline.placement import Placer
from shared.pipeline.publish import Publisher
from shared.pipeline.redecoding import Redecoder
from shared.pipeline.seal import Sealer
from shared.pipeline.turns import QUEUED_FILES_FOR_ONE_OWNER, HeavyTurns, OwnerShares
from shared.pipeline.worker import Worker
from shared.policy.rules import Rules
from shared.policy.spaces import SpacePolicy
from shared.records.store import Store
from shared.resources import Queue
from shared.review.blocking import BlockList
from shared.review.cases import Cases
from shared.review.decisions import Decisions
from shared.review.policies import Policies
from shared.review.reporting import Reporting
from shared.settings import Settings, load_settings
from shared.sweep import Sweep
from shared.threads import Once
from shared.timing import Clock
from shared.uploads.blob_events import BlobEvents
from shared.uploads.cleanup import Cleanup
from shared.uploads.presenter import Presenter
from shared.uploads.record import Upload
from shared.uploads.reports import ReportRows
from shared.uploads.sharing import Sharing
from shared.uploads.store import CLEARING, UploadStore
from shared.uploads.targets import Targets
from shared.uploads.transfers import Transfers
from shared.uploads.views import ViewStore


class Services:
    def __init__(self, settings: Settings, gateways: Gateways, clock: Clock) -> None:
        self.settings, self.gateways, self.clock = settings, gateways, clock
        self.blobs, self.queues = gateways.blobs, gateways.queues
        self.records, self.pacing = gateways.records, gateways.pacing
        self.tokens = TokenVerifier(settings, clock)
        self.transports = Transports(
            gateways.centrifugo, self.queues, has_webhook=gateways.webhook is not None
        )
        self._build_uploads()
        self._build_pipeline()
        self._build_documents()
        self._build_review_and_admin()
        self.imports = Once(self._build_import_worker)
        self.webhooks = Webhooks(
            gateways.webhook, self.queues, [self.uploads.dispatcher, self.documents.store.dispatcher]
        )
        self._plan_sweep()

    def _build_uploads(self) -> None:
        settings = self.settings
        self.presenter = Presenter(
            self.blobs, self.gateways.signer, ReportRows(self.records), settings, self.clock
        )
        self.uploads = UploadStore(
            self.records, self.transports, self.presenter.event, self._on_import_outcome, settings, self.clock
        )
        self.targets = Targets(self.gateways.signer, settings.upload_url_seconds, self.clock)
        self.transfers = Transfers(
            self.uploads, self.blobs, self.targets, self.gateways.centrifugo, self.gateways.sandbox, settings
        )
        self.blob_events = BlobEvents(self.uploads, self.blobs, settings)
        self.cleanup = Cleanup(self.uploads, self.blobs, settings)

    def _on_import_outcome(self, document_id: str) -> None:
        self.documents.batches.check_soon(document_id)

    def _build_pipeline(self) -> None:
        settings = self.settings
        limits = Limits(
            settings.max_image_pixels,
            settings.max_views,
            settings.max_document_views,
            settings.max_video_seconds,
            settings.max_video_views,
            wants_sound=self.gateways.transcription is not None,
            max_jpeg_pixels=settings.max_jpeg_pixels,
        )
        self.sealer = Sealer(self.blobs, self.gateways.sandbox, limits)
        self.extractor = Extractor(self.gateways.sandbox, limits)
        self.block_index = BlockIndex(self.records, self.clock)
        self.checks = configured_checks(settings, self.gateways, self.block_index)
        self.cache = Cache(self.records, self.clock)
        self.publisher = Publisher(self.blobs, self.cleanup.retention)
        self.rules = Rules.of_site(settings)
        self.policies = Policies(
            Store(self.records, SpacePolicy, self.clock), self.rules, settings.max_upload_bytes
        )
        self.decoder = Redecoder(self.uploads, self.sealer, self.extractor, ViewStore(self.blobs))
        self.placer = Placer(self.policies.store, self.decoder)
        self.sharing = Sharing(self.uploads, self.blobs, self.cleanup, self.placer.verdict_after_move)
        pipeline = self._pipeline(partial(LiveLimiter, pacing=self.pacing, clock=self.clock))
        self.forwarding = Forwarding(self.uploads, self.blobs, pipeline)
        worker = partial(
            Worker, intake=FromIncoming(self.blobs), pipeline=pipeline, store=self.uploads, queues=self.queues
        )
        self.worker = worker(Queue.MODERATION, turns=OwnerShares(QUEUED_FILES_FOR_ONE_OWNER, self.clock))
        self.heavy = worker(Queue.HEAVY, turns=HeavyTurns())
        self.express = Express(self.uploads, self.blobs, self.transfers, pipeline)

    def _pipeline(self, limiter: Callable[[str], Limiter]) -> Pipeline:
        limiters = {check: limiter(check.name) for check in self.checks}
        service = self.gateways.transcription
        transcriber = Transcriber(service, limiter(transcription.NAME)) if service else None
        checker = Checker(limiters, transcriber, self.cache, self.block_index, self.blobs, self.uploads.quota)
        copier = Copier(self.uploads, self.blobs, self.placer, self.publisher)
        return Pipeline(
            Attempts(self.cleanup),
            self.sealer,
            self.extractor,
            checker,
            self.rules,
            self.placer,
            self.publisher,
            copier,
        )

    def _build_documents(self) -> None:
        store = DocumentStore(
            self.records,
            self.blobs,
            self.transports,
            partial(document_presenter.event, self.clock),
            self.clock,
        )
        files, destinations = Files(self.uploads), self.transports.destinations
        expander = Expander(store, files, self.uploads, self.sharing, self.queues, self.settings.import_rate)
        planner = partial(Planner, settings=self.settings, preview_url=self.presenter.preview_url)
        batches = Batches(store, files, expander, self.queues, destinations, planner)
        sent = SentFiles(store, self.blobs, self.targets)
        removal = Removal(store, files, self.uploads, self.cleanup, sent, destinations)
        presenter = document_presenter.DocumentPresenter(files, self.presenter.preview_url)
        self.documents: Documents = Documents(
            store, files, sent, batches, removal, presenter, destinations, self.settings
        )

    def _build_review_and_admin(self) -> None:
        self.block_list = BlockList(self.block_index, self.uploads, self.cleanup, self.decoder)
        self.decisions = Decisions(
            self.uploads,
            self.blobs,
            self.sealer,
            self.extractor,
            self.publisher,
            self.block_list,
            self.cleanup,
        )
        self.reporting = Reporting(self.uploads)
        self.cases = Cases(self.decoder, self.block_list, self.presenter)
        self.reindexer = Reindexer([self.uploads, self.documents.store], self.pacing, self.clock)
        self.eraser = Eraser(
            self.uploads, self.cleanup, self.documents.removal, self.policies, self.reindexer
        )
        self.stats = StatsReader(self.records, self.queues, self.clock)

    def _build_import_worker(self) -> ImportMessages:
        # Imported here so that the HTTP API starts without httpx and the address guard.
        from shared.imports.download import Downloader
        from shared.imports.intake import FromLink

        settings, documents = self.settings, self.documents
        max_bytes = largest_file(settings)
        pacer = Pacer(self.pacing, settings.import_rate, settings.import_concurrency, self.clock)
        downloader = Downloader(
            self.gateways.origins(max_bytes), pacer.turn, settings.import_timeout_seconds, self.clock
        )
        shares = DownloadShares(settings.import_concurrency, settings.import_rate)
        intake = FromLink(
            documents.store, documents.removal, downloader, shares, documents.sent_files, max_bytes
        )
        pipeline = self._pipeline(partial(ImportLimiter, pacing=self.pacing, clock=self.clock))
        worker = Worker(Queue.IMPORTS, intake, pipeline, self.uploads, self.queues)
        return ImportMessages(worker, documents.batches)

    def _plan_sweep(self) -> None:
        self.sweep = Sweep(self.records, self.clock)
        self.sweep.serve(
            self.uploads,
            {
                "wake": self.uploads.wake_if_overdue,
                "incoming": self.blob_events.check,
                "discard": self.cleanup.discard,
                "evidence": self.cleanup.drop_evidence,
                "retired": self.cleanup.remove_retired,
                "decision": self.block_list.apply_pending,
                "events": self.uploads.dispatcher.send_overdue,
                "forget": self.uploads.remove,
            },
        )
        self.sweep.serve_task(Upload.kind, CLEARING, self.blob_events.clear)
        self.sweep.serve(
            self.documents.store,
            {
                "batch": self.documents.batches.check_overdue,
                "files": self.documents.removal.delete_files,
                "revisions": self.documents.store.remove_loose,
                "events": self.documents.store.dispatcher.send_overdue,
            },
        )
        self.sweep.serve_task(Document.kind, CLEARING, self.documents.sent_files.clear)
        self.sweep.serve(self.block_index.entries, {"copies": self.block_list.search_again})
        self.sweep.serve(self.cache.store, {"expiry": self.cache.store.remove})
        old_scores = Store(self.records, Format1Scores, self.clock)
        self.sweep.serve(old_scores, {"expiry": old_scores.remove})
        self.sweep.serve(self.eraser.store, {"erase": self.eraser.run})


@Once
def services() -> Services:
    """Return the services. They are built on first use, since a failure at import would hide its cause."""
    settings, clock = load_settings(), Clock()
    return Services(settings, Gateways.connect(settings, clock), clock)
