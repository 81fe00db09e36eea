"""The transitions of a worker: claiming an upload, sealing it, and letting go of it.

Those that do not look at the claim themselves are written through a `Lease`, which checks it.
"""

from datetime import datetime, timedelta

from shared.errors import FaultCode
from shared.timing import back_off
from shared.uploads import transitions
from shared.uploads.record import Upload
from shared.uploads.sections import Delay, Original, Step
from shared.uploads.states import Status
from shared.uploads.transitions import FIRST_REMINDER

# host.json's `maxDequeueCount`, so that the last attempt and the poison queue coincide.
MAX_ATTEMPTS = 5
LONGEST_BACK_OFF_SECONDS = 60
LONGEST_REMINDER = timedelta(hours=1)


class NoAttemptsLeft(Exception):
    pass


def can_claim(upload: Upload, wake: int, now: datetime) -> bool:
    return upload.is_ready_for_worker and wake == upload.work.wake and not upload.is_claimed(now)


def claim(upload: Upload, token: str, wake: int, now: datetime) -> None:
    """Claim an upload for a worker, unless the message is old or another claim is alive."""
    if not can_claim(upload, wake, now):
        return
    if upload.work.attempts >= MAX_ATTEMPTS:
        raise NoAttemptsLeft
    if upload.status is Status.PENDING:
        transitions.move(upload, Status.PROCESSING, Step(action="submitted"), now)
    # Counted now, because a file that kills its worker leaves no later chance to count.
    upload.work.attempts += 1
    upload.claim_for(token, now)
    if (first := upload.first_call) and first.claim is None and now < first.until:
        first.claim = token


def seal(upload: Upload, original: Original, size: int, sha256: str, _: datetime) -> None:
    upload.original, upload.size, upload.sha256 = original, size, sha256


def release(upload: Upload, now: datetime) -> None:
    """End the claim but keep the wake number, so that the host's retry of the same message counts."""
    upload.claim = None
    if upload.awaits_worker:
        upload.work.overdue_at = now + FIRST_REMINDER


def wake_after(upload: Upload, delay: timedelta, now: datetime) -> None:
    """End any claim, and have the store send a new message that voids the earlier ones."""
    upload.claim = None
    work = upload.work
    work.wake += 1
    work.reminders = 0
    work.queued_at, work.not_before, work.overdue_at = now, now + delay, now + delay + FIRST_REMINDER


def give_way(upload: Upload, wake: int, delay: timedelta, now: datetime) -> None:
    """Send an upload to the back of its queue, unless another worker has taken it meanwhile."""
    if can_claim(upload, wake, now):
        wake_after(upload, delay, now)


def postpone(upload: Upload, retry_after: float | None, progressed: bool, now: datetime) -> None:
    """Try again after a back-off. The attempt is given back, since a dependency failed and not the file."""
    work = upload.work
    if progressed:
        work.setbacks = 0
    delay = back_off(work.setbacks, first=1, longest=LONGEST_BACK_OFF_SECONDS)
    work.setbacks += 1
    work.attempts -= 1
    wake_after(upload, max(delay, timedelta(seconds=retry_after or 0)), now)


def hand_to_heavy_queue(upload: Upload, now: datetime) -> None:
    upload.work.is_heavy = True
    upload.work.attempts = upload.work.setbacks = 0
    if upload.first_call and upload.is_held_by(str(upload.first_call.claim)):
        upload.first_call.claim = None
    wake_after(upload, timedelta(), now)


def wait_for_limit(upload: Upload, seconds: float, budget: int, now: datetime) -> None:
    """Wait until a limit starts afresh, or the budget is raised. The attempt is given back.

    The sweep sends the next message, since Azure would start instances for a queue of hidden ones.
    """
    work, upload.claim = upload.work, None
    work.attempts -= 1
    work.not_before = work.overdue_at = now + timedelta(seconds=seconds)
    work.waits_under_budget = budget
    note_delay(upload, "budget", now)


def resume(upload: Upload, now: datetime) -> None:
    """End the wait for a limit. That time does not count towards the longest wait for a service."""
    if upload.work.waits_under_budget is not None:
        upload.work.waits_under_budget, upload.work.since = None, now
        wake_after(upload, timedelta(), now)


def note_delay(upload: Upload, delay: Delay, now: datetime) -> None:
    """Have the owner told why the verdict has been put off."""
    if upload.awaits_outcome and upload.work.delayed != delay:
        upload.work.delayed, upload.updated_at = delay, now


def wake_if_overdue(upload: Upload, is_behind_backlog: bool, now: datetime) -> None:
    """Replace a worker whose lease has ended, or have the store repeat a message that seems lost."""
    work = upload.work
    if upload.claim:
        if not upload.is_claimed(now):
            upload.claim = None
            if upload.awaits_worker:
                wake_after(upload, timedelta(), now)
    elif work.overdue_at and work.overdue_at <= now:
        if work.waits_under_budget is not None:
            resume(upload, now)
        elif is_behind_backlog:
            waited = now - (work.queued_at or now)
            work.overdue_at = now + min(max(FIRST_REMINDER, waited / 2), LONGEST_REMINDER)
        else:
            # The wake number stays, so the first message still counts if it does arrive.
            work.reminders += 1
            first, longest = FIRST_REMINDER.total_seconds(), LONGEST_REMINDER.total_seconds()
            work.queued_at, work.overdue_at = (
                now,
                now + back_off(work.reminders, first=first, longest=longest),
            )


def poisoned(upload: Upload, now: datetime) -> None:
    """Fail an upload that has no attempts left, and wake any other.

    A poison message alone proves little, because outages and duplicates also use up the host's retries.
    """
    if not can_claim(upload, upload.work.wake, now):
        return
    if upload.work.attempts < MAX_ATTEMPTS:
        wake_after(upload, timedelta(), now)
    else:
        message = f"Processing failed {MAX_ATTEMPTS} times. The file is kept, and an admin can retry it."
        transitions.fail(upload, FaultCode.PROCESSING_FAILED, message, now)
