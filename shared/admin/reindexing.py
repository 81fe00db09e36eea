"""Adds the index rows of a new list to the records that an earlier release stored.

This is the one job that reads every record. The sweep does it once after an upgrade, a little at a time.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from shared.errors import Refusal
from shared.gateways.tables import Row, TableGateway, Write
from shared.records import keys
from shared.records.record import FORMAT
from shared.records.store import Store
from shared.threads import in_parallel
from shared.timing import Clock

# Raise it whenever `index_prefixes` lists uploads or documents somewhere new.
EDITION = 3
SECONDS_FOR_ONE_RUN = 5
RECORDS_IN_ONE_ROUND = 100
_PARTITION = "reindexing"


class Reindexer:
    def __init__(self, stores: Sequence[Store[Any]], pacing: TableGateway, clock: Clock) -> None:
        self._stores, self._pacing, self._clock = stores, pacing, clock
        self._is_done = False

    def run(self) -> bool:
        """Go on from where the last run ended, and return whether every record is listed as it should be."""
        deadline = self._clock.monotonic() + SECONDS_FOR_ONE_RUN
        self._is_done = self._is_done or all(self._go_through(store, deadline) for store in self._stores)
        return self._is_done

    def _go_through(self, store: Store[Any], deadline: float) -> bool:
        """Reindex one kind of record. Ids start with their partition, so one key marks the place."""
        progress_key = f"edition.{EDITION}.{store.record_type.kind}"
        progress = self._pacing.get(_PARTITION, progress_key)
        start = after = progress.values["after"] if progress else store.record_type.row_key("")
        while after != keys.END and self._clock.monotonic() < deadline:
            rows = _next_rows(store, after)
            in_parallel(partial(_reindex, store), rows, at_once=4)
            after = rows[-1].key if rows else keys.END
        if after != start:
            self._pacing.commit(
                _PARTITION, [Write("upsert", progress_key, {"format": FORMAT, "after": after})]
            )
        return bool(after == keys.END)


def _next_rows(store: Store[Any], after: str) -> list[Row]:
    for partition in keys.PARTITIONS:
        end = store.record_type.row_key(partition + keys.END)
        if after < end and (rows := store.table.between(partition, after, end, RECORDS_IN_ONE_ROUND)):
            return rows
    return []


def _reindex(store: Store[Any], row: Row) -> None:
    with suppress(Refusal):  # It has just been erased.
        store.update(store.record_type.from_row(row), lambda _: None)
