"""Every hash that has been blocked, in each instance's memory, so that looking one up costs no call.

It is stored as a log that only grows, and an instance reads what has been added since it last looked. A hit
is only a lead: the entry's own record says whether it still blocks.
"""

import threading
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Literal

from shared.checks.hash_decisions import HashDecision, first_in_force
from shared.formats.model import PictureHash
from shared.gateways.tables import MOST_ROWS_IN_PAGE, TableGateway, Write, WriteConflict
from shared.records import keys
from shared.records.record import FORMAT, Stored, json_in
from shared.records.store import Store
from shared.timing import Clock

if TYPE_CHECKING:
    from shared.checks.hamming import HammingIndex

# Another instance's block is seen within this time.
FRESH_SECONDS = 20
# PDQ's own threshold for calling two pictures the same.
LARGEST_DISTANCE = 31
# A row's property holds 32,768 characters.
HASHES_IN_A_ROW = 400
PARTITION = "block-index"

HashKind = Literal["sha256", "pdq"]


class _Addition(Stored):
    entry: str
    kind: HashKind
    hashes: list[str]


class BlockIndex:
    def __init__(self, table: TableGateway, clock: Clock) -> None:
        self.entries = Store(table, HashDecision, clock)
        self._table = table
        self._lock = threading.Lock()
        self._rows_read = 0
        self._fresh_until = 0.0
        # By kind, and then by entry.
        self._hashes: dict[HashKind, dict[str, set[str]]] = {
            "sha256": defaultdict(set),
            "pdq": defaultdict(set),
        }
        self._entries_by_sha256: dict[str, tuple[str, ...]] = {}
        # With the entry of each hash in it. It is built when it is first needed after a change.
        self._pictures: tuple[HammingIndex, list[str]] | None = None

    @property
    def is_stale(self) -> bool:
        return self.entries.clock.monotonic() >= self._fresh_until

    def refresh(self) -> None:
        with self._lock:
            if self.is_stale:
                self._read_on()

    def entry_for(self, sha256: str) -> HashDecision | None:
        """Return an entry that blocks these bytes."""
        self.refresh()
        return first_in_force(self.entries, self._entries_by_sha256.get(sha256, ()))

    def entry_resembling(self, picture: PictureHash) -> HashDecision | None:
        """Return an entry that blocks a picture like this one, however it is turned or mirrored."""
        self.refresh()
        if not self._hashes["pdq"]:
            return None
        index, entries = self._searchable_pictures()
        near = index.near(picture.orientations, LARGEST_DISTANCE)
        return first_in_force(self.entries, dict.fromkeys(entries[position] for position in near))

    def hashes_of(self, entry_id: str, kind: HashKind) -> list[str]:
        with self._lock:
            self._read_on()
            return sorted(self._hashes[kind].get(entry_id, ()))

    def add(self, entry_id: str, kind: HashKind, hashes: Iterable[str]) -> None:
        """Store those of an entry's hashes that the index lacks."""
        wanted = set(hashes)
        with self._lock:
            self._read_on()
            while missing := sorted(wanted - self._hashes[kind].get(entry_id, set())):
                addition = _Addition(entry=entry_id, kind=kind, hashes=missing[:HASHES_IN_A_ROW])
                row = Write(
                    "create",
                    _key(self._rows_read + 1),
                    {"format": FORMAT, "json": addition.model_dump_json()},
                )
                with suppress(WriteConflict):
                    self._table.commit(PARTITION, [row])
                self._read_on()

    def _searchable_pictures(self) -> "tuple[HammingIndex, list[str]]":
        from shared.checks.hamming import HammingIndex

        with self._lock:
            if self._pictures is None:
                by_entry = self._hashes["pdq"]
                index = HammingIndex([each for hashes in by_entry.values() for each in hashes])
                self._pictures = index, [entry for entry, hashes in by_entry.items() for _ in hashes]
            return self._pictures

    def _read_on(self) -> None:
        began, count = self.entries.clock.monotonic(), MOST_ROWS_IN_PAGE
        while count == MOST_ROWS_IN_PAGE:
            rows = self._table.between(PARTITION, _key(self._rows_read), keys.END, MOST_ROWS_IN_PAGE)
            for row in rows:
                self._take_in(_Addition.model_validate_json(json_in(row, PARTITION)))
            self._rows_read += (count := len(rows))
        self._fresh_until = began + FRESH_SECONDS

    def _take_in(self, addition: _Addition) -> None:
        self._hashes[addition.kind][addition.entry].update(addition.hashes)
        if addition.kind == "pdq":
            self._pictures = None
        else:
            for sha256 in addition.hashes:
                self._entries_by_sha256[sha256] = (*self._entries_by_sha256.get(sha256, ()), addition.entry)


def _key(number: int) -> str:
    return f"{PARTITION}.{number:09}"
