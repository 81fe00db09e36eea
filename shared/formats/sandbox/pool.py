"""The pool of sandbox children that decode files: who gets one, and within which limits."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import cache

from shared.capacity import Capacity
from shared.errors import Busy
from shared.formats import registry
from shared.formats.model import DISK_BYTES, DISK_BYTES_FOR_ONE_JOB, MIB, PictureHash, Rendition, ViewSet
from shared.formats.sandbox.child import Child
from shared.formats.sandbox.children import Children, Priority
from shared.formats.sandbox.messages import (
    Block,
    BlockStored,
    BlockWanted,
    Hashed,
    Job,
    MemoryWanted,
    TimeWanted,
)
from shared.formats.sandbox.stored import Storage
from shared.formats.sandbox.watch import Watch, in_a_live_child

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
# A child that has grown past this is replaced, which is the one sure way to get its memory back.
LARGEST_IDLE_CHILD = 160 * MIB


class Sandbox:
    def __init__(self) -> None:
        self._slots = Capacity(SLOTS, SLOTS_FOR_ONE_OWNER)
        self._file_memory, self._pixel_memory = Capacity(FILE_MEMORY), Capacity(PIXEL_MEMORY)
        self._disk = Capacity(DISK_BYTES, DISK_BYTES_FOR_ONE_JOB)
        self._children = Children(lambda: Child(registry.common_extractors()), SLOTS + 1, LARGEST_IDLE_CHILD)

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
        storage: Storage | None = None,
    ) -> Rendition:
        """Run a job in a child, pass on its views and their hashes once they exist, and return its rendition.

        `check_wanted` is called while the job waits or runs, and ends the job by raising. This also raises
        `JobStopped`, `FormatBug`, the format's own `Undecodable` or `ImageTooLarge`, and `Busy` if no
        slot comes free. A stored job needs `storage`, and ends with whatever that raises.
        """
        check_worth_waiting = for_a_while(check_wanted, "no slot")
        is_large = job.bytes_in_memory > LARGEST_FILE_WITHOUT_RESERVATION
        file_memory = job.bytes_in_memory * MEMORY_FOR_EACH_BYTE if is_large else 0

        def run_in_a_child() -> Rendition | Exception:
            with ExitStack() as pixels, self._children.lend(self._priority(job, owner)) as child:
                reserve_pixels = self._pixel_reserver(pixels, owner, check_wanted)
                return _follow(child, job, on_views, on_hashes, reserve_pixels, check_wanted, storage)

        # Always in the order disk, file, slot, pixels, so that no two jobs wait for each other.
        with (
            self._file_memory.reserve(file_memory, owner, check_worth_waiting),
            self._slots.reserve(1, _HEAVY_WORK if job.is_heavy else owner, check_worth_waiting),
        ):
            if isinstance(result := in_a_live_child(run_in_a_child), Exception):
                raise result
            return result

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


def _follow(
    child: Child,
    job: Job,
    on_views: Callable[[ViewSet], object],
    on_hashes: Callable[[list[PictureHash]], object],
    reserve_pixels: Callable[[int], None],
    check_wanted: Callable[[], object],
    storage: Storage | None,
) -> Rendition | Exception:
    """Return a job's last message, and grant what it asks for on the way."""
    memory = MEMORY_FOR_ANY_JOB + min(job.bytes_in_memory * MEMORY_FOR_EACH_BYTE, FILE_MEMORY)
    seconds = CPU_SECONDS_FOR_ANY_JOB + job.length / MIB * CPU_SECONDS_FOR_EACH_MIB
    watch = Watch(child, memory, seconds, check_wanted)
    watch.left_over = max(0, child.memory() - MEMORY_OF_A_NEW_CHILD)
    watch.longest_seconds = job.longest_seconds
    messages = watch.messages(job)
    while not isinstance(message := next(messages), Rendition | Exception):
        match message:
            case MemoryWanted(amount):
                if amount > max(watch.memory_cap - memory, PIXEL_MEMORY_FOR_ANY_JOB):
                    reserve_pixels(amount)
                    watch.memory_cap = memory + amount
                child.send(message)
            case TimeWanted(more):
                watch.cpu_seconds += more
            case BlockWanted(file, number) if storage:
                child.send(Block(number, storage.read_block(file, number)))
            case Block(number, content) if storage:
                storage.write_block(number, content)
                child.send(BlockStored())
            case ViewSet():
                on_views(message)
            case Hashed(pictures):
                on_hashes(pictures)
    return message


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
