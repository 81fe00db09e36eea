"""What a forum's back end needs: tokens, a client for any user or role, and the webhook's events."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from functools import cached_property, partial
from typing import Generic, Self, TypeVar

from airlock_client.async_client import AsyncClient
from airlock_client.client import Client
from airlock_client.connection import DEFAULT_ATTEMPTS, DEFAULT_TIMEOUT_SECONDS, Token, api_url
from airlock_client.models import Event
from airlock_client.tokens import DEFAULT_AUDIENCE, DEFAULT_SECONDS, Id, as_strings, mint_token
from airlock_client.transport import AsyncioTransport, BlockingTransport, run_blocking
from airlock_client.webhooks import verify_webhook

# The user under whose id the back end itself acts.
BACK_END = "airlock-back-end"

C = TypeVar("C", Client, AsyncClient)


class _Backend(ABC, Generic[C]):
    def __init__(
        self,
        url: str,
        secret: str,
        *,
        webhook_secret: str | None = None,
        previous_webhook_secret: str | None = None,
        audience: str = DEFAULT_AUDIENCE,
        issuer: str | None = None,
        attempts: int = DEFAULT_ATTEMPTS,
        timeout: float = DEFAULT_TIMEOUT_SECONDS,
    ) -> None:
        self.api_url = api_url(url)
        self._mint = partial(mint_token, secret, audience=audience, issuer=issuer)
        self._webhook_secret, self._previous_webhook_secret = webhook_secret, previous_webhook_secret
        self._attempts, self._timeout = attempts, timeout

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ) -> Self:
        """Read AIRLOCK_URL and AUTH_JWT_SECRET.

        WEBHOOK_SECRET, WEBHOOK_SECRET_PREVIOUS, AUTH_AUDIENCE and AUTH_ISSUER are read if they are set.
        """
        if missing := [name for name in ("AIRLOCK_URL", "AUTH_JWT_SECRET") if not environment.get(name)]:
            raise ValueError(f"Set {' and '.join(missing)} in the environment.")
        return cls(
            environment["AIRLOCK_URL"],
            environment["AUTH_JWT_SECRET"],
            webhook_secret=environment.get("WEBHOOK_SECRET"),
            previous_webhook_secret=environment.get("WEBHOOK_SECRET_PREVIOUS"),
            audience=environment.get("AUTH_AUDIENCE") or DEFAULT_AUDIENCE,
            issuer=environment.get("AUTH_ISSUER"),
        )

    def token(
        self,
        user: Id,
        *,
        spaces: Iterable[Id] = (),
        roles: Iterable[str] = (),
        moderates: Iterable[Id] = (),
        seconds: int = DEFAULT_SECONDS,
        quota_bytes: int | None = None,
    ) -> str:
        """Return a token for a user's browser. `quota_bytes` takes the place of the site's QUOTA_BYTES."""
        return self._mint(
            user, spaces=spaces, roles=roles, moderates=moderates, seconds=seconds, quota_bytes=quota_bytes
        )

    def as_user(
        self,
        user: Id,
        *,
        spaces: Iterable[Id] = (),
        roles: Iterable[str] = (),
        moderates: Iterable[Id] = (),
        quota_bytes: int | None = None,
    ) -> C:
        """Return a client that acts as a user. It shares the back end's connections, and needs no closing."""
        spaces, roles, moderates = as_strings(spaces), as_strings(roles), as_strings(moderates)
        return self._client(
            partial(
                self.token, user, spaces=spaces, roles=roles, moderates=moderates, quota_bytes=quota_bytes
            )
        )

    @property
    def service(self) -> C:
        """A client that reads any upload, and checks texts."""
        return self.as_user(BACK_END, roles=["service"])

    @property
    def admin(self) -> C:
        """A client that also deletes, erases and sets policies."""
        return self.as_user(BACK_END, roles=["admin"])

    def verify_webhook(self, body: bytes, headers: Mapping[str, str]) -> Event:
        """Return the event in a request's raw body. Raise `WebhookError` unless it is signed and recent."""
        if not self._webhook_secret:
            raise ValueError("Set WEBHOOK_SECRET, or pass webhook_secret=.")
        return verify_webhook(
            self._webhook_secret, body, headers, previous_secret=self._previous_webhook_secret
        )

    @abstractmethod
    def _client(self, token: Token) -> C: ...


class Backend(_Backend[Client]):
    """Holds the app's secrets, and gives blocking clients. Make one for the whole process."""

    @cached_property
    def _transport(self) -> BlockingTransport:
        return BlockingTransport()

    def _client(self, token: Token) -> Client:
        return Client(
            self.api_url, token, attempts=self._attempts, timeout=self._timeout, transport=self._transport
        )

    def close(self) -> None:
        run_blocking(self._transport.close())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncBackend(_Backend[AsyncClient]):
    """Holds the app's secrets, and gives asyncio clients. Make one for the whole event loop."""

    @cached_property
    def _transport(self) -> AsyncioTransport:
        return AsyncioTransport()

    def _client(self, token: Token) -> AsyncClient:
        return AsyncClient(
            self.api_url, token, attempts=self._attempts, timeout=self._timeout, transport=self._transport
        )

    async def close(self) -> None:
        await self._transport.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
