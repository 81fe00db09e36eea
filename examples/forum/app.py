"""The forum's routes, with its own permission checks. `make forum` runs it."""

from pathlib import Path
from typing import Any

from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field

from . import accounts, attachments, database, moderators
from .accounts import User

HERE = Path(__file__).resolve().parent
# The page's import map names packages in here, so the forum needs no bundler.
NODE_MODULES = HERE.parent.parent / "web" / "node_modules"
# It has the console under console/. A real site serves what `npm run build:console` makes.
BUILT_APP = HERE.parent.parent / "devkit" / "static"
FIELD_RULES = {
    "name": "A name must have 1 to 40 characters, and not only spaces.",
    "password": "A password must have 8 to 200 characters.",
    "text": "A message may have up to 4,000 characters.",
}

database.create_tables()
app = FastAPI(title="Example forum")
app.include_router(accounts.router)
app.include_router(moderators.router)
attachments.install(app)


class Draft(BaseModel):
    text: str = Field(max_length=4000)
    upload_id: str | None = None


class Avatar(BaseModel):
    upload_id: str


@app.exception_handler(RequestValidationError)
def word_invalid_field(_: Request, error: RequestValidationError) -> JSONResponse:
    rule = FIELD_RULES.get(error.errors()[0]["loc"][-1], "The forum could not accept that.")
    return JSONResponse({"detail": rule}, 422)


def require_member(user: User, group_id: str) -> None:
    if group_id not in user.group_ids:
        raise HTTPException(403, "You are not in this group.")


@app.get("/groups/{group_id}/posts")
def read_posts(group_id: str, user: User) -> list[dict[str, Any]]:
    require_member(user, group_id)
    return database.latest_posts(group_id)


@app.post("/groups/{group_id}/posts", status_code=204)
def add_post(group_id: str, draft: Draft, user: User) -> None:
    require_member(user, group_id)
    if draft.upload_id is None and not draft.text.strip():
        raise HTTPException(422, "Write a message, or choose a file.")
    attachments.check_text(draft.text, group_id)
    name = None if draft.upload_id is None else attachments.accept(draft.upload_id, user, group_id)["name"]
    database.add_post(group_id, user.id, draft.text, draft.upload_id, name)


@app.put("/account/avatar")
def set_avatar(avatar: Avatar, user: User) -> dict[str, str | None]:
    file = attachments.accept(avatar.upload_id, user, group_id=None)["file"]
    if file is None or "avatar" not in file["variants"]:
        raise HTTPException(422, "An avatar must be a picture.")
    [before] = database.run("SELECT avatar_id FROM users WHERE id = ?", user.id)
    database.run("UPDATE users SET avatar_id = ? WHERE id = ?", avatar.upload_id, user.id)
    return {"replaced": None if before["avatar_id"] == avatar.upload_id else before["avatar_id"]}


@app.delete("/account", status_code=204)
def delete_account(user: User) -> None:
    # The files go first, so that if this fails the user still has an account from which to try again.
    attachments.erase(user)
    database.run("DELETE FROM users WHERE id = ?", user.id)


app.mount("/modules/airlock-client", StaticFiles(directory=NODE_MODULES / "airlock-client" / "dist"))
app.mount("/modules/centrifuge", StaticFiles(directory=NODE_MODULES / "centrifuge" / "build"))
app.mount("/airlock", StaticFiles(directory=BUILT_APP, html=True))
app.mount("/", StaticFiles(directory=HERE / "static", html=True))
