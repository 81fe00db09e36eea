"""One attempt at a claimed upload, and the treatment of each kind of failure."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from shared import logs, threads
from shared.checks.runner import Interrupted
from shared.errors import Busy, FileFault, Unavailable
from shared.policy.decide import SERVICE_UNAVAILABLE
from shared.records.lease import ClaimLost, Lease
from shared.timing import Clock, patiently
from shared.uploads import claims, transitions
from shared.uploads.cleanup import Cleanup
from shared.uploads.record import Upload

T = TypeVar("T")

LONGEST_WAIT_FOR_A_DEPENDENCY = timedelta(hours=24)


class HeavyWork(Exception):
    """The file is long work, which only the heavy queue's worker does."""


class Attempt(ExitStack):
    """A claim, with whatever the steps have opened or started under it. All of that ends with the attempt."""

    def __init__(self, lease: Lease[Upload]) -> None:
        super().__init__()
        self.lease = lease

    @property
    def upload(self) -> Upload:
        return self.lease.record

    def start(self, action: Callable[[], T]) -> Future[T]:
        """Run an action beside the steps. The attempt waits for its end."""
        return threads.start(self.enter_context(threads.runner.pool(1, "attempt")), action)

    def temporary_folder(self) -> Path:
        return Path(self.enter_context(TemporaryDirectory(ignore_cleanup_errors=True)))


@dataclass(frozen=True)
class Attempts:
    cleanup: Cleanup

    @contextmanager
    def start(self, lease: Lease[Upload]) -> Iterator[Attempt]:
        """Run a worker's attempt, and remove the blobs that it leaves unused.

        A fault of the file fails the upload, and a failed dependency postpones it. A fault of our own is
        raised again, so that the host retries the message.
        """
        claimed = lease.record
        try:
            with self._recording_failures(lease), lease.kept_alive(), Attempt(lease) as attempt:
                yield attempt
        except ClaimLost:
            logs.info("work.superseded", upload_id=claimed.id)
            self.cleanup.abandon(lease)
        else:
            self.cleanup.tidy(claimed, lease.record)

    @contextmanager
    def _recording_failures(self, lease: Lease[Upload]) -> Iterator[None]:
        try:
            yield
        except ClaimLost:
            raise
        except HeavyWork:
            patiently(
                lease.clock, partial(lease.write, partial(claims.hand_to_heavy_queue, now=lease.clock.now()))
            )
        except FileFault as fault:
            fail = partial(transitions.fail, code=fault.code, message=fault.message, now=lease.clock.now())
            patiently(lease.clock, partial(lease.write, fail))
        except Unavailable as error:
            logs.warning("work.postponed", upload_id=lease.record.id, cause=error)
            patiently(lease.clock, partial(lease.write, partial(self._postpone, error, lease.clock)))
        except Exception:
            # If the claim is gone, the fault is only that the blobs went with it, and this raises ClaimLost.
            with suppress(Unavailable):
                lease.write(lambda draft: claims.release(draft, lease.clock.now()))
            logs.exception("work.failed", upload_id=lease.record.id)
            raise

    def _postpone(self, error: Unavailable, clock: Clock, draft: Upload) -> None:
        now = clock.now()
        waited = now - (draft.work.since or now)
        if waited > LONGEST_WAIT_FOR_A_DEPENDENCY and draft.original and not draft.is_being_published:
            transitions.conclude(draft, SERVICE_UNAVAILABLE, None, self.cleanup.retention, now)
        else:
            claims.postpone(draft, error.retry_after, isinstance(error, Interrupted), now)
            if not isinstance(error, Busy):
                claims.note_delay(draft, now)
