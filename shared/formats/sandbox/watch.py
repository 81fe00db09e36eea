"""Follows one job in one child, and stops it at its limits."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TypeVar

from shared.formats.model import MIB
from shared.formats.sandbox.child import Child, ChildDied
from shared.formats.sandbox.messages import Started

T = TypeVar("T")

# A child that hangs uses no CPU, so it is stopped when it has slept this many times as long.
CLOCK_SECONDS_FOR_EACH_CPU_SECOND = 10
WATCH_SECONDS = 0.02
# A new child costs about this long, so a job that is no longer wanted may still finish if it is quicker.
GRACE_SECONDS = 0.5
# An idle child may have been killed, which is no fault of the next file. There are never more than this.
_MOST_DEAD_CHILDREN = 4


class JobStopped(Exception):
    """The job reached its memory cap or its deadline, or its child died. The message says which."""

    @property
    def cause(self) -> str:
        """The same for people, without what the child printed."""
        return str(self)


class ChildCrashed(JobStopped):
    @property
    def cause(self) -> str:
        return "its decoder crashed on it"


class NeverStarted(Exception):
    """The child died before it took the job."""


def in_a_live_child(run: Callable[[], T]) -> T:
    """Repeat `run` for as long as it finds its child dead."""
    for _ in range(_MOST_DEAD_CHILDREN):
        with suppress(NeverStarted):
            return run()
    try:
        return run()
    except NeverStarted as cause:
        raise RuntimeError(f"No sandbox child could be started: {cause}") from None


class Watch:
    """The host measures the child's memory, where a limit set in the kernel would make allocations fail.

    PDFium survives a failed allocation by leaving a picture out, and that page would be judged without it.
    """

    def __init__(
        self, child: Child, memory_cap: int, cpu_seconds: float, check_wanted: Callable[[], object]
    ) -> None:
        self.memory_cap, self.cpu_seconds = memory_cap, cpu_seconds
        self.left_over = 0
        """What earlier files have left in the child, which must not count against this one."""
        self.longest_seconds = math.inf
        self._child, self._check_wanted = child, check_wanted
        self._cpu_before = child.cpu_seconds()
        self._clock_seconds = self._asleep_seconds = 0.0
        self._started_at = self._measured_at = time.monotonic()

    def messages(self, job: object) -> Iterator[object]:
        """Send a job, and yield what the child says. If this raises, the child cannot be used again."""
        self._child.send(job)
        started = False
        while True:
            try:
                message = self._child.receive(WATCH_SECONDS)
            except ChildDied as death:
                raise (
                    ChildCrashed(f"its child ended with {death}") if started else NeverStarted(death)
                ) from None
            if isinstance(message, Started):
                started = True
            elif message is not None:
                yield message
            if time.monotonic() - self._measured_at >= WATCH_SECONDS:
                self._enforce_limits()

    def _enforce_limits(self) -> None:
        # A long gap is not the job's time: the host was suspended, or waited for memory.
        now = time.monotonic()
        elapsed, self._measured_at = min(now - self._measured_at, 1), now
        self._clock_seconds += elapsed
        self._asleep_seconds += 0 if self._child.is_runnable() else elapsed
        if self._child.memory() - self.left_over > self.memory_cap:
            raise JobStopped(f"decoding it passed its memory cap of {self.memory_cap // MIB} MiB")
        if (
            self._child.cpu_seconds() - self._cpu_before > self.cpu_seconds
            or self._asleep_seconds > self.cpu_seconds * CLOCK_SECONDS_FOR_EACH_CPU_SECOND
        ):
            raise JobStopped(f"decoding it passed its deadline of {self.cpu_seconds:.0f} CPU seconds")
        if now - self._started_at > self.longest_seconds:
            raise JobStopped(f"decoding it passed the limit of {self.longest_seconds / 60:.0f} minutes")
        if self._clock_seconds > GRACE_SECONDS:
            self._check_wanted()
