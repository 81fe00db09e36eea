"""Delivers the webhook's events, from a queue of their own."""

from datetime import datetime, timedelta
from typing import Any

from shared import logs
from shared.errors import Unavailable
from shared.events.dispatcher import Dispatcher
from shared.events.outbox import GIVE_UP_AFTER, SERVICE, OutboxEntry, OutboxRecord
from shared.gateways.queues import Queues, WakeUp
from shared.gateways.webhook import Webhook
from shared.records import keys
from shared.resources import Queue
from shared.timing import back_off

FIRST_RETRY_SECONDS = 2
LONGEST_RETRY_SECONDS = 3600
# How late a retry may be before the sweep takes its message for lost.
GRACE = timedelta(minutes=1)


class Webhooks:
    def __init__(self, webhook: Webhook | None, queues: Queues, dispatchers: list[Dispatcher[Any]]) -> None:
        self._webhook = webhook
        self._queues = queues
        self._dispatchers = {dispatcher.store.record_type.kind: dispatcher for dispatcher in dispatchers}

    def handle(self, body: bytes) -> None:
        message = WakeUp.parse(body)
        if message and message.kind in self._dispatchers:
            try:
                self._deliver(self._dispatchers[message.kind], message)
            except Unavailable as error:
                logs.warning("webhook.postponed", cause=error, **{f"{message.kind}_id": message.id})

    def handle_poison(self, body: bytes) -> None:
        """Only log it. The event stays in its outbox, so the sweep queues it again until it is too old."""
        message = WakeUp.parse(body)
        subject = {f"{message.kind}_id": message.id} if message else {}
        logs.warning("poison", queue=Queue.WEBHOOKS, **subject)

    def _deliver(self, dispatcher: Dispatcher[Any], message: WakeUp) -> None:
        record, key = dispatcher.store.get(message.id), message.event or SERVICE
        entry = record.outbox.get(key) if record else None
        if record is None or entry is None or entry.failures != message.wake:
            return
        subject = {f"{record.kind}_id": record.id}
        retry_in: timedelta | None = None
        try:
            if self._webhook:
                event = dispatcher.compose(record, key)
                self._webhook.post(_event_id(record, key, entry), event.model_dump_json())
                logs.info("webhook.delivered", version=entry.version, **subject)
        except Unavailable as error:
            if dispatcher.store.clock.now() - entry.since < GIVE_UP_AFTER:
                retry_in = back_off(entry.failures, first=FIRST_RETRY_SECONDS, longest=LONGEST_RETRY_SECONDS)
            logs.warning("webhook.failed", cause=error, will_retry=retry_in is not None, **subject)

        def note_result(draft: OutboxRecord, now: datetime) -> None:
            latest = draft.outbox.get(key)
            if latest is None or latest.since != entry.since:
                return
            if retry_in is None:
                del draft.outbox[key]
            elif latest.failures == entry.failures:
                latest.failures += 1
                latest.due = now + retry_in + GRACE

        if dispatcher.store.update(record, note_result).written and retry_in:
            retry = message.model_copy(update={"wake": entry.failures + 1})
            self._queues.send(Queue.WEBHOOKS, retry, delay_seconds=retry_in.total_seconds())


def _event_id(record: OutboxRecord, key: str, entry: OutboxEntry) -> str:
    """Return an id that stays the same through retries. A report raises no version, so it adds its time."""
    of_version = f"{record.kind}_{record.id}_{entry.version}"
    return of_version if key == SERVICE else f"{of_version}_{keys.oldest_first(entry.since)}"
