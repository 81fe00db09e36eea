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
            draft.ruling = merged(ruling, draft.ruling) if draft.ruling else ruling

        def note_space(draft: HashRecord, _: datetime) -> None:
            draft.has_space_rulings = True

        self._hashes.update(self.record_of(sha256), note_space if space_digest else add)
        if space_digest:
            self._in_spaces.update(SpaceRuling(id=_id(space_digest, sha256)), add)

    def erase_space(self, space_digest: str) -> None:
        remove_rows(self._hashes.table, keys.partition_of(space_digest), SpaceRuling.row_key(space_digest))


def merged(one: Ruling, other: Ruling) -> Ruling:
    """Return the later of two rulings. An approval adds up with those since the last rejection.

    Rulings are noted in any order, so each objection keeps the time of the approval that settled it. A
    rejection that is noted late then still undoes the approvals before it.
    """
    older, newer = sorted((other, one), key=lambda ruling: ruling.at)
    if not newer.approves:
        return newer
    rejections = (newer.rejected_at, older.rejected_at if older.approves else older.at)
    rejected_at = max(filter(None, rejections), default=None)
    settled = sorted(
        (severity, (ruling.seen_earlier or {}).get(key, ruling.at), key)
        for ruling in (older, newer)
        for key, severity in ruling.seen.items()
    )
    # Of one objection, the highest severity counts, and then the latest approval.
    standing = {key: (severity, at) for severity, at, key in settled if not rejected_at or at > rejected_at}
    approval = newer.model_copy(update={"seen": {}, "rejected_at": rejected_at})
    oldest_first = sorted(standing, key=lambda key: standing[key][1])
    approval.add_seen({key: standing[key][0] for key in oldest_first})
    earlier = {key: at for key in approval.seen if (at := standing[key][1]) < newer.at}
    approval.seen_earlier = earlier or None
    return approval


def _id(space_digest: str, sha256: str) -> str:
    return space_digest + sha256[:32]
