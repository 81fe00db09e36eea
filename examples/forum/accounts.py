"""Who is signed in, by a cookie, and which groups they have joined."""

import hashlib
import os
import secrets
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Cookie, Depends, HTTPException, Response
from pydantic import BaseModel, Field, StringConstraints

from . import database

MODERATORS = os.environ.get("FORUM_MODERATORS", "moderator").split(",")

router = APIRouter()


@dataclass
class Account:
    id: str
    name: str
    group_ids: list[str]

    @property
    def is_moderator(self) -> bool:
        return self.name in MODERATORS


class Credentials(BaseModel):
    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=40)]
    password: str = Field(min_length=8, max_length=200)


def signed_in(session: Annotated[str | None, Cookie()] = None) -> Account:
    query = "SELECT users.id, name FROM sessions JOIN users ON users.id = user_id WHERE sessions.id = ?"
    if not (found := database.run(query, session)):
        raise HTTPException(401, "Please sign in.")
    joined = database.run("SELECT group_id FROM members WHERE user_id = ?", found[0]["id"])
    return Account(**found[0], group_ids=[row["group_id"] for row in joined])


User = Annotated[Account, Depends(signed_in)]


@router.post("/session", status_code=204)
def sign_in(credentials: Credentials, response: Response) -> None:
    """Sign in, making the account if its name is new."""
    # An id is never used again, so whoever takes a deleted account's name gets nothing of it.
    new_id, name, password = secrets.token_hex(16), credentials.name, credentials.password
    database.run("INSERT OR IGNORE INTO users VALUES (?, ?, ?, NULL)", new_id, name, _hash(password, new_id))
    [user] = database.run("SELECT id, password_hash FROM users WHERE name = ?", name)
    if not secrets.compare_digest(user["password_hash"], _hash(password, user["id"])):
        raise HTTPException(401, "That name has another password.")
    session = secrets.token_urlsafe(32)
    database.run("INSERT INTO sessions VALUES (?, ?)", session, user["id"])
    response.set_cookie("session", session, httponly=True, samesite="lax")


@router.delete("/session", status_code=204)
def sign_out(session: Annotated[str | None, Cookie()] = None) -> None:
    database.run("DELETE FROM sessions WHERE id = ?", session)


@router.get("/account")
def read_account(user: User) -> dict[str, object]:
    return {
        "name": user.name,
        "joined": user.group_ids,
        "groups": database.GROUPS,
        "is_moderator": user.is_moderator,
    }


@router.put("/groups/{group_id}/membership", status_code=204)
def join(group_id: str, user: User) -> None:
    if group_id not in database.GROUPS:
        raise HTTPException(404, "There is no such group.")
    database.run("INSERT OR IGNORE INTO members VALUES (?, ?)", user.id, group_id)


def _hash(password: str, salt: str) -> bytes:
    return hashlib.scrypt(password.encode(), salt=salt.encode(), n=2**14, r=8, p=1)
