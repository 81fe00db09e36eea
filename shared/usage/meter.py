"""Every paid call passes a meter, which reserves and counts it before it is made."""

import threading
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from itertools import islice
from typing import TypeVar

from shared.errors import InputRefused, OverLimit, Unanswered, Unavailable
from shared.prices import NO_CALLS, Calls
from shared.records.lease import Lease
from shared.uploads.access import Caller
from shared.uploads.record import Upload
from shared.usage.budget import DailyBudget
from shared.usage.reservations import Reservation, Reservations

T = TypeVar("T")

# One write reserves this many. It also bounds how many a worker that dies leaves counted but not made.
CALLS_IN_A_RESERVATION = 8


class Meter:
    """The paid calls of one attempt at a file, or of one check of a text."""

    def __init__(
        self,
        meters: "Meters",
        user: str,
        *,
        is_metered: bool,
        first_call_until: Callable[[], datetime | None] = lambda: None,
    ) -> None:
        reservations = meters.reservations
        self.prices, self._clock, self._budget = (
            reservations.settings.prices,
            reservations.clock,
            meters.budget,
        )
        self._exchange_unmetered = partial(reservations.exchange_unmetered, user)
        self._exchange = partial(reservations.exchange, user) if is_metered else self._exchange_unmetered
        self._first_call_until = first_call_until
        self._lock = threading.Lock()
        self._unused: Reservation | None = None
        self._has_first_call, self._paid = False, 0

    def admit(self) -> None:
        """Raise `OverLimit` unless there is room for a picture, so that no file is decoded in vain."""
        picture = self.prices.of_picture
        self._budget.give_back(picture.cost, self._budget.take(picture.cost))
        with self._lock:
            self._reserve(picture, ())

    def pay(self, calls: Calls, make: Callable[[], T], later: Iterable[Calls] = ()) -> T:
        """Make a call, or raise `OverLimit`. Some of those that will follow it are reserved with it."""
        day, until = self._budget.take(calls.cost), None
        try:
            with self._lock:
                held = self._reserve(calls, later)
                self._unused, until = replace(held, calls=held.calls - calls), held.until
                self._paid += 1
            return make()
        except Unanswered:
            raise
        except (Unavailable, InputRefused):
            self._budget.give_back(calls.cost, day)
            self._take_back(calls, until)
            raise

    def close(self) -> None:
        """Give back the calls that were reserved and not made. If that fails, they stay counted."""
        self._accept_first_call()
        if self._unused and self._unused.calls != NO_CALLS:
            # An upload counts as one check against its owner's limits, even if it has needed no call.
            is_free_upload = self._has_first_call and not self._paid and self._unused.calls.count == 1
            with suppress(Unavailable):
                (self._exchange_unmetered if is_free_upload else self._exchange)(self._unused, [])

    def _reserve(self, calls: Calls, later: Iterable[Calls]) -> Reservation:
        self._accept_first_call()
        if not (self._unused and self._unused.covers(calls, self._clock.now())):
            # An exchange that fails may still have been stored, and nothing must be given back twice.
            unused, self._unused = self._unused, None
            try:
                self._unused = self._exchange(unused, [calls, *islice(later, CALLS_IN_A_RESERVATION - 1)])
            except OverLimit:
                self._unused = unused
                raise
        return self._unused

    def _take_back(self, calls: Calls, until: datetime | None) -> None:
        with self._lock:
            if self._unused and self._unused.until == until:
                self._unused = replace(self._unused, calls=self._unused.calls + calls)
                self._paid -= 1

    def _accept_first_call(self) -> None:
        if not (self._has_first_call or self._unused) and (until := self._first_call_until()):
            self._unused, self._has_first_call = Reservation(self.prices.of_picture, until), True


@dataclass(frozen=True)
class Meters:
    budget: DailyBudget
    reservations: Reservations

    def of_claim(self, lease: Lease[Upload]) -> closing[Meter]:
        # It is looked up late, since an import gets its first call only when it is sealed.
        def first_call_until() -> datetime | None:
            first = lease.record.first_call
            return first.until if first and first.claim == lease.token else None

        owner, is_metered = lease.record.owner, lease.record.is_metered
        return closing(Meter(self, owner, is_metered=is_metered, first_call_until=first_call_until))

    def of_caller(self, caller: Caller) -> closing[Meter]:
        return closing(Meter(self, caller.id, is_metered=caller.is_metered))
