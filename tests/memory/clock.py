"""A clock that moves only when it is told to, or slept on."""

from datetime import UTC, datetime, timedelta

from shared.timing import Clock

START = datetime(2030, 1, 1, tzinfo=UTC)


class ManualClock(Clock):
    def __init__(self, start: datetime = START) -> None:
        self._start = self._now = start

    def now(self) -> datetime:
        return self._now

    def monotonic(self) -> float:
        return (self._now - self._start).total_seconds()

    def sleep(self, seconds: float) -> None:
        # A loop that sleeps until a deadline would never reach it if its last sleep were rounded to nothing.
        self.advance(timedelta(seconds=seconds) or timedelta.resolution * bool(seconds))

    def advance(self, time: timedelta) -> None:
        if time < timedelta():
            raise ValueError("A clock does not go back")
        self._now += time
