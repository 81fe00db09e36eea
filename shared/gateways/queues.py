"""The queues. A message is only a wake-up: the record that it names is the truth."""

import base64
import math
from datetime import datetime

from azure.storage.queue import QueueServiceClient
from pydantic import BaseModel, ValidationError

from shared import logs
from shared.gateways.storage import storage_errors
from shared.resources import Queue

NEVER_EXPIRES = -1


class WakeUp(BaseModel):
    kind: str = "upload"
    id: str
    wake: int
    # For the webhook: the key in the record's outbox, unless it is the usual one.
    event: str | None = None

    @classmethod
    def parse(cls, body: bytes) -> "WakeUp | None":
        """Read a message. Return None for one that is not ours, since no retry would make sense of it."""
        try:
            return cls.model_validate_json(body)
        except ValidationError:
            logs.warning("message.unreadable", length=len(body))
            return None


class Queues:
    def __init__(self, service: QueueServiceClient) -> None:
        self._clients = {queue: service.get_queue_client(queue) for queue in Queue}

    def send(self, queue: Queue, message: WakeUp, *, delay_seconds: float = 0) -> None:
        with storage_errors():
            self._clients[queue].send_message(
                # The host reads base64 only.
                base64.b64encode(message.model_dump_json(exclude_none=True).encode()).decode(),
                # Delays are whole seconds, and a fraction would be dropped.
                visibility_timeout=max(0, math.ceil(delay_seconds)),
                time_to_live=NEVER_EXPIRES,
            )

    def length(self, queue: Queue) -> int:
        with storage_errors():
            return self._clients[queue].get_queue_properties().approximate_message_count or 0

    def head_sent_at(self, queue: Queue) -> datetime | None:
        """Return when the message that is next in line was sent, or None if none is waiting."""
        with storage_errors():
            return next((message.inserted_on for message in self._clients[queue].peek_messages(1)), None)
