"""The FastAPI app, which one catch-all HTTP trigger serves."""

from collections.abc import Callable
from typing import Any

from anyio.to_thread import current_default_thread_limiter
from fastapi import FastAPI
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from shared import wiring
from shared.api import admin, documents, general, policy, problems, review, uploads
from shared.api.schemas import Problem
from shared.errors import Code, Refusal
from shared.settings import MIB

PREFIX = "/api"
# A request that waits for a verdict holds a thread, so FastAPI's 40 would let one user take them all.
REQUESTS_AT_ONCE = 200
# File bytes never pass through here, so only a document is large: 5 MiB, sixfold if all of it is escaped,
# and 64 MiB of embedded files in base64.
LARGEST_BODY_BYTES = MIB // 4
LARGEST_DOCUMENT_BODY_BYTES = (31 + 86) * MIB


class _Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        description = super().openapi()
        description["components"]["schemas"]["Problem"] = Problem.model_json_schema()
        return description


def create_api(services: Callable[[], wiring.Services] = wiring.services) -> FastAPI:
    problem = {problems.MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    api = _Api(
        title="Airlock",
        summary="Uploads that wait in quarantine until they are judged.",
        version="1",
        openapi_url=f"{PREFIX}/openapi.json",
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        separate_input_output_schemas=False,
        generate_unique_id_function=lambda route: route.name,
        responses={"default": {"description": "An error", "content": problem}},
        exception_handlers=dict.fromkeys(problems.EXPECTED, problems.handle),
    )
    api.state.services = services
    api.add_middleware(_Envelope)
    for router in (
        uploads.router,
        general.router,
        documents.router,
        review.router,
        policy.router,
        admin.router,
    ):
        api.include_router(router, prefix=PREFIX)
    return api


class _Envelope:
    """What holds for every request: a limit on its body, no caching, and a problem for any exception."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        current_default_thread_limiter().total_tokens = REQUESTS_AT_ONCE

        async def send_uncached(message: Message) -> None:
            if message["type"] == "http.response.start":
                # Answers hold SAS URLs, and a cached 404 or redirect would outlive a verdict or a takedown.
                MutableHeaders(scope=message)["Cache-Control"] = "no-store"
            await send(message)

        # The Functions host has already read the whole body, and hands it over in one message.
        waiting = [await receive()]

        async def receive_again() -> Message:
            return waiting.pop() if waiting else await receive()

        try:
            _check_length(scope["path"], len(waiting[0].get("body", b"")))
            await self._app(scope, receive_again, send_uncached)
        except Exception as error:
            await problems.answer(error)(scope, receive_again, send_uncached)


def _check_length(path: str, length: int) -> None:
    limit = LARGEST_DOCUMENT_BODY_BYTES if path.startswith(f"{PREFIX}/documents/") else LARGEST_BODY_BYTES
    if length > limit:
        raise Refusal(Code.TOO_LARGE, f"The request's body has {length} bytes, and the limit is {limit}.")
