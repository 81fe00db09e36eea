"""The parts of this package, with their duties and their job."""

from dataclasses import replace
from functools import partial

from shared.checks.rate_limit import ImportLimiter
from shared.imports import presenter
from shared.imports.batches import Batches
from shared.imports.copies import CopySources, DocumentCopyMaker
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
from shared.infrastructure import Infrastructure
from shared.jobs.record import JobKind
from shared.pipeline.services import PipelineServices
from shared.pipeline.worker import Worker
from shared.records.record import Duty
from shared.resources import Queue
from shared.threads import Once
from shared.uploads.services import UploadServices
from shared.verdicts.sharing import Sharing


class ImportServices:
    def __init__(
        self, base: Infrastructure, uploads: UploadServices, sharing: Sharing, pipelines: PipelineServices
    ) -> None:
        settings, destinations, preview_url = (
            base.settings,
            base.transports.destinations,
            uploads.presenter.preview_url,
        )
        store = DocumentStore(
            base.records, base.blobs, base.transports, partial(presenter.event, base.clock), base.clock
        )
        files, sent = Files(uploads.store), SentFiles(store, base.blobs, uploads.targets)
        copy_sources = CopySources(pipelines.forwarding)
        expander = Expander(
            store, files, uploads.store, copy_sources, sharing, base.queues, settings.import_rate
        )
        planner = partial(Planner, settings=settings, preview_url=preview_url)
        batches = Batches(store, files, expander, base.queues, destinations, planner)
        removal = Removal(store, uploads.store, uploads.cleanup, sent, base.jobs, destinations)
        shown = presenter.DocumentPresenter(files, preview_url)
        self.documents = Documents(
            store, files, sent, copy_sources, batches, removal, shown, destinations, settings
        )
        self.worker = Once(partial(self._build_worker, base, sharing, pipelines))

        uploads.store.outcome_listeners.append(
            lambda upload: batches.check_soon(upload.origin.document_id) if upload.origin else None
        )
        base.jobs.serve(JobKind.DOCUMENT_REMOVAL, removal.stages)
        base.sweep.serve_task(Document.kind, Duty.CLEARING, sent.clear)
        base.sweep.serve(
            store,
            {
                Duty.BATCH: batches.check_overdue,
                Duty.REVISIONS: store.remove_loose,
                Duty.EVENTS: store.dispatcher.send_overdue,
            },
        )

    def _build_worker(
        self, base: Infrastructure, sharing: Sharing, pipelines: PipelineServices
    ) -> ImportMessages:
        # Imported here so that the HTTP API starts without httpx and the address guard.
        from shared.imports.download import Downloader
        from shared.imports.intake import FromLink

        settings, documents, max_bytes = base.settings, self.documents, largest_file(base.settings)
        pacer = Pacer(base.gateways.pacing, settings.import_rate, settings.import_concurrency, base.clock)
        downloader = Downloader(
            base.gateways.origins(max_bytes), pacer.turn, settings.import_timeout_seconds, base.clock
        )
        shares = DownloadShares(settings.import_concurrency, settings.import_rate)
        intake = FromLink(
            documents.store, documents.removal, sharing, downloader, shares, documents.sent_files, max_bytes
        )
        pipeline = pipelines.with_limiters(ImportLimiter)
        copy_maker = DocumentCopyMaker(
            pipeline.verdicts, pipelines.forwarding.lineages, base.blobs, intake.join_document
        )
        pipeline = replace(pipeline, copy_maker=copy_maker)
        return ImportMessages(
            Worker(Queue.IMPORTS, intake, pipeline, documents.removal.uploads, base.queues), documents.batches
        )
