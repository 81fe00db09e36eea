"""Routes for reviews, decisions, reports, appeals, the block list and operations."""

from fastapi import APIRouter

from shared.admin.erasure import Erasure
from shared.admin.stats import Stats
from shared.api import schemas
from shared.api.dependencies import Admin, App, Id, Moderator, OwnUpload, Paging, User, VisibleUpload
from shared.api.uploads import present_page
from shared.errors import Code, Refusal
from shared.review import transitions as review
from shared.timing import now
from shared.uploads import responses, transitions

router = APIRouter(tags=["moderation"])


@router.get("/reviews")
def list_reviews(app: App, caller: Moderator, paging: Paging) -> schemas.UploadPage:
    """Uploads in review, and approved ones with open reports, oldest first."""
    return present_page(app, caller, app.decisions.reviews(paging))


@router.post("/uploads/{id}/decision")
def decide(app: App, caller: Moderator, upload: VisibleUpload, body: schemas.NewDecision) -> responses.Upload:
    """Approves, restores, rejects or takes down the version that the moderator saw."""
    if body.block and body.verdict == "approve":
        raise Refusal(Code.INVALID_REQUEST, "block: only a rejection can block.")
    decision = review.Decision(caller.id, "block" if body.block else body.verdict, body.version, body.note)
    return app.presenter.to_caller(caller, app.decisions.decide(upload, decision))


@router.post("/uploads/{id}/reports", status_code=204)
def report(app: App, caller: User, upload: VisibleUpload, body: schemas.NewReport) -> None:
    """Puts an approved file on the review list. It stays approved."""
    app.uploads.update(upload, lambda draft: review.report(draft, caller.id, body.reason, now()))


@router.post("/uploads/{id}/appeal")
def appeal(app: App, caller: User, upload: OwnUpload, body: schemas.NewAppeal) -> responses.Upload:
    """Sends the owner's rejected file to review, once."""
    change = app.uploads.update(upload, lambda draft: review.appeal(draft, body.message, now()))
    return app.presenter.to_caller(caller, change.after)


@router.get("/uploads/{id}/history")
def get_history(app: App, _: Moderator, upload: VisibleUpload, paging: Paging) -> schemas.HistoryPage:
    """Every version, oldest first."""
    return schemas.HistoryPage.model_validate(app.uploads.history.page(upload.id, paging))


@router.get("/blocklist")
def list_blocklist(app: App, _: Moderator, paging: Paging) -> schemas.BlocklistPage:
    page = app.rulings.block_list(paging)
    entries = [
        schemas.BlocklistEntry(
            id=ruling.id,
            sha256=ruling.id,
            upload_id=ruling.upload_id,
            note=ruling.note,
            by=ruling.moderator,
            created_at=ruling.blocked_at,
        )
        for ruling in page.items
        if ruling.blocked_at
    ]
    return schemas.BlocklistPage(items=entries, next_cursor=page.next_cursor)


@router.delete("/blocklist/{id}", status_code=204)
def unblock(app: App, _: Moderator, entry_id: Id) -> None:
    """Copies that were taken down stay down until each is restored."""
    app.rulings.unblock(entry_id.lower())


@router.post("/uploads/{id}/retry")
def retry(app: App, caller: Admin, upload: VisibleUpload) -> responses.Upload:
    """Starts an upload that failed with `processing_failed` again."""
    change = app.uploads.update(upload, lambda draft: transitions.retry(draft, caller.id, now()))
    return app.presenter.to_caller(caller, change.after)


@router.get("/stats")
def get_stats(app: App, _: Admin) -> Stats:
    return app.stats.stats()


@router.post("/erasures", status_code=202)
def start_erasure(app: App, _: Admin, body: schemas.NewErasure) -> schemas.Erasure:
    """Removes a user's uploads and documents, with their evidence and history."""
    return _present_erasure(app.eraser.start(body.owner))


@router.get("/erasures/{id}")
def get_erasure(app: App, _: Admin, erasure_id: Id) -> schemas.Erasure:
    if erasure := app.eraser.store.get(erasure_id):
        return _present_erasure(erasure)
    raise Refusal(Code.NOT_FOUND, "There is no such erasure.")


def _present_erasure(erasure: Erasure) -> schemas.Erasure:
    return schemas.Erasure(id=erasure.id, status="running" if erasure.owner_digest else "completed")
