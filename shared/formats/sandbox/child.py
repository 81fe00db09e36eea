"""The host's handle on one sandbox child."""

import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue

import psutil

from shared.formats.sandbox import messages

_APP_ROOT = Path(__file__).parents[3]
# All that a child gets of the host's environment, where the app's settings and secrets are.
_INHERITED_VARIABLES = ("LD_LIBRARY_PATH", "PYTHONHOME", "SYSTEMROOT", "TMPDIR", "TEMP", "TMP")
_LONGEST_OUTPUT_QUOTED = 2000
_NICENESS = 10


class ChildDied(Exception):
    """The message says how it ended, and quotes the last that it printed."""


class Child:
    """Starts a process, which imports the given names and then waits for jobs."""

    def __init__(self, to_import: Iterable[str]) -> None:
        self._inbox: SimpleQueue[object] = SimpleQueue()
        self._printed = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        command = [sys.executable, "-P", "-m", __package__, str(os.getpid()), *to_import]
        started: SimpleQueue[psutil.Popen | Exception] = SimpleQueue()
        threading.Thread(target=self._start_and_listen, args=(command, started), daemon=True).start()
        if isinstance(result := started.get(), Exception):
            raise result
        self._process = result

    def send(self, message: object) -> None:
        # If the child is dead, the next `receive` says so.
        with suppress(OSError, ValueError):
            messages.send(self._process.stdin, message)

    def receive(self, timeout: float) -> object:
        """Return the next message, or None if none comes in time. Raise `ChildDied` if none ever will."""
        try:
            message = self._inbox.get(timeout=timeout)
        except Empty:
            return None
        if message is None:
            raise ChildDied(self._cause_of_death())
        return message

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

    def forget_output(self) -> None:
        self._printed.truncate(0)

    def kill(self) -> None:
        """End the process, and return once its memory is free."""
        with suppress(psutil.Error):
            for process in self._processes():
                process.kill()
        self._process.wait()
        self._printed.close()
        with suppress(OSError):
            self._process.stdin.close()

    def _processes(self) -> list[psutil.Process]:
        # On Windows, a virtual environment's python.exe only launches the real one.
        return [*self._process.children(), self._process] if os.name == "nt" else [self._process]

    def _start_and_listen(self, command: list[str], started: "SimpleQueue[psutil.Popen | Exception]") -> None:
        # Linux signals a child when the thread that started it ends, so this one lasts as long as the child.
        try:
            process = psutil.Popen(
                command,
                env=_environment(),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._printed,
                # Ctrl-C must not reach it, or the host would blame the file while it shuts down. A session
                # of its own would do that too, but Linux compares priorities only within a session.
                process_group=0,
            )
        except Exception as error:
            started.put(error)
            return
        started.put(process)
        try:
            with process.stdout:
                while message := messages.receive(process.stdout):
                    self._inbox.put(message)
                    del message
        finally:
            self._inbox.put(None)

    def _cause_of_death(self) -> str:
        code = int(self._process.wait() or 0)
        self._printed.seek(max(0, self._printed.seek(0, os.SEEK_END) - _LONGEST_OUTPUT_QUOTED))
        printed = self._printed.read().decode(errors="replace")
        return f"{f'signal {-code}' if code < 0 else f'exit code {code}'} {printed}".strip()


def _environment() -> dict[str, str]:
    folders = dict.fromkeys([*map(os.path.abspath, sys.path), str(_APP_ROOT)])
    inherited = {name: os.environ[name] for name in _INHERITED_VARIABLES if name in os.environ}
    # numpy and LibRaw would start a thread for each core of the machine, and those would only spin.
    one_thread = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    return inherited | {"PYTHONPATH": os.pathsep.join(folders)} | one_thread
