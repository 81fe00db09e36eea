"""A child process that listens on loopback ports."""

import ctypes
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Self

from devkit.errors import CommandError
from devkit.serving import LOOPBACK

STOP_SECONDS = 20
PR_SET_PDEATHSIG = 1


class Child:
    """Runs for the length of a `with` block, and can be stopped and started again within it.

    With a `log`, the output goes there and the child works in the log's folder, or in `folder` if that is
    given. Otherwise it shares our output and our folder.
    """

    _process: subprocess.Popen[bytes]
    start_seconds = 120
    watch: Callable[[int], None] | None = None
    """Is given the process's id, and then has the duty of ending it if we are killed."""

    def __init__(
        self,
        name: str,
        command: Sequence[str],
        environment: Mapping[str, str],
        ports: Sequence[int],
        log: Path | None = None,
        folder: Path | None = None,
    ) -> None:
        self.name, self.ports, self.log = name, ports, log
        self._command, self._environment = command, environment
        self._folder = folder or (log and log.parent)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def pid(self) -> int:
        return self._process.pid

    def start(self) -> None:
        """Returns when every port answers."""
        if self.log:
            self.log.parent.mkdir(parents=True, exist_ok=True)
        with self.log.open("wb") if self.log else nullcontext() as output:
            # In a session of its own it misses Ctrl-C, so that the host can be stopped before its storage.
            self._process = subprocess.Popen(
                self._command,
                env=self._environment,
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                preexec_fn=None if self.watch else end_with_parent(),
            )
        try:
            if self.watch:
                self.watch(self.pid)
            self._wait_for_ports()
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        self._process.terminate()
        try:
            self._process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def exit_message(self) -> str | None:
        """How the child ended, or None while it runs."""
        if (code := self._process.poll()) is None:
            return None
        cause = f"signal {-code}" if code < 0 else f"exit code {code}"
        return f"{self.name} stopped with {cause}." + (f" See {self.log}." if self.log else "")

    def _wait_for_ports(self) -> None:
        deadline = time.monotonic() + self.start_seconds
        while not all(map(is_listening, self.ports)):
            if ended := self.exit_message():
                raise CommandError(ended)
            if time.monotonic() > deadline:
                raise CommandError(f"{self.name} did not start within {self.start_seconds} seconds.")
            time.sleep(0.05)


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def end_with_parent() -> Callable[[], object] | None:
    """On Linux, a `preexec_fn` by which even `kill -9` of the parent leaves no child holding its ports."""
    if sys.platform != "linux":
        return None
    prctl = ctypes.CDLL(None).prctl
    return lambda: prctl(PR_SET_PDEATHSIG, int(signal.SIGTERM))
