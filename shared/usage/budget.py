"""The site's budget for a UTC day, over all instances.

An instance reserves a block of it in one row, and then spends that from memory. So the budget is never
passed, and few calls wait for that row. What is left of a block when its instance ends stays unspent.
"""

import threading
from datetime import date, datetime

from shared import logs
from shared.errors import OverLimit
from shared.gateways.tables import Row, TableGateway, Values, Write
from shared.records.record import FORMAT
from shared.records.rows import update_row
from shared.settings import UNLIMITED_BUDGET
from shared.timing import Clock, next_midnight

# A block is a sixteenth of what its instance has spent that day, so that little is lost with the instance.
# It is at least a 5,000th of the budget, which is 13 pictures by default, and at most a 500th.
BLOCKS_IN_SPENDING, MOST_BLOCKS, FEWEST_BLOCKS = 16, 5000, 500
_PARTITION, _KEY = "budget", "today"


class DailyBudget:
    def __init__(self, pacing: TableGateway, limit: int, clock: Clock) -> None:
        self.limit, self.is_on = limit, limit != UNLIMITED_BUDGET
        self._pacing, self._clock = pacing, clock
        self._lock = threading.Lock()
        self._day, self._left, self._spent = date.min, 0, 0

    def reserved(self) -> int:
        """Return what all instances have spent today, or hold in blocks."""
        return _reserved_in(self._pacing.get(_PARTITION, _KEY), self._clock.now())[1]

    def take(self, cost: int) -> date:
        """Set money aside for a call, or raise `OverLimit`. Return the day that it is from."""
        with self._lock:
            now = self._clock.now()
            if self._day != now.date():
                self._day, self._left, self._spent = now.date(), 0, 0
            if self.is_on and self._left < cost:
                self._left += self._reserve(cost - self._left, now)
            self._left, self._spent = self._left - cost, self._spent + cost
            return self._day

    def give_back(self, cost: int, day: date) -> None:
        with self._lock:
            if day == self._day:
                self._left, self._spent = self._left + cost, self._spent - cost

    def _reserve(self, needed: int, now: datetime) -> int:
        usual = max(
            self.limit // MOST_BLOCKS, min(self._spent // BLOCKS_IN_SPENDING, self.limit // FEWEST_BLOCKS)
        )

        def reserve(row: Row | None) -> tuple[int, list[Write]]:
            day, reserved = _reserved_in(row, now)
            if (room := self.limit - reserved) < needed:
                logs.warning("budget.used_up")
                seconds_left = (next_midnight(now) - now).total_seconds()
                raise OverLimit("the site's DAILY_BUDGET is used up", seconds_left=seconds_left)
            # Blocks shrink near the end, so that no instance holds the last of it while another waits.
            block = max(needed, min(usual, room // BLOCKS_IN_SPENDING))
            values: Values = {"format": FORMAT, "day": day, "reserved": reserved + block}
            return block, [Write.replacing(row.etag if row else None, _KEY, values)]

        return update_row(self._pacing, _PARTITION, _KEY, reserve, self._clock)


def _reserved_in(row: Row | None, now: datetime) -> tuple[str, int]:
    today = now.date().isoformat()
    # An instance whose clock is behind must not start the day before afresh.
    return (row.values["day"], row.values["reserved"]) if row and row.values["day"] >= today else (today, 0)
