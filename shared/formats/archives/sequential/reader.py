"""What the readers of these archives have in common."""

import tarfile
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import NamedTuple

from shared.formats.archives.remarks import Remarks
from shared.formats.members.budget import MAX_MEMBER_HASHES, MemberBudget
from shared.formats.members.member import label_of
from shared.formats.model import Source

# Folders, links and empty files count too.
MAX_ITEMS = MAX_MEMBER_HASHES
TOO_MANY_ITEMS = f"it lists more than {MAX_ITEMS:,} files and folders"
_LONGEST_PATH = 4096


class Unreadable(Exception):
    """The archive cannot be read any further. The message is the cause."""


class Item(NamedTuple):
    header: tarfile.TarInfo
    """Describes a file, a folder, a link or a device, in an archive of any of these kinds."""
    chunks: Iterator[bytes]
    """These can be read until the next item is asked for."""


class Reader:
    def __init__(self, source: Source, budget: MemberBudget) -> None:
        self.source, self.budget, self.remarks = source, budget, Remarks()
        self.comment = ""

    def items(self) -> Generator[Item]:
        """Read from the start. Whatever ends the reading early goes into the remarks."""
        unreadable = self.remarks.unreadable
        try:
            with closing(self._items()) as items:
                for count, (header, chunks) in enumerate(items):
                    if count == MAX_ITEMS:
                        raise Unreadable(TOO_MANY_ITEMS)
                    if max(len(header.name), len(header.linkname)) > _LONGEST_PATH:
                        raise Unreadable(f"{label_of(header.name)} has a path that no system allows")
                    yield Item(header, self._until_unreadable(header, chunks))
                    if self.remarks.unreadable > unreadable:
                        return
        except Unreadable as error:
            self.remarks.note_unreadable(str(error))

    def _items(self) -> Generator[Item]:
        raise NotImplementedError

    def _take_bytes(self, size: int, name: str = "it") -> None:
        """Count unpacked bytes against the budget, and ask for the time to go on."""
        if not self.budget.take_bytes(size, name):
            raise Unreadable(self.budget.stop_cause)
        self._take_time()

    def _take_time(self) -> None:
        if not self.budget.begin_step():
            raise Unreadable(f"unpacking it passes the limit of {self.budget.most_seconds} s of work")

    def _until_unreadable(self, header: tarfile.TarInfo, chunks: Iterator[bytes]) -> Iterator[bytes]:
        length = 0
        try:
            for chunk in chunks:
                if (length := length + len(chunk)) > header.size:
                    break
                yield chunk
            if length != header.size:
                raise Unreadable(f"{label_of(header.name)} is damaged")
        except Unreadable as error:
            self.remarks.note_unreadable(str(error))
