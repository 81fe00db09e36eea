"""One attempt at a claimed upload, and the treatment of each kind of failure."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from shared import logs, threads
from shared.errors import Busy, FileFault, Interrupted, OverLimit, Unavailable
from shared.formats.sandbox.failures import ChildKilled
from shared.gateways.blobs import BlobChanged, BlobMissing
from shared.records.lease import ClaimLost, Lease
from shared.timing import patiently
from shared.uploads import claims, transitions
from shared.uploads.record import Upload
from shared.uploads.sections import Step
from shared.verdicts.applying import Verdicts

LONGEST_WAIT_FOR_A_DEPENDENCY = timedelta(hours=24)


class HeavyWork(Exception):
    """The file is long work, which only the heavy queue's worker does."""


class Attempt(ExitStack):
    """A claim, with whatever the steps have opened or started under it. All of that ends with the attempt."""

    def __init__(self, lease: Lease[Upload], *, is_heavy: bool = False) -> None:
        super().__init__()
        self.lease, self.claimed, self.is_heavy = lease, lease.record, is_heavy
        self.wait_for_seal: Callable[[], object] = lambda: None

    @property
    def upload(self) -> Upload:
        return self.lease.record

    @property
    def is_last(self) -> bool:
        """Whether a killed sandbox child must now count against the file, so that it gets an outcome."""
        return self.claimed.work.attempts >= claims.MAX_ATTEMPTS

    def start_sealing(self, store: Callable[[], None]) -> None:
        """Store the original on another thread. Call `wait_for_seal` before any other write of the record."""
        self.wait_for_seal = threads.start(self.enter_context(threads.runner.pool(1, "seal")), store).result
        self.callback(self.wait_for_seal)


@dataclass(frozen=True)
class Attempts:
    verdicts: Verdicts
    daily_budget: int

    @contextmanager
    def start(self, lease: Lease[Upload]) -> Iterator[Attempt]:
        """Run a worker's attempt, and remove the blobs that it leaves unused.

        A fault of the file fails the upload, and a limit or a failed dependency postpones it. A fault of
        our own is raised again, so that the host retries the message.
        """
        claimed = lease.record
        try:
            attempt = Attempt(lease, is_heavy=claimed.work.is_heavy)
            with self._recording_failures(lease), lease.kept_alive(), attempt:
                yield attempt
        except ClaimLost:
            logs.info("work.superseded", upload_id=claimed.id)
            self.verdicts.cleanup.abandon(lease)
        else:
            self.verdicts.cleanup.tidy(claimed, lease.record)

    @contextmanager
    def _recording_failures(self, lease: Lease[Upload]) -> Iterator[None]:
        try:
            yield
        except ClaimLost:
            raise
        except HeavyWork:
            _hand_over(lease)
        except FileFault as fault:
            code, message = fault.code, fault.message
            patiently(lease.clock, lambda: lease.write(transitions.fail, code, message))
        except OverLimit as limit:
            logs.warning("work.over_limit", upload_id=lease.record.id, cause=limit)
            seconds = limit.retry_after or 0
            patiently(lease.clock, lambda: lease.write(claims.wait_for_limit, seconds, self.daily_budget))
        except Unavailable as error:
            logs.warning("work.postponed", upload_id=lease.record.id, cause=(cause := error))
            patiently(lease.clock, lambda: lease.write(self._postpone, cause))
        except Exception as error:
            # If the claim is gone, the fault is only that the blobs went with it, and this raises ClaimLost.
            # If an outage hides whether it is, a blob that has gone is still not taken for a fault of ours.
            with nullcontext() if isinstance(error, BlobMissing | BlobChanged) else suppress(Unavailable):
                lease.write(claims.release)
            logs.exception("work.failed", upload_id=lease.record.id)
            raise

    def _postpone(self, draft: Upload, error: Unavailable, now: datetime) -> None:
        waited = now - (draft.work.since or now)
        if waited > LONGEST_WAIT_FOR_A_DEPENDENCY and draft.original and draft.awaits_checks:
            draft.evidence.was_unavailable = True
            transitions.end_work(draft)
            self.verdicts.apply(draft, Step(action="judged"), now)
        else:
            claims.postpone(draft, error.retry_after, isinstance(error, Interrupted), now)
            if isinstance(error, ChildKilled):
                # This attempt is not given back, since a file may provoke the kernel each time.
                draft.work.attempts += 1
            if not isinstance(error, Busy):
                claims.note_delay(draft, "service_unavailable", now)


def _hand_over(lease: Lease[Upload]) -> None:
    """Pass the work to the heavy queue, together with the call that was reserved for it."""
    try:
        patiently(lease.clock, lambda: lease.write(claims.hand_to_heavy_queue))
    except (ClaimLost, Unavailable):
        # The write may have been stored all the same, and the meter must not give the call back again.
        lease.record = lease.record.model_copy(update={"first_call": None})
        raise
