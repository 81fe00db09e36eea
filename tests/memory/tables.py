"""One table, with Table Storage's conditions and limits."""

import re
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import count

from shared.errors import Unavailable
from shared.gateways.tables import MOST_ROWS_IN_TRANSACTION, Row, Write, WriteConflict
from tests.memory.calls import Calls, MemoryGateway, hooked
from tests.memory.clock import ManualClock

# No real write is instant, and the outbox relies on that: it tells its entries apart by their times.
WRITE_TIME = timedelta(microseconds=1)
# Lengths are in UTF-16 units, of which an emoji has two.
LONGEST_KEY = 512
LONGEST_STRING = 32_768
LARGEST_ROW = 512 * 1024
MOST_PROPERTIES = 252
_FORBIDDEN_IN_KEYS = re.compile(r"[/\\#?\x00-\x1f\x7f-\x9f]")


class MemoryTable(MemoryGateway):
    def __init__(self, name: str, calls: Calls, clock: ManualClock) -> None:
        super().__init__(name, calls)
        self._clock = clock
        self._rows: dict[str, dict[str, Row]] = defaultdict(dict)
        self._sorted_keys: dict[str, list[str]] = defaultdict(list)
        self._etags = (f'W/"{number}"' for number in count(1))

    @hooked
    def get(self, partition: str, key: str) -> Row | None:
        return self._rows[partition].get(key)

    @hooked
    def between(self, partition: str, after: str, before: str, limit: int) -> list[Row]:
        keys, rows = self._sorted_keys[partition], self._rows[partition]
        start = bisect_right(keys, after)
        return [rows[key] for key in keys[start : min(start + limit, bisect_left(keys, before))]]

    @hooked
    def commit(self, partition: str, writes: Sequence[Write]) -> str:
        if not 0 < len(writes) <= MOST_ROWS_IN_TRANSACTION:
            raise _refused("InvalidInput")
        if len({write.key for write in writes}) < len(writes):
            raise _refused("InvalidDuplicateRow")
        for write in writes:
            _check_limits(partition, write)
        rows = self._rows[partition]
        # Outside a transaction, the SDK takes a row that is already gone for a success.
        if len(writes) == 1 and writes[0].action == "delete" and writes[0].key not in rows:
            return ""
        if not all(_is_as_expected(rows.get(write.key), write) for write in writes):
            raise WriteConflict
        self._clock.advance(WRITE_TIME)
        etags = [self._apply(partition, write) for write in writes]
        return etags[0]

    def rows(self) -> Iterator[tuple[str, Row]]:
        """Yield every row with its partition, in order."""
        for partition in sorted(self._rows):
            for key in self._sorted_keys[partition]:
                yield partition, self._rows[partition][key]

    def _apply(self, partition: str, write: Write) -> str:
        keys, rows = self._sorted_keys[partition], self._rows[partition]
        if write.action == "delete":
            del rows[write.key], keys[bisect_left(keys, write.key)]
            return ""
        if write.key not in rows:
            insort(keys, write.key)
        values = {"PartitionKey": partition, "RowKey": write.key, **write.values}
        rows[write.key] = Row(write.key, values, next(self._etags))
        return rows[write.key].etag


def _is_as_expected(row: Row | None, write: Write) -> bool:
    if write.action == "upsert":
        return True
    if write.action == "create":
        return row is None
    return row is not None and write.etag in (None, row.etag)


def _check_limits(partition: str, write: Write) -> None:
    if any(_length(key) > LONGEST_KEY or _FORBIDDEN_IN_KEYS.search(key) for key in (partition, write.key)):
        raise _refused("OutOfRangeInput")
    if len(write.values) > MOST_PROPERTIES or not all(name.isidentifier() for name in write.values):
        raise _refused("PropertyNameInvalid")
    lengths = [_length(value) for value in write.values.values() if isinstance(value, str)]
    if max(lengths, default=0) > LONGEST_STRING:
        raise _refused("PropertyValueTooLarge")
    if sum(lengths) > LARGEST_ROW:
        raise _refused("EntityTooLarge")


def _length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


def _refused(code: str) -> Unavailable:
    return Unavailable("Storage", f"status 400 {code}")
