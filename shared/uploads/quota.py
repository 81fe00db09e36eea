"""Each user's row of what they have used: bytes, open uploads, and this hour's checks and reports.

It is written in the same transaction as the upload that changes it. It also says whether the user's account
is restricted, so no upload is created after a suspension, and no original is destroyed after a legal hold.
"""

from contextlib import suppress
from dataclasses import asdict, dataclass, fields

from shared.errors import Code, Refusal, Unavailable
from shared.gateways.tables import TableGateway, Write, WriteConflict
from shared.records import index, keys
from shared.records.record import FORMAT
from shared.records.store import MOST_RIVALS, Store
from shared.settings import Settings
from shared.timing import Clock
from shared.uploads import indexes
from shared.uploads.account import Account
from shared.uploads.record import Upload

HOUR_SECONDS = 3600


class AlreadyCreated(Exception):
    """This owner has used the Idempotency-Key before."""

    def __init__(self, upload_id: str) -> None:
        self.upload_id = upload_id


@dataclass
class _Usage:
    used: int = 0
    open_at_most: int = 0
    # The user's hour begins with the first thing that is counted in it.
    hour_ends_at: int = 0
    checks: int = 0
    reports: int = 0
    is_restricted: int = 0

    def start_hour_if_over(self, now: int) -> None:
        if self.hour_ends_at <= now:
            self.hour_ends_at, self.checks, self.reports = now + HOUR_SECONDS, 0, 0

    def refuse_at(self, count: int, limit: int, noun: str, now: int) -> None:
        if count >= limit:
            seconds = max(1, self.hour_ends_at - now)
            detail = f"The limit of {limit} {noun} an hour is used up. Try again in {seconds} seconds."
            raise Refusal(Code.RATE_LIMITED, detail, retry_after=seconds)


@dataclass(frozen=True)
class Standing:
    """A user's row as it was read, and their account if that restricts them."""

    usage: _Usage
    etag: str | None
    account: Account | None


class Quota:
    def __init__(self, table: TableGateway, settings: Settings, clock: Clock) -> None:
        self._table, self._clock = table, clock
        self._settings = settings
        self._accounts = Store(table, Account, clock)

    def used(self, owner: str) -> int:
        return self._read(keys.digest(owner))[0].used

    def standing(self, owner: str) -> Standing:
        usage, etag = self._read(owner_digest := keys.digest(owner))
        return Standing(usage, etag, self._accounts.get(owner_digest) if usage.is_restricted else None)

    def adjust(self, standing: Standing, before: Upload | None, after: Upload) -> Write:
        """Return the write that charges or refunds this change. Refuse one that the owner may not make."""
        usage, added = standing.usage, after.charge - (before.charge if before else 0)
        # An import is first charged when it has been downloaded.
        is_first_charge = before is None or before.size is None
        if standing.account and is_first_charge:
            standing.account.refuse_if_suspended(self._clock.now())
        if standing.account and before is None:
            standing.account.refuse_if_erased(after.token_issued_at, self._clock.now())
        if before is None:
            # After reading the quota row: a rival that we do not see here has changed that row's ETag.
            self.refuse_repeat(after)
        if before is None and after.awaits_client:
            usage.open_at_most = self._count_open(after.owner, usage.open_at_most) + 1
        # A restore or an appeal is never refused for lack of room.
        can_be_refused = is_first_charge or (before is not None and added > 0 and after.place != before.place)
        limit = self._settings.quota_bytes
        if can_be_refused and usage.used + added > limit:
            left = max(0, limit - usage.used)
            raise Refusal(
                Code.QUOTA_EXCEEDED,
                f"This file has {added} bytes, and {left} of the quota of {limit} are left.",
            )
        usage.used += added
        if before is None and after.is_metered:
            usage.start_hour_if_over(now := int(self._clock.now().timestamp()))
            usage.refuse_at(usage.checks, self._settings.checks_per_hour, "checks", now)
            usage.checks += 1
        return _write(keys.digest(after.owner), usage, standing.etag)

    def mark(self, account: Account) -> Write:
        """Return the write that notes whether an account is restricted."""
        usage, etag = self._read(account.id)
        usage.is_restricted = int(account.is_restricted)
        return _write(account.id, usage, etag)

    def count(self, user: str, *, checks: int = 0, reports: int = 0) -> None:
        """Count checks that have been paid for, or a report or the like. Only the report can be refused."""
        user_digest = keys.digest(user)
        for _ in range(MOST_RIVALS):
            usage, etag = self._read(user_digest)
            if etag is None and not reports:
                return  # The user has been erased.
            usage.start_hour_if_over(now := int(self._clock.now().timestamp()))
            if reports:
                usage.refuse_at(usage.reports, self._settings.reports_per_hour, "reports", now)
            usage.checks += checks
            usage.reports += reports
            with suppress(WriteConflict):
                self._table.commit(keys.partition_of(user_digest), [_write(user_digest, usage, etag)])
                return
        raise Unavailable("Storage", "too many writers for one record")

    def forget(self, owner_digest: str) -> None:
        usage, etag = self._read(owner_digest)
        if etag and not (usage.used or usage.is_restricted):
            with suppress(WriteConflict):
                self._table.commit(
                    keys.partition_of(owner_digest), [Write("delete", _key(owner_digest), etag=etag)]
                )

    def refuse_repeat(self, upload: Upload) -> None:
        """Raise `AlreadyCreated` if another upload of this owner has the same Idempotency-Key."""
        request = upload.transfer or upload.forward
        key = request.idempotency_key if request else None
        if earlier := key and self.created_with(upload.owner, key):
            raise AlreadyCreated(earlier)

    def created_with(self, owner: str, key_digest: str) -> str | None:
        """Return the id of the owner's upload that has this Idempotency-Key."""
        return next(iter(self._listed(owner, indexes.created_with(owner, key_digest), 1)), None)

    def _read(self, owner_digest: str) -> tuple[_Usage, str | None]:
        row = self._table.get(keys.partition_of(owner_digest), _key(owner_digest))
        if row is None:
            return _Usage(), None
        return _Usage(*(row.values.get(each.name, 0) for each in fields(_Usage))), row.etag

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
        return index.scan(self._table, prefix, limit, partitions=keys.partitions_of(owner))


def _key(owner_digest: str) -> str:
    return f"quota.{owner_digest}"


def _write(owner_digest: str, usage: _Usage, etag: str | None) -> Write:
    return Write.replacing(etag, _key(owner_digest), {"format": FORMAT, **asdict(usage)})
