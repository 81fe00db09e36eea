"""The queue's way into the pipeline."""

from contextlib import nullcontext, suppress
from dataclasses import dataclass
from datetime import timedelta

from shared import logs
from shared.errors import Refusal, Unavailable
from shared.gateways.queues import Queues, WakeUp
from shared.pipeline.intake import Intake
from shared.pipeline.pipeline import Pipeline
from shared.pipeline.turns import NoTurn, Turns
from shared.records.lease import Lease
from shared.resources import Queue
from shared.timing import patiently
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
    turns: Turns | None = None

    def handle(self, body: bytes) -> None:
        """Process the upload that a message names.

        This raises only for our own faults, so that an outage never uses up the host's retries.
        """
        if message := WakeUp.parse(body):
            try:
                self._process(message)
            except Unavailable as error:
                logs.warning("work.left_to_sweep", upload_id=message.id, cause=error)

    def handle_poison(self, body: bytes) -> None:
        message = WakeUp.parse(body)
        logs.warning("poison", queue=self.queue, upload_id=message and message.id)
        if message and (upload := self.store.get(message.id)):
            self.store.update(upload, lambda draft: claims.poisoned(draft, self.store.clock.now()))

    def _process(self, message: WakeUp) -> None:
        upload = patiently(self.store.clock, lambda: self.store.get(message.id))
        if not (
            upload
            and upload.queue is self.queue
            and claims.can_claim(upload, message.wake, self.store.clock.now())
        ):
            return
        try:
            with self.turns.take(upload.owner) if self.turns else nullcontext():
                self.pipeline.process(_QueueEntry(self, upload, message, self.intake))
        except NoTurn as refusal:
            delay = timedelta(seconds=refusal.seconds)
            with suppress(Refusal):  # It has just been erased.
                self.store.update(
                    upload, lambda draft: claims.give_way(draft, message.wake, delay, self.store.clock.now())
                )


@dataclass(frozen=True)
class _QueueEntry:
    worker: Worker
    upload: Upload
    message: WakeUp
    intake: Intake
    is_awaited: bool = False

    def claim(self) -> Lease[Upload] | None:
        worker, message = self.worker, self.message
        lease = Lease(worker.store, self.upload)
        try:
            is_claimed = patiently(
                lease.clock,
                lambda: lease.acquire(
                    lambda draft: claims.claim(draft, lease.token, message.wake, lease.clock.now())
                ),
            )
        except NoAttemptsLeft:
            # Its workers died, or the express path used an attempt, so the host's own count fell behind.
            worker.queues.send(Queue(f"{worker.queue}-poison"), message)
            return None
        return lease if is_claimed else None
