"""Counts of records, which are written with those records so that no list has to be read to its end.

A total has a row in each partition where it is not zero.
"""

from collections import Counter
from collections.abc import Mapping

from shared.gateways.tables import TableGateway, Write
from shared.records import keys
from shared.records.record import FORMAT
from shared.threads import in_parallel

PREFIX = "total."


def read(table: TableGateway, name: str) -> int:
    rows = in_parallel(lambda partition: table.get(partition, PREFIX + name), keys.PARTITIONS)
    return sum(row.values["count"] for row in rows if row)


def changes(before: Counter[str], after: Counter[str]) -> dict[str, int]:
    return {
        name: after[name] - before[name] for name in sorted({*before, *after}) if after[name] != before[name]
    }


def writes(table: TableGateway, partition: str, added: Mapping[str, int]) -> list[Write]:
    """Return the conditional writes that add to these totals."""

    def write(name: str) -> Write:
        row = table.get(partition, key := PREFIX + name)
        count = (row.values["count"] if row else 0) + added[name]
        if row and not count:
            return Write("delete", key, etag=row.etag)
        return Write.replacing(row.etag if row else None, key, values(count))

    return in_parallel(write, added)


def values(count: int) -> dict[str, str | int]:
    return {"format": FORMAT, "count": count}
