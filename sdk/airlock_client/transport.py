"""The only code that differs between the blocking client and the asyncio one.

Every call is written once, as a coroutine that waits only through a `Transport`. The blocking transport never
suspends, so `run_blocking` can run such a coroutine to its end with no event loop.
"""

import asyncio
import logging
import re
import time
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any, Protocol, TypeVar

import httpx

T = TypeVar("T")
Sink = Callable[[bytes], object]
Work = Callable[[T], Coroutine[Any, Any, None]]


class Transport(Protocol):
    async def send(self, request: httpx.Request, sink: Sink | None = None) -> httpx.Response:
        """Send a request. With a `sink`, pass a successful answer's body to it and keep none."""

    async def sleep(self, seconds: float) -> None: ...

    async def call(self, function: Callable[[], T]) -> T:
        """Call a function that blocks, such as one that reads a file."""

    async def for_each(self, items: Sequence[T], work: Work[T], at_once: int) -> None:
        """Do the work for several items at a time, and stop at the first error."""

    async def close(self) -> None: ...


def run_blocking(coroutine: Coroutine[Any, Any, T]) -> T:
    try:
        coroutine.send(None)
    except StopIteration as finished:
        result: T = finished.value
        return result
    coroutine.close()
    raise RuntimeError("A blocking client cannot await. Use AsyncClient.")


class BlockingTransport:
    def __init__(self) -> None:
        self._http = httpx.Client()

    async def send(self, request: httpx.Request, sink: Sink | None = None) -> httpx.Response:
        response = self._http.send(request, stream=True)
        try:
            if sink and response.is_success:
                for chunk in response.iter_bytes():
                    sink(chunk)
            else:
                response.read()
        finally:
            response.close()
        return response

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    async def call(self, function: Callable[[], T]) -> T:
        return function()

    async def for_each(self, items: Sequence[T], work: Work[T], at_once: int) -> None:
        if min(len(items), at_once) <= 1:
            for item in items:
                await work(item)
            return
        pool = ThreadPoolExecutor(at_once)
        try:
            for done in as_completed(pool.submit(lambda each: run_blocking(work(each)), i) for i in items):
                done.result()
        finally:
            pool.shutdown(cancel_futures=True)

    async def close(self) -> None:
        self._http.close()


class AsyncioTransport:
    def __init__(self) -> None:
        self._http = httpx.AsyncClient()

    async def send(self, request: httpx.Request, sink: Sink | None = None) -> httpx.Response:
        response = await self._http.send(request, stream=True)
        try:
            if sink and response.is_success:
                async for chunk in response.aiter_bytes():
                    await asyncio.to_thread(sink, chunk)
            else:
                await response.aread()
        finally:
            await response.aclose()
        return response

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def call(self, function: Callable[[], T]) -> T:
        return await asyncio.to_thread(function)

    async def for_each(self, items: Sequence[T], work: Work[T], at_once: int) -> None:
        remaining = iter(items)

        async def worker() -> None:
            for item in remaining:
                await work(item)

        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(max(1, at_once)):
                    group.create_task(worker())
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None

    async def close(self) -> None:
        await self._http.aclose()


def _hide_signatures(record: logging.LogRecord) -> bool:
    """Take the signature out of a logged URL. httpx logs every request's, and a signed one grants access."""
    if "sig=" in (message := record.getMessage()):
        record.msg, record.args = re.sub(r"\bsig=[^&\s]+", "sig=REDACTED", message), None
    return True


logging.getLogger("httpx").addFilter(_hide_signatures)
