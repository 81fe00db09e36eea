"""Structured logs: one JSON object for each message, which also keeps users' text on one line."""

import json
import logging
from contextvars import ContextVar

import azure.functions as func

_logger = logging.getLogger("airlock")
_invocation: ContextVar[func.Context] = ContextVar("invocation")

# These log every request's address at INFO or DEBUG, and an address can hold a secret.
for _name in ("azure.core", "azure.identity", "azure.storage", "httpx", "httpcore", "urllib3"):
    logging.getLogger(_name).setLevel(logging.WARNING)
# The Functions library's ASGI adapter logs whole answers, with their SAS URLs, to the root logger at DEBUG.
logging.getLogger().addFilter(lambda record: record.module != "_http_asgi" or record.levelno > logging.DEBUG)


def belong_to(invocation: func.Context) -> None:
    """File what is logged from here on under this invocation, also from the threads that it starts."""
    _invocation.set(invocation)


def info(event: str, **fields: object) -> None:
    _write(logging.INFO, event, fields)


def warning(event: str, **fields: object) -> None:
    _write(logging.WARNING, event, fields)


def error(event: str, **fields: object) -> None:
    _write(logging.ERROR, event, fields)


def exception(event: str, **fields: object) -> None:
    """Log the exception being handled, with its traceback."""
    _write(logging.ERROR, event, fields, traceback=True)


def _write(level: int, event: str, fields: dict[str, object], *, traceback: bool = False) -> None:
    # The Functions worker drops the logs of a thread that does not name its invocation.
    if invocation := _invocation.get(None):
        invocation.thread_local_storage.invocation_id = invocation.invocation_id  # type: ignore[attr-defined]
    _logger.log(level, json.dumps({"event": event, **fields}, default=str), exc_info=traceback)
