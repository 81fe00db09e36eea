"""Reserves calls against a user's hour and their share of the day, and counts them, in one transaction."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from shared.gateways.tables import TableGateway, Write, WriteConflict
from shared.prices import NO_CALLS, Calls
from shared.records import keys, tallies
from shared.settings import Settings
from shared.timing import Clock, next_midnight
from shared.uploads import counts
from shared.uploads.allowances import Allowance, Allowances


@dataclass(frozen=True)
class Reservation:
    """Calls that are counted already, and may be made until the user's hour or the day is over."""

    calls: Calls
    until: datetime

    def covers(self, calls: Calls, now: datetime) -> bool:
        return now < self.until and calls.count <= self.calls.count and calls.cost <= self.calls.cost


@dataclass(frozen=True)
class Reservations:
    table: TableGateway
    allowances: Allowances
    settings: Settings
    clock: Clock

    def exchange(self, user: str, unused: Reservation | None, wanted: Sequence[Calls]) -> Reservation:
        """Give back what is unused, and reserve as many of the wanted calls, in order, as there is room for.

        Raise `OverLimit`, and change nothing, if there is no room for the first.
        """

        def edit(allowance: Allowance, now: datetime) -> tuple[Reservation, list[Write]]:
            if unused and now < unused.until:
                allowance.add(-unused.calls)
            granted = NO_CALLS
            for calls in wanted:
                if obstacle := allowance.obstacle_to(calls, self.settings, now):
                    if not granted.count:
                        raise obstacle
                    break
                allowance.add(calls)
                granted += calls
            reservation = Reservation(granted, allowance.valid_until)
            return reservation, _tally(unused, reservation, now)

        return self.allowances.update(user, edit)

    def exchange_unmetered(
        self, user: str, unused: Reservation | None, wanted: Sequence[Calls]
    ) -> Reservation:
        """Do the same to the day's counts, and leave the user's limits alone."""
        now = self.clock.now()
        reservation = Reservation(sum(wanted, NO_CALLS), next_midnight(now))
        if rows := _tally(unused, reservation, now):
            # Only the SDK's repeat of this very write can meet its key.
            with suppress(WriteConflict):
                self.table.commit(keys.partition_of(keys.digest(user)), rows)
        return reservation


def _tally(unused: Reservation | None, granted: Reservation, now: datetime) -> list[Write]:
    taken_back = counts.of_calls(-unused.calls, unused.until) if unused else {}
    return tallies.writes(tallies.add_up([taken_back, counts.of_calls(granted.calls, granted.until)]), now)
