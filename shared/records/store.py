"""The one way that a record changes: a conditional write, together with its index rows."""

import heapq
import random
import secrets
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from typing import Generic, TypeVar, TypeVarTuple

from shared.errors import Code, Refusal, Unavailable
from shared.gateways.tables import TableGateway, Write, WriteConflict
from shared.records import index, keys
from shared.records.index import Page, PageRequest
from shared.records.record import FORMAT, Record, index_keys_in
from shared.threads import in_parallel
from shared.timing import Clock

R = TypeVar("R", bound=Record)
Arguments = TypeVarTuple("Arguments")

REMEMBERED_OPERATIONS = 8
# Each conflict is a rival's success, so this many writers can meet and none fails, however slow storage is.
MOST_RIVALS = 64
LONGEST_STEP_ASIDE_SECONDS = 1


@dataclass(frozen=True)
class Change(Generic[R]):
    before: R | None
    after: R

    @property
    def written(self) -> bool:
        return self.before is not self.after


class Store(Generic[R]):
    def __init__(self, table: TableGateway, record_type: type[R], clock: Clock) -> None:
        self.table = table
        self.record_type = record_type
        self.clock = clock

    def get(self, record_id: str) -> R | None:
        if not keys.is_id(record_id):
            return None
        row = self.table.get(keys.partition_of(record_id), self.record_type.row_key(record_id))
        return self.record_type.from_row(row) if row else None

    def get_many(self, record_ids: Iterable[str]) -> list[R]:
        return [record for record in in_parallel(self.get, record_ids) if record]

    def page(
        self, prefix: str | tuple[str, ...], request: PageRequest, partitions: Sequence[str] = keys.PARTITIONS
    ) -> Page[R]:
        """Return the records listed under one index prefix or several, less those that have just left."""

        def scan(each: str) -> list[str]:
            return index.scan(
                self.table, each, request.limit + 1, after=request.cursor or "", partitions=partitions
            )

        prefixes = (prefix,) if isinstance(prefix, str) else prefix
        return self.page_among(
            list(heapq.merge(*in_parallel(scan, prefixes, at_once=4))), prefixes, request.limit
        )

    def page_among(self, found: Sequence[str], prefixes: tuple[str, ...], limit: int) -> Page[R]:
        """Return the records of the first keys that were found under these prefixes."""
        listed = found[:limit]
        records = [
            record
            for record in self.get_many(map(keys.id_in, listed))
            if any(key.startswith(prefixes) for key in record.stored_index_keys)
        ]
        return Page(records, listed[-1] if len(found) > limit else None)

    def after(self, record_id: str, limit: int) -> list[R]:
        """Return some of the next records, in the order of their ids. "" is before the first."""
        start = self.record_type.row_key(record_id)
        for partition in keys.PARTITIONS:
            end = self.record_type.row_key(partition + keys.END)
            if start < end and (rows := self.table.between(partition, start, end, limit)):
                return [self.record_type.from_row(row) for row in rows]
        return []

    def insert(self, record: R) -> Change[R]:
        """Store a new record. If one with this id exists, write nothing and return that one."""
        return self._write(None, lambda _: None, blank=record)

    def update(
        self, record: R, edit: Callable[[R, *Arguments, datetime], object], *arguments: *Arguments
    ) -> Change[R]:
        """Call `edit` with a copy of the record, the arguments and the time, and write that copy.

        If another write came first, read and edit again. So `edit` must be safe to repeat, and checks
        whatever it relies on. A record that was never stored is created.
        """
        stored, blank = (record, None) if record.etag else (None, record)
        return self._write(stored, lambda draft: edit(draft, *arguments, self.clock.now()), blank)

    def remove(self, record: R) -> None:
        """Delete the record and its index rows, unless it has changed since it was read."""
        writes = [Write("delete", record.row_key(record.id), etag=record.etag)]
        writes += [Write("delete", key) for key in record.stored_index_keys]
        with suppress(WriteConflict):
            self.table.commit(keys.partition_of(record.id), writes)

    def _write(self, current: R | None, edit: Callable[[R], object], blank: R | None) -> Change[R]:
        operation = secrets.token_hex(6)
        conflicts = count()
        while base := current or blank:
            draft = base.model_copy(deep=True)
            edit(draft)
            if draft == current and base.index_keys() == base.stored_index_keys:
                return Change(base, base)
            draft.operations = [*draft.operations, operation][-REMEMBERED_OPERATIONS:]
            change = Change(current, draft)
            try:
                self._commit(change)
            except (WriteConflict, Unavailable) as error:
                # Neither proves that the write lost: its answer may have been lost, or the SDK repeated it.
                current = self.get(base.id)
                if current is None or operation not in current.operations:
                    if isinstance(error, Unavailable):
                        raise
                    step_aside(self.clock, next(conflicts))
                    continue
                change = Change(change.before, current)
            self._announce(change)
            return change
        raise Refusal(Code.NOT_FOUND, f"There is no such {self.record_type.kind}.")

    def _commit(self, change: Change[R]) -> None:
        """Write the change. A subclass adds whatever must be written in the same transaction."""
        self._write_rows(change.after)

    def _announce(self, change: Change[R]) -> None:
        """Tell whoever must hear of a write that this instance has won. A subclass says who that is."""

    def _write_rows(self, record: R, other_rows: Iterable[Write] = ()) -> None:
        writes = writes_of(record)
        record.etag = self.table.commit(keys.partition_of(record.id), [*writes, *other_rows])
        record.stored_index_keys, record.companions = index_keys_in(writes[0].values), []


def writes_of(record: Record) -> list[Write]:
    """Return the writes that store a record with its index rows and its companions, its own row first."""
    values = record.to_values()
    return [
        Write.replacing(record.etag, record.row_key(record.id), values),
        *index_writes(record.stored_index_keys, index_keys_in(values)),
        *(write for companion in record.companions for write in writes_of(companion)),
    ]


def index_writes(listed: frozenset[str], wanted: frozenset[str]) -> list[Write]:
    return [
        *(Write("delete", key) for key in listed - wanted),
        *(Write("upsert", key, {"format": FORMAT}) for key in wanted - listed),
    ]


def step_aside(clock: Clock, earlier_conflicts: int) -> None:
    """Wait a random time, in a window that grows until the rival writers stop meeting."""
    if earlier_conflicts >= MOST_RIVALS:
        raise Unavailable("Storage", "too many writers for one record")
    if earlier_conflicts:
        clock.sleep(random.uniform(0, min(LONGEST_STEP_ASIDE_SECONDS, 0.01 * 2**earlier_conflicts)))
