"""Reading index rows, in key order, from one partition or across all."""

import heapq
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Generic, TypeVar

from shared.errors import Code, Refusal
from shared.gateways.tables import MOST_ROWS_IN_TRANSACTION, TableGateway, Write, WriteConflict
from shared.records import keys
from shared.threads import in_parallel

T = TypeVar("T")

_CURSOR = re.compile(r"[0-9a-f.]{1,100}")


@dataclass(frozen=True)
class PageRequest:
    limit: int
    # The end of the last key returned, which stays a valid position whatever is added or removed.
    cursor: str | None = None

    def __post_init__(self) -> None:
        if self.cursor and not _CURSOR.fullmatch(self.cursor):
            raise Refusal(Code.INVALID_REQUEST, "cursor: pass the next_cursor of the previous page.")


@dataclass(frozen=True)
class Page(Generic[T]):
    items: list[T]
    next_cursor: str | None = None


def remove_rows(table: TableGateway, partition: str, prefix: str) -> None:
    """Delete every row of one partition whose key starts with the prefix."""
    while rows := table.between(partition, prefix, prefix + keys.END, MOST_ROWS_IN_TRANSACTION):
        with suppress(WriteConflict):
            table.commit(partition, [Write("delete", row.key) for row in rows])


def scan(
    table: TableGateway,
    prefix: str,
    limit: int,
    *,
    after: str = "",
    before: str = keys.END,
    partitions: Sequence[str] = keys.PARTITIONS,
) -> list[str]:
    """Return the first keys under `prefix`, less the prefix. The cost follows `limit`, not the table."""

    def read(partition: str, start: str, count: int) -> list[str]:
        rows = table.between(partition, prefix + start, prefix + before, count)
        return [row.key.removeprefix(prefix) for row in rows]

    # Twice an even share nearly always suffices. A partition that holds more is read on, when reached.
    share = min(limit, 2 * limit // len(partitions) + 2)

    def read_on(partition: str, first: list[str]) -> Iterator[str]:
        yield from first
        if len(first) == share < limit:
            yield from read(partition, first[-1], limit - share)

    firsts = in_parallel(lambda partition: read(partition, after, share), partitions)
    return list(islice(heapq.merge(*map(read_on, partitions, firsts)), limit))


def scan_all(table: TableGateway, prefix: str, partitions: Sequence[str] = keys.PARTITIONS) -> list[str]:
    return scan(table, prefix, sys.maxsize, partitions=partitions)
