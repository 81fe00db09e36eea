"""The pool of sandbox children that decode files: who gets one, and within which limits."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import cache
from pathlib import Path

from shared.capacity import Capacity
from shared.errors import Busy
from shared.formats import images
from shared.formats.model import MIB, ImageTooLarge, PictureHash, Rendition, Undecodable, ViewSet
from shared.formats.sandbox.answer_rules import AnswerRules
from shared.formats.sandbox.child import Child
from shared.formats.sandbox.children import children_for
from shared.formats.sandbox.disk import Disk
from shared.formats.sandbox.failures import DiskFull
from shared.formats.sandbox.memory import LARGEST_JOB_MEMORY, Grant, instance_memory
from shared.formats.sandbox.messages import (
    Block,
    BlockStored,
    BlockWanted,
    Bug,
    Confinement,
    Damaged,
    FormatBug,
    Hashed,
    Job,
    MemoryWanted,
    Needs,
    NoSpace,
    TimeWanted,
    TooLarge,
)
from shared.formats.sandbox.stored import Storage
from shared.formats.sandbox.watch import Watch, in_a_live_child

SLOTS = 3
# One slot is always left for other users, however many costly files one user sends.
SLOTS_FOR_ONE_OWNER = 2
# Heavy jobs count as one owner's, so they too always leave a slot, and use up nobody's share.
_HEAVY_WORK = ""
# A waiting job holds one of the host's threads, and a message of its queue's batch, which others may need.
LONGEST_WAIT_FOR_A_SLOT_SECONDS = 10

# A job is stopped at this cap, which covers the pixels of a phone's 12 MP photo in any format.
MEMORY_FOR_ANY_JOB, PIXEL_MEMORY_FOR_ANY_JOB = 320 * MIB, 200 * MIB
# Most take far less, so this is all that one is granted before it has asked for more, or has grown.
FIRST_GRANT = 64 * MIB
# A file is held several times over: as it came, stripped, as the decoder's objects, and on its way back.
MEMORY_FOR_EACH_BYTE, MOST_FILE_MEMORY = 6, 512 * MIB
# The views and the rendition together. A picture of 120 MP can make a PNG of 480 MB.
LARGEST_ANSWERS = 512 * MIB
# The app's own allowance covers a photo's results while they are checked.
_UNCOUNTED_ANSWERS = 4 * MIB
# A muxer is stopped only once it has passed its room.
_DISK_MARGIN = 32 * MIB

# The deadline counts the child's CPU time, so that a busy instance holds no sound file.
CPU_SECONDS_FOR_ANY_JOB, CPU_SECONDS_FOR_EACH_MIB = 15, 1
# Frames, pages and members earn more, but never past this, whatever a file declares.
MOST_CPU_SECONDS_FOR_ANY_JOB, MOST_CPU_SECONDS_FOR_EACH_KIB = 30, 1

# A template prepares for this one as it starts, since most files are pictures.
_USUAL_EXTRACTOR = images.FORMAT.extractor

_Outcome = Rendition | Damaged | TooLarge | Bug


class Sandbox:
    def __init__(self) -> None:
        self.disk = Disk()
        self._slots = Capacity(SLOTS, SLOTS_FOR_ONE_OWNER)
        self._children = children_for("shared.formats.sandbox.running:prepare", _USUAL_EXTRACTOR)

    def warm(self) -> None:
        """Start loading the usual decoders, so that they are there when a file arrives."""
        self._children.warm()

    def confinement(self) -> Confinement:
        """Return the mechanisms that confine the children here, as the sandbox has found by trying each."""
        return in_a_live_child(self._children.confinement)

    @property
    def disk_for_one_job(self) -> int:
        return self.disk.for_one_job

    def reserve_disk(
        self, amount: int, owner: str, check_wanted: Callable[[], object], *, is_heavy: bool = False
    ) -> AbstractContextManager[None]:
        """Reserve room on the temporary disk, before `run`. Raise `Busy` if none comes free."""
        return self.disk.reserve(
            amount, _HEAVY_WORK if is_heavy else owner, for_a_while(check_wanted, "no room on its disk")
        )

    def temporary_folder(self) -> AbstractContextManager[Path]:
        """Make a folder for the length of a block. If this host is killed, the next one removes it."""
        return self.disk.temporary_folder()

    def run(
        self,
        job: Job,
        owner: str,
        on_views: Callable[[ViewSet], object],
        check_wanted: Callable[[], object],
        on_hashes: Callable[[list[PictureHash]], object] = lambda _: None,
        storage: Storage | None = None,
        results_kept: ExitStack | None = None,
    ) -> Rendition:
        """Run a job in a child, pass on its views and their hashes once they exist, and return its rendition.

        `check_wanted` is called while the job waits or runs, and ends the job by raising. The file's own
        faults are `JobStopped`, `FormatBug`, `Undecodable` and `ImageTooLarge`. `Busy`, `ChildKilled` and
        `DiskFull` call for another try. A stored job needs `storage`, and ends with whatever that raises.
        The memory of the results is counted until `results_kept` is closed.
        """
        rules, answered_bytes = AnswerRules(job), 0
        file = job.content if isinstance(job.content, Path) else None
        needs = Needs(file, job.folder, None if job.extractor == _USUAL_EXTRACTOR else job.extractor)

        def run_in_a_child() -> _Outcome:
            nonlocal answered_bytes
            # Other work goes first if this job is long, or if its owner has more that wait for a slot.
            gives_way = job.is_heavy or self._slots.has_waiting(owner)
            with self._children.lend(needs, gives_way=gives_way) as child:
                watch = _watch(child, grant, job, check_wanted)
                outcome = _follow(child, watch, job, rules, on_views, on_hashes, storage)
                answered_bytes = watch.answered_bytes
                return outcome

        # Always in the order disk, slot, memory, so that no two jobs wait for each other.
        slot = self._slots.reserve(
            1, _HEAVY_WORK if job.is_heavy else owner, for_a_while(check_wanted, "no slot")
        )
        with slot, ExitStack() as own:
            grant = (results_kept or own).enter_context(instance_memory().grant())
            try:
                grant.enlarge(FIRST_GRANT + _file_memory(job), for_a_while(check_wanted, "no memory"))
                return _rendition_of(in_a_live_child(run_in_a_child), rules)
            finally:
                grant.keep(max(0, answered_bytes - _UNCOUNTED_ANSWERS))

    def close(self) -> None:
        self._children.close()


def _file_memory(job: Job) -> int:
    return min(job.bytes_in_memory * MEMORY_FOR_EACH_BYTE, MOST_FILE_MEMORY)


def _watch(child: Child, grant: Grant, job: Job, check_wanted: Callable[[], object]) -> Watch:
    seconds = CPU_SECONDS_FOR_ANY_JOB + job.length / MIB * CPU_SECONDS_FOR_EACH_MIB
    watch = Watch(child, grant, MEMORY_FOR_ANY_JOB + _file_memory(job), seconds, check_wanted)
    watch.longest_seconds = job.longest_seconds
    watch.folder, watch.folder_cap = job.folder, job.length + job.room + _DISK_MARGIN
    return watch


def _follow(
    child: Child,
    watch: Watch,
    job: Job,
    rules: AnswerRules,
    on_views: Callable[[ViewSet], object],
    on_hashes: Callable[[list[PictureHash]], object],
    storage: Storage | None,
) -> _Outcome:
    """Return a job's last answer, and grant what it asks for on the way."""
    first_cap, file_memory = watch.memory_cap, _file_memory(job)
    most_seconds = MOST_CPU_SECONDS_FOR_ANY_JOB + job.length / 1024 * MOST_CPU_SECONDS_FOR_EACH_KIB
    answers = watch.answers(job, LARGEST_ANSWERS)
    while True:
        rules.check(answer := next(answers))
        match answer:
            case MemoryWanted(amount):
                watch.make_room(FIRST_GRANT + file_memory + amount)
                if amount > max(watch.memory_cap - first_cap, PIXEL_MEMORY_FOR_ANY_JOB):
                    watch.memory_cap = min(first_cap + amount, LARGEST_JOB_MEMORY)
                child.send(answer)
            case TimeWanted(more):
                watch.cpu_seconds = min(watch.cpu_seconds + more, most_seconds)
            case BlockWanted(file, number) if storage:
                child.send(Block(number, storage.read_block(file, number)))
            case Block(number, content) if storage:
                storage.write_block(number, content)
                child.send(BlockStored())
            case ViewSet():
                on_views(answer)
            case Hashed(pictures):
                on_hashes(pictures)
            case NoSpace():
                raise DiskFull
            case Rendition() | Damaged() | TooLarge() | Bug():
                return answer


def _rendition_of(outcome: _Outcome, rules: AnswerRules) -> Rendition:
    """Return the rendition, or raise what the format raised."""
    match outcome:
        case Rendition():
            rules.check_copy(outcome)
            return outcome
        case Damaged():
            if outcome.rendition:
                rules.check_copy(outcome.rendition)
            damage = Undecodable(outcome.cause)
            damage.detail, damage.views, damage.rendition = outcome.detail, outcome.views, outcome.rendition
            raise damage
        case TooLarge():
            raise ImageTooLarge(outcome.cause)
    raise FormatBug(outcome.traceback)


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
