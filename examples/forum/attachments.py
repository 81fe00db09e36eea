"""All that the forum's back end does with Airlock."""

from fastapi import APIRouter, FastAPI, HTTPException, Request
from fastapi.responses import JSONResponse, RedirectResponse

from airlock_client import AirlockError, Backend, Upload

from . import database
from .accounts import User

airlock = Backend.from_environment()
router = APIRouter()


@router.post("/airlock-token")
def token(user: User) -> dict[str, str]:
    return {"url": airlock.api_url, "token": airlock.token(user.id, spaces=user.group_ids)}


def moderator_token(user: User) -> dict[str, str]:
    return {"url": airlock.api_url, "token": airlock.token(user.id, roles=["moderator"])}


def accept(upload_id: str, user: User, group_id: str | None) -> Upload:
    """Check that a file is the user's, and is shared with the group or else public."""
    upload = airlock.service.check_attachment(
        upload_id, owner=user.id, space=group_id, visibility="space" if group_id else "public"
    )
    database.note_file(upload["id"], upload["version"], upload["status"])
    return upload


def check_text(text: str, group_id: str) -> None:
    if airlock.service.check_text(text, space=group_id)["verdict"] != "approved":
        raise HTTPException(422, "That message is not allowed here. Please reword it.")


@router.get("/attachments/{upload_id}")
def attachment(upload_id: str, user: User, variant: str | None = None) -> RedirectResponse:
    url = airlock.as_user(user.id, spaces=user.group_ids).read_url(upload_id, variant)
    return RedirectResponse(url, 302, {"Cache-Control": "private, max-age=60"})


@router.post("/airlock-events", status_code=204)
async def receive_event(request: Request) -> None:
    event = airlock.verify_webhook(await request.body(), request.headers)
    if event["type"] == "upload.updated":
        database.note_file(event["data"]["id"], event["data"]["version"], event["data"]["status"])


def erase(user: User) -> None:
    airlock.admin.erase(owner=user.id)


def install(app: FastAPI) -> None:
    app.include_router(router)
    app.exception_handler(AirlockError)(lambda _, error: JSONResponse({"detail": error.detail}, error.status))
