"""Structured logs: one JSON object for each message, which also keeps users' text on one line.

The Functions host drops a line unless it names an invocation that is still running. So each thread names
its invocation, and a line that comes after its invocation has ended waits for another one.
"""

import json
import logging
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

import azure.functions as func

# The work that one request leaves behind logs a few lines, so this holds those of every request in flight.
MOST_LATE_LINES = 1000
# Microsoft's worker library for Python 3.13. Azure brings its own copy, and has loaded it before the app.
_WORKER_LIBRARY = "azure_functions_runtime"


@dataclass
class _Invocation:
    context: func.Context
    is_over_for_the_host: bool = False


_logger = logging.getLogger("airlock")
_invocation: ContextVar[_Invocation] = ContextVar("invocation")
_late_lines: deque[Callable[[], None]] = deque(maxlen=MOST_LATE_LINES)
# No invocation ends while one of its lines is being written.
_writing = threading.RLock()

# These log every request's address at INFO or DEBUG, and an address can hold a secret.
for _name in ("azure.core", "azure.identity", "azure.storage", "httpx", "httpcore", "urllib3"):
    logging.getLogger(_name).setLevel(logging.WARNING)
# The Functions library's ASGI adapter logs whole answers, with their SAS URLs, to the root logger at DEBUG.
logging.getLogger().addFilter(lambda record: record.module != "_http_asgi" or record.levelno > logging.DEBUG)


@contextmanager
def belonging_to(context: func.Context) -> Iterator[None]:
    """File what the block logs under this invocation, also from the threads that it starts."""
    invocation, worker = _Invocation(context), sys.modules.get(_WORKER_LIBRARY)
    _invocation.set(invocation)
    # The worker sets this only for a synchronous handler. Azure chooses its version, which may lack it.
    if named_invocation := getattr(worker, "invocation_id_cv", None):
        named_invocation.set(context.invocation_id)
    _write_late_lines()
    try:
        yield
    finally:
        with _writing:
            _write_late_lines()
            invocation.is_over_for_the_host = worker is not None


def info(event: str, **fields: object) -> None:
    _write(logging.INFO, event, fields)


def warning(event: str, **fields: object) -> None:
    _write(logging.WARNING, event, fields)


def error(event: str, **fields: object) -> None:
    _write(logging.ERROR, event, fields)


def exception(event: str, **fields: object) -> None:
    """Log the exception being handled, with its traceback."""
    _write(logging.ERROR, event, fields, sys.exception())


def _write(level: int, event: str, fields: dict[str, object], cause: BaseException | None = None) -> None:
    def line(**more: object) -> Callable[[], None]:
        message = json.dumps({"event": event, **fields, **more}, default=str)
        return partial(_logger.log, level, message, exc_info=cause)

    invocation = _invocation.get(None)
    with _writing:
        if invocation and invocation.is_over_for_the_host:
            _late_lines.append(line(logged_at=datetime.now(UTC).isoformat()))
            return
        if invocation:
            # This is where the worker for Python 3.12 and earlier looks.
            context = invocation.context
            context.thread_local_storage.invocation_id = context.invocation_id  # type: ignore[attr-defined]
        line()()


def _write_late_lines() -> None:
    with _writing:
        while _late_lines:
            _late_lines.popleft()()
