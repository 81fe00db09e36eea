"""Routes about one user: their counts, a suspension, a legal hold, and the originals that are kept."""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import AwareDatetime, BaseModel, Field

from shared import logs
from shared.api.dependencies import Admin, App, ModeratorOrAdmin, Owner, Paging, User
from shared.api.schemas import HistoryEntry, Message, Remark, Request
from shared.errors import Code, Refusal
from shared.records import index, keys
from shared.threads import in_parallel
from shared.uploads import access, account, indexes, responses
from shared.uploads.access import Caller, Role
from shared.uploads.preservation import all_originals
from shared.uploads.record import Upload
from shared.uploads.rulings import Reason
from shared.uploads.states import Status, Visibility

_LAST_END = datetime(9000, 1, 1, tzinfo=UTC)

router = APIRouter(tags=["accounts"])


class NewSuspension(Request):
    reason: Reason
    message: Message = None
    until: AwareDatetime | None = Field(None, description="Without it, it lasts until it is lifted.")


class NewHold(Request):
    note: Remark


class Hold(responses.ResponseModel):
    note: str
    by: str
    at: datetime


class Account(BaseModel):
    owner: str
    bytes: int = Field(description="What counts against the quota.")
    files: int = Field(description="The uploads that are not deleted.")
    rejected: int = Field(description="The uploads that are rejected, or were when they were deleted.")
    suspension: responses.Suspension | None
    hold: Hold | None = Field(None, description="For an admin only.")


class KeptOriginal(BaseModel):
    name: str | None
    size: int | None
    sha256: str | None
    url: str = Field(description="Short-lived. It is downloaded as plain bytes.")


class KeptUpload(BaseModel):
    id: str
    status: Status
    space: str | None
    visibility: Visibility
    created_at: datetime
    originals: list[KeptOriginal] = Field(description="One, or none if it is no longer kept.")
    history: list[HistoryEntry]


class KeptUploadPage(BaseModel):
    items: list[KeptUpload]
    next_cursor: str | None


@router.get("/account", response_model_exclude_unset=True)
def get_account(
    app: App, caller: User, owner: Annotated[str | None, Query(description="By default, the caller.")] = None
) -> Account:
    """Return a user's counts and any suspension.

    Deleting a rejected file does not lower the count of rejections.
    """
    access.require_owner_reader(caller, owner := owner or caller.id)
    return _present(app, caller, owner, app.uploads.store.accounts.of(owner))


@router.put("/suspension", response_model_exclude_unset=True)
def suspend(app: App, caller: ModeratorOrAdmin, owner: Owner, body: NewSuspension) -> Account:
    """Suspend a user.

    They can no longer upload, forward, share more widely, import, report or appeal. A suspended moderator of
    a space can neither approve their own files nor start or undo a job.
    """
    now = app.clock.now()
    if body.until and not now < body.until < _LAST_END:
        raise Refusal(Code.INVALID_REQUEST, "until: must be in the future. Leave it out for no end.")
    body.until = body.until and body.until.astimezone(UTC)
    suspension = account.Suspension(**dict(body), by=caller.id, at=now)
    return _present(app, caller, owner, app.review.suspensions.suspend(owner, suspension))


@router.delete("/suspension", status_code=204)
def lift_suspension(app: App, _: ModeratorOrAdmin, owner: Owner) -> None:
    """Lift a suspension."""
    app.review.suspensions.lift(owner)


@router.put("/hold", response_model_exclude_unset=True)
def place_hold(app: App, caller: Admin, owner: Owner, body: NewHold) -> Account:
    """Place a legal hold on a user's files.

    Every original and history is then kept through deletion, erasure and expiry. The user is not told.
    """
    hold = account.Hold(note=body.note, by=caller.id, at=app.clock.now())
    return _present(app, caller, owner, app.holds.place(owner, hold))


@router.delete("/hold", status_code=204)
def lift_hold(app: App, _: Admin, owner: Owner) -> None:
    """Lift a legal hold. What only the hold has kept is destroyed."""
    app.holds.lift(owner)


@router.get("/originals")
def list_originals(app: App, _: Admin, paging: Paging, owner: Owner) -> KeptUploadPage:
    """List every upload of a user, with its history and its original.

    The newest come first, and deleted ones are included.
    """

    def present(upload: Upload) -> KeptUpload:
        originals = [
            KeptOriginal(**dict(each), url=app.uploads.presenter.original_url(upload, each))
            for each in all_originals(upload)
        ]
        history = map(HistoryEntry.model_validate, app.uploads.store.history.whole(upload.id))
        return KeptUpload(**dict(upload), originals=originals, history=list(history))

    page = app.holds.every_upload_of(owner, paging)
    logs.info("originals.listed", account_id=keys.digest(owner), uploads=len(page.items))
    return KeptUploadPage(items=in_parallel(present, page.items), next_cursor=page.next_cursor)


def _present(app: App, caller: Caller, owner: str, stored: account.Account) -> Account:
    def count(prefix: str) -> int:
        return len(index.scan_all(app.records, prefix, keys.partitions_of(owner)))

    files, rejected = in_parallel(count, [indexes.owned_by(owner), indexes.rejected_of(owner)])
    shown = {
        "owner": owner,
        "bytes": app.uploads.store.quota.used(owner),
        "files": files,
        "rejected": rejected,
        "suspension": stored.suspension_at(app.clock.now()),
    }
    return Account.model_validate(shown | ({"hold": stored.hold} if Role.ADMIN in caller.roles else {}))
