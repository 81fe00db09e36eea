"""Routes for operators: retrying an upload, reading the backlog, erasing a user or a space, and jobs."""

from fastapi import APIRouter

from shared.admin.stats import Stats
from shared.api import schemas
from shared.api.dependencies import Admin, App, Id, User, VisibleUpload
from shared.errors import Code, Refusal
from shared.jobs.record import Job, JobKind
from shared.uploads import responses, transitions
from shared.uploads.access import Role

router = APIRouter(tags=["admin"])


@router.post("/uploads/{id}/retry")
def retry(app: App, caller: Admin, upload: VisibleUpload) -> responses.Upload:
    """Restart an upload that failed with `processing_failed`."""
    change = app.uploads.store.update(upload, transitions.retry, caller.id)
    return app.show(caller, change.after)


@router.get("/stats")
def get_stats(app: App, _: Admin) -> Stats:
    return app.stats.stats()


@router.post("/erasures", status_code=202)
def start_erasure(app: App, _: Admin, body: schemas.NewErasure) -> schemas.Erasure:
    """Remove a user's or a space's uploads and documents, with their evidence and history."""
    return _present_erasure(app.eraser.start(owner=body.owner, space=body.space))


@router.get("/erasures/{id}")
def get_erasure(app: App, _: Admin, erasure_id: Id) -> schemas.Erasure:
    if (job := app.jobs.store.get(erasure_id)) and job.action is JobKind.ERASURE:
        return _present_erasure(job)
    raise Refusal(Code.NOT_FOUND, "There is no such erasure.")


@router.get("/jobs/{id}")
def get_job(app: App, caller: User, job_id: Id) -> schemas.Job:
    """Return how far some work over many files has come."""
    job = app.jobs.store.get(job_id) if caller.roles & {Role.MODERATOR, Role.ADMIN} else None
    if job is None:
        raise Refusal(Code.NOT_FOUND, "There is no such job.")
    return schemas.Job(**dict(_present_erasure(job)), kind=job.action, **job.progress.model_dump())


def _present_erasure(job: Job) -> schemas.Erasure:
    return schemas.Erasure(id=job.id, status="running" if job.is_running else "completed")
