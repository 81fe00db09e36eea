"""Routes for work over many files: rescans, takedowns of an owner's files, and how far a job has come."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import AwareDatetime, BaseModel, Field, StrictBool

from shared.api.dependencies import App, Id, Owner, Paging, User
from shared.api.schemas import Message, OwnerId, Request, SpaceId
from shared.errors import Code, Refusal
from shared.jobs import record
from shared.records import keys
from shared.review import rescans
from shared.uploads.access import Caller, Role
from shared.uploads.rulings import Reason

router = APIRouter(tags=["moderation"])


class Job(BaseModel):
    id: str
    kind: str = Field(description="Such as rescan, takedown, takedown_undo or erasure. An open list.")
    status: record.JobStatus
    seen: int = Field(description="How many records it has looked at.")
    changed: int
    sample: list[str] = Field(description="Up to 20 ids of what it has changed, until an hour after its end.")


class NewRescan(Request):
    space: SpaceId | None = None
    owner: OwnerId | None = None
    since: AwareDatetime | None = Field(None, description="Only the files that were created from then on.")
    dry_run: StrictBool = Field(False, description="Change nothing, and count what would change.")


class NewTakedown(Request):
    owner: OwnerId
    space: SpaceId | None = Field(None, description="Only the files that are posted there.")
    reason: Reason
    message: Message = None


class Takedown(BaseModel):
    id: str = Field(description="Also the id of its job.")
    owner: str
    space: str | None
    reason: str
    message: str | None
    by: str
    created_at: datetime
    undone: bool
    undo_job: str | None = Field(description="The id of the job that undoes it.")


class TakedownPage(BaseModel):
    items: list[Takedown]
    next_cursor: str | None


@router.get("/jobs/{id}")
def get_job(app: App, caller: User, job_id: Id) -> Job:
    """Return how far a job has come.

    A rescan or a takedown works for up to two seconds before its request is answered, and can be read for a
    month after its end.
    """
    job = app.jobs.store.get(job_id)
    if job and (caller.roles & {Role.MODERATOR, Role.ADMIN} or job.starter == keys.digest(caller.id)):
        return _present(job)
    raise Refusal(Code.NOT_FOUND, "There is no such job.")


@router.post("/rescans", status_code=202)
def start_rescan(app: App, caller: User, body: NewRescan | None = None) -> Job:
    """Apply today's words, lists and policies to stored files, with no paid call."""
    body = body or NewRescan()
    is_for_space = _admit(app, caller, body.space, Role.MODERATOR, Role.ADMIN)
    subject = rescans.Subject(**dict(body), is_for_space=is_for_space)
    return _present(app.review.rescans.start(subject, caller.id))


@router.post("/takedowns", status_code=202)
def start_takedown(app: App, caller: User, body: NewTakedown) -> Job:
    """Reject all of one owner's approved and held uploads, and their forwarded copies.

    A repeat runs the same takedown again, under the same id, and takes in any newer files.
    """
    is_for_space = _admit(app, caller, body.space, Role.MODERATOR)
    return _present(app.review.takedowns.start(**dict(body), moderator=caller.id, is_for_space=is_for_space))


@router.get("/takedowns")
def list_takedowns(
    app: App,
    caller: User,
    paging: Paging,
    owner: Owner,
    space: Annotated[str | None, Query(description="Only those that were limited to this space.")] = None,
) -> TakedownPage:
    """List the recent takedowns of an owner's files.

    The newest come first. A space's moderator sees only those of their space.
    """
    is_for_space, page = (
        caller.acts_for_space(space, Role.MODERATOR),
        app.review.takedowns.page(owner, paging),
    )
    items = [
        Takedown(**dict(each), by=each.moderator, undone=each.is_undone)
        for each in page.items
        if space in (None, each.space) and (each.is_for_space or not is_for_space)
    ]
    return TakedownPage(items=items, next_cursor=page.next_cursor)


@router.delete("/takedowns/{id}", status_code=202)
def undo_takedown(app: App, caller: User, takedown_id: Id) -> Job:
    """Undo a takedown.

    A file stays down if it has been decided or blocked since, if another takedown covers it, or if its
    evidence has expired.
    """
    if not caller.moderates:
        caller.require_role(Role.MODERATOR)
    if (takedown := app.review.takedowns.store.get(takedown_id)) is None:
        raise Refusal(Code.NOT_FOUND, "There is no such takedown, or its evidence is no longer kept.")
    space = takedown.space if takedown.is_for_space else None
    is_for_space = _admit(app, caller, space, Role.MODERATOR)
    return _present(app.review.takedowns.undo(takedown, caller.id, space if is_for_space else None))


def _admit(app: App, caller: Caller, space: str | None, *site_roles: Role) -> bool:
    """Return whether the caller acts for a space. Anyone may found one, so those jobs are limited."""
    if is_for_space := caller.acts_for_space(space, *site_roles):
        app.uploads.store.accounts.require_active(caller)
        app.uploads.store.quota.count_report(caller.id)
    return is_for_space


def _present(job: record.Job) -> Job:
    return Job(id=job.id, kind=job.action, status=job.status, **job.progress.model_dump())
