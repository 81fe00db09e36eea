"""Sums that every change adds to, with no read and no row that writers compete for.

A change stores a *tally*, a new row of what it adds, in its own transaction. The sweep adds a partition's
tallies to that partition's sums and deletes them, in one transaction, so each counts exactly once.
"""

import json
import secrets
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import chain

from shared.gateways.tables import Row, TableGateway, Values, Write, WriteConflict
from shared.records import keys
from shared.records.record import FORMAT, json_in
from shared.threads import in_parallel
from shared.timing import Clock

# By the key of each sum's row, its numbers by name.
Sums = Mapping[str, Mapping[str, int]]

PREFIX = "tally."
# A tally adds to four sums at most, and a transaction takes 100 rows.
TALLIES_IN_ONE_TRANSACTION = 20
SECONDS_FOR_ADDING_UP = 20


def writes(added: Sums, now: datetime) -> list[Write]:
    """Return the write of a tally, or none if it would add nothing."""
    if not (added := add_up([added])):
        return []
    return [Write("create", f"{PREFIX}{keys.oldest_first(now)}.{secrets.token_hex(8)}", values(added))]


def add_up(terms: Iterable[Sums]) -> dict[str, dict[str, int]]:
    """Add sums, and leave out whatever comes to zero."""
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for term in terms:
        for key, numbers in term.items():
            totals[key].update(numbers)
    kept = {key: {name: each for name, each in total.items() if each} for key, total in totals.items()}
    return {key: numbers for key, numbers in kept.items() if numbers}


def read(table: TableGateway, after: str, before: str) -> dict[str, dict[str, int]]:
    """Return the sums whose keys lie strictly between two bounds, over all partitions."""
    found = in_parallel(
        lambda partition: table.between(partition, after, before, sys.maxsize), keys.PARTITIONS
    )
    return add_up(map(sums_in, chain.from_iterable(found)))


def add_to_sums(table: TableGateway, clock: Clock) -> None:
    """Move the stored tallies into their sums, oldest first. The sweep calls this."""
    deadline = clock.monotonic() + SECONDS_FOR_ADDING_UP

    def work_off(partition: str) -> None:
        # A conflict means that another sweep is at work here.
        with suppress(WriteConflict):
            while rows := table.between(partition, PREFIX, PREFIX + keys.END, TALLIES_IN_ONE_TRANSACTION):
                _move(table, partition, rows)
                if len(rows) < TALLIES_IN_ONE_TRANSACTION or clock.monotonic() > deadline:
                    return

    in_parallel(work_off, keys.PARTITIONS)


def sums_in(row: Row) -> Sums:
    """Return what the row of a tally adds, or what the row of a sum holds."""
    content = json.loads(json_in(row))
    return dict(content) if row.key.startswith(PREFIX) else {row.key: content}


def values(content: Mapping[str, object]) -> Values:
    return {"format": FORMAT, "json": json.dumps(content, separators=(",", ":"))}


def _move(table: TableGateway, partition: str, tallies: Sequence[Row]) -> None:
    added = add_up(map(sums_in, tallies))

    def write(key: str) -> Write:
        row = table.get(partition, key)
        total = add_up([{key: added[key]}, sums_in(row) if row else {}])
        if row and not total:
            return Write("delete", key, etag=row.etag)
        return Write.replacing(row.etag if row else None, key, values(total[key]))

    removals = [Write("delete", row.key, etag=row.etag) for row in tallies]
    table.commit(partition, [*removals, *in_parallel(write, added, at_once=4)])
