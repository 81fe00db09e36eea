"""Every error leaves as `application/problem+json`, with a code from the catalogue."""

import math
from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from starlette.exceptions import HTTPException

from shared import logs
from shared.api.schemas import Problem
from shared.errors import Code, Refusal, Unavailable
from shared.settings import SettingsError

MEDIA_TYPE = "application/problem+json"
DEFAULT_RETRY_AFTER_SECONDS = 2
MOST_CAUSES_NAMED = 5
EXPECTED = (Refusal, Unavailable, SettingsError, RequestValidationError, HTTPException)


async def handle(_: Request, error: Exception) -> Response:
    return answer(error)


def answer(error: Exception) -> Response:
    match error:
        case Refusal(code=Code.UNAUTHORIZED):
            return _problem(error.code, error.detail, {"WWW-Authenticate": "Bearer"})
        case Refusal(retry_after=int(seconds)):
            return _problem(error.code, error.detail, {"Retry-After": str(seconds)}, retry_after=seconds)
        case Refusal():
            return _problem(error.code, error.detail)
        case Unavailable():
            logs.warning("request.unavailable", cause=error)
            seconds = math.ceil(error.retry_after or DEFAULT_RETRY_AFTER_SECONDS)
            return _problem(Code.UNAVAILABLE, f"{error}.", {"Retry-After": str(seconds)})
        case SettingsError():
            logs.warning("settings.wrong", cause=error)
            return _problem(
                Code.UNAVAILABLE, f"The app's settings are wrong. {error}.", {"Retry-After": "60"}
            )
        case RequestValidationError():
            return _problem(Code.INVALID_REQUEST, " ".join(map(_cause, error.errors()[:MOST_CAUSES_NAMED])))
        case HTTPException(status_code=404):
            return _problem(Code.NOT_FOUND, "There is no such route.")
        case HTTPException(status_code=405):
            return _problem(
                Code.METHOD_NOT_ALLOWED, "This route takes other methods.", dict(error.headers or {})
            )
        case HTTPException():
            return _problem(Code.INVALID_REQUEST, "The body could not be read as JSON.")
    logs.exception("request.failed")
    return _problem(Code.INTERNAL_ERROR, "Airlock failed unexpectedly. The cause is in its log.")


def _cause(error: dict[str, Any]) -> str:
    if error["type"] == "json_invalid":
        return f"The body is not JSON: {error['ctx']['error']}, at character {error['loc'][-1]}."
    if isinstance(error.get("input"), bytes):
        return "Send the body with 'Content-Type: application/json'."
    field = ".".join(str(part) for part in error["loc"][1:] or error["loc"])
    # A field's name is the caller's text, and may not even be valid Unicode.
    printable = field[:100].encode(errors="replace").decode()
    return f"{printable}: {error['msg'].removeprefix('Value error, ')}."


def _problem(
    code: Code, detail: str, headers: dict[str, str] | None = None, retry_after: int | None = None
) -> Response:
    problem = Problem(
        status=code.status, title=code.title, code=code.name.lower(), detail=detail, retry_after=retry_after
    )
    return Response(problem.model_dump_json(exclude_none=True), code.status, headers, MEDIA_TYPE)
