"""Loads the app's functions and calls them as the Python worker does."""

import asyncio
import importlib.util
import inspect
import json
import logging
import os
import sys
import threading
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any

import azure.functions as func

from devkit.errors import CommandError

log = logging.getLogger("devkit.host")

# So many that the pool limits nothing, and the app has to set its own limits.
THREADS_ON_FLEX = 1000


@dataclass(frozen=True)
class Function:
    name: str
    handler: Callable[..., Any]
    # The trigger as function.json would have it: `type`, `name`, `queueName` and so on.
    trigger: dict[str, Any]

    @property
    def disabled(self) -> bool:
        names = (f"AzureWebJobs.{self.name}.Disabled", f"AzureWebJobs_{self.name}_Disabled")
        return any(os.environ.get(name, "").lower() in ("true", "1") for name in names)

    @property
    def connection_string(self) -> str:
        return storage_connection(self.trigger.get("connection") or "AzureWebJobsStorage")


@dataclass
class Context:
    function_name: str
    function_directory: str
    invocation_id: str = field(default_factory=lambda: str(uuid.uuid4()))
    thread_local_storage: threading.local = field(default_factory=threading.local)
    trace_context: None = None
    retry_context: None = None


class FunctionError(Exception):
    """The function raised or timed out, and that is already logged."""


def storage_connection(setting: str = "AzureWebJobsStorage") -> str:
    if not (connection := os.environ.get(setting)):
        raise CommandError(f"The local host needs a connection string in {setting}.")
    return connection


def load_functions(root: Path) -> dict[str, Function]:
    """Runs function_app.py afresh, since an app can be indexed only once. What it imports is not reloaded."""
    spec = importlib.util.spec_from_file_location("function_app", root / "function_app.py")
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    if str(root) not in sys.path:
        sys.path.append(str(root))
    spec.loader.exec_module(module)
    apps = [value for value in vars(module).values() if isinstance(value, func.FunctionRegister)]
    if len(apps) != 1:
        raise CommandError(f"function_app.py must have one top-level name for its app, and has {len(apps)}.")
    functions = [_describe(indexed) for indexed in apps[0].get_functions()]
    return {function.name: function for function in functions}


def _describe(indexed: Any) -> Function:
    name, handler = indexed.get_function_name(), indexed.get_user_function()
    trigger, *others = sorted(
        json.loads(indexed.get_function_json())["bindings"], key=lambda b: not b["type"].endswith("Trigger")
    )
    if any(binding["type"] != "http" for binding in others):
        raise CommandError(f"{name} has an input or output binding, which the local host does not support.")
    if set(inspect.signature(handler).parameters) - {"context"} != {trigger["name"]}:
        raise CommandError(f"The parameter of {name} must be named as its binding is: {trigger['name']}.")
    return Function(name, handler, trigger)


class Worker:
    """Async handlers share one event loop, and the others one pool of threads."""

    loop: asyncio.AbstractEventLoop

    def __init__(self, root: Path, timeout: timedelta) -> None:
        self._root = root
        self._timeout = timeout.total_seconds()
        threads = os.environ.get("PYTHON_THREADPOOL_THREAD_COUNT") or THREADS_ON_FLEX
        self._pool = ThreadPoolExecutor(int(threads), "function")

    async def invoke(self, function: Function, value: object) -> object:
        arguments = {function.trigger["name"]: value}
        if "context" in inspect.signature(function.handler).parameters:
            arguments["context"] = Context(function.name, str(self._root))
        try:
            async with asyncio.timeout(self._timeout):
                if inspect.iscoroutinefunction(function.handler):
                    result = await function.handler(**arguments)
                else:
                    result = await self.loop.run_in_executor(
                        self._pool, lambda: function.handler(**arguments)
                    )
            if result is not None and function.trigger["type"] != "httpTrigger":
                raise TypeError(f"{function.name} returned a value, and has no binding to take it")
        except Exception as error:
            log.exception("%s failed", function.name)
            raise FunctionError(function.name) from error
        return result

    def call(self, function: Function, value: object) -> None:
        """Invokes from another thread, and waits."""
        asyncio.run_coroutine_threadsafe(self.invoke(function, value), self.loop).result()

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
