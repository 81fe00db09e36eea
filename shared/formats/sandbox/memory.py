"""The one budget for an instance's memory, and the grants that jobs take from it."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache

from shared.capacity import CHECK_SECONDS, Capacity
from shared.errors import Busy
from shared.formats.model import MIB

# An instance has 2,048 MiB, and the Functions host needs the rest.
INSTANCE_MEMORY = 1700 * MIB
# The app's own process, with the small files that it is working on.
APP_MEMORY = 200 * MIB
# The two templates, with every decoder and the models.
TEMPLATE_MEMORY = 250 * MIB
# Large requests take turns at this. One takes up to three times the size of its body.
REQUEST_BODY_MEMORY = 300 * MIB
JOB_MEMORY = INSTANCE_MEMORY - APP_MEMORY - TEMPLATE_MEMORY - REQUEST_BODY_MEMORY
# A phone's photo takes less in any format. The larger jobs together leave this much.
SMALL_JOB_MEMORY = 300 * MIB
LARGE_JOBS_MEMORY = JOB_MEMORY - SMALL_JOB_MEMORY
# A job that needs more than that borrows the requests' memory, and only then that of the small jobs.
LARGEST_JOB_MEMORY = JOB_MEMORY + REQUEST_BODY_MEMORY


class MemoryBudget:
    """A job starts with a small grant, and enlarges it as it learns what it needs.

    Small requests go first, and large ones in their order. If the jobs that wait hold so much that none of
    them could ever go on, the youngest gets `Busy`.
    """

    def __init__(self) -> None:
        self.request_bodies = Capacity(REQUEST_BODY_MEMORY)
        self._grants: list[Grant] = []
        self._changed = threading.Condition()

    @contextmanager
    def grant(self, *, is_brief: bool = False) -> Iterator["Grant"]:
        """Open an empty grant. One that `is_brief` lasts for seconds, and never counts as large."""
        grant = Grant(self, is_brief)
        with self._changed:
            self._grants.append(grant)
        try:
            yield grant
        finally:
            grant.keep(0)
            with self._changed:
                self._grants.remove(grant)

    def enlarge(self, grant: "Grant", amount: int, check_wanted: Callable[[], object]) -> None:
        with self._changed:
            grant.wanted = amount
            self._changed.notify_all()
            try:
                while self._next() is not grant:
                    if self._must_give_up() is grant:
                        raise Busy("The sandbox", "other files need its memory")
                    check_wanted()
                    self._changed.wait(CHECK_SECONDS)
                grant.held = amount
            finally:
                grant.wanted = 0
                self._changed.notify_all()

    def reduce(self, grant: "Grant", amount: int) -> None:
        with self._changed:
            grant.held, grant.is_at_work = min(amount, grant.held), False
            self._changed.notify_all()

    def _next(self) -> "Grant | None":
        is_behind_a_large_one = False
        for grant in sorted(self._waiting(), key=lambda each: each.is_large(each.wanted)):
            is_in_turn = not is_behind_a_large_one or grant.is_large(grant.held)
            if is_in_turn and _fits(grant, self._grants):
                return grant
            is_behind_a_large_one |= grant.is_large(grant.wanted) and self._will_fit(grant)
        return None

    def _must_give_up(self) -> "Grant | None":
        waiting = self._waiting()
        if any(map(self._will_fit, waiting)):
            return None
        return ([grant for grant in waiting if grant.held] or waiting)[-1]

    def _will_fit(self, grant: "Grant") -> bool:
        """Return whether there is room once the running jobs have ended. Nothing else is sure to end."""
        return _fits(grant, [each for each in self._grants if each.wanted or not each.is_at_work])

    def _waiting(self) -> list["Grant"]:
        return [grant for grant in self._grants if grant.wanted]


class Grant:
    def __init__(self, budget: MemoryBudget, is_brief: bool) -> None:
        self.size = 0
        """What the job may use, with what it has borrowed."""
        self.held = self.wanted = 0
        self.is_at_work = True
        self._budget, self._is_brief, self._loan = budget, is_brief, ExitStack()

    def enlarge(self, size: int, check_wanted: Callable[[], object]) -> None:
        """Wait until the job may use this much, calling `check_wanted` meanwhile. This may raise `Busy`."""
        if (size := min(size, LARGEST_JOB_MEMORY)) <= self.size:
            return
        borrowed = min(max(0, size - LARGE_JOBS_MEMORY), REQUEST_BODY_MEMORY)
        if size - borrowed > self.held:
            self._budget.enlarge(self, size - borrowed, check_wanted)
        if borrowed:
            self._loan.close()
            self._loan.enter_context(self._budget.request_bodies.reserve(borrowed, "", check_wanted))
        self.size = size

    def keep(self, size: int) -> None:
        """End the job, but go on counting this much, for the results that the host still holds."""
        self._loan.close()
        self._budget.reduce(self, size)

    def is_large(self, amount: int) -> bool:
        return self.is_at_work and not self._is_brief and amount > SMALL_JOB_MEMORY


def _fits(grant: Grant, beside: Sequence[Grant]) -> bool:
    others = [each for each in beside if each is not grant]
    large = sum(each.held for each in others if each.is_large(each.held))
    if large and grant.is_large(grant.wanted) and large + grant.wanted > LARGE_JOBS_MEMORY:
        return False
    return sum(each.held for each in others) + grant.wanted <= JOB_MEMORY


@cache
def instance_memory() -> MemoryBudget:
    return MemoryBudget()
