"""Routes for reviews, decisions, reports, appeals and the block list."""

from typing import Annotated, Literal

from fastapi import APIRouter, Path, Query

from shared.api import schemas
from shared.api.dependencies import (
    UNLESS_SUSPENDED,
    AnyModerator,
    App,
    Id,
    Moderator,
    OwnUpload,
    Paging,
    User,
    VisibleUpload,
)
from shared.api.uploads import present_page
from shared.checks.block_index import HashKind
from shared.errors import Code, Refusal
from shared.records.index import Page
from shared.review import lists
from shared.review import transitions as review
from shared.review.blocking import describe
from shared.review.cases import as_seen_in_space
from shared.settings import Kind
from shared.uploads import access, responses

_STATUS = "With `rejected`, the list is of the latest rejections that can still be undone."
_ORDER = "With `priority`, the gravest and most reported of the open cases come first."
_REASON = "Only those that are kept back for it. `reported` also takes in those that are still shown."

ListId = Annotated[str, Path(alias="id", pattern="^[0-9a-f]{64}$")]

router = APIRouter(tags=["moderation"])


@router.get("/reviews")
def list_reviews(
    app: App,
    caller: AnyModerator,
    paging: Paging,
    space: Annotated[str | None, Query(description="Only that space's.")] = None,
    status: Annotated[str | None, Query(description=_STATUS)] = None,
    order: Annotated[Literal["oldest", "priority"], Query(description=_ORDER)] = "oldest",
    owner: Annotated[str | None, Query(description="Only that user's.")] = None,
    reason: Annotated[str | None, Query(description=_REASON)] = None,
    kind: Kind | None = None,
) -> schemas.ReviewPage:
    """List the open cases, or the recent rejections.

    A case is an upload that is held or reported, even if its owner has since deleted it. A moderator of over
    20 spaces must name one.
    """
    query = lists.Query(space, status == "rejected", order == "priority", owner, reason, kind)
    page, total = lists.page_of_cases(app.uploads.store, caller, query, paging)
    return schemas.ReviewPage(**dict(present_page(app, caller, page)), total=total)


@router.post("/uploads/{id}/decision")
def decide(
    app: App, caller: AnyModerator, upload: VisibleUpload, body: schemas.NewDecision
) -> responses.Upload:
    """Approve or reject the `version` that the moderator saw.

    An approval restores a rejected file, and a rejection takes an approved one down. An owner's sharing or
    deleting never makes a rejection stale. A file that waits out an outage can be decided too.
    """
    space = access.moderating_space(caller, upload)
    if body.block and space is not None:
        raise Refusal(Code.FORBIDDEN, "Only a moderator of the whole site may block.")
    if body.verdict == "approve" and upload.owner == caller.id:
        app.uploads.store.accounts.require_active(caller)
    asked = body.model_dump(exclude={"verdict", "block"})
    decision = review.Decision(caller.id, "block" if body.block else body.verdict, space=space, **asked)
    return app.show(caller, app.review.decisions.decide(upload, decision))


@router.post("/uploads/{id}/reports", status_code=204, dependencies=UNLESS_SUSPENDED)
def report(app: App, caller: User, upload: VisibleUpload, body: schemas.NewReport) -> None:
    """Report an approved file to the moderators.

    Enough reporters hide it until a moderator has looked.
    """
    app.review.reporting.report(upload.id, caller.id, body.reason, body.category)


@router.post("/uploads/{id}/appeal", dependencies=UNLESS_SUSPENDED)
def appeal(app: App, caller: User, upload: OwnUpload, body: schemas.NewAppeal) -> responses.Upload:
    """Send the owner's rejected file to review, once."""
    return app.show(caller, app.review.decisions.appeal(upload, body.message))


@router.get("/uploads/{id}/history")
def get_history(app: App, caller: AnyModerator, upload: VisibleUpload, paging: Paging) -> schemas.HistoryPage:
    """List every version of an upload, oldest first."""
    space, page = access.moderating_space(caller, upload), app.uploads.store.history.page(upload.id, paging)
    if space is not None:
        page = Page([as_seen_in_space(entry, upload) for entry in page.items], page.next_cursor)
    return schemas.HistoryPage.model_validate(page)


@router.get("/blocklist")
def list_blocklist(app: App, _: Moderator, paging: Paging) -> schemas.BlocklistPage:
    """List the blocked files and the imported lists."""
    page = app.review.block_list.page(paging)
    entries = [describe(entry, app.clock.now()) for entry in page.items]
    return schemas.BlocklistPage(items=entries, next_cursor=page.next_cursor)


@router.post("/blocklist/{id}/hashes", status_code=204)
def add_hashes(app: App, caller: Moderator, entry_id: ListId, body: schemas.NewHashes) -> None:
    """Add hashes to an imported list.

    You choose its id, and the first request creates its entry.
    """
    app.review.block_list.add_list(entry_id, caller.id, body.note, body.kind, body.hashes)


@router.get("/blocklist/{id}/hashes")
def get_hashes(app: App, _: Moderator, entry_id: Id, kind: HashKind) -> schemas.Hashes:
    """List an entry's hashes of one kind."""
    return schemas.Hashes(hashes=app.review.block_list.hashes_of(entry_id.lower(), kind))


@router.delete("/blocklist/{id}", status_code=204)
def unblock(app: App, _: Moderator, entry_id: Id) -> None:
    """Remove an entry from the block list.

    Copies that were taken down stay down until each is restored.
    """
    app.review.block_list.unblock(entry_id.lower())
