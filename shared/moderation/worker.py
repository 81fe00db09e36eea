"""The worker: claims an upload, has it examined, and gives each kind of failure its treatment."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from shared import logs
from shared.errors import FileFault, Refusal, Unavailable
from shared.gateways.queues import Queues, WakeUp
from shared.moderation.examiner import Examiner
from shared.moderation.intake import Intake
from shared.moderation.judge import Interrupted
from shared.moderation.policy import SERVICE_UNAVAILABLE
from shared.records.store import Change
from shared.resources import Queue
from shared.timing import now, patiently
from shared.uploads import claims
from shared.uploads.claims import ClaimLost, NoAttemptsLeft
from shared.uploads.cleanup import Cleanup
from shared.uploads.holding import renewing
from shared.uploads.record import Upload
from shared.uploads.store import UploadStore

LONGEST_WAIT_FOR_A_DEPENDENCY = timedelta(hours=24)


@dataclass(frozen=True)
class Worker:
    queue: Queue
    intake: Intake
    examiner: Examiner
    store: UploadStore
    cleanup: Cleanup
    queues: Queues

    def handle(self, body: bytes) -> None:
        """Raises only for our own faults, so that an outage never uses up the host's retries."""
        if (message := WakeUp.parse(body)) is None:
            return
        token = claims.new_token()
        try:
            if upload := patiently(lambda: self._claim(message, token)):
                self.work(upload, token, self.intake)
        except Unavailable as error:
            logs.warning("work.left_to_sweep", upload_id=message.id, cause=error)

    def handle_poison(self, body: bytes) -> None:
        message = WakeUp.parse(body)
        logs.warning("poison", queue=self.queue, upload_id=message and message.id)
        if message and (upload := self.store.get(message.id)):
            self.store.update(upload, lambda draft: claims.poisoned(draft, now()))

    def work(self, upload: Upload, token: str, intake: Intake) -> Upload | None:
        """Works on an upload claimed with `token`. Returns the result, or None if the claim was lost."""
        try:
            change = self._examine_or_recover(upload, token, intake)
        except ClaimLost:
            logs.info("work.superseded", upload_id=upload.id)
            self.cleanup.abandon(upload.id, token)
            return None
        self.cleanup.tidy(change, clear_incoming=upload.needs_incoming)
        return change.after

    def _claim(self, message: WakeUp, token: str) -> Upload | None:
        upload = self.store.get(message.id)
        if upload is None or upload.queue is not self.queue:
            return None
        try:
            upload = self.store.update(
                upload, lambda draft: claims.claim(draft, token, message.wake, now())
            ).after
        except NoAttemptsLeft:
            # Its workers died, or the express path used an attempt, so the host's own count fell behind.
            self.queues.send(Queue(f"{self.queue}-poison"), message)
        return upload if claims.holds(upload, token) else None

    def _examine_or_recover(self, upload: Upload, token: str, intake: Intake) -> Change[Upload]:
        try:
            with renewing(self.store, upload, token):
                return self.examiner.examine(upload, token, intake)
        except ClaimLost:
            raise
        except FileFault as fault:
            code, message = fault.code, fault.message
            return patiently(
                lambda: self.store.update(
                    upload, lambda draft: claims.give_up(draft, token, code, message, now())
                )
            )
        except Unavailable as error:
            logs.warning("work.postponed", upload_id=upload.id, cause=error)
            failure = error
            return patiently(lambda: self._postpone(upload, token, failure))
        except Exception:
            # If the claim is gone, the fault is only that the blobs went with it, and this raises ClaimLost.
            with suppress(Unavailable, Refusal):
                self.store.update(upload, lambda draft: claims.release(draft, token, now()))
            logs.exception("work.failed", upload_id=upload.id)
            raise

    def _postpone(self, upload: Upload, token: str, error: Unavailable) -> Change[Upload]:
        waited = now() - (upload.work.since or now())
        if waited > LONGEST_WAIT_FOR_A_DEPENDENCY and upload.original and not upload.is_being_published:
            return self.examiner.conclude(upload, token, SERVICE_UNAVAILABLE)
        progressed = isinstance(error, Interrupted)
        return self.store.update(
            upload, lambda draft: claims.postpone(draft, token, error.retry_after, progressed, now())
        )
