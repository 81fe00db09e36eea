"""The FastAPI app, which one catch-all HTTP trigger serves."""

from collections.abc import Callable
from typing import Any

from anyio.to_thread import current_default_thread_limiter
from fastapi import FastAPI, Request
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from shared import wiring
from shared.api import (
    accounts,
    admin,
    documents,
    general,
    jobs,
    policy,
    problems,
    review,
    uploads,
    usage,
    words,
)
from shared.api.dependencies import authenticate
from shared.api.schemas import Problem
from shared.errors import Code, Refusal
from shared.settings import MIB
from shared.uploads.access import Caller, Role

PREFIX = "/api"
# A request that waits for a verdict holds a thread, so FastAPI's 40 would let one user take them all.
REQUESTS_AT_ONCE = 200
# File bytes never pass through here, so only a document is large: 5 MiB, sixfold if all of it is escaped,
# and 64 MiB of embedded files in base64.
LARGEST_BODY_BYTES = MIB // 4
LARGEST_DOCUMENT_BODY_BYTES = (31 + 86) * MIB
# The site's words, or a text to check, if every character is escaped.
LARGEST_TEXT_BODY_BYTES = 3 * MIB

# The routes that take a larger body, each with its limit and the check of who may send one.
_LARGE_BODIES: dict[str, tuple[int, Callable[[Caller], None]]] = {
    f"{PREFIX}/documents/": (LARGEST_DOCUMENT_BODY_BYTES, lambda caller: caller.require_role(Role.IMPORTER)),
    f"{PREFIX}/text-checks": (LARGEST_TEXT_BODY_BYTES, lambda caller: caller.require_role(Role.SERVICE)),
    f"{PREFIX}/words": (
        LARGEST_TEXT_BODY_BYTES,
        lambda caller: caller.require_role(Role.MODERATOR, Role.ADMIN),
    ),
}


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
        words.router,
        accounts.router,
        jobs.router,
        admin.router,
        usage.router,
    ):
        api.include_router(router, prefix=PREFIX)
    return api


class _Envelope:
    """What holds for every request: a check of its body, no caching, and a problem for any exception."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        current_default_thread_limiter().total_tokens = REQUESTS_AT_ONCE

        async def send_uncached(message: Message) -> None:
            if message["type"] == "http.response.start":
                # Answers hold SAS URLs, and a cached 404 or redirect would outlive a verdict or a takedown.
                MutableHeaders(scope=message)["Cache-Control"] = "no-store"
            await send(message)

        waiting: list[Message] = []

        async def receive_again() -> Message:
            return waiting.pop() if waiting else await receive()

        try:
            waiting.append({"type": "http.request", "body": await _admitted_body(Request(scope, receive))})
            await self._app(scope, receive_again, send_uncached)
        except ClientDisconnect:
            return
        except Exception as error:
            await problems.answer(error)(scope, receive_again, send_uncached)


async def _admitted_body(request: Request) -> bytes:
    """Read the body, if its sender may send one of that size. Parsed JSON can take 25 times the memory."""
    rules = (rule for route, rule in _LARGE_BODIES.items() if request.scope["path"].startswith(route))
    limit, admit = next(rules, (LARGEST_BODY_BYTES, lambda _: None))
    chunks, length = list[bytes](), 0
    async for chunk in request.stream():
        if not chunk:
            continue
        if not chunks:
            admit(await authenticate(request))
        length += len(chunk)
        if length > limit:
            raise Refusal(Code.TOO_LARGE, f"The request's body is over the limit of {limit} bytes.")
        chunks.append(chunk)
    return b"".join(chunks)
