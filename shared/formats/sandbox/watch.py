"""Follows one job in one child, and stops it at its limits."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from shared.errors import Busy
from shared.formats.model import MIB
from shared.formats.sandbox import disk
from shared.formats.sandbox.child import Child, ChildDied
from shared.formats.sandbox.failures import ChildCrashed, ChildKilled, JobStopped, NeverStarted
from shared.formats.sandbox.memory import Grant
from shared.formats.sandbox.messages import Answer, Block

T = TypeVar("T")

# A child that hangs uses no CPU, so it is stopped when it has slept this many times as long.
CLOCK_SECONDS_FOR_EACH_CPU_SECOND = 10
WATCH_SECONDS = 0.02
# A job that is no longer wanted may still finish if it is this quick, since a moderator may need its result.
GRACE_SECONDS = 0.5
# A decoder can take the first between two measurements. The grant then grows to leave it the second.
_LEAST_HEADROOM, _NEW_HEADROOM = 32 * MIB, 64 * MIB
# A job that has waited for memory for this share of its time is not to blame if that time runs out.
_LONG_WAIT = 0.1
# A template or an idle child may have been killed, which is no fault of the next file.
_MOST_DEAD_CHILDREN = 4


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
    A job that passes its own cap is stopped. One that only outgrows its grant is paused until there is room.
    """

    def __init__(
        self,
        child: Child,
        grant: Grant,
        memory_cap: int,
        cpu_seconds: float,
        check_wanted: Callable[[], object],
    ) -> None:
        self.memory_cap, self.cpu_seconds = memory_cap, cpu_seconds
        self.longest_seconds = math.inf
        self.folder: Path | None = None
        self.folder_cap = 0
        self.answered_bytes = 0
        """What the host has been sent to keep."""
        self._child, self._grant, self._check_wanted = child, grant, check_wanted
        self._memory_before, self._cpu_before = child.memory(), child.cpu_seconds()
        self._clock_seconds = self._asleep_seconds = self._paused_seconds = 0.0
        self._started_at = self._measured_at = time.monotonic()

    def answers(self, job: object, most_bytes: int) -> Iterator[Answer]:
        """Send a job, and yield what the child says. If this raises, the child cannot be used again."""
        self._child.send(job)
        try:
            self._next(0)  # `Started`, which it sends before it opens the file.
        except ChildDied as death:
            raise NeverStarted(death) from None
        while True:
            try:
                answer = self._next(most_bytes - self.answered_bytes)
            except ChildDied as death:
                if death.was_killed:
                    raise ChildKilled(str(death)) from None
                raise ChildCrashed(f"its child ended with {death}") from None
            self.answered_bytes += 0 if isinstance(answer, Block) else self._child.answer_length
            yield answer

    def make_room(self, size: int) -> None:
        """Enlarge the job's grant. The child is paused if that takes a wait."""
        paused_at: float | None = None

        def pause() -> None:
            nonlocal paused_at
            if paused_at is None:
                paused_at = time.monotonic()
                self._child.pause()
            self._check_wanted()
            if time.monotonic() - self._started_at > self.longest_seconds:
                raise Busy("The sandbox", "no memory came free")

        self._grant.enlarge(size, pause)
        if paused_at is not None:
            self._child.resume()
            self._paused_seconds += time.monotonic() - paused_at

    def _next(self, most_bytes: int) -> Answer:
        if time.monotonic() - self._measured_at >= WATCH_SECONDS:
            self._enforce_limits(0)
        self._child.listen(most_bytes)
        while (answer := self._child.receive(WATCH_SECONDS)) is None:
            self._enforce_limits(self._child.answer_length)
        return answer

    def _enforce_limits(self, arriving_bytes: int) -> None:
        # A long gap is not the job's time: the host was suspended, or waited for memory.
        now = time.monotonic()
        elapsed, self._measured_at = min(now - self._measured_at, 1), now
        self._clock_seconds += elapsed
        self._asleep_seconds += 0 if self._child.is_runnable() else elapsed
        if (memory := self._child.memory() - self._memory_before) > self.memory_cap:
            raise JobStopped(f"decoding it passed its memory cap of {self.memory_cap // MIB} MiB")
        if (
            self._child.cpu_seconds() - self._cpu_before > self.cpu_seconds
            or self._asleep_seconds > self.cpu_seconds * CLOCK_SECONDS_FOR_EACH_CPU_SECOND
        ):
            raise JobStopped(f"decoding it passed its deadline of {self.cpu_seconds:.0f} CPU seconds")
        if now - self._started_at > self.longest_seconds:
            if self._paused_seconds > self.longest_seconds * _LONG_WAIT:
                raise Busy("The sandbox", "memory came free too late")
            raise JobStopped(f"decoding it passed the limit of {self.longest_seconds / 60:.0f} minutes")
        if self.folder and disk.is_over(self.folder, self.folder_cap):
            raise JobStopped(f"decoding it passed its {self.folder_cap // MIB} MiB of the disk")
        if self._clock_seconds > GRACE_SECONDS:
            self._check_wanted()
        used = memory + self.answered_bytes + arriving_bytes
        if used + _LEAST_HEADROOM > self._grant.size:
            self.make_room(used + _NEW_HEADROOM)
