"""What all calls share."""

import time
import uuid
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, TypeVar

from airlock_client.connection import Connection

T = TypeVar("T")
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.1, 2


class Calls:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    async def request(
        self,
        method: str,
        path: str,
        json: object = None,
        *,
        params: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Any:
        """Call any route under `/api`, and return the answer's JSON, or None if it has no body."""
        return await self._connection.json(method, path, json, params=params, headers=headers)

    async def _ask(self, _: type[T], method: str, path: str, json: object = None, **params: Any) -> T:
        """Call a route whose answer has the given type."""
        answer: T = await self.request(method, path, json, params=params)
        return answer

    async def _create(self, _: type[T], path: str, json: object, idempotency_key: str | None) -> T:
        """Create something under a key, so that a retry cannot make a second one."""
        headers = {"Idempotency-Key": idempotency_key or uuid.uuid4().hex}
        answer: T = await self.request("POST", path, json, headers=headers)
        return answer

    async def _poll(
        self, latest: T, read: Callable[[], Awaitable[T]], is_done: Callable[[T], bool], seconds: float
    ) -> T:
        deadline, pause = time.monotonic() + seconds, FIRST_PAUSE_SECONDS
        while not is_done(latest) and (left := deadline - time.monotonic()) > 0:
            await self._connection.transport.sleep(min(pause, left))
            pause = min(pause * 1.5, LONGEST_PAUSE_SECONDS)
            latest = await read()
        return latest
