"""Starts sandbox children, lends them to jobs, and keeps them for the next."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from enum import Enum, auto

from shared.formats.sandbox.child import Child


class Priority(Enum):
    """A child's priority cannot be raised again, so each has children of its own."""

    NORMAL = auto()
    LOW = auto()


class Children:
    def __init__(self, new_child: Callable[[], Child], most: int, largest_idle: int) -> None:
        self._new_child, self._most, self._largest_idle = new_child, most, largest_idle
        self._lock = threading.Lock()
        self._idle: dict[Priority, list[Child]] = {priority: [] for priority in Priority}
        self._lent: Counter[Priority] = Counter()

    def warm(self) -> None:
        """Start a child if none is or will soon be idle, so that it is loaded when a file arrives."""
        with self._lock, suppress(OSError):  # The job that needs the child will report the failure.
            if not (self._idle[Priority.NORMAL] or self._lent[Priority.NORMAL]):
                self._idle[Priority.NORMAL].append(self._start())

    @contextmanager
    def lend(self, priority: Priority) -> Iterator[Child]:
        """Lend a child, which is kept for another job only if the block ends normally."""
        with self._lock:
            child = self._take(priority)
            self._lent[priority] += 1
        is_reusable = False
        try:
            yield child
            is_reusable = child.memory() <= self._largest_idle
        finally:
            if is_reusable:
                child.forget_output()
            else:
                child.kill()
            with self._lock:
                self._lent[priority] -= 1
                self._idle[priority] += [child] if is_reusable else []
            if priority is Priority.NORMAL:
                self.warm()

    def close(self) -> None:
        """End the idle children."""
        with self._lock:
            for idle in self._idle.values():
                while idle:
                    idle.pop().kill()

    def _take(self, priority: Priority) -> Child:
        if self._idle[priority]:
            return self._idle[priority].pop()
        if priority is Priority.NORMAL:
            return self._start()
        # The last loaded child is left for somebody's photo.
        spare = self._idle[Priority.NORMAL]
        child = spare.pop(0) if len(spare) > 1 else self._start()
        child.lower_priority()
        return child

    def _start(self) -> Child:
        count = self._lent.total() + sum(map(len, self._idle.values()))
        if count >= self._most and self._idle[Priority.LOW]:
            self._idle[Priority.LOW].pop(0).kill()
        return self._new_child()
