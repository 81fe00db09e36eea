"""The clock, back-off, and waiting out a dependency."""

import random
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from shared.errors import Busy, Unavailable

T = TypeVar("T")

# host.json's `functionTimeout`: nothing that began before a moment still runs this long after it.
FUNCTION_TIMEOUT = timedelta(minutes=30)
# How long the answer of a paid service is reused. Its models change unannounced.
REMEMBERED_FOR = timedelta(days=7)
# A storage failover or restart is over by then. Anything longer is left to the sweep.
SHORT_OUTAGE_SECONDS = 20


class Clock:
    """The real time. Whatever decides by time is given a clock, so that a test can give it another."""

    def now(self) -> datetime:
        return datetime.now(UTC)

    def monotonic(self) -> float:
        return time.monotonic()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


def next_midnight(now: datetime) -> datetime:
    return now.replace(hour=0, minute=0, second=0, microsecond=0) + timedelta(days=1)


def back_off(failures: int, *, first: float, longest: float) -> timedelta:
    """Return a delay that doubles with each failure. Its jitter keeps a backlog from returning in step."""
    seconds = min(longest, first * 2 ** min(failures, 32))
    return timedelta(seconds=seconds * random.uniform(0.75, 1))


def patiently(clock: Clock, action: Callable[[], T]) -> T:
    """Repeat `action` through a short outage."""
    deadline = clock.monotonic() + SHORT_OUTAGE_SECONDS
    while True:
        try:
            return action()
        except Unavailable:
            if clock.monotonic() > deadline:
                raise
            clock.sleep(random.uniform(0.5, 1.5))


class Breaker:
    """Remembers that a dependency is failing, so that this instance stops preparing calls to it."""

    def __init__(
        self, dependency: str, clock: Clock, *, tolerated_failures: int, pause_seconds: float
    ) -> None:
        self._dependency, self._clock = dependency, clock
        self._tolerated_failures = tolerated_failures
        self._pause_seconds = pause_seconds
        self._lock = threading.Lock()
        self._failures = 0
        self._open_until = 0.0

    def check(self) -> None:
        remaining = self._open_until - self._clock.monotonic()
        if remaining > 0:
            raise Unavailable(self._dependency, "recent calls failed", retry_after=remaining)

    def call(self, action: Callable[[], T]) -> T:
        self.check()
        try:
            result = action()
        except Busy:
            raise
        except Unavailable as error:
            with self._lock:
                self._failures += 1
                if self._failures > self._tolerated_failures:
                    self._open_until = self._clock.monotonic() + (error.retry_after or self._pause_seconds)
            raise
        with self._lock:
            self._failures = 0
        return result
