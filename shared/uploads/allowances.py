"""Each user's row of what they have used: bytes, open uploads, and the hour's and the day's limits."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, fields
from datetime import UTC, datetime
from typing import TypeVar

from shared.errors import Code, OverLimit, Refusal
from shared.gateways.tables import Row, TableGateway, Write
from shared.prices import Calls
from shared.records import keys
from shared.records.record import FORMAT
from shared.records.rows import update_row
from shared.settings import Settings
from shared.threads import KeyedLocks
from shared.timing import Clock, next_midnight

T = TypeVar("T")

PREFIX = "quota."
HOUR_SECONDS = 3600
# One account may use this part of the day's budget, so that it takes ten to stop a site.
SHARES_IN_THE_BUDGET = 10


@dataclass
class Allowance:
    owner_digest: str
    etag: str | None
    used: int = 0
    open_at_most: int = 0
    # The user's hour begins with the first thing that is counted in it.
    hour_ends_at: int = 0
    checks: int = 0
    reports: int = 0
    day_ends_at: int = 0
    cost: int = 0
    is_restricted: int = 0
    # `update_row` keeps these, and a write beside an upload must not lose them.
    operations: str = ""

    @property
    def valid_until(self) -> datetime:
        """When the calls that are reserved now lapse, because the hour or the day is over."""
        return datetime.fromtimestamp(min(self.hour_ends_at, self.day_ends_at), UTC)

    def start_afresh_if_over(self, now: datetime) -> None:
        if self.hour_ends_at <= (second := int(now.timestamp())):
            self.hour_ends_at, self.checks, self.reports = second + HOUR_SECONDS, 0, 0
        if self.day_ends_at <= second:
            self.day_ends_at, self.cost = int(next_midnight(now).timestamp()), 0

    def refuse_at(self, counted: int, limit: int, noun: str, now: datetime) -> None:
        if counted >= limit:
            seconds = max(1, self.hour_ends_at - int(now.timestamp()))
            detail = f"The limit of {limit} {noun} an hour is used up. Try again in {seconds} seconds."
            raise Refusal(Code.RATE_LIMITED, detail, retry_after=seconds)

    def obstacle_to(self, calls: Calls, settings: Settings, now: datetime) -> OverLimit | None:
        """Return the limit that these calls would pass, if there is one."""
        if self.cost + calls.cost > settings.budget_millionths // SHARES_IN_THE_BUDGET:
            cause, ends_at = "this account's share of DAILY_BUDGET is used up", self.day_ends_at
        elif self.checks + calls.count > settings.checks_per_hour:
            cause, ends_at = "this account's CHECKS_PER_HOUR are used up", self.hour_ends_at
        else:
            return None
        return OverLimit(cause, seconds_left=ends_at - now.timestamp())

    def add(self, calls: Calls) -> None:
        self.checks, self.cost = max(0, self.checks + calls.count), max(0, self.cost + calls.cost)

    def write(self) -> Write:
        stored = {name: value for name, value in asdict(self).items() if name in _STORED_FIELDS}
        return Write.replacing(self.etag, PREFIX + self.owner_digest, {"format": FORMAT, **stored})


_STORED_FIELDS = {each.name for each in fields(Allowance)} - {"owner_digest", "etag"}


class Allowances:
    def __init__(self, table: TableGateway, clock: Clock) -> None:
        self._table, self._clock = table, clock
        self._locks = KeyedLocks()

    def get(self, owner_digest: str) -> Allowance:
        return _allowance_in(
            self._table.get(keys.partition_of(owner_digest), PREFIX + owner_digest), owner_digest
        )

    def turn(self, owner: str) -> AbstractContextManager[object]:
        """Make this instance's writers of one row take turns, or they would keep spoiling its ETag."""
        return self._locks.holding(owner)

    def update(self, owner: str, edit: Callable[[Allowance, datetime], tuple[T, Sequence[Write]]]) -> T:
        """Edit the row, exactly once. `edit` returns its result, and other rows for the same transaction."""
        owner_digest = keys.digest(owner)

        def edit_row(row: Row | None) -> tuple[T, list[Write]]:
            allowance = _allowance_in(row, owner_digest)
            allowance.start_afresh_if_over(now := self._clock.now())
            result, other_rows = edit(allowance, now)
            return result, [allowance.write(), *other_rows]

        with self.turn(owner):
            return update_row(
                self._table, keys.partition_of(owner_digest), PREFIX + owner_digest, edit_row, self._clock
            )


def _allowance_in(row: Row | None, owner_digest: str) -> Allowance:
    stored = {name: value for name, value in row.values.items() if name in _STORED_FIELDS} if row else {}
    return Allowance(owner_digest, row.etag if row else None, **stored)
