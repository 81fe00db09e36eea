"""Puts the worker, the web server and the listeners together."""

import threading
import time
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

import shared
from devkit.errors import CommandError
from devkit.host import http
from devkit.host.blobs import BlobScanner
from devkit.host.config import body_limit, load_config
from devkit.host.listener import Listener, log
from devkit.host.queues import QueueListener
from devkit.host.timers import TimerListener
from devkit.host.worker import Function, Worker, load_functions
from devkit.serving import BackgroundServer

# function_app.py and host.json stand beside `shared`, in a checkout and in an installed wheel alike.
APP_ROOT = Path(shared.__file__).parent.parent


class Host:
    """Runs the app on background threads, for the length of a `with` block.

    Settings are read from `os.environ`. `host_json` is laid over the app's own host.json.
    """

    def __init__(
        self,
        port: int = 0,
        *,
        cors: Sequence[str] = (),
        host_json: Mapping[str, Any] | None = None,
        root: Path = APP_ROOT,
        grace_seconds: float = 5,
    ) -> None:
        self._config = load_config(root, host_json or {})
        self._functions = load_functions(root)
        self._grace_seconds = grace_seconds
        self._stopping = threading.Event()
        self._worker = Worker(root, self._config.function_timeout)
        self._listeners = [
            listener
            for function in self._functions.values()
            if not function.disabled
            for listener in self._listeners_for(function)
        ]
        app = http.create_app(self._functions, self._worker, self._config.route_prefix, cors, body_limit())
        self._server = BackgroundServer(app, port)
        self._worker.loop = self._server.loop
        self.url = self._server.url
        self.api_url = f"{self.url}/{self._config.route_prefix}"

    def __enter__(self) -> Self:
        self._server.__enter__()
        for listener in self._listeners:
            listener.start()
        return self

    def __exit__(self, *_: object) -> None:
        """Takes no more work, and gives what is running its time of grace."""
        self._stopping.set()
        deadline = time.monotonic() + self._grace_seconds
        for listener in self._listeners:
            listener.join(max(0, deadline - time.monotonic()))
        self._server.__exit__()
        self._worker.close()

    def run(self, name: str, text: str = "") -> None:
        """Fires a function, even a disabled one, and waits for it. Raises FunctionError if it fails."""
        function = self._functions[name]
        self._worker.call(function, http.trigger_value(function, text))

    def _listeners_for(self, function: Function) -> list[Listener]:
        queues = self._config.queues
        match function.trigger:
            case {"type": "httpTrigger"}:
                return []
            case {"type": "queueTrigger", "queueName": queue}:
                handle = partial(self._worker.call, function)
                return [QueueListener(queue, function.connection_string, queues, handle, self._stopping)]
            case {"type": "blobTrigger", "source": "EventGrid"}:
                log.warning("%s waits for Event Grid, and Azurite sends no events", function.name)
                return []
            case {"type": "blobTrigger"}:
                scanner = BlobScanner(function, self._worker, queues, self._stopping)
                return [scanner, scanner.messages]
            case {"type": "timerTrigger"}:
                return [TimerListener(function, self._worker, self._stopping)]
        raise CommandError(f"The local host cannot drive {function.name}'s {function.trigger['type']}.")
