"""The FastAPI app, which one catch-all HTTP trigger serves."""

import gc
from collections.abc import Callable
from contextlib import ExitStack
from importlib import import_module
from typing import Any

from anyio.to_thread import current_default_thread_limiter
from fastapi import FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from shared import wiring
from shared.api import general, large_bodies, problems, uploads
from shared.api.dependencies import authenticate
from shared.api.large_bodies import LARGEST_BODY_BYTES, LARGEST_DOCUMENT_BODY_BYTES
from shared.api.schemas import Problem
from shared.errors import Code, Refusal
from shared.settings import MIB
from shared.uploads.access import Caller, Role

PREFIX = "/api"
# A request that waits for a verdict holds a thread, so FastAPI's 40 would let one user take them all.
REQUESTS_AT_ONCE = 200
# The site's words, or a text to check, if every character is escaped.
LARGEST_TEXT_BODY_BYTES = 3 * MIB

# A collection holds up every request for a moment, so a body that is smaller than this is not worth one.
COLLECT_AFTER_BYTES = 8 * MIB

_DOCUMENTS = f"{PREFIX}/documents/"
# The routes that take a larger body, each with its limit and the check of who may send one.
_LARGE_BODIES: dict[str, tuple[int, Callable[[Caller], None]]] = {
    _DOCUMENTS: (LARGEST_DOCUMENT_BODY_BYTES, lambda caller: caller.require_role(Role.IMPORTER)),
    f"{PREFIX}/text-checks": (LARGEST_TEXT_BODY_BYTES, lambda caller: caller.require_role(Role.SERVICE)),
    f"{PREFIX}/words": (
        LARGEST_TEXT_BODY_BYTES,
        lambda caller: caller.require_role(Role.MODERATOR, Role.ADMIN),
    ),
}


# No upload needs the routes of these modules, so a cold start does not wait for them to be built.
_LATE_ROUTES = ("documents", "review", "policy", "words", "accounts", "jobs", "admin", "usage")


class _Api(FastAPI):
    _has_all_routes = False

    async def route_among_the_rest(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._include_the_rest()
        await self.router.app(scope, receive, send)

    def _include_the_rest(self) -> None:
        if not self._has_all_routes:
            for name in _LATE_ROUTES:
                self.include_router(import_module(f"{__package__}.{name}").router, prefix=PREFIX)
            self._has_all_routes, self.router.default = True, self.router.not_found

    def openapi(self) -> dict[str, Any]:
        self._include_the_rest()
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
    api.state.services, api.state.turns = services, large_bodies.Turns()
    api.add_middleware(_Envelope)
    api.include_router(uploads.router, prefix=PREFIX)
    api.include_router(general.router, prefix=PREFIX)
    api.router.default = api.route_among_the_rest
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

        length = 0
        try:
            with ExitStack() as held:
                request = Request(scope, receive)
                body = await _admitted_body(request)
                if (length := len(body)) > LARGEST_BODY_BYTES:
                    body = await run_in_threadpool(_fit_to_parse, request, body, held)
                waiting.append({"type": "http.request", "body": body})
                await self._app(scope, receive_again, send_uncached)
        except ClientDisconnect:
            return
        except Exception as error:
            await problems.answer(error)(scope, receive_again, send_uncached)
        finally:
            if length > COLLECT_AFTER_BYTES:
                # Any exception on the way, even storage's 404, leaves a cycle of frames that holds the body.
                gc.collect()


def _fit_to_parse(request: Request, body: bytes, held: ExitStack) -> bytes:
    """Check a large body. A document's waits for its turn, and its text is put aside for the route."""
    if not request.scope["path"].startswith(_DOCUMENTS):
        large_bodies.checked_strings(body)
        return body
    held.enter_context(request.app.state.turns.taking(len(body)))
    rest, request.scope[large_bodies.LARGE_TEXT] = large_bodies.split_document(body)
    # The text refers to the body, and the scope may outlive the request.
    held.callback(request.scope.pop, large_bodies.LARGE_TEXT)
    return rest


async def _admitted_body(request: Request) -> bytes:
    """Read the body, if its sender may send one of that size."""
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
