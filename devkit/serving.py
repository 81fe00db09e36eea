"""Loopback ports, and ASGI apps served from a thread."""

import asyncio
import os
import socket
import threading
import time
from contextlib import ExitStack
from typing import Self

import uvicorn
from starlette.types import ASGIApp

from devkit.errors import CommandError

LOOPBACK = "127.0.0.1"
# Longer than clients keep an idle connection, so that none is closed just as it is reused.
KEEP_ALIVE_SECONDS = 130


def local_url(port: int) -> str:
    return f"http://{LOOPBACK}:{port}"


def bind(port: int) -> socket.socket:
    """A socket bound to a loopback port, or to any free one if the port is 0."""
    # asyncio turns Nagle's 40 ms delay off only when the protocol is named.
    bound = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    if os.name == "posix":
        bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        bound.bind((LOOPBACK, port))
    except OSError as error:
        bound.close()
        raise CommandError(
            f"Cannot use port {port} ({error.strerror}). Free it, or choose another with --port."
        ) from None
    return bound


def free_ports(count: int, first: int = 0) -> list[int]:
    """Ports that are free now: those from `first` up, or any if it is 0."""
    with ExitStack() as held:
        sockets = [held.enter_context(bind(first and first + n)) for n in range(count)]
        if not first:
            for bound in sockets:
                _reserve(bound)
        return [bound.getsockname()[1] for bound in sockets]


def _reserve(bound: socket.socket) -> None:
    """Keep the system from giving this port to another program before its server has started.

    A connection that the listening side closes leaves the port in TIME_WAIT. For about a minute it then
    goes only to a server that asks for it by number.
    """
    bound.listen()
    with socket.create_connection(bound.getsockname()):
        bound.accept()[0].close()


class _PromptServer(uvicorn.Server):
    """Stops when told to, where uvicorn's own would notice at its next tick."""

    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.stopping = asyncio.Event()

    async def main_loop(self) -> None:
        # The ticks also keep the Date header current.
        ticking = asyncio.create_task(super().main_loop())
        await self.stopping.wait()
        ticking.cancel()


class BackgroundServer:
    """Serves an app on its own thread and event loop, for the length of a `with` block.

    It keeps no access log, because query strings can hold signatures.
    """

    def __init__(self, app: ASGIApp, port: int = 0) -> None:
        self._socket = bind(port)
        self.port: int = self._socket.getsockname()[1]
        self.url = local_url(self.port)
        self.loop = asyncio.new_event_loop()
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            ws="none",
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=2,
        )
        self._server = _PromptServer(config)
        self._thread = threading.Thread(target=self._serve, name=f"server-{self.port}", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        while not self._server.started:
            if not self._thread.is_alive():
                raise CommandError(f"The server on port {self.port} did not start.")
            time.sleep(0.005)
        return self

    def __exit__(self, *_: object) -> None:
        if self._thread.is_alive():
            self.loop.call_soon_threadsafe(self._server.stopping.set)
            self._thread.join(timeout=5)

    def _serve(self) -> None:
        with self._socket, asyncio.Runner(loop_factory=lambda: self.loop) as runner:
            runner.run(self._server.serve([self._socket]))
