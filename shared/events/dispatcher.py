"""Sends the events in a record's outbox: straight after the write, and again from the sweep."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from shared import logs, threads
from shared.errors import Refusal, Unavailable
from shared.events import channels
from shared.events.outbox import SERVICE, Destinations, OutboxEntry, OutboxRecord, audience_of
from shared.gateways.centrifugo import Centrifugo
from shared.gateways.queues import Queues, WakeUp
from shared.records.keys import digest
from shared.records.store import Change, Store
from shared.resources import Queue
from shared.threads import in_background
from shared.timing import back_off

A = TypeVar("A", bound=OutboxRecord)

SENDERS = 4
# Between two attempts on an event's first day. A push is of most use soon.
LONGEST_WEBHOOK_PAUSE, LONGEST_PUSH_PAUSE = timedelta(hours=1), timedelta(minutes=5)


class Event(BaseModel):
    type: str
    timestamp: datetime
    audience: str
    data: dict[str, Any]

    @classmethod
    def of(cls, event_type: str, audience: str, data: dict[str, Any], now: datetime) -> "Event":
        return cls(type=event_type, timestamp=now, audience=audience.partition(":")[0], data=data)


@dataclass(frozen=True)
class Transports:
    """What carries events: Centrifugo if it is configured, and the queue of the webhook's worker."""

    centrifugo: Centrifugo | None
    queues: Queues
    has_webhook: bool

    @property
    def destinations(self) -> Destinations:
        return Destinations(push=self.centrifugo is not None, webhook=self.has_webhook)


class Dispatcher(Generic[A]):
    def __init__(self, store: Store[A], compose: Callable[[A, str], Event], transports: Transports) -> None:
        self.store = store
        self.compose = compose
        self._transports = transports
        # Off the writer's thread, so a dead Centrifugo delays no verdict. A record always has the same
        # sender, so its events leave this instance in order.
        self._senders = [threads.runner.pool(1, "dispatcher") for _ in range(SENDERS)]

    def send_new(self, change: Change[A]) -> None:
        """Send, in the background, the events that this write has added."""
        record = change.after
        earlier = change.before.still_in_outbox(record.outbox) if change.before else []
        if new := {key: entry for key, entry in record.outbox.items() if key not in earlier}:
            in_background(self._senders[hash(record.id) % SENDERS], lambda: self._send_now(record, new))

    def send_overdue(self, record: A) -> None:
        """Send the events whose earlier attempt failed or was lost. The sweep calls this."""
        moment = self.store.clock.now()
        overdue = {key: entry for key, entry in record.outbox.items() if entry.due <= moment}
        delivered = self._deliver(record, overdue)

        # The webhook's attempt is still to come, so its worker decides when to give up.
        pushes = {key: entry for key, entry in overdue.items() if audience_of(key) != SERVICE}
        hopeless = {
            key: entry for key, entry in pushes.items() if key not in delivered and entry.is_too_old(moment)
        }

        def note_results(draft: A, _: datetime) -> None:
            for key in draft.still_in_outbox(overdue):
                entry = draft.outbox[key]
                if key in delivered:
                    del draft.outbox[key]
                else:
                    # Waiting as long again as so far doubles the intervals.
                    longest = entry.longest_pause(
                        LONGEST_PUSH_PAUSE if key in pushes else LONGEST_WEBHOOK_PAUSE, moment
                    )
                    entry.due = moment + back_off(
                        0, first=(moment - entry.since).total_seconds(), longest=longest
                    )

        if hopeless:
            record = self.give_up(record, hopeless)
        self.store.update(record, note_results)

    def give_up(self, record: A, entries: dict[str, OutboxEntry]) -> A:
        """Drop events that could not be delivered. Each is logged first, so none goes in silence."""
        for key, entry in entries.items():
            logs.error(
                "event.abandoned",
                audience=audience_of(key).partition(":")[0],
                version=entry.version,
                since=entry.since.isoformat(),
                **{f"{record.kind}_id": record.id},
            )
        return self.store.update(record, OutboxRecord.remove_events, entries).after

    def _send_now(self, record: A, entries: dict[str, OutboxEntry]) -> None:
        delivered = self._deliver(record, entries)

        # The sweep sends again whatever is not acknowledged, and an erased record needs nothing.
        if not record.changes_soon:
            with suppress(Unavailable, Refusal):
                self.store.update(record, OutboxRecord.remove_events, delivered)

    def _deliver(self, record: A, entries: dict[str, OutboxEntry]) -> dict[str, OutboxEntry]:
        """Return the entries that were delivered. The webhook's is only queued, for its own worker."""
        delivered = {}
        for key, entry in entries.items():
            try:
                if audience_of(key) == SERVICE:
                    message = WakeUp(
                        kind=record.kind,
                        id=record.id,
                        wake=entry.failures,
                        event=None if key == SERVICE else key,
                    )
                    self._transports.queues.send(Queue.WEBHOOKS, message)
                else:
                    self._push(record, key, entry)
                    delivered[key] = entry
            except Unavailable as error:
                logs.warning("event.postponed", cause=error, **{f"{record.kind}_id": record.id})
        return delivered

    def _push(self, record: A, key: str, entry: OutboxEntry) -> None:
        if centrifugo := self._transports.centrifugo:
            centrifugo.publish(
                channels.reaching(audience_of(key), record.owner),
                self.compose(record, key).model_dump(mode="json"),
                idempotency_key=digest(f"{record.id} {record.version} {entry.since} {key}"),
            )
