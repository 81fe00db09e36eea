"""Moves stored records into the past, so that leases and retention periods end without the wait."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from pydantic import BaseModel

from shared.checks.cache import CachedAnswers
from shared.checks.hash_records import HashRecord
from shared.errors import Refusal
from shared.gateways.tables import TableGateway, Write, WriteConflict
from shared.imports.record import Document
from shared.jobs.record import Job
from shared.readers.transcripts import EncryptedTranscript
from shared.records import index, keys
from shared.records.record import DUE_INDEX, FORMAT, Duty, Record, due_key
from shared.records.store import Store
from shared.review.takedown_record import OwnerTakedown
from shared.threads import in_parallel
from shared.timing import Clock
from shared.uploads.account import Account
from shared.uploads.allowances import Allowance, Allowances
from shared.uploads.record import Upload

RECORD_TYPES: dict[str, type[Record]] = {
    each.kind: each
    for each in (
        Upload,
        Document,
        CachedAnswers,
        EncryptedTranscript,
        HashRecord,
        Job,
        Account,
        OwnerTakedown,
    )
}
ALL = 1_000_000
CHECKS_PER_HOUR = 3000


def age_records(table: TableGateway, row_keys: Iterable[str], by: timedelta) -> None:
    """Make every time in the records and tasks among these rows `by` earlier, without waking anybody."""

    def age(row_key: str) -> None:
        match row_key.split("."):
            case ["due", stamp, kind, task, record_id] if task == Duty.CLEARING:
                earlier = due_key(keys.moment_of(stamp) - by, kind, task, record_id)
                moved = [Write("delete", row_key), Write("upsert", earlier, {"format": FORMAT})]
                with suppress(WriteConflict):
                    table.commit(keys.partition_of(record_id), moved)
            case ["quota", owner_digest] if (allowance := Allowances(table, Clock()).get(owner_digest)).etag:
                allowance.hour_ends_at -= int(by.total_seconds())
                allowance.day_ends_at -= int(by.total_seconds())
                with suppress(WriteConflict):
                    table.commit(keys.partition_of(owner_digest), [allowance.write()])
            case [kind, record_id] | [HashRecord.kind, record_id, kind] if kind in RECORD_TYPES:
                store = Store(table, RECORD_TYPES[kind], Clock())
                # A worker or the sweep may remove it at any moment.
                with suppress(Refusal):
                    if record := store.get(record_id):
                        store.update(record, lambda draft, _: _earlier(draft, by))

    # No more than the connections that an SDK client keeps by default.
    in_parallel(age, row_keys, at_once=8)


def age_due_records(table: TableGateway, by: timedelta) -> int:
    """Age the records and tasks whose work that makes overdue, and return their number."""
    due, records, tasks = due_within(table, by), set(), []
    for key in due:
        _, kind, duty, record_id = key.split(".")
        if duty == Duty.CLEARING:
            tasks.append(DUE_INDEX + key)
        # A document's record says for how long its sent files are kept, so it must age before its task.
        if duty != Duty.CLEARING or kind == Document.kind:
            records.add(RECORD_TYPES[kind].row_key(record_id))
    age_records(table, records, by)
    age_records(table, tasks, by)
    return len(due)


def due_within(table: TableGateway, time: timedelta) -> list[str]:
    return index.scan(table, DUE_INDEX, ALL, before=keys.oldest_first(Clock().now() + time))


def use_up_hour(table: TableGateway, owner: str, checks_left: int) -> None:
    """Count the checks of a busy hour against a user, without making them."""
    _set_allowance(table, owner, checks=CHECKS_PER_HOUR - checks_left)


def end_hour(table: TableGateway, owner: str) -> None:
    _set_allowance(table, owner, hour_ends_at=int(Clock().now().timestamp()))


def _set_allowance(table: TableGateway, owner: str, **values: int) -> None:
    def edit(allowance: Allowance, _: datetime) -> tuple[None, list[Write]]:
        vars(allowance).update(values)
        return None, []

    Allowances(table, Clock()).update(owner, edit)


def _earlier(value: Any, by: timedelta) -> Any:
    match value:
        case datetime():
            return value - by
        case list():
            return [_earlier(item, by) for item in value]
        case dict():
            return {key: _earlier(item, by) for key, item in value.items()}
        case BaseModel():
            vars(value).update(_earlier(vars(value), by))
    return value
