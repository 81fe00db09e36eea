"""The queue's way into the pipeline."""

from contextlib import nullcontext, suppress
from dataclasses import dataclass
from datetime import timedelta

from shared import logs
from shared.errors import Refusal, Unavailable
from shared.gateways.queues import Queues, WakeUp
from shared.pipeline.intake import Intake
from shared.pipeline.pipeline import Pipeline
from shared.pipeline.scaling import ask_for_an_instance
from shared.pipeline.turns import NoTurn, Turns
from shared.records.lease import Lease
from shared.resources import Queue
from shared.timing import patiently
from shared.uploads import claims
from shared.uploads.claims import NoAttemptsLeft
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
            self.store.update(upload, claims.poisoned)

    def _process(self, message: WakeUp) -> None:
        clock = self.store.clock
        upload = patiently(clock, lambda: self.store.get(message.id))
        if not (
            upload and upload.queue is self.queue and claims.can_claim(upload, message.wake, clock.now())
        ):
            return
        lease = Lease(self.store, upload)
        try:
            with self.turns.take(upload.owner) if self.turns else nullcontext():
                if patiently(clock, lambda: lease.acquire(claims.claim, message.wake)):
                    self.pipeline.process(lease, self.intake)
        except NoAttemptsLeft:
            # Its workers died, or the express path used an attempt, so the host's own count fell behind.
            self.queues.send(Queue(f"{self.queue}-poison"), message)
        except NoTurn as refusal:
            with suppress(Refusal):  # It has just been erased.
                delay = timedelta(seconds=refusal.seconds)
                change = self.store.update(upload, claims.give_way, message.wake, delay)
                if change.written and refusal.needs_an_instance:
                    ask_for_an_instance(
                        self.queues, self.queue, WakeUp(id=upload.id, wake=change.after.work.wake)
                    )
