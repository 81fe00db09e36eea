"""Every hash that has been blocked, in each instance's memory, so that any number are looked up in one call.

It is stored as a log that only grows, and an instance reads what has been added since it last looked. A hit
is only a lead: the entry's own record says whether it still blocks.
"""

import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Literal

from shared.checks.hash_records import HashRecord
from shared.formats.model import PictureHash
from shared.gateways.tables import MOST_ROWS_IN_PAGE, TableGateway, Write, WriteConflict
from shared.records import keys
from shared.records.record import FORMAT, Stored, json_in
from shared.records.store import Store
from shared.timing import Clock

if TYPE_CHECKING:
    from shared.checks.centres import CentreIndex
    from shared.checks.hamming import HammingIndex

# PDQ's own threshold for calling two pictures the same.
LARGEST_DISTANCE = 31
# A row's property holds 32,768 characters.
HASHES_IN_A_ROW = 400
PARTITION = "block-index"
# This row sorts after the log, so the same query tells an instance that the site's words have changed.
WORDS_VERSION_KEY = "words.version"

HashKind = Literal["sha256", "pdq"]
# The hashes of pictures' centres are Airlock's own, so no list brings them in and no route gives them out.
_IndexedKind = HashKind | Literal["centre"]
# An entry's id and its edition.
_Edition = tuple[str, int]


class _Addition(Stored):
    entry: str
    edition: int = 0
    kind: _IndexedKind
    hashes: list[str]


class BlockIndex:
    def __init__(self, table: TableGateway, clock: Clock) -> None:
        self.entries = Store(table, HashRecord, clock)
        self.is_loaded = False
        self.words_version = 0
        self._table = table
        self._lock = threading.Lock()
        self._rows_read = 0
        self._hashes: dict[_IndexedKind, dict[_Edition, set[str]]] = defaultdict(dict)
        self._entries_by_sha256: dict[str, tuple[_Edition, ...]] = {}
        # With the entry of each hash in it. It is built when it is first needed after a change.
        self._pictures: tuple[HammingIndex, list[_Edition]] | None = None
        self._centres: tuple[CentreIndex, list[_Edition]] | None = None

    def refresh(self) -> None:
        """Read what has been added since the last look."""
        count = MOST_ROWS_IN_PAGE
        while count == MOST_ROWS_IN_PAGE:
            known = self._rows_read
            rows = self._table.between(PARTITION, _key(known), keys.END, MOST_ROWS_IN_PAGE)
            count = len(rows)
            with self._lock:
                if rows and rows[-1].key == WORDS_VERSION_KEY:
                    self.words_version = max(self.words_version, rows.pop().values["version"])
                # Another thread may have read some of them meanwhile.
                for row in rows[self._rows_read - known :]:
                    self._take_in(_Addition.model_validate_json(json_in(row)))
        self.is_loaded = True

    def has_any(self, kind: _IndexedKind) -> bool:
        return bool(self._hashes[kind])

    def entry_for(self, hashes: Iterable[str]) -> HashRecord | None:
        """Return an entry that blocks one of these SHA-256 hashes."""
        editions = (each for sha256 in hashes for each in self._entries_by_sha256.get(sha256, ()))
        return next(self._in_force(editions), None)

    def entries_resembling(self, picture: PictureHash) -> Iterable[HashRecord]:
        """Return every entry that blocks a picture like this one, even if cropped, framed or turned."""
        found: list[_Edition] = []
        if self.has_any("pdq"):
            pictures, editions = self._searchable_pictures()
            found += (editions[at] for at in pictures.near(picture.orientations, LARGEST_DISTANCE))
        if self.has_any("centre"):
            centres, editions = self._searchable_centres()
            found += (editions[at] for at in centres.within(picture.all_miniatures))
        return self._in_force(found)

    def hashes_of(self, entry: HashRecord, kind: _IndexedKind) -> set[str]:
        self.refresh()
        with self._lock:
            return set(self._hashes[kind].get((entry.id, entry.edition), ()))

    def add(self, entry: HashRecord, kind: _IndexedKind, hashes: Iterable[str]) -> None:
        """Store those of an entry's hashes that the index lacks."""
        missing = set(hashes)
        while missing and (missing := missing - self.hashes_of(entry, kind)):
            some = sorted(missing)[:HASHES_IN_A_ROW]
            addition = _Addition(entry=entry.id, edition=entry.edition, kind=kind, hashes=some)
            row = Write(
                "create", _key(self._rows_read + 1), {"format": FORMAT, "json": addition.model_dump_json()}
            )
            with suppress(WriteConflict):
                self._table.commit(PARTITION, [row])

    def add_pictures(self, entry: HashRecord, pictures: Sequence[PictureHash]) -> None:
        """Store a PDQ hash for each of a blocked file's pictures, and up to two hashes of its centre.

        A nearly blank picture gives none, since what little it shows may be a logo that many files have. Nor
        does a main part, since the caption that it leaves out may be why the file was blocked.
        """
        if not (detailed := [each for each in pictures if each.orientations]):
            return
        from shared.checks.centres import centre_hashes

        self.add(entry, "pdq", [each.orientations[0] for each in detailed])
        self.add(entry, "centre", centre_hashes(small for each in detailed for small in each.miniatures))

    def _in_force(self, editions: Iterable[_Edition]) -> Iterator[HashRecord]:
        for entry_id, edition in dict.fromkeys(editions):
            if (entry := self.entries.get(entry_id)) and entry.blocked_at and entry.edition == edition:
                yield entry

    def _searchable_pictures(self) -> "tuple[HammingIndex, list[_Edition]]":
        from shared.checks.hamming import HammingIndex

        with self._lock:
            if self._pictures is None:
                by_entry = self._hashes["pdq"]
                index = HammingIndex([each for hashes in by_entry.values() for each in hashes])
                self._pictures = index, [entry for entry, hashes in by_entry.items() for _ in hashes]
            return self._pictures

    def _searchable_centres(self) -> "tuple[CentreIndex, list[_Edition]]":
        from shared.checks.centres import CentreIndex

        with self._lock:
            if self._centres is None:
                by_entry = self._hashes["centre"]
                self._centres = CentreIndex(list(by_entry.values())), list(by_entry)
            return self._centres

    def _take_in(self, addition: _Addition) -> None:
        edition = addition.entry, addition.edition
        self._hashes[addition.kind].setdefault(edition, set()).update(addition.hashes)
        self._rows_read += 1
        if addition.kind == "pdq":
            self._pictures = None
        elif addition.kind == "centre":
            self._centres = None
        else:
            for sha256 in addition.hashes:
                self._entries_by_sha256[sha256] = (*self._entries_by_sha256.get(sha256, ()), edition)


def _key(number: int) -> str:
    return f"{PARTITION}.{number:09}"
