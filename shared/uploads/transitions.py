"""The state machine. Each function edits a draft of the record, and does no I/O.

The store writes the draft only if the record has not changed meanwhile, and otherwise runs the function
again on the newer record. So each function checks all that it relies on.
"""

from copy import deepcopy
from datetime import datetime, timedelta

from shared.errors import Code, FaultCode, Refusal
from shared.events.outbox import OWNER
from shared.records.record import Record
from shared.uploads.evidence import Evidence
from shared.uploads.record import Upload
from shared.uploads.rulings import Ruling, Rulings, Undo
from shared.uploads.sections import Fault, Forward, Reports, Step, Transfer, Work
from shared.uploads.states import OUTCOMES, UNFINISHED, Place, Status, Visibility
from shared.uploads.verdict import Verdict

# A message that is this late is taken for lost.
FIRST_REMINDER = timedelta(seconds=45)
SHORTEST_CHECK_INTERVAL = timedelta(minutes=1)
# Storage's clock, which ends a SAS, may be a little behind ours.
CLOCK_MARGIN = timedelta(seconds=2)
# A row has a size limit. A takedown that is forgotten only leaves its file down.
MOST_TAKEDOWNS_UNDOABLE = 8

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


def move(upload: Upload, status: Status, step: Step, now: datetime) -> None:
    """Raise the version, and drop what the new status has no use for."""
    if status not in (upload.status, Status.DELETED, *ALLOWED_MOVES[upload.status]):
        raise wrong_status(upload, f"become {status}")
    # An import's work is open before it begins.
    if status is not upload.status and (upload.status, status) != (Status.PENDING, Status.PROCESSING):
        end_work(upload)
    upload.status = status
    upload.version += 1
    upload.updated_at = now
    upload.step = step
    upload.versions_by_owner = upload.versions_by_owner + 1 if step.action in ("shared", "deleted") else 0
    upload.rejected_at = (upload.rejected_at or now) if status is Status.REJECTED else None
    if status is Status.APPROVED:
        upload.shared_at = upload.shared_at or now
    if status is not Status.APPROVED:
        upload.served = None
    if status is not Status.FAILED:
        upload.error = None


def wrong_status(upload: Upload, wish: str) -> Refusal:
    return Refusal(Code.WRONG_STATUS, f"This upload is {upload.status}, so it cannot {wish}.")


def open_work(upload: Upload, now: datetime) -> None:
    """Have the store send a message to a worker, unless the same write claims the upload."""
    upload.work = Work(wake=upload.work.wake + 1, since=now, queued_at=now, overdue_at=now + FIRST_REMINDER)


def end_work(upload: Upload) -> None:
    """Close any open work, and take the claim from whoever holds it."""
    upload.work, upload.claim = Work(wake=upload.work.wake), None


def ask_for_decoding(upload: Upload, now: datetime) -> None:
    """Have a worker make the views and the extracts that a stored file lacks. Its verdict stays."""
    if upload.original and not (upload.awaits_worker or upload.can_retry):
        open_work(upload, now)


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


def rule(upload: Upload, ruling: Ruling) -> None:
    """Add a person's ruling, which answers any appeal and overtakes any worker."""
    upload.rulings.add(ruling)
    if upload.appeal:
        upload.appeal.is_open = False
    end_work(upload)


def rule_undoably(upload: Upload, ruling: Ruling, takedown_id: str) -> None:
    """Add the rejection of a takedown, and remember what it replaces."""
    upload.rulings.end_provisional_approvals()
    before = upload.rulings.model_copy(deep=True)
    earlier, before.undoable = before.undoable, []
    appeal = upload.appeal and upload.appeal.model_copy()
    undo = Undo(takedown=takedown_id, rulings=before, appeal=appeal, reports_upheld=upload.reports.upheld)
    rule(upload, ruling)
    upload.rulings.undoable = [*earlier, undo][-MOST_TAKEDOWNS_UNDOABLE:]


def undo_ruling(upload: Upload, takedown_id: str) -> bool:
    """Take back the rejection of a takedown, and return whether that leaves the file to be judged again."""
    undoable = upload.rulings.undoable
    place = next((at for at, each in enumerate(undoable) if each.takedown == takedown_id), None)
    if place is None:
        return False
    undo = undoable.pop(place)
    if place < len(undoable):
        # A later takedown keeps the file down, and undoing that one now goes back past both.
        undoable[place] = undo.model_copy(update={"takedown": undoable[place].takedown})
        return False
    upload.rulings, upload.appeal, upload.reports.upheld = undo.rulings, undo.appeal, undo.reports_upheld
    upload.rulings.undoable = undoable
    return True


def conclude(
    upload: Upload, verdict: Verdict | None, step: Step | None, retention: timedelta, now: datetime
) -> None:
    """Record a verdict, and with a step make a new version. A worker makes up a missing verdict or copy."""
    upload.had_verdict |= upload.verdict is not None and verdict is None
    upload.verdict = verdict
    if step:
        move(upload, status_under(upload, verdict), step, now)
    if upload.status is Status.PROCESSING and not upload.awaits_worker:
        open_work(upload, now)
    if upload.is_rejected_by_site:
        upload.reports.upheld = upload.reports.made
    if (original := upload.original) and upload.status is not Status.DELETED:
        # A file that only a space's policy keeps back is still its owner's.
        expires = upload.status is Status.REJECTED and (
            upload.is_rejected_by_site or upload.rulings.rejection
        )
        original.kept_until = (original.kept_until or now + retention) if expires else None


