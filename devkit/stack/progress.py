"""Runs an installer, and says now and then what it is doing. Several can share one screen.

`make dev` runs pip through this before anything is installed, so it imports only the standard library.
"""

import os
import subprocess
import sys
import textwrap
import threading
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from devkit.errors import CommandError
from devkit.terminal import interrupt_on_stop_signal, printable

# The wait between reports doubles, so that a build of minutes does not fill the screen.
FIRST_REPORT_SECONDS = 5
LONGEST_SILENCE_SECONDS = 60
REPORT_WIDTH = 80
KEPT_LINES = 20


class InstallerError(CommandError):
    def __init__(self, command: Sequence[str], output: Sequence[str]) -> None:
        super().__init__(f"`{Path(command[0]).name} install` failed: {' '.join(output[-3:])}")
        self.output = output


@contextmanager
def announced(name: str, folder: Path) -> Iterator[None]:
    """Say when an installation starts, and how long it took if it succeeds."""
    started = time.monotonic()
    _report(name, f"installing in {folder}. This happens once.")
    yield
    _report(name, f"installed in {time.monotonic() - started:.0f} s.")


def run_installer(
    name: str,
    command: Sequence[str],
    folder: Path | None = None,
    environment: Mapping[str, str] | None = None,
    *,
    low_priority: bool = False,
) -> None:
    """Run a command to its end, and report its latest line of output at growing intervals."""
    output: deque[str] = deque(maxlen=KEPT_LINES)
    finished = threading.Event()

    def report_until_finished() -> None:
        started, wait = time.monotonic(), FIRST_REPORT_SECONDS
        while not finished.wait(wait):
            doing = textwrap.shorten(output[-1], REPORT_WIDTH, placeholder="...") if output else "working"
            _report(name, f"{time.monotonic() - started:.0f} s, {doing}")
            wait = min(2 * wait, LONGEST_SILENCE_SECONDS)

    with subprocess.Popen(
        command,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        preexec_fn=(lambda: os.nice(19)) if low_priority and os.name == "posix" else None,
    ) as installer:
        assert installer.stdout
        threading.Thread(target=report_until_finished, daemon=True).start()
        try:
            for line in filter(None, map(str.strip, installer.stdout)):
                output.append(line)
            installer.wait()
        finally:
            finished.set()
            installer.terminate()
    if installer.returncode:
        raise InstallerError(command, list(output))


def _report(name: str, text: str) -> None:
    # One write, so that the lines of several installers do not mix.
    print(printable(f"{name}: {text}\n"), end="", flush=True)


if __name__ == "__main__":
    interrupt_on_stop_signal()
    try:
        with announced(sys.argv[1], Path(sys.prefix)):
            run_installer(sys.argv[1], sys.argv[2:])
    except InstallerError as error:
        sys.exit("\n".join(error.output))
    except KeyboardInterrupt:
        sys.exit(130)
