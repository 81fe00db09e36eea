"""The host's web server: HTTP triggers, CORS, and the route that fires any other function."""

import json
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from io import BytesIO

import azure.functions as func
from azure.functions.queue import QueueMessage
from azure.functions.timer import TimerRequest
from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.convertors import PathConvertor, register_url_convertor
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from devkit.host.blobs import blob_client
from devkit.host.config import BODY_LIMIT_SETTING
from devkit.host.listener import log
from devkit.host.worker import Function, FunctionError, Worker

MAX_QUERY_CHARACTERS = 4096
ALL_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")

Endpoint = Callable[[Request], Awaitable[Response]]


class _CatchAll(PathConvertor):
    # Starlette's own stops at a line feed.
    regex = "(?s:.*)"


register_url_convertor("catch_all", _CatchAll())


def create_app(
    functions: Mapping[str, Function], worker: Worker, route_prefix: str, cors: Sequence[str], body_limit: int
) -> Starlette:
    routes = [
        Route(
            _path(route_prefix, function),
            _trigger(function, worker, body_limit),
            methods=function.trigger.get("methods") or ALL_METHODS,
        )
        for function in functions.values()
        if function.trigger["type"] == "httpTrigger" and not function.disabled
    ]
    admin = Route("/admin/functions/{name}", _admin(functions, worker), methods=["POST"])
    # The real host exposes no response headers to a page either.
    origins = Middleware(CORSMiddleware, allow_origins=cors, allow_methods=["*"], allow_headers=["*"])
    app = Starlette(routes=[admin, *routes], middleware=[origins])
    app.router.redirect_slashes = False
    return app


def trigger_value(function: Function, text: str) -> object:
    """The argument for a function that is fired by hand: `text` is a message's body or a blob's path."""
    match function.trigger["type"]:
        case "timerTrigger":
            return TimerRequest()
        case "queueTrigger":
            return QueueMessage(body=text, dequeue_count=1)  # type: ignore[no-untyped-call]
        case "blobTrigger":
            return blob_client(function, text)
    raise ValueError(f"{function.name} is called through its route")


def _path(prefix: str, function: Function) -> str:
    route = re.sub(r"\{\*(\w+)\}", r"{\1:catch_all}", function.trigger.get("route") or function.name)
    return "/" + f"{prefix}/{route}".lstrip("/")


def _trigger(function: Function, worker: Worker, body_limit: int) -> Endpoint:
    async def endpoint(request: Request) -> Response:
        query = request.scope["query_string"].decode("latin-1")
        if len(query) > MAX_QUERY_CHARACTERS:
            return Response(status_code=414)
        try:
            body = await _body_within_limit(request, body_limit)
        except ClientDisconnect:
            return Response(status_code=400)
        if body is None:
            # As on Azure, the caller is not told why.
            log.warning("A request's body is over the %s of %d", BODY_LIMIT_SETTING, body_limit)
            return Response(status_code=500)
        # Starlette's own URL has its path decoded, which would turn %3F into the start of a query.
        path = request.scope["raw_path"].decode("latin-1")
        delivered = func.HttpRequest(
            request.method,
            f"http://{request.url.netloc}{path}{'?' if query else ''}{query}",
            headers={name: ",".join(request.headers.getlist(name)) for name in request.headers},
            params=dict(request.query_params),
            route_params=request.path_params,
            body=body,
        )
        try:
            return _response(await worker.invoke(function, delivered))
        except FunctionError:
            return Response(status_code=500)

    return endpoint


async def _body_within_limit(request: Request, limit: int) -> bytes | None:
    body = BytesIO()
    async for chunk in request.stream():
        if body.tell() + len(chunk) > limit:
            return None
        body.write(chunk)
    return body.getvalue()


def _response(result: object) -> Response:
    if not isinstance(result, func.HttpResponse):
        return PlainTextResponse(result) if isinstance(result, str) else Response(status_code=500)
    return Response(result.get_body(), result.status_code, dict(result.headers), result.mimetype)


def _admin(functions: Mapping[str, Function], worker: Worker) -> Endpoint:
    async def quietly(function: Function, value: object) -> None:
        with suppress(FunctionError):
            await worker.invoke(function, value)

    async def endpoint(request: Request) -> Response:
        if not (function := functions.get(request.path_params["name"])):
            return Response(status_code=404)
        # As on Azure. It also keeps other sites' pages from posting here without a preflight.
        if not request.headers.get("content-type", "").startswith("application/json"):
            return PlainTextResponse("Send a JSON body, such as {}", 415)
        try:
            value = trigger_value(function, json.loads(await request.body()).get("input") or "")
        except (ValueError, AttributeError, TypeError) as error:
            return PlainTextResponse(str(error), 400)
        if request.query_params.get("wait") != "true":
            return Response(status_code=202, background=BackgroundTask(quietly, function, value))
        try:
            await worker.invoke(function, value)
        except FunctionError:
            return Response(status_code=500)
        return Response(status_code=202)

    return endpoint
