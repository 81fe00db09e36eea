"""Every hash that has been blocked, in each instance's memory, so that looking one up costs no call.

It is stored as a log that only grows, and an instance reads what has been added since it last looked. A hit
is only a lead: the entry's own record says whether it still blocks.
"""

import threading
import time
from collections import defaultdict
from contextlib import suppress

from pydantic import Field

from shared.checks.hash_decisions import HashDecision, first_in_force
from shared.gateways.tables import MOST_ROWS_IN_PAGE, TableGateway, Write, WriteConflict
from shared.records import keys
from shared.records.record import FORMAT, Stored, json_in
from shared.records.store import Store

# Another instance's block is seen within this time.
FRESH_SECONDS = 20
PARTITION = "block-index"


class Addition(Stored):
    entry: str
    sha256: list[str] = Field(default_factory=list)


class BlockIndex:
    def __init__(self, table: TableGateway) -> None:
        self.entries = Store(table, HashDecision)
        self._table = table
        self._lock = threading.Lock()
        self._rows_read = 0
        self._fresh_until = 0.0
        self._by_sha256: defaultdict[str, set[str]] = defaultdict(set)

    @property
    def is_stale(self) -> bool:
        return time.monotonic() >= self._fresh_until

    def refresh(self) -> None:
        with self._lock:
            if self.is_stale:
                self._read_on()

    def entry_for(self, sha256: str) -> HashDecision | None:
        """Return an entry that blocks these bytes."""
        self.refresh()
        return first_in_force(self.entries, sorted(self._by_sha256.get(sha256, ())))

    def hashes_of(self, entry_id: str) -> list[str]:
        with self._lock:
            self._read_on()
            return [sha256 for sha256, entries in self._by_sha256.items() if entry_id in entries]

    def add(self, addition: Addition) -> None:
        """Store the hashes, unless the index has them all."""
        values: dict[str, str | int] = {"format": FORMAT, "json": addition.model_dump_json()}
        with self._lock:
            self._read_on()
            while not self._has(addition):
                with suppress(WriteConflict):
                    self._table.commit(PARTITION, [Write("create", _key(self._rows_read + 1), values)])
                self._read_on()

    def _has(self, addition: Addition) -> bool:
        return all(addition.entry in self._by_sha256.get(each, ()) for each in addition.sha256)

    def _read_on(self) -> None:
        began, count = time.monotonic(), MOST_ROWS_IN_PAGE
        while count == MOST_ROWS_IN_PAGE:
            rows = self._table.between(PARTITION, _key(self._rows_read), keys.END, MOST_ROWS_IN_PAGE)
            for row in rows:
                addition = Addition.model_validate_json(json_in(row, PARTITION))
                for sha256 in addition.sha256:
                    self._by_sha256[sha256].add(addition.entry)
            self._rows_read += (count := len(rows))
        self._fresh_until = began + FRESH_SECONDS


def _key(number: int) -> str:
    return f"{PARTITION}.{number:09}"
