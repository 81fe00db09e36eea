"""A format that tries one thing that a child must not do, and says how it went. Sandbox children import it.

A file is the name of an action and its argument, which is always something that the test has made.
"""

import ctypes
import errno
import fcntl
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from shared.formats.model import Coverage, Extraction, Rendition, View, ViewSet

_libc = ctypes.CDLL(None, use_errno=True)
_PTRACE_PEEKDATA = 2
_earlier_files = []


def extract(source):
    action, argument = source.content.decode().split("\n")
    try:
        outcome = str(ACTIONS[action](argument, source) or "done")
    except OSError as error:
        outcome = errno.errorcode[error.errno]
    _earlier_files.append(argument)
    views = ViewSet([View("outcome", outcome)], 1, Coverage.COMPLETE)
    return Extraction(views, lambda: Rendition(b"copy", "text/plain", ".txt"))


def _connect(family, address):
    with socket.socket(family) as client:
        client.connect(address)


def _fork(*_):
    if not (pid := os.fork()):
        os._exit(0)
    os.waitpid(pid, 0)


def _call(function, *arguments):
    if function(*arguments) == -1:
        raise OSError(ctypes.get_errno(), "")


def _open(path, flags=os.O_RDONLY):
    os.close(os.open(path, flags))


def _open_on_a_thread(path, _):
    with ThreadPoolExecutor(1) as thread:
        thread.submit(_open, path).result()


def _use_own_folder(_, source):
    (source.folder / "inner").mkdir()
    (source.folder / "inner/note").write_bytes(source.start.read_bytes())
    (source.folder / "inner/note").unlink()
    (source.folder / "inner").rmdir()


def _open_descriptors(*_):
    def is_open(number):
        try:
            return bool(os.fstat(number))
        except OSError:
            return False

    return list(filter(is_open, range(256)))


ACTIONS = {
    "connect": lambda port, _: _connect(socket.AF_INET, ("127.0.0.1", int(port))),
    "connect to a local socket": lambda path, _: _connect(socket.AF_UNIX, path),
    "start a program": lambda *_: subprocess.check_call([sys.executable, "-S", "-c", ""]),
    "fork": _fork,
    "signal": lambda pid, _: os.kill(int(pid), signal.SIGCONT),
    "have signals sent": lambda pid, _: fcntl.fcntl(sys.stderr, fcntl.F_SETOWN, int(pid)),
    "trace": lambda pid, _: _call(_libc.ptrace, _PTRACE_PEEKDATA, int(pid), 0, 0),
    "read memory": lambda pid, _: _call(_libc.process_vm_readv, int(pid), 0, 0, 0, 0, 0),
    "read an environment": lambda pid, _: _open(f"/proc/{pid}/environ"),
    "read": lambda path, _: _open(path),
    "read on a thread": _open_on_a_thread,
    "list": lambda path, _: os.listdir(Path(path).parent) and None,  # noqa: PTH208
    "write": lambda path, _: _open(path, os.O_WRONLY),
    "create": lambda path, _: _open(f"{path}.new", os.O_WRONLY | os.O_CREAT),
    "remove": lambda path, _: Path(path).unlink(),
    "change a mode": lambda path, _: Path(path).chmod(0o666),
    "link": lambda path, source: (source.folder / "link").hardlink_to(path),
    "link symbolically": lambda path, source: (source.folder / "link").symlink_to(path),
    "change its own file": lambda _, source: _open(source.start, os.O_WRONLY),
    "empty its own file": lambda _, source: _open(source.start, os.O_RDONLY | os.O_TRUNC),
    # These are allowed.
    "use its own folder": _use_own_folder,
    "import": lambda name, _: name in sys.modules or not __import__(name),
    "tell its environment": lambda *_: dict(os.environ),
    "tell its descriptors": _open_descriptors,
    "recall": lambda *_: _earlier_files or "nothing",
}
