"""The sandbox children that read pictures. They keep their models, so they are apart from the decoders."""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cache

from shared.capacity import Capacity
from shared.formats.model import MIB
from shared.formats.picture_text import Models, PictureJob, PictureText
from shared.formats.sandbox.child import Child
from shared.formats.sandbox.children import Children, Priority
from shared.formats.sandbox.watch import Watch, in_a_live_child

# A child takes 130 MiB with its models, 250 MiB once it has read a phone's screen, and 420 after a desktop's.
MEMORY_CAP, LARGEST_IDLE_CHILD = 550 * MIB, 350 * MIB
# Enough to load the models, to find the lines, and to read the last one that is begun.
CPU_SECONDS_BESIDES_THE_LINES = 15


class ReadingPool:
    """One child takes a quick look at every picture, and another reads those that have words.

    So a photo never waits for somebody's screenshots.
    """

    def __init__(self, models: Models | None) -> None:
        self.models = models
        self._quick, self._close = _SharedChild(models), _SharedChild(models)

    def warm(self) -> None:
        """Start the first child, so that it is loaded when a picture arrives."""
        self._quick.children.warm()

    def read(self, job: PictureJob, owner: str, check_wanted: Callable[[], object]) -> PictureText:
        """Read a picture in a child. This raises `JobStopped`, `FormatBug`, or what `check_wanted` does."""
        text = self._quick.read(replace(job, is_quick=True), owner, check_wanted)
        return self._close.read(job, owner, check_wanted) if text.needs_close_look else text

    def close(self) -> None:
        """End the idle children."""
        self._quick.children.close()
        self._close.children.close()


class _SharedChild:
    """A child that reads one picture at a time, for each owner in turn."""

    def __init__(self, models: Models | None) -> None:
        self.children = Children(self._new_child, 1, LARGEST_IDLE_CHILD)
        self._models = models
        # The first lets only one picture of each owner into the queue of the second.
        self._place_in_queue, self._turn = Capacity(sys.maxsize, share=1), Capacity(1)

    def read(self, job: PictureJob, owner: str, check_wanted: Callable[[], object]) -> PictureText:
        def read_in_a_child() -> object:
            with self.children.lend(Priority.NORMAL) as child:
                seconds = job.seconds + CPU_SECONDS_BESIDES_THE_LINES
                return next(Watch(child, MEMORY_CAP, seconds, check_wanted).messages(job))

        with self._place_in_queue.reserve(1, owner, check_wanted), self._turn.reserve(1, owner, check_wanted):
            answer = in_a_live_child(read_in_a_child)
        if isinstance(answer, Exception):
            raise answer
        assert isinstance(answer, PictureText)
        return answer

    def _new_child(self) -> Child:
        child = Child(["shared.formats.picture_text.reading"])
        if self._models:
            child.send(self._models)
        return child


@cache
def reading_pool(models: Models | None) -> ReadingPool:
    """Return the one pool of this process. Without models it reads only QR codes."""
    return ReadingPool(models)
