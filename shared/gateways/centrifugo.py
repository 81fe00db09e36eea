"""Centrifugo: publishing to a channel, and the tokens that subscribe to them.

Its own client, cent, would bring aiohttp into every cold start for the sake of this one request.
"""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import jwt
import requests

from shared.errors import Unavailable
from shared.gateways.sessions import PooledSession
from shared.settings import Settings
from shared.timing import Breaker, Clock

TIMEOUT_SECONDS = 2


@dataclass(frozen=True)
class Centrifugo:
    websocket_url: str
    _api_url: str
    _session: requests.Session
    _token_secret: str = field(repr=False)
    _breaker: Breaker

    @classmethod
    def configured(cls, settings: Settings, clock: Clock) -> "Centrifugo | None":
        key, secret = settings.centrifugo_api_key, settings.centrifugo_token_secret
        if not (settings.centrifugo_api_url and settings.centrifugo_ws_url and key and secret):
            return None
        session = PooledSession()
        session.headers["X-API-Key"] = key.get_secret_value()
        return cls(
            settings.centrifugo_ws_url,
            settings.centrifugo_api_url.rstrip("/"),
            session,
            secret.get_secret_value(),
            # A silent server would otherwise cost every queued event its own timeout.
            Breaker("Centrifugo", clock, tolerated_failures=4, pause_seconds=2),
        )

    def publish(self, channel: str, data: dict[str, Any], *, idempotency_key: str | None = None) -> None:
        command = {"channel": channel, "data": data, "idempotency_key": idempotency_key or ""}
        self._breaker.call(partial(self._send, command))

    def token(self, user: str, channels: list[str], expires_at: int) -> str:
        return jwt.encode({"sub": user, "channels": channels, "exp": expires_at}, self._token_secret, "HS256")

    def _send(self, command: dict[str, Any]) -> None:
        try:
            response = self._session.post(f"{self._api_url}/publish", json=command, timeout=TIMEOUT_SECONDS)
            if response.status_code != 200:
                raise Unavailable("Centrifugo", f"status {response.status_code}")
            answer = response.json()
        except requests.RequestException as error:
            raise Unavailable("Centrifugo", type(error).__name__) from None
        # Centrifugo refuses a command with status 200 too.
        if not (isinstance(answer, dict) and "result" in answer):
            raise Unavailable("Centrifugo", f"it answered {response.text[:200]}")
