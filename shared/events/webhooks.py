"""Delivers the webhook's events, from a queue of their own."""

from datetime import datetime, timedelta
from typing import Any

from shared import logs
from shared.errors import Unavailable
from shared.events.dispatcher import LONGEST_WEBHOOK_PAUSE, Dispatcher
from shared.events.outbox import SERVICE, OutboxEntry, OutboxRecord
from shared.gateways.queues import Queues, WakeUp
from shared.gateways.webhook import Webhook
from shared.records import keys
from shared.resources import Queue
from shared.timing import back_off

FIRST_RETRY_SECONDS = 2
# The sweep brings later retries, since Azure would start instances for a queue of hidden messages.
LONGEST_WAIT_IN_THE_QUEUE = timedelta(minutes=5)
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
        """Log it. The event stays in its outbox, so the sweep queues it again until it is too old."""
        message = WakeUp.parse(body)
        subject = {f"{message.kind}_id": message.id} if message else {}
        logs.warning("poison", queue=Queue.WEBHOOKS, **subject)
        if message and (dispatcher := self._dispatchers.get(message.kind)):
            record, key = dispatcher.store.get(message.id), message.event or SERVICE
            if (
                record
                and key in record.outbox
                and record.outbox[key].is_too_old(dispatcher.store.clock.now())
            ):
                dispatcher.give_up(record, {key: record.outbox[key]})

    def _deliver(self, dispatcher: Dispatcher[Any], message: WakeUp) -> None:
        record, key = dispatcher.store.get(message.id), message.event or SERVICE
        entry = record.outbox.get(key) if record else None
        if record is None or entry is None or entry.failures != message.wake:
            return
        subject = {f"{record.kind}_id": record.id}
        try:
            if self._webhook:
                event = dispatcher.compose(record, key)
                self._webhook.post(_event_id(record, key, entry), event.model_dump_json())
                logs.info("webhook.delivered", version=entry.version, **subject)
        except Unavailable as error:
            is_hopeless = entry.is_too_old(dispatcher.store.clock.now())
            logs.warning("webhook.failed", cause=error, will_retry=not is_hopeless, **subject)
            if is_hopeless:
                dispatcher.give_up(record, {key: entry})
            else:
                self._retry_later(dispatcher, record, message)
        else:
            dispatcher.store.update(record, OutboxRecord.remove_events, {key: entry})

    def _retry_later(self, dispatcher: Dispatcher[Any], record: OutboxRecord, message: WakeUp) -> None:
        entry = record.outbox[key := message.event or SERVICE]
        longest = entry.longest_pause(LONGEST_WEBHOOK_PAUSE, dispatcher.store.clock.now())
        pause = back_off(entry.failures, first=FIRST_RETRY_SECONDS, longest=longest)
        is_soon = pause <= LONGEST_WAIT_IN_THE_QUEUE

        def note_failure(draft: OutboxRecord, now: datetime) -> None:
            if (
                draft.still_in_outbox({key: entry})
                and (latest := draft.outbox[key]).failures == entry.failures
            ):
                latest.failures += 1
                latest.due = now + pause + (GRACE if is_soon else timedelta())

        if dispatcher.store.update(record, note_failure).written and is_soon:
            retry = message.model_copy(update={"wake": entry.failures + 1})
            self._queues.send(Queue.WEBHOOKS, retry, delay_seconds=pause.total_seconds())


def _event_id(record: OutboxRecord, key: str, entry: OutboxEntry) -> str:
    """Return an id that stays the same through retries. A report raises no version, so it adds its time."""
    of_version = f"{record.kind}_{record.id}_{entry.version}"
    return of_version if key == SERVICE else f"{of_version}_{keys.oldest_first(entry.since)}"
