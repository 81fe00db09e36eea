"""The link that signs a moderator in to Airlock's console, and the tickets that keep them signed in."""

import secrets
import time
from typing import Annotated

from fastapi import APIRouter, Body, Cookie, HTTPException
from fastapi.responses import RedirectResponse

from . import attachments, database
from .accounts import User, signed_in

CONSOLE_URL = "/airlock/console/"
LINK_SECONDS, IDLE_SECONDS = 60, 12 * 3600

router = APIRouter()


def require_moderator(user: User) -> None:
    if not user.is_moderator:
        raise HTTPException(403, "You are not a moderator.")


@router.get("/moderate")
def open_console(user: User, session: Annotated[str, Cookie()]) -> RedirectResponse:
    require_moderator(user)
    ticket = secrets.token_urlsafe(32)
    database.run("INSERT INTO tickets VALUES (?, ?, TRUE, ?)", ticket, session, time.time() + LINK_SECONDS)
    return RedirectResponse(f"{CONSOLE_URL}#ticket={ticket}", 303, {"Cache-Control": "no-store"})


@router.post(f"{CONSOLE_URL}sign-in")
def exchange_ticket(ticket: Annotated[str, Body(media_type="text/plain")]) -> dict[str, str]:
    """Give a token for a ticket. One that has been in a link is replaced, so the link works only once."""
    found = database.run(
        """UPDATE tickets SET id = iif(was_in_link, ?, id), was_in_link = FALSE, expires_at = ?
        WHERE id = ? AND expires_at > ? RETURNING id, session_id""",
        secrets.token_urlsafe(32),
        time.time() + IDLE_SECONDS,
        ticket,
        time.time(),
    )
    if not found:
        raise HTTPException(401, "That ticket is not valid.")
    user = signed_in(found[0]["session_id"])
    require_moderator(user)
    return attachments.moderator_token(user) | {"ticket": found[0]["id"]}
