"""The table of records as the app sees it. An older record is rewritten when it is first read."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from shared.formats.kinds import kind_of
from shared.gateways.blobs import BlobMissing, Blobs
from shared.gateways.tables import MOST_ROWS_IN_TRANSACTION, Row, TableGateway, Write, WriteConflict
from shared.jobs.record import Job
from shared.migration import rows
from shared.migration.format_2 import Upgrade
from shared.migration.moderation import note_what_was_seen
from shared.policy.spaces import SpacePolicy, SpaceRules
from shared.records import keys, tallies, totals
from shared.records.record import FORMAT, index_keys_in
from shared.records.store import Store, writes_of
from shared.timing import Clock
from shared.uploads import paths
from shared.uploads.counts import stored_by
from shared.uploads.evidence import Extracts
from shared.uploads.extracts import ExtractStore
from shared.uploads.listings import counted_in
from shared.uploads.record import Upload
from shared.uploads.states import Status
from shared.uploads.views import ViewStore


class UpgradingTable(TableGateway):
    def __init__(self, stored: TableGateway, blobs: Blobs, clock: Clock) -> None:
        self.stored, self._blobs, self._clock = stored, blobs, clock

    def get(self, partition: str, key: str) -> Row | None:
        row = self.stored.get(partition, key)
        if row is None and key.startswith(Job.row_key("")):
            # An erasure had a kind of record of its own. Another reader may have just made it a job.
            self.get(partition, f"erasure.{keys.id_in(key)}")
            return self.stored.get(partition, key)
        return row and self._upgraded(partition, row)

    def between(self, partition: str, after: str, before: str, limit: int) -> list[Row]:
        found = self.stored.between(partition, after, before, limit)
        return [upgraded for row in found if (upgraded := self._upgraded(partition, row))]

    def commit(self, partition: str, writes: Sequence[Write]) -> str:
        return self.stored.commit(partition, writes)

    def _upgraded(self, partition: str, row: Row) -> Row | None:
        upgrade = rows.upgrade_of(row, self._clock.now())
        if upgrade is None:
            return rows.readable(row)
        with suppress(WriteConflict):
            self._replace(partition, row, upgrade)
        return self.get(partition, row.key)

    def _replace(self, partition: str, row: Row, upgrade: Upgrade) -> None:
        record, others, step = upgrade.record, upgrade.other_rows, MOST_ROWS_IN_TRANSACTION - 1
        for start in range(0, len(others), step):
            # Each transaction holds only while the old record does, so none outlives an erasure.
            unchanged = Write("update", row.key, dict(row.values), row.etag)
            row = replace(row, etag=self.stored.commit(partition, [unchanged, *others[start : start + step]]))
        record.stored_index_keys = index_keys_in(row.values)
        writes = self._complete(record) if isinstance(record, Upload) else []
        if record.row_key(record.id) == row.key:
            record.etag = row.etag
        else:
            writes.append(Write("delete", row.key, etag=row.etag))
        self.stored.commit(partition, [*writes_of(record), *writes])

    def _complete(self, upload: Upload) -> list[Write]:
        """Add what is known from other rows and from blobs, and return the writes of totals and quota."""
        if upload.rulings.approvals:
            space = upload.place.posted_in
            policy = space and Store(self.stored, SpacePolicy, self._clock).get(keys.digest(space))
            note_what_was_seen(upload, policy.rules if policy else SpaceRules())
        with suppress(BlobMissing):
            self._hash_served_copy(upload)
        self._keep_transcript(upload)
        counts = totals.writes(self.stored, keys.partition_of(upload.id), counted_in(upload))
        counts += tallies.writes(stored_by(upload), self._clock.now())
        # No rejected file was charged for, and one that only a space keeps back now is.
        if upload.status is not Status.REJECTED or not upload.charge:
            return counts
        quota = self.stored.get(keys.partition_of(upload.id), key := f"quota.{keys.digest(upload.owner)}")
        usage = dict(quota.values) if quota else {"format": FORMAT}
        usage["used"] = usage.get("used", 0) + upload.charge
        return [*counts, Write.replacing(quota.etag if quota else None, key, usage)]

    def _hash_served_copy(self, upload: Upload) -> None:
        if (served := upload.served) and served.sha256 is None:
            digest = hashlib.sha256()
            for chunk in self._blobs.read(paths.served(upload.id, served.generation)):
                digest.update(chunk)
            served.sha256 = digest.hexdigest()
            upload.evidence.hashes = [served.sha256] if served.sha256 != upload.sha256 else []

    def _keep_transcript(self, upload: Upload) -> None:
        """Take what was heard from the moderators' views, since hearing it again would be a paid call."""
        original = upload.original
        if original is None or kind_of(original.content_type) in ("image", "text"):
            return
        views = ViewStore(self._blobs).read(upload.id, original.generation)
        original.has_views = views is not None
        if heard := [
            (each.label, each.text)
            for each in views or []
            if each.text and each.label.startswith("transcript")
        ]:
            extracts = Extracts(passages=heard, pictures=upload.evidence.extracts.pictures)
            ExtractStore(self._blobs).write(upload.id, original.generation, upload.evidence, extracts)
