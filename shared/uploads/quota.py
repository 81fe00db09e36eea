"""What a change of an upload does to its owner's allowance, which is written in the same transaction.

That row also says whether the user's account is restricted, so no upload is created after a suspension, and
no original is destroyed after a legal hold.
"""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from shared.errors import Code, Refusal
from shared.gateways.tables import TableGateway, Write, WriteConflict
from shared.records import index, keys
from shared.records.store import Store
from shared.settings import Settings
from shared.timing import Clock, next_midnight
from shared.uploads import indexes
from shared.uploads.account import Account
from shared.uploads.allowances import Allowance, Allowances
from shared.uploads.record import Upload
from shared.uploads.sections import FirstCall


class AlreadyCreated(Exception):
    """This owner has used the Idempotency-Key before."""

    def __init__(self, upload_id: str) -> None:
        self.upload_id = upload_id


@dataclass(frozen=True)
class Standing:
    """A user's row as it was read, and their account if that restricts them."""

    allowance: Allowance
    account: Account | None


class Quota:
    def __init__(self, table: TableGateway, settings: Settings, clock: Clock) -> None:
        self._table, self._clock = table, clock
        self._settings = settings
        self._accounts = Store(table, Account, clock)
        self.allowances = Allowances(table, clock)

    def limit(self, claimed_bytes: int | None) -> int:
        return self._settings.quota_bytes if claimed_bytes is None else claimed_bytes

    def used(self, owner: str) -> int:
        return self.allowances.get(keys.digest(owner)).used

    def standing(self, owner: str) -> Standing:
        allowance = self.allowances.get(owner_digest := keys.digest(owner))
        return Standing(allowance, self._accounts.get(owner_digest) if allowance.is_restricted else None)

    def adjust(self, standing: Standing, before: Upload | None, after: Upload) -> Write:
        """Return the write that charges or refunds this change. Refuse one that the owner may not make."""
        allowance, added = standing.allowance, after.charge - (before.charge if before else 0)
        # An import is first charged when it has been downloaded.
        is_first_charge, now = before is None or before.size is None, self._clock.now()
        if standing.account and is_first_charge:
            standing.account.refuse_if_suspended(now)
        if standing.account and before is None:
            standing.account.refuse_if_erased(after.token_issued_at, now)
        if before is None:
            # After reading the quota row: a rival that we do not see here has changed that row's ETag.
            self.refuse_repeat(after)
        if before is None and after.awaits_client:
            allowance.open_at_most = self._count_open(after.owner, allowance.open_at_most) + 1
        # A restore or an appeal is never refused for lack of room.
        can_be_refused = is_first_charge or (before is not None and added > 0 and after.place != before.place)
        limit = self.limit(after.quota_bytes)
        if can_be_refused and allowance.used + added > limit:
            left = max(0, limit - allowance.used)
            raise Refusal(
                Code.QUOTA_EXCEEDED,
                f"This file has {added} bytes, and {left} of the quota of {limit} are left.",
            )
        allowance.used += added
        if is_first_charge:
            self._count_first_check(allowance, after, now)
        return allowance.write()

    def mark(self, account: Account) -> Write:
        """Return the write that notes whether an account is restricted."""
        allowance = self.allowances.get(account.id)
        allowance.is_restricted = int(account.is_restricted)
        return allowance.write()

    def count_report(self, user: str) -> None:
        """Count a report or the like, or refuse it."""

        def count(allowance: Allowance, now: datetime) -> tuple[None, list[Write]]:
            allowance.refuse_at(allowance.reports, self._settings.reports_per_hour, "reports", now)
            allowance.reports += 1
            return None, []

        self.allowances.update(user, count)

    def forget(self, owner_digest: str) -> None:
        """Remove a user's row, unless that would give back their bytes, their hour or their day."""
        allowance = self.allowances.get(owner_digest)
        allowance.start_afresh_if_over(self._clock.now())
        is_in_use = allowance.used or allowance.checks or allowance.reports or allowance.cost
        if allowance.etag and not (is_in_use or allowance.is_restricted):
            removal = Write("delete", allowance.write().key, etag=allowance.etag)
            with suppress(WriteConflict):
                self._table.commit(keys.partition_of(owner_digest), [removal])

    def refuse_repeat(self, upload: Upload) -> None:
        """Raise `AlreadyCreated` if another upload of this owner has the same Idempotency-Key."""
        request = upload.transfer or upload.forward
        key = request.idempotency_key if request else None
        if earlier := key and self.created_with(upload.owner, key):
            raise AlreadyCreated(earlier)

    def created_with(self, owner: str, key_digest: str) -> str | None:
        """Return the id of the owner's upload that has this Idempotency-Key."""
        return next(iter(self._listed(owner, indexes.created_with(owner, key_digest), 1)), None)

    def _count_first_check(self, allowance: Allowance, upload: Upload, now: datetime) -> None:
        """Count a new upload as one check, and reserve a picture's call with that if the limits have room."""
        settings, picture = self._settings, self._settings.prices.of_picture
        needs_call = not (upload.forward or upload.is_trusted or settings.classifier == "none")
        # An import's worker has claimed it already.
        first_call = partial(FirstCall, claim=upload.claim.token if upload.claim else None)
        if not upload.is_metered:
            upload.first_call = first_call(until=next_midnight(now)) if needs_call else None
            return
        allowance.start_afresh_if_over(now)
        # An import has no caller to refuse. It waits for the limit once it needs a call.
        if upload.origin is None:
            allowance.refuse_at(allowance.checks, settings.checks_per_hour, "checks", now)
        reserves = needs_call and not allowance.obstacle_to(picture, settings, now)
        upload.first_call = first_call(until=allowance.valid_until) if reserves else None
        if reserves:
            allowance.add(picture)
        elif upload.origin is None or upload.forward:
            allowance.checks += 1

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
