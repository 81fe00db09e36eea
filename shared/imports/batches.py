"""Sees each PUT through: has its links expanded, and rewrites the document when the last has an outcome."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta

from shared import logs
from shared.errors import FaultCode, Refusal, Unavailable
from shared.events.outbox import Destinations
from shared.gateways.queues import Queues, WakeUp
from shared.imports.expansion import Expander
from shared.imports.files import Files, FileStatuses
from shared.imports.manifest import Manifest, Planner
from shared.imports.record import EXPANSION_GRACE, Document, Options
from shared.imports.store import DocumentStore, Superseded
from shared.records.lease import ClaimLost
from shared.resources import Queue
from shared.threads import in_background
from shared.timing import now
from shared.uploads.record import Status

# Outcomes that come this close together share one look at whether their document is complete.
GATHERING_SECONDS = 0.4
DOCUMENTS_AT_ONCE = 16
LONGEST_CHECK_INTERVAL = timedelta(minutes=2)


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
        self._checkers = ThreadPoolExecutor(DOCUMENTS_AT_ONCE, "documents")
        self._lock = threading.Lock()
        self._to_check: set[str] = set()

    def statuses(self, document: Document) -> FileStatuses:
        return FileStatuses(self._store.manifest(document), self._files.states(document))

    def completed(self, planner: Planner, statuses: FileStatuses, options: Options) -> Manifest:
        faults = self._files.faults(statuses) if options.keep_failed_links else {}
        kept = {upload_id for upload_id, fault in faults.items() if fault.code is FaultCode.DOWNLOAD_FAILED}
        return planner.completed(statuses.manifest, kept, statuses.with_status(Status.PENDING))

    def queue(self, document: Document) -> None:
        message = WakeUp(kind=Document.kind, id=document.id, wake=document.version)
        try:
            self._queues.send(Queue.IMPORTS, message)
        except Unavailable as error:
            logs.warning("message.left_to_sweep", document_id=document.id, cause=error)

    def handle(self, message: WakeUp) -> None:
        document = self._store.get(message.id)
        if document and document.version == message.wake:
            self.expand(document, lambda: self.statuses(document))

    def expand(self, document: Document, read_statuses: Callable[[], FileStatuses]) -> None:
        try:
            with suppress(ClaimLost, Superseded):
                self._expander.expand(document, read_statuses)
                self.check_soon(document.id)
        except (Unavailable, Refusal) as error:
            # A refusal means that the owner deleted a file while it was being shared.
            logs.warning("work.left_to_sweep", document_id=document.id, cause=error)

    def check_overdue(self, document: Document) -> None:
        """Make good a lost message or a dead worker. The sweep calls this."""
        if not document.batch:
            return
        interval = (now() - document.batch.since) / 4

        def postpone(draft: Document) -> None:
            if not draft.is_claimed(now()):
                draft.claim = None
            if draft.batch and draft.batch.expanded:
                draft.batch.check_at = now() + min(interval, LONGEST_CHECK_INTERVAL)
            elif draft.batch:
                draft.batch.check_at = now() + max(interval, EXPANSION_GRACE)

        with suppress(Superseded):
            document = self._store.update_same_version(document, postpone)
            if document.batch and not document.batch.expanded:
                self.queue(document)
            self._complete_if_ready(document)

    def check_soon(self, document_id: str) -> None:
        """Complete the document in a moment, if all of its files have an outcome by then."""

        def check() -> None:
            time.sleep(GATHERING_SECONDS)
            with self._lock:
                self._to_check.remove(document_id)
            with suppress(Superseded):
                if document := self._store.get(document_id):
                    self._complete_if_ready(document)

        with self._lock:
            if document_id not in self._to_check:
                self._to_check.add(document_id)
                in_background(self._checkers, check)

    def _complete_if_ready(self, document: Document) -> None:
        if not (document.series and document.batch and document.batch.expanded):
            return
        if self._files.any_pending(document, self._store.manifest(document)):
            return
        statuses = self.statuses(document)
        counts = statuses.counts()
        if statuses.unexpanded:
            # An erasure that overlapped the PUT has taken some of its uploads.
            self._store.update_same_version(document, _expand_again)
        elif not counts.pending:

            def complete(draft: Document, revision: str) -> None:
                draft.counts = counts
                draft.advance(revision, None, self._destinations, now())

            planner = self.planner(document.id, document.series, document.options)
            self._store.revise(document, self.completed(planner, statuses, document.options), complete)


def _expand_again(draft: Document) -> None:
    if draft.batch:
        draft.batch.expanded = False
