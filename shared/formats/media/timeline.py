"""Turns a file's timestamps into the times of the served copy, which starts at zero and has no long gap."""

from bisect import bisect_right
from collections.abc import Iterable
from fractions import Fraction
from itertools import pairwise

# A screen recording may rest on one frame for a while. A longer gap with no sound is a clock that jumped.
LONGEST_GAP_SECONDS = 60


class Timeline:
    def __init__(self, start: float, busy_seconds: Iterable[int]) -> None:
        """`busy_seconds` are the whole seconds in which some frame or some sound begins."""
        self.start = start
        self._gap_ends: list[int] = []
        self._shifts = [start]
        for earlier, later in pairwise(sorted(busy_seconds)):
            if later - earlier > LONGEST_GAP_SECONDS:
                self._gap_ends.append(later)
                self._shifts.append(self._shifts[-1] + later - earlier - 1)

    @property
    def has_gaps(self) -> bool:
        return bool(self._gap_ends)

    def time_of(self, timestamp: float | Fraction) -> float:
        return float(timestamp) - self._shifts[bisect_right(self._gap_ends, timestamp)]


def clock(seconds: float, decimals: int = 1) -> str:
    """Write a time as a player shows it, such as "0:12.5"."""
    minutes, seconds = divmod(round(seconds, decimals), 60)
    return f"{minutes:.0f}:{seconds:0{3 + decimals}.{decimals}f}"
