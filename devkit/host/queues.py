"""The queue trigger: batches, polling, leases and the poison queue."""

import base64
import math
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress

import azure.functions as func
from azure.core.exceptions import AzureError, ResourceExistsError, ResourceNotFoundError
from azure.functions.queue import QueueMessage as TriggerMessage
from azure.storage.queue import QueueClient, QueueMessage, QueueServiceClient

from devkit.host.config import SHORTEST_POLL, QueueConfig
from devkit.host.listener import Listener, client_options, log
from devkit.host.worker import FunctionError

# Fixed in the real host: `visibilityTimeout` is only the wait after a failure.
LEASE_SECONDS = 600


class QueueListener(Listener):
    def __init__(
        self,
        queue: str,
        connection: str,
        config: QueueConfig,
        handle: Callable[[func.QueueMessage], None],
        stopping: threading.Event,
        poison_queue: str | None = None,
    ) -> None:
        super().__init__(f"The trigger on queue {queue}", stopping)
        service = QueueServiceClient.from_connection_string(connection, **client_options())
        self.queue = service.get_queue_client(queue)
        is_poison = queue.endswith("-poison")
        self._poison = None if is_poison else service.get_queue_client(poison_queue or f"{queue}-poison")
        self._config = config
        self._handle_message = handle
        self._pool = ThreadPoolExecutor(config.batch_size + config.threshold, queue)
        self._in_flight: set[Future[None]] = set()
        self._idle_wait = 0.0

    def run(self) -> None:
        with self._pool:
            super().run()

    def step(self) -> float:
        self._in_flight = {work for work in self._in_flight if not work.done()}
        if len(self._in_flight) > self._config.threshold:
            wait(self._in_flight, return_when=FIRST_COMPLETED)
            return 0
        if messages := self._receive():
            self._in_flight |= {self._pool.submit(self._process, message) for message in messages}
            self._idle_wait = 0
        else:
            doubled = 2 * self._idle_wait or SHORTEST_POLL.total_seconds()
            self._idle_wait = min(doubled, self._config.max_polling_interval.total_seconds())
        return self._idle_wait

    def _receive(self) -> list[QueueMessage]:
        size = self._config.batch_size
        try:
            pages = self.queue.receive_messages(messages_per_page=size, visibility_timeout=LEASE_SECONDS)
            return list(next(pages.by_page(), ()))
        except ResourceNotFoundError:
            return []

    def _process(self, message: QueueMessage) -> None:
        attempt, most = message.dequeue_count or 1, self._config.max_dequeue_count
        try:
            if attempt > most or (body := self._decode(message)) is None:
                self._give_up(message)
            elif self._attempt(message, body):
                self.queue.delete_message(message)
            elif attempt >= most:
                self._give_up(message)
            elif self._poison:
                # Queue delays are whole seconds.
                self._hide(message, math.floor(self._config.visibility_timeout.total_seconds()))
        except AzureError as error:
            log.warning("%s left a message to its lease (%s)", self.name, type(error).__name__)

    def _decode(self, message: QueueMessage) -> bytes | None:
        text: str = message.content or ""
        try:
            plain = self._config.message_encoding == "none"
            return text.encode() if plain else base64.b64decode(text, validate=True)
        except ValueError:
            return None

    def _attempt(self, message: QueueMessage, body: bytes) -> bool:
        delivered = TriggerMessage(  # type: ignore[no-untyped-call]
            id=message.id,
            body=body,
            dequeue_count=message.dequeue_count,
            insertion_time=message.inserted_on,
            expiration_time=message.expires_on,
            time_next_visible=message.next_visible_on,
            pop_receipt=message.pop_receipt,
        )
        with suppress(FunctionError), renewing(lambda: self._hide(message, LEASE_SECONDS), LEASE_SECONDS / 2):
            self._handle_message(delivered)
            return True
        return False

    def _hide(self, message: QueueMessage, seconds: int) -> None:
        updated = self.queue.update_message(message.id, message.pop_receipt, visibility_timeout=seconds)
        message.pop_receipt = updated.pop_receipt

    def _give_up(self, message: QueueMessage) -> None:
        """A poison queue has none of its own, so a message that fails there stays there."""
        if self._poison:
            log.warning("Moving a message from %s to %s", self.queue.queue_name, self._poison.queue_name)
            send(self._poison, message.content or "")
            self.queue.delete_message(message)


def send(queue: QueueClient, text: str) -> None:
    """Sends a message as it is, creating the queue if need be."""
    try:
        queue.send_message(text)
    except ResourceNotFoundError:
        with suppress(ResourceExistsError):
            queue.create_queue()
        queue.send_message(text)


@contextmanager
def renewing(renew: Callable[[], object], every_seconds: float) -> Iterator[None]:
    """Keeps a lease for the length of the block."""
    done = threading.Event()

    def keep() -> None:
        while not done.wait(every_seconds):
            with suppress(AzureError):
                renew()

    keeper = threading.Thread(target=keep, daemon=True)
    keeper.start()
    try:
        yield
    finally:
        done.set()
        keeper.join()
