"""Starts the sandbox's processes, without the app's settings, and keeps the last that they print."""

import os
import subprocess
import sys
import threading
from pathlib import Path
from typing import IO, Literal

_APP_ROOT = Path(__file__).parents[3]
# All that a child gets of the host's environment, where the app's settings and secrets are.
_INHERITED_VARIABLES = ("LD_LIBRARY_PATH", "PYTHONHOME", "SYSTEMROOT", "TMPDIR", "TEMP", "TMP")
_OWN_VARIABLES = {
    # numpy and LibRaw would start a thread for each core of the machine, and those would only spin.
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    # ONNX Runtime would start a thread that reports to its maker.
    "ORT_DISABLE_TELEMETRY": "1",
    # A new child has to fault in all its memory. Huge pages, and keeping what is freed, halve that cost.
    "GLIBC_TUNABLES": (
        f"glibc.malloc.hugetlb=1:glibc.malloc.mmap_threshold={2**25}:glibc.malloc.trim_threshold={2**26}"
    ),
}
_LONGEST_OUTPUT_QUOTED = 4000


def start(role: Literal["template", "child"], preparation: str, stdin: int) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __package__, role, preparation],
        env=_environment(),
        stdin=stdin,
        stdout=subprocess.PIPE if role == "child" else subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        # Ctrl-C must not reach it, or the host would blame the file while it shuts down. A session
        # of its own would do that too, but Linux compares priorities only within a session.
        process_group=0,
    )


class LastOutput:
    """Empties a process's pipe, so that its chatter takes neither memory nor disk."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._last = b""
        self._reader = threading.Thread(target=self._read, args=(pipe,), daemon=True)
        self._reader.start()

    def wait(self) -> str:
        """Return the end of what the process printed, once it has gone."""
        self._reader.join()
        return self._last.decode(errors="replace")

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe:
            while printed := os.read(pipe.fileno(), 2**16):
                self._last = (self._last + printed)[-_LONGEST_OUTPUT_QUOTED:]


def _environment() -> dict[str, str]:
    folders = dict.fromkeys([*map(os.path.abspath, sys.path), str(_APP_ROOT)])
    inherited = {name: os.environ[name] for name in _INHERITED_VARIABLES if name in os.environ}
    return inherited | {"PYTHONPATH": os.pathsep.join(folders)} | _OWN_VARIABLES
