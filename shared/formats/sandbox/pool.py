"""The pool of sandbox children: who gets one, and when a job is stopped."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import cache

from shared.capacity import Capacity
from shared.errors import Busy
from shared.formats.model import DISK_BYTES, DISK_BYTES_FOR_ONE_JOB, MIB, PictureHash, Rendition, ViewSet
from shared.formats.sandbox.child import Child, ChildDied
from shared.formats.sandbox.children import Children, Priority
from shared.formats.sandbox.messages import Hashed, Job, MemoryWanted, Started, TimeWanted

# The limits suit an instance of 2 GB. Three full jobs, an idle child and the host stay under 1,800 MB.
SLOTS = 3
# One slot is always left for other users, however many costly files one user sends.
SLOTS_FOR_ONE_OWNER = 2
# Heavy jobs count as one owner's, so they too always leave a slot, and use up nobody's share.
_HEAVY_WORK = ""
# A waiting job holds one of the host's threads, and a message of its queue's batch, which others may need.
LONGEST_WAIT_FOR_A_SLOT_SECONDS = 10

# Every job may use this much: an idle child's 60 MiB, and the pixels of a phone's 12 MP photo in any format.
MEMORY_FOR_ANY_JOB, PIXEL_MEMORY_FOR_ANY_JOB, MEMORY_OF_A_NEW_CHILD = 320 * MIB, 200 * MIB, 60 * MIB
# A file is held several times over: as it came, stripped, as the decoder's objects, and on its way back.
MEMORY_FOR_EACH_BYTE = 6
LARGEST_FILE_WITHOUT_RESERVATION = 16 * MIB
# Larger files and pictures reserve from these, and so take turns.
FILE_MEMORY, PIXEL_MEMORY = 512 * MIB, 640 * MIB

# The deadline counts the child's CPU time, so that a busy instance holds no sound file.
CPU_SECONDS_FOR_ANY_JOB, CPU_SECONDS_FOR_EACH_MIB = 15, 1
# A child that hangs uses no CPU, so it is stopped when it has slept this many times as long.
CLOCK_SECONDS_FOR_EACH_CPU_SECOND = 10
WATCH_SECONDS = 0.02
# A new child costs about this long, so a job that is no longer wanted may still finish if it is quicker.
GRACE_SECONDS = 0.5


class JobStopped(Exception):
    """The job reached its memory cap or its deadline, or its child died. The message says which."""


class _NeverStarted(Exception):
    """The child died before it took the job."""


class Sandbox:
    def __init__(self) -> None:
        self._slots = Capacity(SLOTS, SLOTS_FOR_ONE_OWNER)
        self._file_memory, self._pixel_memory = Capacity(FILE_MEMORY), Capacity(PIXEL_MEMORY)
        self._disk = Capacity(DISK_BYTES, DISK_BYTES_FOR_ONE_JOB)
        self._children = Children(most=SLOTS + 1)

    def warm(self) -> None:
        """Start a child if none is or will soon be idle, so that it is loaded when a file arrives."""
        self._children.warm()

    def reserve_disk(
        self, amount: int, owner: str, check_wanted: Callable[[], object], *, is_heavy: bool = False
    ) -> AbstractContextManager[None]:
        """Reserve room on the temporary disk, before `run`. Raise `Busy` if none comes free."""
        return self._disk.reserve(
            amount, _HEAVY_WORK if is_heavy else owner, for_a_while(check_wanted, "no room on its disk")
        )

    def run(
        self,
        job: Job,
        owner: str,
        on_views: Callable[[ViewSet], object],
        check_wanted: Callable[[], object],
        on_hashes: Callable[[list[PictureHash]], object] = lambda _: None,
    ) -> Rendition:
        """Run a job in a child, pass on its views and their hashes once they exist, and return its rendition.

        `check_wanted` is called while the job waits or runs, and ends the job by raising. This also raises
        `JobStopped`, `FormatBug`, the format's own `Undecodable` or `ImageTooLarge`, and `Busy` if no
        slot comes free.
        """
        check_worth_waiting = for_a_while(check_wanted, "no slot")
        is_large = job.bytes_in_memory > LARGEST_FILE_WITHOUT_RESERVATION
        file_memory = job.bytes_in_memory * MEMORY_FOR_EACH_BYTE if is_large else 0
        # Always in the order disk, file, slot, pixels, so that no two jobs wait for each other.
        with (
            self._file_memory.reserve(file_memory, owner, check_worth_waiting),
            self._slots.reserve(1, _HEAVY_WORK if job.is_heavy else owner, check_worth_waiting),
        ):
            # An idle child may have been killed, which is no fault of this file.
            for _ in range(SLOTS + 1):
                try:
                    with ExitStack() as pixels, self._children.lend(self._priority(job, owner)) as child:
                        watch = _Watch(child, job, check_wanted)
                        result = watch.follow(
                            on_views, on_hashes, self._pixel_reserver(pixels, owner, check_wanted)
                        )
                except _NeverStarted as error:
                    cause = error
                else:
                    if isinstance(result, Exception):
                        raise result
                    return result
        raise RuntimeError(f"No sandbox child could be started: {cause}")

    def close(self) -> None:
        """End the idle children."""
        self._children.close()

    def _priority(self, job: Job, owner: str) -> Priority:
        """Let other work go first if this job is long, or if its owner has more that wait for a slot."""
        return Priority.LOW if job.is_heavy or self._slots.has_waiting(owner) else Priority.NORMAL

    def _pixel_reserver(
        self, held: ExitStack, owner: str, check_wanted: Callable[[], object]
    ) -> Callable[[int], None]:
        def reserve(amount: int) -> None:
            held.close()
            held.enter_context(self._pixel_memory.reserve(amount, owner, check_wanted))

        return reserve


class _Watch:
    """Follows one job in one child, and stops it at its limits.

    The host measures the child's memory, where a limit set in the kernel would make allocations fail. PDFium
    survives a failed allocation by leaving a picture out, and that page would then be judged without it.
    """

    def __init__(self, child: Child, job: Job, check_wanted: Callable[[], object]) -> None:
        self._child, self._job, self._check_wanted = child, job, check_wanted
        self._memory_cap = MEMORY_FOR_ANY_JOB + min(job.bytes_in_memory * MEMORY_FOR_EACH_BYTE, FILE_MEMORY)
        self._pixel_memory = 0
        # What earlier files have left in the child must not count against this one.
        self._left_over = max(0, child.memory() - MEMORY_OF_A_NEW_CHILD)
        self._cpu_seconds = CPU_SECONDS_FOR_ANY_JOB + job.length / MIB * CPU_SECONDS_FOR_EACH_MIB
        self._cpu_before = child.cpu_seconds()
        self._clock_seconds = self._asleep_seconds = 0.0
        self._measured_at = time.monotonic()

    def follow(
        self,
        on_views: Callable[[ViewSet], object],
        on_hashes: Callable[[list[PictureHash]], object],
        reserve_pixels: Callable[[int], None],
    ) -> Rendition | Exception:
        """Return the job's last message. If this raises instead, the child cannot be used again."""
        self._child.send(self._job)
        started = False
        while True:
            try:
                message = self._child.receive(WATCH_SECONDS)
            except ChildDied as death:
                raise (
                    JobStopped(f"its child ended with {death}") if started else _NeverStarted(death)
                ) from None
            match message:
                case Started():
                    started = True
                case MemoryWanted(amount):
                    if amount > max(self._pixel_memory, PIXEL_MEMORY_FOR_ANY_JOB):
                        reserve_pixels(amount)
                        self._pixel_memory = amount
                    self._child.send(message)
                case TimeWanted(seconds):
                    self._cpu_seconds += seconds
                case ViewSet():
                    on_views(message)
                case Hashed(pictures):
                    on_hashes(pictures)
                case Rendition() | Exception():
                    return message
            if time.monotonic() - self._measured_at >= WATCH_SECONDS:
                self._enforce_limits()

    def _enforce_limits(self) -> None:
        # A long gap is not the job's time: the host was suspended, or waited for memory.
        now = time.monotonic()
        elapsed, self._measured_at = min(now - self._measured_at, 1), now
        self._clock_seconds += elapsed
        self._asleep_seconds += 0 if self._child.is_runnable() else elapsed
        if self._child.memory() - self._left_over > (cap := self._memory_cap + self._pixel_memory):
            raise JobStopped(f"it passed its memory cap of {cap // MIB} MiB")
        if (
            self._child.cpu_seconds() - self._cpu_before > self._cpu_seconds
            or self._asleep_seconds > self._cpu_seconds * CLOCK_SECONDS_FOR_EACH_CPU_SECOND
        ):
            raise JobStopped(f"it passed its deadline of {self._cpu_seconds:.0f} CPU seconds")
        if self._clock_seconds > GRACE_SECONDS:
            self._check_wanted()


def for_a_while(check_wanted: Callable[[], object], lacking: str) -> Callable[[], None]:
    """Return a check for a `Capacity`, which also raises `Busy` once the wait has been long."""
    give_up_at = time.monotonic() + LONGEST_WAIT_FOR_A_SLOT_SECONDS

    def check() -> None:
        check_wanted()
        if time.monotonic() > give_up_at:
            raise Busy("The sandbox", f"{lacking} came free")

    return check


@cache
def sandbox() -> Sandbox:
    """Return the one sandbox of this process, whose limits are those of the whole instance."""
    return Sandbox()
