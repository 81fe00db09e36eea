"""Sees each PUT through: has its links expanded, and rewrites the document when the last has an outcome."""

import threading
from collections.abc import Callable
from contextlib import nullcontext, suppress
from datetime import datetime, timedelta

from shared import logs, threads
from shared.errors import FaultCode, Refusal, Unavailable
from shared.events.outbox import Destinations
from shared.gateways.queues import Queues, WakeUp
from shared.imports.expansion import Expander
from shared.imports.files import Files, FileStatuses
from shared.imports.manifest import Manifest
from shared.imports.planner import Planner
from shared.imports.record import EXPANSION_GRACE, Batch, Document, Options
from shared.imports.store import DocumentStore, Superseded
from shared.records.lease import ClaimLost
from shared.resources import Queue
from shared.settings import MIB
from shared.threads import in_background
from shared.uploads.states import Status

# Outcomes that come this close together share one look at their document.
GATHERING_SECONDS = 0.4
# A large document has seconds of work in the queue, so it is looked at this many times less often.
SLOWER_WHILE_RELEASING = 2.5
DOCUMENTS_AT_ONCE = 16
LONGEST_CHECK_INTERVAL = timedelta(minutes=2)
# Rewriting a text takes many times its size, so those that are longer than this are rewritten one at a time.
LONG_TEXT_BYTES = MIB // 4
_NOT_FETCHED = (FaultCode.DOWNLOAD_FAILED, FaultCode.INVALID_BLOB, FaultCode.CHECKSUM_MISMATCH)


class Batches:
    def __init__(
        self,
        store: DocumentStore,
        files: Files,
        expander: Expander,
        queues: Queues,
        destinations: Destinations,
        planner: Callable[[str, str, Options], Planner],
    ) -> None:
        self.planner = planner
        self._store = store
        self._files = files
        self._expander = expander
        self._queues = queues
        self._destinations = destinations
        self._checkers = threads.runner.pool(DOCUMENTS_AT_ONCE, "documents")
        self._lock, self._rewriting_long_text = threading.Lock(), threading.Lock()
        self._to_check: set[str] = set()

    def statuses(self, document: Document) -> FileStatuses:
        return FileStatuses(self._store.manifest(document), self._files.states(document))

    def completed(self, planner: Planner, statuses: FileStatuses, options: Options) -> Manifest:
        faults = self._files.faults(statuses)
        pages = {upload_id for upload_id, fault in faults.items() if fault.code is FaultCode.WEB_PAGE}
        unfetched = {upload_id for upload_id, fault in faults.items() if fault.code in _NOT_FETCHED}
        kept = unfetched if options.keep_failed_links else ()
        with (
            self._rewriting_long_text if len(statuses.manifest.markdown) > LONG_TEXT_BYTES else nullcontext()
        ):
            return planner.completed(statuses.manifest, kept, pages, statuses.with_status(Status.PENDING))

    def queue(self, document: Document) -> None:
        message = WakeUp(kind=Document.kind, id=document.id, wake=document.version)
        try:
            self._queues.send(Queue.IMPORTS, message)
        except Unavailable as error:
            logs.warning("message.left_to_sweep", document_id=document.id, cause=error)

    def handle(self, message: WakeUp) -> None:
        document = self._store.get(message.id)
        if document and document.version == message.wake:
            self._go_on(document)

    def expand(self, document: Document) -> None:
        try:
            with suppress(ClaimLost, Superseded):
                if self._expander.expand(document):
                    self.check_soon(document.id)
        except (Unavailable, Refusal) as error:
            # A refusal means that the owner deleted a file while it was being shared.
            logs.warning("work.left_to_sweep", document_id=document.id, cause=error)

    def check_overdue(self, document: Document) -> None:
        """Make good a lost message or a dead worker. The sweep calls this."""
        if not document.batch:
            return
        interval = (self._store.clock.now() - document.batch.since) / 4

        def postpone(draft: Document, now: datetime) -> None:
            if not draft.is_claimed(now):
                draft.claim = None
            if draft.batch and draft.batch.expanded:
                draft.batch.check_at = now + min(interval, LONGEST_CHECK_INTERVAL)
            elif draft.batch:
                draft.batch.check_at = now + max(interval, EXPANSION_GRACE)

        with suppress(Superseded):
            document = self._store.update_same_version(document, postpone)
            if document.batch and not document.batch.expanded:
                self.queue(document)
            self._complete_if_ready(document)

    def check_soon(self, document_id: str) -> None:
        """In a moment, release more of the document's links, or complete it if all have an outcome."""

        def check() -> None:
            try:
                known = self._store.get(document_id)
                is_releasing = known and known.batch and not known.batch.expanded
                self._store.clock.sleep(GATHERING_SECONDS * (SLOWER_WHILE_RELEASING if is_releasing else 1))
            finally:
                with self._lock:
                    self._to_check.remove(document_id)
            self._go_on(self._store.get(document_id))

        with self._lock:
            if document_id not in self._to_check:
                self._to_check.add(document_id)
                in_background(self._checkers, check)

    def _go_on(self, document: Document | None) -> None:
        if document and document.batch and not document.batch.expanded:
            self.expand(document)
        elif document:
            with suppress(Superseded):
                self._complete_if_ready(document)

    def _complete_if_ready(self, document: Document) -> None:
        if not (document.series and document.batch and document.batch.expanded):
            return
        if self._files.any_pending(document, self._store.manifest(document)):
            return
        statuses = self.statuses(document)
        if statuses.unexpanded or document.batch.reshare:
            self._expand_again(document, statuses)
        elif not statuses.counts().pending:
            planner = self.planner(document.id, document.series, document.options)
            manifest = self.completed(planner, statuses, document.options)

            def complete(draft: Document, revision: str, now: datetime) -> None:
                draft.counts = FileStatuses(manifest, statuses.states).counts()
                draft.advance(revision, None, self._destinations, now)

            self._store.revise(document, manifest, complete)

    def _expand_again(self, document: Document, statuses: FileStatuses) -> None:
        """Have the sweep start a batch over. An erasure may have taken some of its uploads."""

        def start_again(draft: Document, revision: str, now: datetime) -> None:
            batch = Batch(since=now, check_at=now + EXPANSION_GRACE, reshare=reshare)
            draft.advance(revision, batch, self._destinations, now)

        manifest = statuses.manifest.model_copy(update={"to_expand": statuses.to_expand})
        reshare = bool(document.batch and document.batch.reshare)
        self._store.revise(document, manifest, start_again)
