"""The queues, and what the Functions host or a faulty network does with their messages."""

import math
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from shared.gateways.queues import WakeUp
from shared.resources import Queue
from shared.timing import Clock
from tests.memory.calls import Calls, MemoryGateway, hooked

# The Functions host hides a message this long, and so a crash delays it by as much.
HOST_LEASE_SECONDS = 600


@dataclass(eq=False)
class Message:
    queue: Queue
    body: bytes
    """As a trigger gets it, with the base64 undone."""
    sent_at: datetime
    visible_at: datetime
    dequeue_count: int = 0


class MemoryQueues(MemoryGateway):
    def __init__(self, calls: Calls, clock: Clock) -> None:
        super().__init__("queues", calls)
        self.messages: dict[Queue, list[Message]] = {queue: [] for queue in Queue}
        self._clock = clock

    @hooked
    def send(self, queue: Queue, message: WakeUp, *, delay_seconds: float = 0) -> None:
        self.put(queue, message.model_dump_json(exclude_none=True).encode(), delay_seconds=delay_seconds)

    @hooked
    def length(self, queue: Queue) -> int:
        return len(self.messages[queue])

    @hooked
    def head_sent_at(self, queue: Queue) -> datetime | None:
        return next((message.sent_at for message in self.visible(queue)), None)

    def put(self, queue: Queue, body: bytes, *, delay_seconds: float = 0) -> None:
        now = self._clock.now()
        visible_at = now + timedelta(seconds=max(0, math.ceil(delay_seconds)))
        self.messages[queue].append(Message(queue, body, now.replace(microsecond=0), visible_at))

    def visible(self, queue: Queue) -> list[Message]:
        now = self._clock.now()
        return [message for message in self.messages[queue] if message.visible_at <= now]

    def receive(self, queue: Queue, hide_seconds: float = HOST_LEASE_SECONDS) -> Message | None:
        """Take the next visible message. It comes back after `hide_seconds` unless it is dropped."""
        for message in self.visible(queue):
            message.dequeue_count += 1
            self.hide(message, hide_seconds)
            return message
        return None

    def hide(self, message: Message, seconds: float) -> None:
        message.visible_at = self._clock.now() + timedelta(seconds=seconds)

    def drop(self, message: Message) -> None:
        """Remove a message, be it handled or lost."""
        self.messages[message.queue].remove(message)

    def duplicate(self, message: Message) -> None:
        """Add a copy at the back of the queue, visible at once."""
        self.messages[message.queue].append(replace(message, visible_at=self._clock.now(), dequeue_count=0))
