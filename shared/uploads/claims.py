"""The state machine's moves for whoever works on an upload: claim, then work, then let go."""

import secrets
from datetime import datetime, timedelta

from shared.errors import FaultCode
from shared.timing import back_off
from shared.uploads import transitions
from shared.uploads.record import Claim, Moderation, Original, Served, Status, Step, Upload

LEASE = timedelta(seconds=60)
# host.json's `maxDequeueCount`, so that the last attempt and the poison queue coincide.
MAX_ATTEMPTS = 5
LONGEST_BACK_OFF_SECONDS = 60
LONGEST_REMINDER_SECONDS = 3600


class ClaimLost(Exception):
    """Someone else has claimed, decided or deleted the upload. This worker's result no longer counts."""


class NoAttemptsLeft(Exception):
    pass


def new_token() -> str:
    return secrets.token_hex(8)


def holds(upload: Upload, token: str) -> bool:
    return upload.claim is not None and upload.claim.token == token


def require(upload: Upload, token: str) -> None:
    if not holds(upload, token):
        raise ClaimLost


def seize(upload: Upload, token: str, now: datetime) -> None:
    """A person's claim, which displaces any other."""
    upload.claim = Claim(token=token, until=now + LEASE)


def claim(upload: Upload, token: str, wake: int, now: datetime) -> None:
    """A worker's claim. Does nothing for an old message, or while another claim is alive."""
    if not upload.awaits_worker or wake != upload.work.wake or (upload.claim and upload.claim.until > now):
        return
    if upload.work.attempts >= MAX_ATTEMPTS:
        raise NoAttemptsLeft
    if upload.status is Status.PENDING:
        transitions.move(upload, Status.PROCESSING, Step(action="submitted"), now)
    # Counted now, because a file that kills its worker leaves no later chance to count.
    upload.work.attempts += 1
    seize(upload, token, now)


def renew(upload: Upload, token: str, now: datetime) -> None:
    require(upload, token)
    seize(upload, token, now)


def release(upload: Upload, token: str, now: datetime) -> None:
    """Keeps the wake number, so that the host's retry of the same message counts."""
    require(upload, token)
    upload.claim = None
    if upload.awaits_worker:
        upload.work.overdue_at = now + transitions.FIRST_REMINDER


def wake_after(upload: Upload, delay: timedelta, now: datetime) -> None:
    """Ends any claim, and makes the store send a new message that voids the earlier ones."""
    upload.claim = None
    upload.work.wake += 1
    upload.work.reminders = 0
    upload.work.not_before = now + delay
    upload.work.overdue_at = now + delay + transitions.FIRST_REMINDER


def postpone(upload: Upload, token: str, retry_after: float | None, progressed: bool, now: datetime) -> None:
    """A dependency failed, which is not the file's fault, so the attempt is given back."""
    require(upload, token)
    work = upload.work
    if progressed:
        work.setbacks = 0
    delay = back_off(work.setbacks, first=1, longest=LONGEST_BACK_OFF_SECONDS)
    work.setbacks += 1
    work.attempts -= 1
    wake_after(upload, max(delay, timedelta(seconds=retry_after or 0)), now)


def wake_if_overdue(upload: Upload, now: datetime) -> None:
    work = upload.work
    if upload.claim:
        if upload.claim.until <= now:
            upload.claim = None
            if upload.awaits_worker:
                wake_after(upload, timedelta(), now)
    elif work.overdue_at and work.overdue_at <= now:
        # The wake number stays, so a message that is merely behind a backlog keeps its place.
        work.reminders += 1
        first = transitions.FIRST_REMINDER.total_seconds()
        work.overdue_at = now + back_off(work.reminders, first=first, longest=LONGEST_REMINDER_SECONDS)


def poisoned(upload: Upload, now: datetime) -> None:
    """A poison message proves little: outages and duplicates also use up the host's retries."""
    if not upload.awaits_worker or (upload.claim and upload.claim.until > now):
        return
    if upload.work.attempts < MAX_ATTEMPTS:
        wake_after(upload, timedelta(), now)
    else:
        message = f"Processing failed {MAX_ATTEMPTS} times. The file is kept, and an admin can retry it."
        transitions.fail(upload, FaultCode.PROCESSING_FAILED, message, now)


def seal(upload: Upload, original: Original, *, size: int, sha256: str) -> None:
    require(upload, original.generation)
    upload.original, upload.size, upload.sha256 = original, size, sha256


def give_up(upload: Upload, token: str, code: FaultCode, message: str, now: datetime) -> None:
    require(upload, token)
    transitions.fail(upload, code, message, now)


def conclude(
    upload: Upload,
    status: Status,
    moderation: Moderation,
    step: Step,
    *,
    served: Served | None = None,
    retention: timedelta,
    now: datetime,
) -> None:
    """Gives a sealed upload its verdict, and ends any claim on it."""
    if upload.original is None or (status is Status.APPROVED) != (served is not None):
        raise ValueError("A verdict needs an original, and only an approval has a served copy.")
    transitions.move(upload, status, step, now)
    upload.moderation, upload.served, upload.claim = moderation, served, None
    rejected = status is Status.REJECTED
    upload.original.kept_until = (upload.original.kept_until or now + retention) if rejected else None
