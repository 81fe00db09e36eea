"""Centrifugo: publishing to a channel, and the tokens that subscribe to them."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import jwt

from shared.errors import Unavailable
from shared.gateways.storage import pooled_session
from shared.settings import Settings
from shared.threads import Once
from shared.timing import Breaker, Clock

if TYPE_CHECKING:
    import cent

TIMEOUT_SECONDS = 2


@dataclass(frozen=True)
class Centrifugo:
    websocket_url: str
    _client: "Once[cent.Client]"
    _token_secret: str
    _breaker: Breaker

    @classmethod
    def configured(cls, settings: Settings, clock: Clock) -> "Centrifugo | None":
        key, secret = settings.centrifugo_api_key, settings.centrifugo_token_secret
        if not (settings.centrifugo_api_url and settings.centrifugo_ws_url and key and secret):
            return None
        return cls(
            settings.centrifugo_ws_url,
            Once(partial(_connect, settings.centrifugo_api_url, key.get_secret_value())),
            secret.get_secret_value(),
            # A silent server would otherwise cost every queued event its own timeout.
            Breaker("Centrifugo", clock, tolerated_failures=4, pause_seconds=2),
        )

    def publish(self, channel: str, data: dict[str, Any], *, idempotency_key: str | None = None) -> None:
        import cent

        def send() -> None:
            try:
                self._client().publish(
                    cent.PublishRequest(channel=channel, data=data, idempotency_key=idempotency_key)
                )
            except cent.CentError as error:
                raise Unavailable("Centrifugo", f"{type(error).__name__} {error}") from None

        self._breaker.call(send)

    def token(self, user: str, channels: list[str], expires_at: int) -> str:
        return jwt.encode({"sub": user, "channels": channels, "exp": expires_at}, self._token_secret, "HS256")


def _connect(api_url: str, key: str) -> "cent.Client":
    # cent is slow to load, and events are sent off the request's thread, so a cold start need not wait.
    import cent

    return cent.Client(api_url, key, TIMEOUT_SECONDS, pooled_session())
