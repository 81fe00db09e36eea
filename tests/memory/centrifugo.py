"""Centrifugo, as a list of what was published."""

import json
from dataclasses import dataclass
from typing import Any

import jwt

from shared.timing import Clock
from tests.memory.calls import Calls, MemoryGateway, hooked

TOKEN_SECRET = "the secret of the Centrifugo that is in memory"
# Centrifugo's default for how long it remembers an idempotency key.
REMEMBERS_KEYS_SECONDS = 300


@dataclass(frozen=True)
class Publication:
    channel: str
    data: dict[str, Any]


class MemoryCentrifugo(MemoryGateway):
    websocket_url = "wss://centrifugo.invalid/connection/websocket"

    def __init__(self, calls: Calls, clock: Clock) -> None:
        super().__init__("centrifugo", calls)
        self.published: list[Publication] = []
        self._clock = clock
        self._remembered_until: dict[tuple[str, str], float] = {}

    @hooked
    def publish(self, channel: str, data: dict[str, Any], *, idempotency_key: str | None = None) -> None:
        if idempotency_key:
            now = self._clock.monotonic()
            if now < self._remembered_until.get((channel, idempotency_key), now):
                return
            self._remembered_until[channel, idempotency_key] = now + REMEMBERS_KEYS_SECONDS
        self.published.append(Publication(channel, json.loads(json.dumps(data))))

    def token(self, user: str, channels: list[str], expires_at: int) -> str:
        return jwt.encode({"sub": user, "channels": channels, "exp": expires_at}, TOKEN_SECRET, "HS256")
