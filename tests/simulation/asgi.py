"""Calls an ASGI app with no event loop and no thread, so that one request can run inside another."""

import json
from types import SimpleNamespace
from typing import Any, NamedTuple
from unittest.mock import patch


class Answer(NamedTuple):
    status: int
    body: Any = None

    @property
    def is_success(self):
        return 200 <= self.status < 300


def without_threads():
    """Return a context in which FastAPI runs its synchronous routes and dependencies inline."""

    async def run_inline(function, arguments, **options):
        return function(*arguments)

    backend = SimpleNamespace(
        run_sync_in_worker_thread=run_inline, current_default_thread_limiter=SimpleNamespace
    )
    return patch("anyio.to_thread.get_async_backend", lambda: backend)


def call(app, method, address, token, body):
    path, _, query = address.partition("?")
    headers = [(b"content-type", b"application/json")]
    headers += [(b"authorization", f"Bearer {token}".encode())] if token else []
    scope = {
        "type": "http",
        "method": method,
        "path": path,
        "query_string": query.encode(),
        "headers": headers,
    }
    sent = []

    async def receive():
        return {"type": "http.request", "body": b"" if body is None else json.dumps(body).encode()}

    async def send(message):
        sent.append(message)

    for _ in app(scope, receive, send).__await__():
        raise RuntimeError("The app waited for an event loop, and there is none")
    content = b"".join(message.get("body", b"") for message in sent)
    return Answer(sent[0]["status"], json.loads(content) if content else None)
