"""Each owner's row of bytes used, written in the same transaction as the upload that changes it."""

from contextlib import suppress

from shared.errors import Code, Refusal
from shared.gateways.tables import TableGateway, Write, WriteConflict
from shared.records import index, keys
from shared.records.record import FORMAT
from shared.settings import Settings
from shared.uploads import indexes
from shared.uploads.record import Upload


class AlreadyCreated(Exception):
    """This owner has used the Idempotency-Key before."""

    def __init__(self, upload_id: str) -> None:
        self.upload_id = upload_id


class Quota:
    def __init__(self, table: TableGateway, settings: Settings) -> None:
        self._table = table
        self._settings = settings

    def used(self, owner: str) -> int:
        row = self._table.get(*_address(keys.digest(owner)))
        return row.values["used"] if row else 0

    def adjust(self, before: Upload | None, after: Upload) -> Write:
        """Return the write that charges or refunds this change. Refuse one that the owner has no room for."""
        partition, key = _address(keys.digest(after.owner))
        row = self._table.get(partition, key)
        used, open_at_most = (row.values["used"], row.values["open_at_most"]) if row else (0, 0)
        added = after.charge - (before.charge if before else 0)
        is_opened = before is None and after.awaits_client
        if is_opened:
            # After reading the quota row: a rival that we do not see here has changed that row's ETag.
            self.refuse_repeat(after)
            open_at_most = self._count_open(after.owner, open_at_most) + 1
        # A restore or an appeal is never refused for lack of room.
        is_new_bytes = before is None or before.size is None
        limit = self._settings.quota_bytes
        if is_new_bytes and used + added > limit:
            raise Refusal(
                Code.QUOTA_EXCEEDED,
                f"This file has {added} bytes, and {max(0, limit - used)} of the quota of {limit} are left.",
            )
        values = {"format": FORMAT, "used": used + added, "open_at_most": open_at_most}
        return Write.replacing(row.etag if row else None, key, values)

    def forget(self, owner_digest: str) -> None:
        partition, key = _address(owner_digest)
        row = self._table.get(partition, key)
        if row and row.values["used"] == 0:
            with suppress(WriteConflict):
                self._table.commit(partition, [Write("delete", key, etag=row.etag)])

    def refuse_repeat(self, upload: Upload) -> None:
        """Raise `AlreadyCreated` if another upload of this owner has the same Idempotency-Key."""
        if upload.transfer and upload.transfer.idempotency_key:
            prefix = indexes.created_with(upload.owner, upload.transfer.idempotency_key)
            for earlier in self._listed(upload.owner, prefix, 1):
                raise AlreadyCreated(earlier)

    def _count_open(self, owner: str, open_at_most: int) -> int:
        """Return a bound on the open uploads. It is recounted at the limit, as finishing leaves it alone."""
        limit = self._settings.max_open_uploads
        if open_at_most >= limit:
            open_at_most = len(self._listed(owner, indexes.open_for(owner), limit))
        if open_at_most >= limit:
            raise Refusal(
                Code.QUOTA_EXCEEDED, f"{limit} uploads are open, which is the limit. Complete or delete one."
            )
        return open_at_most

    def _listed(self, owner: str, prefix: str, limit: int) -> list[str]:
        return index.scan(self._table, prefix, limit, partitions=[keys.partition_of(keys.digest(owner))])


def _address(owner_digest: str) -> tuple[str, str]:
    return keys.partition_of(owner_digest), f"quota.{owner_digest}"
