"""The host's handle on one sandbox child."""

import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import IO

import psutil

from shared.formats.sandbox import messages
from shared.formats.sandbox.messages import Answer
from shared.formats.sandbox.parsing import AnswerReader
from shared.formats.sandbox.processes import LastOutput

_NICENESS = 10
# A process does not get these by a fault of its own.
_SENT_BY_OTHERS = {getattr(signal, f"SIG{name}", None) for name in ("KILL", "TERM", "HUP", "QUIT")}


class ChildDied(Exception):
    """The message says how it ended, and quotes the last that it printed."""

    def __init__(self, exit_code: int | None, printed: str) -> None:
        if exit_code is None:
            how = "the end of its template"
        else:
            how = f"signal {-exit_code}" if exit_code < 0 else f"exit code {exit_code}"
        super().__init__(f"{how} {printed}".strip())
        self.was_killed = exit_code is None or -exit_code in _SENT_BY_OTHERS


@dataclass(frozen=True)
class _Listen:
    most_bytes: int


class Child:
    """Its pipes are served by a thread, so a child that neither reads nor writes cannot hold up its watch.

    An answer is read only when one is asked for, so a child cannot fill the host's memory either.
    """

    def __init__(
        self,
        process: psutil.Process,
        stdin: IO[bytes],
        stdout: IO[bytes],
        stderr: IO[bytes],
        reap: Callable[[], int | None],
    ) -> None:
        self._process, self._reap, self._printed = process, reap, LastOutput(stderr)
        self._answers = AnswerReader(stdout)
        self._orders: SimpleQueue[object] = SimpleQueue()
        self._inbox: SimpleQueue[Answer | Exception] = SimpleQueue()
        self._death: ChildDied | None = None
        threading.Thread(target=self._serve_pipes, args=(stdin, stdout), daemon=True).start()

    def send(self, message: object) -> None:
        """If the child is dead, the next `receive` says so."""
        self._orders.put(message)

    def listen(self, most_bytes: int) -> None:
        """Have one answer read."""
        self._orders.put(_Listen(most_bytes))

    def receive(self, timeout: float) -> Answer | None:
        """Return that answer, or None if it has not come in time. This raises `ChildDied` or `BadAnswer`."""
        try:
            answer = self._inbox.get(timeout=timeout)
        except Empty:
            return None
        if isinstance(answer, Exception):
            raise self.end() if isinstance(answer, EOFError) else answer
        return answer

    @property
    def answer_length(self) -> int:
        """The bytes of the answer that is being read, or else of the last one."""
        return self._answers.length

    def memory(self) -> int:
        """Return the bytes that the process holds in RAM."""
        with suppress(psutil.Error):
            return sum(process.memory_info().rss for process in self._processes())
        return 0

    def cpu_seconds(self) -> float:
        with suppress(psutil.Error):
            return sum(sum(process.cpu_times()[:2]) for process in self._processes())
        return 0

    def is_runnable(self) -> bool:
        """Return whether it is using a core, or waiting for one."""
        with suppress(psutil.Error):
            return sys.platform == "linux" and self._process.status() == psutil.STATUS_RUNNING
        return False

    def lower_priority(self) -> None:
        """Let other processes go first. Only root could undo this."""
        with suppress(psutil.Error):
            self._process.nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", _NICENESS))

    def pause(self) -> None:
        self._for_each_process(psutil.Process.suspend)

    def resume(self) -> None:
        self._for_each_process(psutil.Process.resume)

    def end(self) -> ChildDied:
        """End the process unless it has ended, and say how it did, once its memory is free."""
        if not self._death:
            self._for_each_process(psutil.Process.kill)
            self._orders.put(None)
            printed = self._printed.wait()
            self._death = ChildDied(self._reap(), printed)
        return self._death

    def _for_each_process(self, action: Callable[[psutil.Process], None]) -> None:
        with suppress(psutil.Error):
            for process in self._processes():
                action(process)

    def _processes(self) -> list[psutil.Process]:
        # On Windows, a virtual environment's python.exe only launches the real one.
        return [*self._process.children(), self._process] if os.name == "nt" else [self._process]

    def _serve_pipes(self, stdin: IO[bytes], stdout: IO[bytes]) -> None:
        with suppress(OSError), stdout, stdin:
            while (order := self._orders.get()) is not None:
                try:
                    if isinstance(order, _Listen):
                        self._inbox.put(self._answers.read(order.most_bytes))
                    else:
                        with suppress(OSError):
                            messages.send(stdin, order)
                except Exception as error:
                    self._inbox.put(error)
