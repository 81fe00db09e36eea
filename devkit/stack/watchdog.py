"""Stops a stack's children in good order if `airlock dev` is killed, so that Azurite saves its data.

The kernel can signal a child when its parent dies, but does so once for each of the parent's threads, and a
second signal ends Azurite before it has saved.
"""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from filelock import FileLock

from devkit.stack.process import STOP_SECONDS


@contextmanager
def watchdog(data: Path) -> Iterator[Callable[[int], None]]:
    """Start the watchdog, and give a function that puts a process under its watch.

    This waits until the watchdog of an earlier stack in the same folder has finished.
    """
    command = [sys.executable, "-P", "-m", __name__, str(data)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, start_new_session=True) as process:
        assert process.stdout
        process.stdout.readline()
        yield lambda pid: print(pid, file=process.stdin, flush=True)


def main(data: Path) -> None:
    with FileLock(data / "watchdog.lock"):
        print("ready", flush=True)
        children = []
        # The pipe closes when `airlock dev` ends, however it ends.
        for line in sys.stdin:
            with suppress(psutil.NoSuchProcess):
                children.append(psutil.Process(int(line)))
        for child in reversed(children):
            with suppress(psutil.NoSuchProcess):
                _stop(child)


def _stop(child: psutil.Process) -> None:
    child.terminate()
    deadline = time.monotonic() + STOP_SECONDS
    # An orphan stays a zombie where nothing reaps it, as in many containers.
    while child.status() != psutil.STATUS_ZOMBIE:
        if time.monotonic() > deadline:
            child.kill()
        time.sleep(0.05)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
