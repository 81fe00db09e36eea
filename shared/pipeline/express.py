"""The express path: the warm HTTP instance processes a small file itself, with no wait for the queue."""

from concurrent.futures import Future
from contextlib import ExitStack, suppress
from datetime import datetime, timedelta
from functools import partial

from shared import logs, threads
from shared.capacity import Capacity
from shared.errors import Busy, Unavailable
from shared.gateways.blobs import BlobFacts, Blobs
from shared.pipeline.intake import IN_MEMORY_BYTES, FromIncoming
from shared.pipeline.pipeline import Pipeline
from shared.records import keys
from shared.records.lease import Lease
from shared.settings import MIB
from shared.uploads import access, claims, paths, transitions
from shared.uploads.access import Caller
from shared.uploads.claims import NoAttemptsLeft
from shared.uploads.record import Upload
from shared.uploads.store import UploadStore
from shared.uploads.transfers import Transfers

# Holds any phone's photo, and is judged well within the wait.
SMALL_FILE_BYTES = 16 * MIB
LONGEST_WAIT_SECONDS = 10
# Past this many, the queue is the better place: it scales out, and this instance has requests to answer.
SLOTS = 8
# As many files as the browser client sends at once.
SLOTS_FOR_ONE_OWNER = 6


class Express:
    def __init__(self, store: UploadStore, blobs: Blobs, transfers: Transfers, pipeline: Pipeline) -> None:
        self._store = store
        self._blobs = blobs
        self._transfers = transfers
        self._pipeline = pipeline
        self._slots = Capacity(SLOTS, min(SLOTS, SLOTS_FOR_ONE_OWNER))
        # The work has its own thread, because it must go on when the request has been answered.
        self._executor = threads.runner.pool(SLOTS, "express")

    def complete_and_wait(self, caller: Caller, upload_id: str) -> Upload:
        """Complete the caller's upload, and return it once it has an outcome or the wait is over."""
        deadline = self._store.clock.monotonic() + LONGEST_WAIT_SECONDS
        with self._store.watching(upload_id) as outcome:
            upload, work = self._submit(caller, upload_id)
            if work:
                threads.runner.wait_for_any([outcome, work], max(0, deadline - self._store.clock.monotonic()))
            return self._store.wait_for_worker(upload, outcome, deadline) if upload.awaits_outcome else upload

    def _submit(self, caller: Caller, upload_id: str) -> tuple[Upload, Future[None] | None]:
        """Submit the upload: to this instance if it is small and a slot is free, and else to the queue."""
        with ExitStack() as slot:
            has_slot = self._take_slot(caller, slot)
            upload, blob = self._read(caller, upload_id, with_blob=has_slot)
            upload = self._transfers.commit(upload, blob_exists=blob is not None)
            if not (has_slot and upload.origin is None and (upload.size or 0) <= SMALL_FILE_BYTES):
                return self._transfers.submit(upload), None
            lease = Lease(self._store, upload)
            if not lease.acquire(_submit_and_claim):
                return lease.record, None
            work = partial(self._work, lease, FromIncoming(self._blobs, blob), slot.pop_all())
            return lease.record, threads.start(self._executor, work)

    def _take_slot(self, caller: Caller, held: ExitStack) -> bool:
        try:
            held.enter_context(self._slots.reserve(1, caller.id, _never_wait))
        except Busy:
            return False
        return True

    def _read(self, caller: Caller, upload_id: str, *, with_blob: bool) -> tuple[Upload, BlobFacts | None]:
        """Read the record and the blob side by side. If the upload is not the caller's, both are dropped."""
        path = paths.incoming(upload_id)
        may_own = keys.is_id(upload_id) and keys.partition_of(upload_id) == keys.partition_of(
            keys.digest(caller.id)
        )
        if not (with_blob and may_own):
            return access.being_sent_by(caller, self._store.get(upload_id)), None
        with threads.runner.pool(1, "peek") as aside:
            blob = threads.start(aside, partial(self._blobs.peek, path, IN_MEMORY_BYTES))
            return access.being_sent_by(caller, self._store.get(upload_id)), blob.result()

    def _work(self, lease: Lease[Upload], intake: FromIncoming, slot: ExitStack) -> None:
        with slot:
            try:
                self._pipeline.process(lease, intake, is_awaited=True)
            except Unavailable as error:
                logs.warning("work.left_to_sweep", upload_id=lease.record.id, cause=error)
            except Exception:
                # It has been logged. No host retries this path, so the queue takes over.
                self._store.update(lease.record, claims.give_way, lease.record.work.wake, timedelta())


def _submit_and_claim(draft: Upload, token: str, now: datetime) -> None:
    """Submit and claim the upload in one write, which then sends no message."""
    transitions.complete(draft, now)
    # Also if the Blob trigger submitted it first, but never ahead of a back-off.
    if draft.awaits_outcome and draft.work.not_before is None:
        with suppress(NoAttemptsLeft):
            claims.claim(draft, token, draft.work.wake, now)


def _never_wait() -> None:
    raise Busy("The express path", "no slot is free")
