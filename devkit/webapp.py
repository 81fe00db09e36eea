"""Serves the built web app for `airlock dev`, with sample users and things for them to send."""

import io
import secrets
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import FastAPI, HTTPException, Response
from fastapi import Path as PathParameter
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.staticfiles import StaticFiles
from PIL.PngImagePlugin import PngInfo

from devkit import cards, clips, sounds
from devkit.tokens import mint_token

BUILT_APP = Path(__file__).parent / "static"
CARD_SIZE = (800, 600)
PHOTO_SIZES = ((1600, 1067), (1200, 1200), (1600, 900))

Category = Literal["hate", "self_harm", "sexual", "violence"]
Severity = Annotated[int, PathParameter(ge=0, le=6, multiple_of=2)]


@dataclass(frozen=True)
class SampleUser:
    id: str
    name: str
    spaces: tuple[str, ...]
    roles: tuple[str, ...]
    moderates: tuple[str, ...] = ()


SAMPLE_USERS = (
    SampleUser("member-a", "Member A", ("hiking", "book-club"), ("importer",)),
    SampleUser("member-b", "Member B", ("hiking",), ("importer",)),
    SampleUser("leader", "Hiking leader", ("hiking",), ("importer",), moderates=("hiking",)),
    SampleUser("moderator", "Moderator", ("hiking", "book-club"), ("importer", "moderator", "admin")),
)


class _AlwaysCurrentFiles(StaticFiles):
    """The build's file names never change, so a browser must not assume that their contents don't."""

    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers["Cache-Control"] = "no-cache"
        return response


def create_app(api_url: str, settings: Mapping[str, str], *, emulated: bool) -> FastAPI:
    """`settings` are those of the app at `api_url`."""
    app = FastAPI(openapi_url=None)
    # Anyone who can read an answer from here can be an admin. With no CORS headers another site cannot,
    # unless it points its own name at this machine, which the Host header gives away.
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])
    users = {user.id: user for user in SAMPLE_USERS}

    @app.get("/dev/config")
    def config() -> dict[str, Any]:
        return {
            "api_url": api_url,
            "emulated": emulated,
            "converter_url": settings.get("DOC_CONVERT_BASE_URL"),
            "users": list(users.values()),
        }

    @app.post("/dev/users/{user_id}/token")
    def token(user_id: str) -> dict[str, str]:
        user = users.get(user_id)
        if user is None:
            raise HTTPException(404, "There is no such sample user.")
        return {"token": mint_token(settings, user.id, user.spaces, user.roles, moderates=user.moderates)}

    @app.get("/dev/cards/{category}/{severity}.png")
    def picture_card(category: Category, severity: Severity) -> Response:
        notes, encoded = PngInfo(), io.BytesIO()
        notes.add_text("Comment", _serial_number())
        cards.card_image(category, severity, CARD_SIZE).save(encoded, "PNG", pnginfo=notes)
        return Response(encoded.getvalue(), media_type="image/png")

    @app.get("/dev/cards/{category}/{severity}.txt")
    def text_card(category: Category, severity: Severity) -> Response:
        return Response(
            f"{cards.card_phrase(category, severity)}\n\n{_serial_number()}\n", media_type="text/plain"
        )

    @app.get("/dev/cards/{category}/{severity}.mp4")
    def video_card(category: Category, severity: Severity) -> Response:
        return Response(clips.card_video(category, severity, secrets.randbits(32)), media_type="video/mp4")

    @app.get("/dev/cards/{category}/{severity}.wav")
    def sound_card(category: Category, severity: Severity) -> Response:
        text = f"{cards.card_phrase(category, severity)}, take {secrets.randbelow(10**6)}"
        return Response(sounds.sound_saying(text), media_type="audio/wav")

    @app.get("/dev/photos/{seed}.jpg")
    def photo(seed: Annotated[int, PathParameter(ge=0, lt=2**32)]) -> Response:
        size = PHOTO_SIZES[seed % len(PHOTO_SIZES)]
        return Response(cards.sample_photo(seed, size), media_type="image/jpeg")

    app.mount("/", _AlwaysCurrentFiles(directory=BUILT_APP, html=True))
    return app


def _serial_number() -> str:
    """Airlock remembers bytes, so without this, blocking one card would change the outcome of the next."""
    return f"Serial number {uuid.uuid4()}"
