"""Pays a record's debts: straight after the write that owes them, and again from the sweep."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from shared import logs
from shared.errors import Unavailable
from shared.events import channels
from shared.events.outbox import GIVE_UP_AFTER, SERVICE, OutboxEntry, OutboxRecord, space_of
from shared.gateways.centrifugo import Centrifugo
from shared.gateways.queues import Queues, WakeUp
from shared.records.keys import digest
from shared.records.store import Change, Store
from shared.resources import Queue
from shared.threads import in_background
from shared.timing import back_off, now

A = TypeVar("A", bound=OutboxRecord)

SENDERS = 4


class Event(BaseModel):
    type: str
    timestamp: datetime
    audience: str
    data: dict[str, Any]

    @classmethod
    def of(cls, event_type: str, audience: str, data: dict[str, Any]) -> "Event":
        role = audience if space_of(audience) is None else "space"
        return cls(type=event_type, timestamp=now(), audience=role, data=data)


class Dispatcher(Generic[A]):
    def __init__(
        self,
        store: Store[A],
        compose: Callable[[A, str], Event],
        centrifugo: Centrifugo | None,
        queues: Queues,
    ) -> None:
        self.store = store
        self.compose = compose
        self._centrifugo = centrifugo
        self._queues = queues
        # Off the writer's thread, so a dead Centrifugo delays no verdict. A record always has the same
        # sender, so its events leave this instance in order.
        self._senders = [ThreadPoolExecutor(1, "dispatcher") for _ in range(SENDERS)]
        store.listeners.append(self._after_write)

    def pay_overdue(self, record: A) -> None:
        """The sweep's duty."""
        moment = now()
        overdue = {audience: debt for audience, debt in record.debts.items() if debt.due <= moment}
        paid = {audience for audience, debt in overdue.items() if self._pay(record, audience, debt)}

        def note_results(draft: A) -> None:
            for audience in _still_owed(draft, overdue):
                age = moment - draft.debts[audience].since
                if audience in paid or age > GIVE_UP_AFTER:
                    del draft.debts[audience]
                else:
                    # Waiting as long again as so far doubles the intervals. A push is wanted soon or never.
                    longest = 3600 if audience == SERVICE else 300
                    draft.debts[audience].due = moment + back_off(
                        0, first=age.total_seconds(), longest=longest
                    )

        self.store.update(record, note_results)

    def _after_write(self, change: Change[A]) -> None:
        record = change.after
        earlier = _still_owed(change.before, record.debts) if change.before else []
        if fresh := {audience: debt for audience, debt in record.debts.items() if audience not in earlier}:
            in_background(self._senders[hash(record.id) % SENDERS], lambda: self._pay_fresh(record, fresh))

    def _pay_fresh(self, record: A, debts: dict[str, OutboxEntry]) -> None:
        paid = {audience: debt for audience, debt in debts.items() if self._pay(record, audience, debt)}

        def note_paid(draft: A) -> None:
            for audience in _still_owed(draft, paid):
                del draft.debts[audience]

        if paid and not record.changes_soon:
            self.store.update(record, note_paid)

    def _pay(self, record: A, audience: str, debt: OutboxEntry) -> bool:
        """Whether the debt is settled. The webhook's is only queued here, and settled by its own worker."""
        try:
            if audience == SERVICE:
                self._queues.send(Queue.WEBHOOKS, WakeUp(kind=record.kind, id=record.id, wake=debt.failures))
                return False
            if self._centrifugo:
                self._centrifugo.publish(
                    channels.reaching(audience, record.owner),
                    self.compose(record, audience).model_dump(mode="json"),
                    idempotency_key=digest(f"{record.id} {record.version} {debt.since}"),
                )
        except Unavailable as error:
            logs.warning("event.postponed", cause=error, **{f"{record.kind}_id": record.id})
            return False
        return True


def _still_owed(record: OutboxRecord, debts: dict[str, OutboxEntry]) -> list[str]:
    """The audiences to which `record` owes these very debts, not newer ones."""
    return [
        audience
        for audience, debt in debts.items()
        if audience in record.debts and record.debts[audience].since == debt.since
    ]
