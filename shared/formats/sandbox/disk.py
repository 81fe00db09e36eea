"""The one budget for an instance's temporary disk, and the folders that jobs get on it."""

import os
import secrets
import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from shared.capacity import Capacity
from shared.formats.model import DISK_BYTES, DISK_BYTES_FOR_ONE_JOB, MAX_INSPECTED_BYTES, MIB
from shared.formats.sandbox.failures import DiskFull
from shared.formats.scratch import on_full_disk

if TYPE_CHECKING:
    from filelock import BaseFileLock

# For the Functions host's logs, and whatever else writes there.
_LEFT_FREE = 32 * MIB
# A disk that has less is taken to be full for the moment, so that ordinary files wait and are not held.
SMALLEST_BUDGET = MAX_INSPECTED_BYTES
_PREFIX = "airlock-host-"


class Disk:
    """Removes what dead hosts have left, and then measures what is free.

    Each host keeps its files in one folder, and holds the lock file beside it. The system frees that lock
    when the host ends, however it ends.
    """

    def __init__(self) -> None:
        # `gettempdir` would pass over a disk that is full, and so never empty it.
        parent = Path(os.environ.get("TMPDIR") or ("/tmp" if os.name == "posix" else tempfile.gettempdir()))
        self.folder = parent.absolute() / f"{_PREFIX}{secrets.token_hex(8)}"
        self._guard, self._is_locked = threading.Lock(), False
        for lock_file in parent.glob(f"{_PREFIX}*.lock"):
            with suppress(OSError):  # Its host is alive, or is another user's.
                _remove(lock_file.with_suffix(""), _locked(lock_file.with_suffix("")))
        free = 0
        with suppress(OSError):
            free = shutil.disk_usage(parent).free
        self.budget = min(DISK_BYTES, max(free - _LEFT_FREE, SMALLEST_BUDGET))
        self.for_one_job = min(DISK_BYTES_FOR_ONE_JOB, self.budget)
        self._capacity = Capacity(self.budget, self.for_one_job)

    def reserve(
        self, amount: int, owner: str, check_wanted: Callable[[], object]
    ) -> AbstractContextManager[None]:
        return self._capacity.reserve(amount, owner, check_wanted)

    @contextmanager
    def temporary_folder(self) -> Iterator[Path]:
        with waiting_if_full():
            self._make_own_folder()
            made = tempfile.TemporaryDirectory(dir=self.folder, ignore_cleanup_errors=True)
        with made as name:
            yield Path(name)

    def _make_own_folder(self) -> None:
        with self._guard:
            if not self._is_locked:
                weakref.finalize(self, _remove, self.folder, _locked(self.folder))
                self._is_locked = True
            self.folder.mkdir(mode=0o700, exist_ok=True)


def waiting_if_full() -> AbstractContextManager[None]:
    """Raise `DiskFull` if the block finds no space, so that its file is tried again later."""

    def postpone() -> None:
        raise DiskFull

    return on_full_disk(postpone)


def is_over(folder: Path, limit: int) -> bool:
    """Return whether the files in a folder take more than this. An empty one takes a block too."""
    for parent, folders, files in os.walk(folder):
        for name in (*folders, *files):
            with suppress(OSError):
                limit -= max(Path(parent, name).lstat().st_size, 4096)
            if limit < 0:
                return True
    return False


def _locked(folder: Path) -> "BaseFileLock":
    from filelock import FileLock  # A host that has only photos never needs it.

    lock = FileLock(folder.with_suffix(".lock"), blocking=False, thread_local=False)
    lock.acquire()
    return lock


def _remove(folder: Path, lock: "BaseFileLock") -> None:
    shutil.rmtree(folder, ignore_errors=True)
    lock.release()
    if not folder.exists():
        folder.with_suffix(".lock").unlink(missing_ok=True)
