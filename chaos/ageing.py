"""Moves stored records into the past, so that leases and retention periods end without the wait."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from pydantic import BaseModel

from shared.admin.erasure import Erasure
from shared.errors import Refusal
from shared.gateways.tables import TableGateway
from shared.imports.record import Document
from shared.moderation.scores import Scores
from shared.records import index, keys
from shared.records.record import DUE_INDEX, Record
from shared.records.store import Store
from shared.review.blocking import Ruling
from shared.threads import in_parallel
from shared.timing import now
from shared.uploads.record import Upload

RECORD_TYPES: dict[str, type[Record]] = {
    each.kind: each for each in (Upload, Document, Scores, Ruling, Erasure)
}
ALL = 1_000_000


def age_records(table: TableGateway, row_keys: Iterable[str], by: timedelta) -> None:
    """Every time in the records among these rows becomes `by` earlier, and nobody is woken."""

    def age(row_key: str) -> None:
        kind, _, record_id = row_key.partition(".")
        if kind in RECORD_TYPES:
            store = Store(table, RECORD_TYPES[kind])
            # A worker or the sweep may remove it at any moment.
            with suppress(Refusal):
                if record := store.get(record_id):
                    store.update(record, lambda draft: _earlier(draft, by))

    # No more than the connections that an SDK client keeps by default.
    in_parallel(age, row_keys, at_once=8)


def age_due_records(table: TableGateway, by: timedelta) -> int:
    """The same for the records whose work that makes overdue. Returns their number."""
    due = [key.split(".") for key in due_within(table, by)]
    age_records(table, (f"{kind}.{record_id}" for _, kind, _, record_id in due), by)
    return len(due)


def due_within(table: TableGateway, time: timedelta) -> list[str]:
    return index.scan(table, DUE_INDEX, ALL, before=keys.oldest_first(now() + time))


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
