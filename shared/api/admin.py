"""Routes for operators: retrying an upload, reading the app's state, and erasing a user or a space."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from shared.admin.stats import Stats
from shared.api import schemas
from shared.api.dependencies import Admin, App, Id, VisibleUpload
from shared.errors import Code, Refusal
from shared.formats.sandbox.messages import Confinement
from shared.jobs.record import JobKind
from shared.uploads import responses, transitions

router = APIRouter(tags=["admin"])


@router.post("/uploads/{id}/retry")
def retry(app: App, caller: Admin, upload: VisibleUpload) -> responses.Upload:
    """Restart an upload that failed with `processing_failed`."""
    change = app.uploads.store.update(upload, transitions.retry, caller.id)
    return app.show(caller, change.after)


@router.get("/stats")
def get_stats(app: App, _: Admin) -> Stats:
    """Return the backlog, the longest waits, the budget and the undelivered events."""
    return app.stats.stats()


class Sandbox(BaseModel):
    seccomp: bool = Field(description="Whether decoders can open no socket, and start or signal no program.")
    landlock: bool = Field(
        description="Whether decoders can open only their own code, fonts, models and job."
    )


@router.get("/sandbox")
def get_sandbox(app: App, _: Admin) -> Sandbox:
    """Say whether seccomp and Landlock confine the decoders.

    This is about the kernel of the instance that answers.
    """
    in_force = app.gateways.sandbox.confinement()
    return Sandbox(seccomp=Confinement.SECCOMP in in_force, landlock=Confinement.LANDLOCK in in_force)


@router.post("/erasures", status_code=202)
def start_erasure(app: App, _: Admin, body: schemas.NewErasure) -> schemas.Erasure:
    """Erase the uploads and documents of a user or a space.

    Their evidence and history go too.
    """
    job = app.eraser.start(owner=body.owner, space=body.space)
    return schemas.Erasure(id=job.id, status=job.status)


@router.get("/erasures/{id}")
def get_erasure(app: App, _: Admin, erasure_id: Id) -> schemas.Erasure:
    """Return an erasure's status."""
    if (job := app.jobs.store.get(erasure_id)) and job.action is JobKind.ERASURE:
        return schemas.Erasure(id=job.id, status=job.status)
    raise Refusal(Code.NOT_FOUND, "There is no such erasure.")
