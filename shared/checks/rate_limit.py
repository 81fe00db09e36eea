"""Calls to one check's service: a breaker for its outages, and right of way for live uploads at its limit."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from shared.errors import Busy, Throttled, Unavailable
from shared.gateways.tables import TableGateway, Write, WriteConflict
from shared.records.record import FORMAT
from shared.timing import Breaker, Clock

T = TypeVar("T")

# Long enough for a throttled upload to come back through its queue, and find the limit free.
RIGHT_OF_WAY_SECONDS = 10
# One instance reads or writes the signal at most this often.
SIGNAL_INTERVAL_SECONDS = 0.5
_SIGNAL_KEY = "right-of-way"


class Limiter:
    def __init__(self, check_name: str, pacing: TableGateway, clock: Clock) -> None:
        self._check_name = check_name
        self._pacing, self._clock = pacing, clock
        self._partition = check_name.replace("_", "-")
        self._breaker = Breaker(check_name, clock, tolerated_failures=2, pause_seconds=3)
        self._next_signal_at = 0.0

    def admit(self) -> None:
        """Raise `Unavailable` while a call would be in vain."""
        self._breaker.check()

    def call(self, action: Callable[[], T]) -> T:
        return self._breaker.call(action)

    def _signal_is_stale(self) -> bool:
        if stale := self._clock.monotonic() >= self._next_signal_at:
            self._next_signal_at = self._clock.monotonic() + SIGNAL_INTERVAL_SECONDS
        return stale


class LiveLimiter(Limiter):
    """Tells every instance's imports to give way when a live upload is throttled."""

    def call(self, action: Callable[[], T]) -> T:
        try:
            return super().call(action)
        except Throttled as error:
            if self._signal_is_stale():
                until = int(self._clock.now().timestamp() + (error.retry_after or 0) + RIGHT_OF_WAY_SECONDS)
                signal = Write("upsert", _SIGNAL_KEY, {"format": FORMAT, "until": until})
                with suppress(Unavailable, WriteConflict):
                    self._pacing.commit(self._partition, [signal])
            raise


class ImportLimiter(Limiter):
    """Gives way to live uploads."""

    _give_way_until = 0

    def admit(self) -> None:
        super().admit()
        if self._signal_is_stale() and (row := self._pacing.get(self._partition, _SIGNAL_KEY)):
            self._give_way_until = row.values["until"]
        if (remaining := self._give_way_until - self._clock.now().timestamp()) > 0:
            raise Busy(self._check_name, "live uploads go first", retry_after=remaining)

    def call(self, action: Callable[[], T]) -> T:
        self.admit()
        return super().call(action)
