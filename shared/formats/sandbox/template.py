"""The host's handle on a template, which `forking` describes."""

import os
import threading
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import partial
from multiprocessing import Pipe
from multiprocessing.reduction import send_handle

import psutil

from shared.errors import Busy
from shared.formats.sandbox import processes
from shared.formats.sandbox.child import Child
from shared.formats.sandbox.failures import NeverStarted
from shared.formats.sandbox.messages import Confinement, Needs, Reap

# Loading takes a second or two of CPU time.
_LONGEST_SILENCE_SECONDS = 120
_LONGEST_NUMBER = 20


class Template:
    """`confinement` and `new_child` raise `NeverStarted` if the template has died."""

    def __init__(self, preparation: str, arguments: Sequence[object]) -> None:
        self._lock = threading.RLock()
        self._connection, its_end = Pipe()
        self._connection.send(arguments)
        with its_end:
            self._process = processes.start("template", preparation, its_end.fileno())
        assert self._process.stderr
        self._printed = processes.LastOutput(self._process.stderr)
        self._confinement: Confinement | None = None
        self._spare: Child | None = None

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def confinement(self) -> Confinement:
        """Wait until the template has loaded, and return what confines its children."""
        with self._lock:
            if self._confinement is None:
                self._confinement = Confinement(self._ask(None))
            return self._confinement

    def new_child(self, needs: Needs) -> Child:
        """Return a child that has never had a job."""
        return (needs == Needs() and self._take_spare()) or self._fork(needs)

    def fork_spare(self) -> None:
        """Have a child ready for the next job that has no special needs, which saves it about 8 ms."""
        with self._lock, suppress(NeverStarted, Busy, OSError):  # That job will meet the failure itself.
            self._spare = self._spare or self._fork(Needs())

    def close(self) -> None:
        """End the template, and so its children."""
        self._process.kill()
        self._process.wait()
        with self._lock:
            self._connection.close()
        if spare := self._take_spare():
            spare.end()

    def _take_spare(self) -> Child | None:
        with self._lock:
            spare, self._spare = self._spare, None
            return spare

    def _fork(self, needs: Needs) -> Child:
        self.confinement()
        with ExitStack() as its_ends, ExitStack() as our_ends:
            pipes = [os.pipe() for _ in range(3)]
            theirs = [pipes[0][0], pipes[1][1], pipes[2][1]]
            for end in theirs:
                its_ends.callback(os.close, end)
            stdin = our_ends.enter_context(os.fdopen(pipes[0][1], "wb"))
            stdout, stderr = (our_ends.enter_context(os.fdopen(end, "rb")) for end, _ in pipes[1:])
            if not (pid := self._ask(needs, theirs)):
                raise Busy("The sandbox", "the system has no room for another process")
            try:
                child = Child(psutil.Process(pid), stdin, stdout, stderr, partial(self._reap, pid))
            except psutil.NoSuchProcess:
                raise NeverStarted("it ended with its template") from None
            our_ends.pop_all()
            return child

    def _reap(self, pid: int) -> int | None:
        with suppress(NeverStarted):
            return self._ask(Reap(pid))
        return None

    def _ask(self, request: Needs | Reap | None, handles: Sequence[int] = ()) -> int:
        with self._lock:
            with suppress(OSError, EOFError):
                if request:
                    self._connection.send(request)
                for handle in handles:
                    send_handle(self._connection, handle, self._process.pid)
                if self._connection.poll(_LONGEST_SILENCE_SECONDS):
                    return int(self._connection.recv_bytes(_LONGEST_NUMBER))
            self.close()
        raise NeverStarted(f"its template ended with code {self._process.returncode} {self._printed.wait()}")
