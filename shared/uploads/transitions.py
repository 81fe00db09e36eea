"""The state machine. Each function edits a draft of the record, and does no I/O.

The store writes the draft only if the record has not changed meanwhile, and otherwise runs the function
again on the newer record. So each function checks all that it relies on.
"""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from shared.errors import Code, FaultCode, Refusal
from shared.events.outbox import OWNER
from shared.uploads.moderation import Moderation
from shared.uploads.record import OUTCOMES, UNFINISHED, Place, Status, Upload, Visibility
from shared.uploads.sections import Fault, Reports, Served, Step, Transfer, Work

# A message that is this late is taken for lost.
FIRST_REMINDER = timedelta(seconds=45)
SHORTEST_CHECK_INTERVAL = timedelta(minutes=1)
# Storage's clock, which ends a SAS, may be a little behind ours.
CLOCK_MARGIN = timedelta(seconds=2)

SOURCE_WITHDRAWN = "The file was deleted or taken down before it could be forwarded."

_FROM_UNFINISHED = {Status.UPLOADING, Status.PAUSED, Status.PROCESSING, Status.FAILED}
_BY_A_MODERATOR = {Status.APPROVED, Status.REJECTED, Status.PROCESSING}
ALLOWED_MOVES: dict[Status, set[Status]] = {
    **dict.fromkeys(UNFINISHED, _FROM_UNFINISHED),
    Status.PROCESSING: set(OUTCOMES),
    Status.APPROVED: _BY_A_MODERATOR | {Status.REVIEW},
    Status.REVIEW: _BY_A_MODERATOR,
    Status.REJECTED: _BY_A_MODERATOR | {Status.REVIEW},
    Status.FAILED: {Status.PROCESSING, Status.PENDING},
    Status.DELETED: set(),
}


@dataclass(frozen=True)
class Verdict:
    """An outcome for a sealed upload, whether the policy or a moderator reached it."""

    status: Status
    moderation: Moderation
    step: Step


def move(upload: Upload, status: Status, step: Step, now: datetime) -> None:
    """Raise the version, and drop what the new status has no use for."""
    if status not in (upload.status, Status.DELETED, *ALLOWED_MOVES[upload.status]):
        raise wrong_status(upload, f"become {status}")
    upload.status = status
    upload.version += 1
    upload.updated_at = now
    upload.step = step
    upload.versions_by_owner = upload.versions_by_owner + 1 if step.action in ("shared", "deleted") else 0
    if status is not Status.APPROVED:
        upload.served = None
    if status is not Status.FAILED:
        upload.error = None
    if not upload.awaits_worker:
        upload.work = Work(wake=upload.work.wake)


def wrong_status(upload: Upload, wish: str) -> Refusal:
    return Refusal(Code.WRONG_STATUS, f"This upload is {upload.status}, so it cannot {wish}.")


def open_work(upload: Upload, now: datetime) -> None:
    """Have the store send a message to a worker, unless the same write claims the upload."""
    upload.work = Work(wake=upload.work.wake + 1, since=now, queued_at=now, overdue_at=now + FIRST_REMINDER)


def set_transfer_status(upload: Upload, status: Status, action: str, now: datetime) -> None:
    transfer = open_transfer(upload, f"be {status}")
    if upload.status is not status:
        transfer.active_at = now
        move(upload, status, Step(action=action, actor=upload.owner), now)


def open_transfer(upload: Upload, wish: str) -> Transfer:
    if not (upload.awaits_client and upload.transfer):
        raise wrong_status(upload, wish)
    return upload.transfer


def issue_url(upload: Upload, expires_at: datetime, idle_limit: timedelta, now: datetime) -> None:
    """Record a SAS before it is handed out, so that `incoming` is cleared after it has expired."""
    if transfer := upload.transfer:
        transfer.url_expires_at = max(transfer.url_expires_at, expires_at)
        transfer.active_at = now
        plan_check(upload, idle_limit, now)


def plan_check(upload: Upload, idle_limit: timedelta, now: datetime) -> None:
    """Set when the sweep next looks for a blob whose event was lost, and at whether the upload is idle."""
    if not (transfer := upload.transfer):
        return
    url_ends = transfer.url_expires_at + CLOCK_MARGIN
    moments = [
        now + max(SHORTEST_CHECK_INTERVAL, now - transfer.active_at),
        transfer.active_at + idle_limit,
        *([url_ends] if url_ends > now else []),
    ]
    transfer.check_at = min(moments) if upload.awaits_client else None


def expire_if_idle(upload: Upload, bytes_received: int, idle_limit: timedelta, now: datetime) -> None:
    if not (upload.awaits_client and upload.transfer):
        return
    if bytes_received > upload.transfer.bytes_seen:
        upload.transfer.bytes_seen = bytes_received
        upload.transfer.active_at = now
    plan_check(upload, idle_limit, now)
    if now >= upload.transfer.active_at + idle_limit:
        fail(
            upload, FaultCode.EXPIRED, f"Nothing was sent for {idle_limit.total_seconds():.0f} seconds.", now
        )


def submit(upload: Upload, now: datetime) -> None:
    """Hand an unfinished upload to the workers. Callers may race, since a repeat does nothing."""
    if upload.awaits_client:
        move(upload, Status.PROCESSING, Step(action="submitted"), now)
        open_work(upload, now)


