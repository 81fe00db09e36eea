"""What a job is made of: single actions, selections of records, and waits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from shared.errors import Code, Refusal
from shared.records import index, keys
from shared.records.store import R, Store
from shared.timing import Clock

KEYS_IN_ONE_ROUND, KEYS_AT_ONCE = 24, 8
# Lifting a hold wakes the deferred jobs. This makes good a wake that came just too early.
SECONDS_BETWEEN_LOOKS_WHEN_DEFERRED = 1800


class NotYet(Exception):
    """A stage has to wait, and is run again after this many seconds."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


class Deferred(NotYet):
    """A stage has to wait until a legal hold is lifted."""

    def __init__(self) -> None:
        super().__init__(SECONDS_BETWEEN_LOOKS_WHEN_DEFERRED)


@dataclass(frozen=True)
class Selection:
    """A stage that acts on many records."""

    select: Callable[[str], Sequence[str]]
    """Returns the next keys after a cursor, in order. Each ends with an id."""
    act: Callable[[str], bool]
    """Acts on the record with an id, and returns whether that has changed it."""
    until_unchanged: bool = False
    """Whether to repeat until a pass changes nothing, since a change can move a key behind the cursor."""
    at_once: int = KEYS_AT_ONCE

    @classmethod
    def of(
        cls,
        store: Store[R],
        prefix: str,
        act: Callable[[R], bool],
        partitions: Sequence[str] = keys.PARTITIONS,
        *,
        until_unchanged: bool = False,
    ) -> Self:
        """Return a stage that acts on each record that is listed under an index prefix."""
        return cls(
            lambda after: index.scan(
                store.table, prefix, KEYS_IN_ONE_ROUND, after=after, partitions=partitions
            ),
            lambda record_id: (record := store.get(record_id)) is not None and act(record),
            until_unchanged,
        )

    @classmethod
    def of_all(cls, store: Store[R], act: Callable[[R], bool]) -> Self:
        """Return a stage that acts on every record of a store. It reads a whole round in one call."""
        read: dict[str, R] = {}

        def select(after: str) -> list[str]:
            read.update((record.id, record) for record in store.after(after, KEYS_IN_ONE_ROUND))
            return list(read)

        def act_if_stored(record_id: str) -> bool:
            record = read.pop(record_id, None) or store.get(record_id)
            return record is not None and act(record)

        return cls(select, act_if_stored)

    def apply_to(self, record_id: str) -> bool:
        """Act on a record, which an erasure may remove at any moment, and return whether that changed it."""
        try:
            return self.act(record_id)
        except Refusal as refusal:
            if refusal.code is not Code.NOT_FOUND:
                raise
        # The missing record may be another one, so this one is skipped only if a new read does not find it.
        return self.act(record_id)


# Any stage may be run twice.
Stage = Selection | Callable[[], object]


def wait_until(moment: datetime, clock: Clock) -> None:
    if (seconds := (moment - clock.now()).total_seconds()) > 0:
        raise NotYet(seconds)
