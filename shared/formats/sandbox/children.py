"""Where a job gets its child."""

import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Protocol

import psutil

from shared.formats.model import MIB
from shared.formats.sandbox import processes
from shared.formats.sandbox.child import Child
from shared.formats.sandbox.messages import Confinement, Needs
from shared.formats.sandbox.template import Template

# A child that has grown past this is replaced, which is the one sure way to get its memory back.
_LARGEST_IDLE_CHILD = 350 * MIB


class Children(Protocol):
    def warm(self) -> None:
        """Start loading what the children need, so that it is there when a file arrives."""

    def confinement(self) -> Confinement: ...

    def lend(self, needs: Needs, *, gives_way: bool = False) -> AbstractContextManager[Child]:
        """Lend a child for one job. One that `gives_way` has a lower priority."""

    def close(self) -> None: ...


def children_for(preparation: str, *arguments: object) -> Children:
    """`preparation` names the function that loads what their jobs need."""
    return (ForkedChildren if sys.platform == "linux" else ReusedChildren)(preparation, *arguments)


class ForkedChildren:
    """A new, confined child for each job."""

    def __init__(self, preparation: str, *arguments: object) -> None:
        self._preparation, self._arguments = preparation, arguments
        self._lock = threading.Lock()
        self._template: Template | None = None

    def warm(self) -> None:
        with suppress(OSError):  # The job that needs a child will report the failure.
            self._live_template()

    def confinement(self) -> Confinement:
        return self._live_template().confinement()

    @contextmanager
    def lend(self, needs: Needs, *, gives_way: bool = False) -> Iterator[Child]:
        template = self._live_template()
        child = template.new_child(needs)
        try:
            if gives_way:
                child.lower_priority()
            yield child
        finally:
            child.end()
            template.fork_spare()

    def close(self) -> None:
        with self._lock:
            if self._template:
                self._template.close()

    def _live_template(self) -> Template:
        with self._lock:
            if self._template and not self._template.is_alive:
                self._template.close()
                self._template = None
            self._template = self._template or Template(self._preparation, self._arguments)
            return self._template


class ReusedChildren:
    """For development on macOS and Windows, which have no safe fork. Nothing confines these children."""

    def __init__(self, preparation: str, *arguments: object) -> None:
        self._preparation, self._arguments = preparation, arguments
        self._lock = threading.Lock()
        self._idle: list[Child] = []

    def warm(self) -> None:
        with self._lock, suppress(OSError):
            self._idle = self._idle or [self._start()]

    def confinement(self) -> Confinement:
        return Confinement(0)

    @contextmanager
    def lend(self, needs: Needs, *, gives_way: bool = False) -> Iterator[Child]:
        with self._lock:
            child = self._idle.pop() if self._idle and not gives_way else self._start()
        is_reusable = False
        try:
            if gives_way:
                child.lower_priority()
            yield child
            is_reusable = not gives_way and child.memory() <= _LARGEST_IDLE_CHILD
        finally:
            if is_reusable:
                with self._lock:
                    self._idle.append(child)
            else:
                child.end()

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().end()

    def _start(self) -> Child:
        process = processes.start("child", self._preparation, subprocess.PIPE)
        assert process.stdin and process.stdout and process.stderr
        child = Child(
            psutil.Process(process.pid), process.stdin, process.stdout, process.stderr, process.wait
        )
        child.send(self._arguments)
        return child
