"""The forum's webhook, as a list of what it has accepted."""

from dataclasses import dataclass

from shared.errors import Unavailable
from tests.memory.calls import Calls, MemoryGateway, hooked


@dataclass(frozen=True)
class Delivery:
    id: str
    body: str


class MemoryWebhook(MemoryGateway):
    def __init__(self, calls: Calls) -> None:
        super().__init__("webhook", calls)
        self.delivered: list[Delivery] = []
        self.status = 200

    @hooked
    def post(self, delivery_id: str, body: str) -> None:
        if not 200 <= self.status < 300:
            raise Unavailable("The webhook", f"status {self.status}")
        self.delivered.append(Delivery(delivery_id, body))
