"""The sandbox children that read pictures. They need the models, so they have a template of their own."""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cache

from shared.capacity import Capacity
from shared.formats.model import MIB
from shared.formats.picture_text import Models, PictureJob, PictureText
from shared.formats.sandbox.children import Children, children_for
from shared.formats.sandbox.failures import BadAnswer
from shared.formats.sandbox.memory import instance_memory
from shared.formats.sandbox.messages import Answer, Bug, FormatBug, Needs
from shared.formats.sandbox.watch import Watch, in_a_live_child

# Besides the models, a quick look takes 70 MiB, a phone's screen 120, and a desktop's 300.
FIRST_GRANT, MEMORY_CAP = 128 * MIB, 550 * MIB
# Enough to find the lines, and to read the last one that is begun.
CPU_SECONDS_BESIDES_THE_LINES = 15
LARGEST_ANSWER = MIB


class ReadingPool:
    """Every picture gets a quick look in one lane, and those that have words are read in another.

    So a photo never waits for somebody's screenshots.
    """

    def __init__(self, models: Models | None) -> None:
        self.models = models
        self._children = children_for("shared.formats.picture_text.reading:prepare", models)
        self._quick, self._close = _Lane(self._children), _Lane(self._children)

    def warm(self) -> None:
        """Start loading the models, so that they are there when a picture arrives."""
        self._children.warm()

    def read(self, job: PictureJob, owner: str, check_wanted: Callable[[], object]) -> PictureText:
        """Read a picture in a child.

        This raises `JobStopped`, `FormatBug`, `Busy`, `ChildKilled`, or what `check_wanted` does.
        """
        text = self._quick.read(replace(job, is_quick=True), owner, check_wanted)
        return self._close.read(job, owner, check_wanted) if text.needs_close_look else text

    def close(self) -> None:
        self._children.close()


class _Lane:
    """Reads one picture at a time, for each owner in turn."""

    def __init__(self, children: Children) -> None:
        self._children = children
        # The first lets only one picture of each owner into the queue of the second.
        self._place_in_queue, self._turn = Capacity(sys.maxsize, share=1), Capacity(1)

    def read(self, job: PictureJob, owner: str, check_wanted: Callable[[], object]) -> PictureText:
        def read_in_a_child() -> Answer:
            with self._children.lend(Needs()) as child:
                seconds = job.seconds + CPU_SECONDS_BESIDES_THE_LINES
                return next(
                    Watch(child, grant, MEMORY_CAP, seconds, check_wanted).answers(job, LARGEST_ANSWER)
                )

        with (
            self._place_in_queue.reserve(1, owner, check_wanted),
            self._turn.reserve(1, owner, check_wanted),
            instance_memory().grant(is_brief=True) as grant,
        ):
            grant.enlarge(FIRST_GRANT, check_wanted)
            answer = in_a_live_child(read_in_a_child)
        if isinstance(answer, PictureText):
            return answer
        raise FormatBug(answer.traceback) if isinstance(answer, Bug) else BadAnswer("it is out of turn")


@cache
def reading_pool(models: Models | None) -> ReadingPool:
    """Return the one pool of this process. Without models it reads only QR codes."""
    return ReadingPool(models)
