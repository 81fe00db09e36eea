"""Routes for operators: retrying an upload, reading the backlog and erasing a user or a space."""

from fastapi import APIRouter

from shared.admin.erasure import Erasure
from shared.admin.stats import Stats
from shared.api import schemas
from shared.api.dependencies import Admin, App, Id, VisibleUpload
from shared.errors import Code, Refusal
from shared.uploads import responses, transitions

# Generated clients are grouped by tag, so these routes keep the one that they were released with.
router = APIRouter(tags=["moderation"])


@router.post("/uploads/{id}/retry")
def retry(app: App, caller: Admin, upload: VisibleUpload) -> responses.Upload:
    """Restart an upload that failed with `processing_failed`."""
    change = app.uploads.update(upload, lambda draft: transitions.retry(draft, caller.id, app.clock.now()))
    return app.presenter.to_caller(caller, change.after)


@router.get("/stats")
def get_stats(app: App, _: Admin) -> Stats:
    return app.stats.stats()


@router.post("/erasures", status_code=202)
def start_erasure(app: App, _: Admin, body: schemas.NewErasure) -> schemas.Erasure:
    """Remove a user's or a space's uploads and documents, with their evidence and history."""
    return _present_erasure(app.eraser.start(owner=body.owner, space=body.space))


@router.get("/erasures/{id}")
def get_erasure(app: App, _: Admin, erasure_id: Id) -> schemas.Erasure:
    if erasure := app.eraser.store.get(erasure_id):
        return _present_erasure(erasure)
    raise Refusal(Code.NOT_FOUND, "There is no such erasure.")


def _present_erasure(erasure: Erasure) -> schemas.Erasure:
    return schemas.Erasure(id=erasure.id, status="running" if erasure.is_running else "completed")
