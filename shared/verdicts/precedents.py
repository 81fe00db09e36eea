"""Rulings that are remembered against a file's bytes, for the site or for one space."""

from collections.abc import Sequence
from datetime import datetime
from typing import ClassVar

from shared.checks.hash_records import HashRecord
from shared.records import keys
from shared.records.index import remove_rows
from shared.records.record import Record
from shared.records.store import Store
from shared.uploads.rulings import Ruling


class SpaceRuling(Record):
    """It has a row of its own, since anyone may be able to found spaces, and so to fill a hash's record."""

    kind: ClassVar[str] = "space-ruling"

    ruling: Ruling | None = None


class Precedents:
    def __init__(self, hashes: Store[HashRecord]) -> None:
        self._hashes = hashes
        self._in_spaces = Store(hashes.table, SpaceRuling, hashes.clock)

    def record_of(self, sha256: str) -> HashRecord:
        return self._hashes.get(sha256) or HashRecord(id=sha256)

    def among(self, records: Sequence[HashRecord], space: str | None) -> list[Ruling]:
        """Return the rulings on these bytes that count where a file is posted."""
        ruled = [_id(keys.digest(space), each.id) for each in records if space and each.has_space_rulings]
        found: list[HashRecord | SpaceRuling] = [*records, *self._in_spaces.get_many(ruled)]
        return [each.ruling for each in found if each.ruling]

    def note(self, ruling: Ruling, sha256: str, space_digest: str | None) -> None:
        """Note a ruling, which may come late or twice. The latest counts."""

        def add(draft: HashRecord | SpaceRuling, _: datetime) -> None:
            draft.ruling = ruling.after(draft.ruling)

        def note_space(draft: HashRecord, _: datetime) -> None:
            draft.has_space_rulings = True

        self._hashes.update(self.record_of(sha256), note_space if space_digest else add)
        if space_digest:
            self._in_spaces.update(SpaceRuling(id=_id(space_digest, sha256)), add)

    def erase_space(self, space_digest: str) -> None:
        remove_rows(self._hashes.table, keys.partition_of(space_digest), SpaceRuling.row_key(space_digest))


def _id(space_digest: str, sha256: str) -> str:
    return space_digest + sha256[:32]
