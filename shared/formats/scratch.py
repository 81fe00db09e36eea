"""Writes to the temporary disk, and tells a full disk from a damaged file."""

import errno
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import FileIO
from pathlib import Path
from typing import Any


@contextmanager
def on_full_disk(report: Callable[[], object]) -> Iterator[None]:
    """Call `report` if the block finds no space, before any library can make something else of the error."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            report()
        raise


class ScratchFile(FileIO):
    """A file with no buffer, each of whose writes is whole."""

    def __init__(self, path: Path, mode: str, report_full_disk: Callable[[], object]) -> None:
        self._report_full_disk = report_full_disk
        with on_full_disk(report_full_disk):
            super().__init__(path, mode)

    def write(self, content: Any, /) -> int:
        rest = whole = memoryview(content).cast("B")
        with on_full_disk(self._report_full_disk):
            # The write that fills the disk stops short, with no error.
            while rest:
                rest = rest[super().write(rest) :]
        return len(whole)