def check_completable(upload: Upload) -> None:
    if upload.status is Status.DELETED or not (upload.awaits_client or upload.work.wake):
        raise wrong_status(upload, "be completed")


def complete(upload: Upload, now: datetime) -> None:
    check_completable(upload)
    submit(upload, now)


def conclude(
    upload: Upload, verdict: Verdict, served: Served | None, retention: timedelta, now: datetime
) -> None:
    """Give a sealed upload its verdict, and end any claim on it."""
    if upload.original is None or (verdict.status is Status.APPROVED) != (served is not None):
        raise ValueError("A verdict needs an original, and only an approval has a served copy.")
    move(upload, verdict.status, verdict.step, now)
    upload.moderation, upload.served, upload.claim = verdict.moderation.model_copy(), served, None
    rejected = verdict.status is Status.REJECTED
    upload.original.kept_until = (upload.original.kept_until or now + retention) if rejected else None


def fail(upload: Upload, code: FaultCode, message: str, now: datetime) -> None:
    move(upload, Status.FAILED, Step(action="failed"), now)
    upload.error = Fault(code=code, message=message)
    upload.claim = None
    if upload.original is None:
        upload.sha256 = None
    elif not upload.can_retry:
        upload.original = None


def retry(upload: Upload, admin: str, now: datetime) -> None:
    if not upload.can_retry:
        raise wrong_status(upload, "be retried: only one that failed with processing_failed can")
    move(upload, Status.PROCESSING, Step(action="retried", actor=admin), now)
    open_work(upload, now)


def import_again(upload: Upload, now: datetime) -> None:
    if upload.origin and upload.status is Status.FAILED:
        move(upload, Status.PENDING, Step(action="imported_again", actor=upload.owner), now)
        upload.original = upload.size = upload.sha256 = upload.moderation = None
        open_work(upload, now)


def publish_later(upload: Upload, approval: Verdict, now: datetime) -> None:
    """Record an approval, and leave the copying to a worker."""
    upload.moderation, upload.claim = approval.moderation, None
    if upload.original:
        upload.original.kept_until = None
    move(upload, Status.PROCESSING, approval.step, now)
    open_work(upload, now)
    upload.work.is_approved = approval.moderation.by != "moderator"


def share(upload: Upload, place: Place, verdict: Verdict | None, retention: timedelta, now: datetime) -> None:
    """Move an upload to a place. `verdict` is what it deserves there, if that differs from what it has."""
    if upload.status is Status.DELETED:
        raise wrong_status(upload, "be shared")
    if place == upload.place:
        return
    if upload.reports.open and upload.reports.made_in is None:
        upload.reports.made_in = upload.moderated_in or ""
    upload.space, upload.visibility = place
    if place.visibility is not Visibility.PRIVATE:
        upload.discard_at = None
    step = Step(action="shared", actor=upload.owner)
    if verdict is None:
        move(upload, upload.status, step, now)
    elif verdict.status is Status.APPROVED and upload.served is None:
        publish_later(upload, replace(verdict, step=step), now)
    else:
        served = upload.served if verdict.status is Status.APPROVED else None
        conclude(upload, replace(verdict, step=step), served, retention, now)


def refuse_if_published(upload: Upload) -> None:
    if upload.status is Status.APPROVED:
        raise wrong_status(upload, "be cancelled")


def delete(upload: Upload, retention: timedelta, now: datetime, actor: str | None = None) -> None:
    """Delete an upload, in its owner's name unless another actor is given."""
    if upload.status is Status.DELETED:
        return
    if upload.original and (upload.awaits_moderator or upload.status is Status.REJECTED):
        upload.original.kept_until = upload.original.kept_until or now + retention
    else:
        upload.original = upload.sha256 = None
    upload.deleted_with_open_case = upload.awaits_moderator
    upload.name = upload.metadata = upload.claim = upload.discard_at = None
    move(upload, Status.DELETED, Step(action="deleted", actor=actor or upload.owner), now)


def keep(upload: Upload, now: datetime) -> None:
    if upload.status is Status.DELETED:
        raise wrong_status(upload, "be kept")
    if upload.discard_at:
        upload.discard_at, upload.updated_at = None, now


def discard(upload: Upload, retention: timedelta, now: datetime) -> None:
    if upload.discard_at and upload.discard_at <= now:
        delete(upload, retention, now)
        upload.step = Step(action="discarded")


def drop_evidence(upload: Upload, now: datetime) -> None:
    if upload.original and upload.original.kept_until and upload.original.kept_until <= now:
        # A restore that is under way loses its claim with the bytes.
        upload.original = upload.claim = None


def erase(upload: Upload) -> None:
    """Strip a deleted upload of everything that its remaining duties do not need."""
    upload.drop_unknown_fields()
    upload.erased = True
    upload.owner = ""
    upload.outbox.pop(OWNER, None)
    upload.step = Step(action="erased")
    upload.original = upload.origin = upload.sha256 = upload.moderation = upload.appeal = None
    upload.reports = Reports()
    upload.forward = None
    if transfer := upload.transfer:
        transfer.declared_sha256 = transfer.declared_md5 = transfer.sender = None
        transfer.idempotency_key = transfer.request_digest = None