def status_under(upload: Upload, verdict: Verdict | None) -> Status:
    if upload.status is Status.DELETED:
        return Status.DELETED
    if verdict is None or (verdict.status is Status.APPROVED and upload.served is None):
        return Status.PROCESSING
    return verdict.status


def fail(upload: Upload, code: FaultCode, message: str, now: datetime) -> None:
    if not (upload.awaits_client or upload.awaits_outcome):
        end_work(upload)
        return
    move(upload, Status.FAILED, Step(action="failed"), now)
    upload.rulings.end_provisional_approvals()
    # A file that has been judged before is never lost, even to a limit that has since been lowered.
    upload.error = Fault(code=FaultCode.PROCESSING_FAILED if upload.was_judged else code, message=message)
    if upload.original is None:
        upload.sha256 = None
    if upload.original is None or not upload.can_retry:
        drop_original(upload)


def fail_if_unjudged(upload: Upload, code: FaultCode, message: str, now: datetime) -> None:
    """Fail an upload that is on its way to its first verdict."""
    if (upload.awaits_client or upload.awaits_outcome) and not upload.was_judged:
        fail(upload, code, message, now)


def drop_original(upload: Upload) -> None:
    """Let go of the original, and of all that was taken from it."""
    upload.original, upload.evidence, upload.rulings.undoable = None, Evidence(), []
    end_work(upload)


def retry(upload: Upload, admin: str, now: datetime) -> None:
    if not upload.can_retry:
        raise wrong_status(upload, "be retried: only one that failed with processing_failed can")
    move(upload, Status.PROCESSING, Step(action="retried", actor=admin), now)
    open_work(upload, now)


def import_again(upload: Upload, forward: Forward | None, now: datetime) -> None:
    if upload.origin and upload.status is Status.FAILED:
        move(upload, Status.PENDING, Step(action="imported_again", actor=upload.owner), now)
        drop_original(upload)
        upload.size = upload.sha256 = upload.verdict = upload.first_call = None
        upload.rulings, upload.had_verdict, upload.forward = Rulings(), False, forward
        open_work(upload, now)


def replace_erased(upload: Upload, new: Upload, now: datetime) -> None:
    """Put a new import in the place of an erased one that has the same id, and take over its clean-up."""
    if upload.erased:
        for name in Upload.model_fields.keys() - {*Record.model_fields, "version", "work", "retired"}:
            setattr(upload, name, deepcopy(getattr(new, name)))
        upload.version += 1
        open_work(upload, now)


def share(upload: Upload, place: Place) -> None:
    """Move an upload to another place. The caller then gives it its verdict there."""
    if upload.reports.open and upload.reports.made_in is None:
        upload.reports.made_in = upload.moderated_in or ""
    if place.has_readers_beyond(upload.place):
        upload.shared_at = None
    upload.space, upload.visibility = place
    upload.is_trusted = False
    if place.visibility is not Visibility.PRIVATE:
        upload.discard_at = None


def refuse_if_published(upload: Upload) -> None:
    if upload.status is Status.APPROVED:
        raise wrong_status(upload, "be cancelled")


def delete(upload: Upload, retention: timedelta, actor: str | None, now: datetime) -> None:
    """Delete an upload, in its owner's name unless another actor is given."""
    if upload.status is Status.DELETED:
        return
    is_cleared = (
        upload.verdict and upload.verdict.site_status is Status.APPROVED and not upload.rulings.rejection
    )
    if upload.original and (upload.awaits_moderator or (upload.status is Status.REJECTED and not is_cleared)):
        upload.original.kept_until = upload.original.kept_until or now + retention
    else:
        drop_original(upload)
        upload.sha256 = None
    upload.was_deleted_while_held = upload.status is Status.REVIEW
    upload.name = upload.metadata = upload.discard_at = None
    upload.rulings.undoable = []
    move(upload, Status.DELETED, Step(action="deleted", actor=actor or upload.owner), now)


def keep(upload: Upload, now: datetime) -> None:
    if upload.discard_at:
        upload.discard_at, upload.updated_at = None, now


def discard(upload: Upload, retention: timedelta, now: datetime) -> None:
    if upload.discard_at and upload.discard_at <= now:
        delete(upload, retention, None, now)
        upload.step = Step(action="discarded")


def drop_evidence(upload: Upload, now: datetime) -> None:
    if upload.original and upload.original.kept_until and upload.original.kept_until <= now:
        drop_original(upload)


def erase(upload: Upload, _: datetime) -> None:
    """Strip a deleted upload of everything that its remaining duties do not need."""
    if not upload.awaits_erasure:
        return
    upload.drop_unknown_fields()
    upload.erased = True
    upload.owner = ""
    upload.outbox.pop(OWNER, None)
    upload.step = Step(action="erased")
    drop_original(upload)
    upload.origin = upload.forward = upload.sha256 = upload.verdict = upload.appeal = None
    upload.reports, upload.rulings = Reports(), Rulings()
    if transfer := upload.transfer:
        transfer.declared_sha256 = transfer.declared_md5 = transfer.sender = None
        transfer.idempotency_key = transfer.request_digest = None
