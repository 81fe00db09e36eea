"""What restricts one user: a suspension, a legal hold, or a recent erasure. Most users have none."""

from datetime import datetime, timedelta
from typing import ClassVar

from shared.errors import Code, Refusal
from shared.events.outbox import OutboxRecord
from shared.records.record import Duty, Stored

# Airlock issues no tokens, so it has to assume how long one can live, and how old one is that has no `iat`.
LONGEST_TOKEN_LIFE = timedelta(days=30)
AGE_OF_AN_UNDATED_TOKEN = timedelta(days=1)


class Suspension(Stored):
    reason: str
    message: str | None = None
    until: datetime | None = None
    by: str
    at: datetime


class Hold(Stored):
    note: str
    by: str
    at: datetime


class Account(OutboxRecord):
    """Its id is the digest of the user's. Its version counts only what the user may be told."""

    kind: ClassVar[str] = "account"

    # Only the events of a suspension need it.
    owner: str = ""
    updated_at: datetime
    suspension: Suspension | None = None
    hold: Hold | None = None
    # Tokens that were issued before this can upload nothing.
    erased_at: datetime | None = None

    @property
    def is_restricted(self) -> bool:
        return bool(self.suspension or self.hold or self.erased_at)

    def suspension_at(self, now: datetime) -> Suspension | None:
        until = self.suspension and self.suspension.until
        return None if until and until <= now else self.suspension

    def refuse_if_suspended(self, now: datetime) -> None:
        if suspension := self.suspension_at(now):
            until = f" until {suspension.until:%Y-%m-%d %H:%M} UTC" if suspension.until else ""
            message = f" {suspension.message}" if suspension.message else ""
            raise Refusal(Code.SUSPENDED, f"This account is suspended{until}: {suspension.reason}.{message}")

    def refuse_if_erased(self, token_issued_at: float | None, now: datetime) -> None:
        issued_at = token_issued_at or (now - AGE_OF_AN_UNDATED_TOKEN).timestamp()
        if self.erased_at and issued_at < self.erased_at.timestamp():
            raise Refusal(Code.SUSPENDED, "This account has been erased. Sign in again to start a new one.")

    def expire(self, now: datetime) -> None:
        self.suspension = self.suspension_at(now)
        if self.erased_at and self.erased_at + LONGEST_TOKEN_LIFE <= now:
            self.erased_at = None

    def duties(self) -> dict[Duty, datetime]:
        ends = [self.suspension.until] if self.suspension else []
        ends += [self.erased_at + LONGEST_TOKEN_LIFE] if self.erased_at else []
        duties = super().duties()
        if end := min(filter(None, ends), default=None):
            duties[Duty.EXPIRY] = end
        # A record that names its user stays, so that the versions in their events go on rising.
        return duties if duties or self.is_restricted or self.owner else {Duty.FORGET: self.updated_at}
