"""The sandbox children that read pictures. They keep their models, so they are apart from the decoders."""

from collections.abc import Callable
from functools import cache

from shared.capacity import Capacity
from shared.formats.model import MIB
from shared.formats.picture_text import Models, PictureJob, PictureText
from shared.formats.sandbox.child import Child
from shared.formats.sandbox.children import Children, Priority
from shared.formats.sandbox.watch import Watch, in_a_live_child

# An owner gets one, for one picture at a time. So a flood of screenshots leaves one for others.
SLOTS = 2
# A child takes 130 MiB with its models, 280 MiB once it has read a phone's screen, and 450 after a desktop's.
MEMORY_CAP, LARGEST_IDLE_CHILD = 550 * MIB, 350 * MIB
# Enough to load the models, to find the lines, and to read the last one that is begun.
CPU_SECONDS_BESIDES_THE_LINES = 15


class ReadingPool:
    def __init__(self, models: Models | None) -> None:
        self.models = models
        self._slots = Capacity(SLOTS, share=1)
        self._children = Children(self._new_child, SLOTS, LARGEST_IDLE_CHILD)

    def warm(self) -> None:
        """Start a child if none is or will soon be idle, so that it is loaded when a picture arrives."""
        self._children.warm()

    def read(self, job: PictureJob, owner: str, check_wanted: Callable[[], object]) -> PictureText:
        """Read a picture in a child. This raises `JobStopped`, `FormatBug`, or what `check_wanted` does."""

        def read_in_a_child() -> object:
            priority = Priority.LOW if self._slots.has_waiting(owner) else Priority.NORMAL
            with self._children.lend(priority) as child:
                seconds = job.seconds + CPU_SECONDS_BESIDES_THE_LINES
                return next(Watch(child, MEMORY_CAP, seconds, check_wanted).messages(job))

        with self._slots.reserve(1, owner, check_wanted):
            answer = in_a_live_child(read_in_a_child)
        if isinstance(answer, Exception):
            raise answer
        assert isinstance(answer, PictureText)
        return answer

    def close(self) -> None:
        """End the idle children."""
        self._children.close()

    def _new_child(self) -> Child:
        child = Child(["shared.formats.picture_text.reading"])
        if self.models:
            child.send(self.models)
        return child


@cache
def reading_pool(models: Models | None) -> ReadingPool:
    """Return the one pool of this process. Without models it reads only QR codes."""
    return ReadingPool(models)
