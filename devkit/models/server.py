"""OpenAI's `/moderations` and `/audio/transcriptions`, answered by models of one's own."""

import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import FastAPI, Form, Request, UploadFile
from fastapi.exceptions import RequestValidationError
from PIL import Image
from pydantic import BaseModel, Field
from starlette.middleware.base import RequestResponseEndpoint
from starlette.responses import JSONResponse, PlainTextResponse, Response

from devkit.models.inputs import BadInput, Samples, picture_in, sound_in

Scores = dict[str, float]

# OpenAI takes 25 MB of sound, or a picture of 20 MB, which base64 makes a third longer.
LARGEST_BODY_BYTES = 28_000_000
# Ten of Airlock's passages, which keep a small model busy for some seconds.
LONGEST_TEXT = 100_000
MOST_INPUTS = 32
FLAGGED_FROM = 0.5
# OpenAI's clients expect each of these in every answer.
STANDARD_CATEGORIES = (
    *("harassment", "harassment/threatening", "hate", "hate/threatening", "illicit", "illicit/violent"),
    *("self-harm", "self-harm/instructions", "self-harm/intent"),
    *("sexual", "sexual/minors", "violence", "violence/graphic"),
)


@dataclass(frozen=True)
class Models:
    image: Callable[[Image.Image], Scores] | None
    text: Callable[[str], Scores] | None
    speech: Callable[[Samples], str] | None


_Text = Annotated[str, Field(max_length=LONGEST_TEXT)]


class _TextPart(BaseModel):
    type: Literal["text"] = "text"
    text: _Text


class _ImageUrl(BaseModel):
    url: str


class _ImagePart(BaseModel):
    type: Literal["image_url"]
    image_url: _ImageUrl


_Part = _TextPart | _ImagePart
_SOME = Field(min_length=1, max_length=MOST_INPUTS)


class _ModerationRequest(BaseModel):
    input: _Text | Annotated[list[_Text], _SOME] | Annotated[list[_Part], _SOME]
    model: str = "airlock-models"

    def subjects(self) -> list[list[_Part]]:
        """Each text in a list gets a result of its own, while a list of parts gets one in all."""
        items = [self.input] if isinstance(self.input, str) else self.input
        parts = [item for item in items if not isinstance(item, str)]
        return [parts] if parts else [[_TextPart(text=str(item))] for item in items]


def create_app(models: Models, key: str | None) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.add_exception_handler(BadInput, lambda _, error: _error(400, str(error)))
    app.add_exception_handler(RequestValidationError, _invalid)

    @app.middleware("http")
    async def admit(request: Request, proceed: RequestResponseEndpoint) -> Response:
        given = request.headers.get("authorization", "")
        if key and not secrets.compare_digest(given.encode(), f"Bearer {key}".encode()):
            return _error(401, "The API key is missing or wrong.")
        if "transfer-encoding" in request.headers:
            return _error(411, "The request must state its length.")
        if int(request.headers.get("content-length", 0)) > LARGEST_BODY_BYTES:
            return _error(413, f"The request is longer than {LARGEST_BODY_BYTES:,} bytes.")
        return await proceed(request)

    @app.post("/v1/moderations")
    def moderate(request: _ModerationRequest) -> dict[str, Any]:
        results = [_result(models, parts) for parts in request.subjects()]
        return {"id": f"modr-{secrets.token_hex(12)}", "model": request.model, "results": results}

    @app.post("/v1/audio/transcriptions")
    def transcribe(
        file: UploadFile, response_format: Annotated[Literal["json", "text"], Form()] = "json"
    ) -> Response:
        if not models.speech:
            return _error(404, "No speech model is served.")
        text = models.speech(sound_in(file.file))
        return JSONResponse({"text": text}) if response_format == "json" else PlainTextResponse(text)

    return app


def _result(models: Models, parts: Iterable[_Part]) -> dict[str, Any]:
    """A category that no model has scored is 0, and applies to no type of input."""
    scores = dict.fromkeys(STANDARD_CATEGORIES, 0.0)
    applied: dict[str, set[str]] = {}
    for part in parts:
        if isinstance(part, _TextPart):
            input_type, found = "text", models.text(part.text) if models.text else {}
        else:
            input_type, found = "image", models.image(picture_in(part.image_url.url)) if models.image else {}
        for category, score in found.items():
            scores[category] = max(score, scores.get(category, 0))
            applied.setdefault(category, set()).add(input_type)
    flags = {category: score >= FLAGGED_FROM for category, score in scores.items()}
    return {
        "flagged": any(flags.values()),
        "categories": flags,
        "category_scores": scores,
        "category_applied_input_types": {category: sorted(applied.get(category, ())) for category in scores},
    }


def _invalid(_: Request, error: Exception) -> Response:
    # The problems' `input` is left out, since it may be a whole picture.
    problems = error.errors() if isinstance(error, RequestValidationError) else []
    return _error(400, "; ".join(dict.fromkeys(f"{each['loc'][:2][-1]}: {each['msg']}" for each in problems)))


def _error(status: int, message: str) -> Response:
    error = {"message": message, "type": "invalid_request_error", "param": None, "code": None}
    return JSONResponse({"error": error}, status)
