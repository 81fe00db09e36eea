"""The limit on requests to other servers, shared by every instance.

Time is cut into evenly spaced slots, one for each request. A table row says when the next free slot is, and
an instance takes a short run of them with one conditional write. A slot that is missed is lost, so neither a
backlog nor a stall comes out as a burst.
"""

import math
import random
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from shared.capacity import Capacity
from shared.gateways.tables import TableGateway, Write, WriteConflict
from shared.records.record import FORMAT
from shared.timing import Clock

_PARTITION, _KEY = "imports", "next-slot"
_MICROSECONDS = 1_000_000
# How late a request may start. Slots are spread so that even then no second holds more than the rate.
_GRACE_SECONDS = 0.05
# The row is written about five times a second, whatever the rate and however many instances want it.
_RUN_SECONDS = 0.2


class Pacer:
    def __init__(self, table: TableGateway, rate: float, concurrency: int, clock: Clock) -> None:
        self._table, self._clock = table, clock
        self._interval = (1 + _GRACE_SECONDS) / rate
        self._run = math.ceil(rate * _RUN_SECONDS)
        # A semaphore would let the thread that comes last take a place before those that are waiting.
        self._places = Capacity(concurrency)
        self._lock = threading.Lock()
        self._slots: deque[float] = deque()
        self._write_seconds = 0.0

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Wait until one request may start, and hold one of this instance's places while it runs."""
        with self._places.reserve(1, owner="", check_wanted=lambda: None):
            while True:
                slot = self._next_slot()
                self._clock.sleep(max(0, slot - self._clock.now().timestamp()))
                if self._clock.now().timestamp() <= slot + _GRACE_SECONDS:
                    break
            yield

    def _next_slot(self) -> float:
        with self._lock:
            while not self._slots:
                if not self._take_run():
                    self._clock.sleep(random.uniform(0, _RUN_SECONDS / 2))
            return self._slots.popleft()

    def _take_run(self) -> bool:
        """Take the next run of slots. Return False if another instance was quicker."""
        row = self._table.get(_PARTITION, _KEY)
        started = self._clock.now().timestamp()
        # Slots that pass while the write is under way would be no use.
        first = max(row.values["at"] / _MICROSECONDS if row else 0, started + self._write_seconds)
        values = {"format": FORMAT, "at": math.ceil((first + self._run * self._interval) * _MICROSECONDS)}
        try:
            self._table.commit(_PARTITION, [Write.replacing(row.etag if row else None, _KEY, values)])
        except WriteConflict:
            return False
        self._write_seconds = self._clock.now().timestamp() - started
        self._slots.extend(first + index * self._interval for index in range(self._run))
        return True
