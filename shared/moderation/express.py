"""The express path: the warm HTTP instance judges a small file itself, sparing it the queue's cold start."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from datetime import timedelta
from functools import partial

from shared import threads
from shared.errors import Unavailable
from shared.gateways.blobs import BlobFacts, Blobs
from shared.moderation.intake import FromIncoming
from shared.moderation.worker import Worker
from shared.settings import MIB
from shared.timing import now
from shared.uploads import claims, transitions
from shared.uploads.claims import NoAttemptsLeft
from shared.uploads.record import Status, Upload
from shared.uploads.store import UploadStore

# Holds any phone's photo, and is judged well within the wait.
SMALL_FILE_BYTES = 16 * MIB
LONGEST_WAIT_SECONDS = 10
# Past this many, the queue is the better place: it scales out, and this instance has requests to answer.
FILES_AT_ONCE = 8
POLL_SECONDS = 0.2


class Express:
    def __init__(self, store: UploadStore, blobs: Blobs, worker: Worker) -> None:
        self._store = store
        self._blobs = blobs
        self._worker = worker
        self._places = threading.BoundedSemaphore(FILES_AT_ONCE)
        # The work has its own thread, because it must go on if the wait ends first.
        self._executor = ThreadPoolExecutor(FILES_AT_ONCE, "express")

    def submit_and_wait(self, upload: Upload, blob: BlobFacts | None) -> Upload:
        deadline = time.monotonic() + LONGEST_WAIT_SECONDS
        token = claims.new_token()
        is_small = upload.origin is None and (upload.size or 0) <= SMALL_FILE_BYTES
        with ExitStack() as place:
            if has_place := is_small and self._places.acquire(blocking=False):
                place.callback(self._places.release)
            upload = self._submit(upload, token if has_place else None)
            if claims.holds(upload, token):
                running = threads.start(self._executor, partial(self._work, upload, token, blob))
                kept_place = place.pop_all()
                running.add_done_callback(lambda _: kept_place.close())
                if wait([running], max(0, deadline - time.monotonic())).done:
                    upload = running.result() or upload
        while upload.status is Status.PROCESSING and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
            upload = self._store.get(upload.id) or upload
        return upload

    def _submit(self, upload: Upload, token: str | None) -> Upload:
        """With a token, the same write claims the upload, and no message is sent."""

        def submit_and_claim(draft: Upload) -> None:
            transitions.submit(draft, now())
            # Also if the Blob trigger submitted it first, but never ahead of a back-off.
            if token and draft.work.not_before is None:
                with suppress(NoAttemptsLeft):
                    claims.claim(draft, token, draft.work.wake, now())

        return self._store.update(upload, submit_and_claim).after

    def _work(self, upload: Upload, token: str, blob: BlobFacts | None) -> Upload | None:
        try:
            return self._worker.work(upload, token, FromIncoming(self._blobs, blob))
        except Unavailable:
            raise
        except Exception:
            # The worker has logged it and let go. No host retries this path, so the queue takes over.
            return self._requeue(upload)

    def _requeue(self, upload: Upload) -> Upload:
        def hand_to_queue(draft: Upload) -> None:
            if draft.awaits_worker and draft.claim is None:
                claims.wake_after(draft, timedelta(), now())

        return self._store.update(self._store.get(upload.id) or upload, hand_to_queue).after
