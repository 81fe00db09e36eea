"""The queue's way into the pipeline."""

from dataclasses import dataclass

from shared import logs
from shared.errors import Unavailable
from shared.gateways.queues import Queues, WakeUp
from shared.pipeline.intake import Intake
from shared.pipeline.pipeline import Pipeline
from shared.records.lease import Lease
from shared.resources import Queue
from shared.timing import now, patiently
from shared.uploads import claims
from shared.uploads.claims import NoAttemptsLeft
from shared.uploads.record import Upload
from shared.uploads.store import UploadStore


@dataclass(frozen=True)
class Worker:
    queue: Queue
    intake: Intake
    pipeline: Pipeline
    store: UploadStore
    queues: Queues

    def handle(self, body: bytes) -> None:
        """Process the upload that a message names.

        This raises only for our own faults, so that an outage never uses up the host's retries.
        """
        if message := WakeUp.parse(body):
            try:
                self.pipeline.process(_QueueEntry(self, message, self.intake))
            except Unavailable as error:
                logs.warning("work.left_to_sweep", upload_id=message.id, cause=error)

    def handle_poison(self, body: bytes) -> None:
        message = WakeUp.parse(body)
        logs.warning("poison", queue=self.queue, upload_id=message and message.id)
        if message and (upload := self.store.get(message.id)):
            self.store.update(upload, lambda draft: claims.poisoned(draft, now()))


@dataclass(frozen=True)
class _QueueEntry:
    worker: Worker
    message: WakeUp
    intake: Intake
    is_awaited: bool = False

    def claim(self) -> Lease[Upload] | None:
        worker, message = self.worker, self.message
        upload = patiently(lambda: worker.store.get(message.id))
        if upload is None or upload.queue is not worker.queue:
            return None
        lease = Lease(worker.store, upload)
        try:
            is_claimed = patiently(
                lambda: lease.acquire(lambda draft: claims.claim(draft, lease.token, message.wake, now()))
            )
        except NoAttemptsLeft:
            # Its workers died, or the express path used an attempt, so the host's own count fell behind.
            worker.queues.send(Queue(f"{worker.queue}-poison"), message)
            return None
        return lease if is_claimed else None
