"""The client for asyncio."""

from typing import Self

from airlock_client.calls.accounts import AccountCalls
from airlock_client.calls.admin import AdminCalls
from airlock_client.calls.documents import DocumentCalls
from airlock_client.calls.jobs import JobCalls
from airlock_client.calls.moderation import ModerationCalls
from airlock_client.calls.sending import SendingCalls
from airlock_client.connection import (
    DEFAULT_ATTEMPTS,
    DEFAULT_TIMEOUT_SECONDS,
    Connection,
    RateLimitHandler,
    Token,
    api_url,
)
from airlock_client.transport import AsyncioTransport, Transport


class AsyncClient(SendingCalls, ModerationCalls, AccountCalls, JobCalls, DocumentCalls, AdminCalls):
    """Calls the API as one caller. `token` is a JWT, or a function that returns a current one.

    A request is sent up to `attempts` times through passing trouble. Past an hourly limit it raises
    `rate_limited`, unless `on_rate_limit` is given: the client then calls that, waits and goes on.
    """

    def __init__(
        self,
        url: str,
        token: Token = None,
        *,
        attempts: int = DEFAULT_ATTEMPTS,
        timeout: float = DEFAULT_TIMEOUT_SECONDS,
        on_rate_limit: RateLimitHandler | None = None,
        transport: Transport | None = None,
    ) -> None:
        self.api_url = api_url(url)
        self._owns_transport = transport is None
        super().__init__(
            Connection(transport or AsyncioTransport(), self.api_url, token, attempts, timeout, on_rate_limit)
        )

    async def close(self) -> None:
        """Close the connections, unless they belong to a back end."""
        if self._owns_transport:
            await self._connection.transport.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
