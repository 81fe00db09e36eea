"""The clean copy of a ZIP, in which each entry is kept, replaced or dropped."""

from collections import deque
from collections.abc import Iterable
from contextlib import ExitStack

from shared.formats.archives.reader import Entry, ZipReader
from shared.formats.archives.writer import Header, ZipWriter
from shared.formats.members.cleaner import CopyFile, MemberCleaner
from shared.formats.members.member import Member
from shared.formats.model import Cleaned, Undecodable

# A photo shrinks by less than a tenth, and deflating it again would take as long as judging it.
_WORTH_DEFLATING = 0.9


class ZipCopy(ExitStack):
    """Takes the entries in the order of their bytes. Nothing is written until something has to change."""

    def __init__(self, archive: ZipReader, cleaner: MemberCleaner) -> None:
        super().__init__()
        self.archive, self.cleaner = archive, cleaner
        self.readable = set(filter(archive.admit, archive.entries))
        self._check_budget()
        self._file: CopyFile | None = None
        self._waiting: list[Entry] = []
        self._written: dict[Entry, Header] = {}

    def member(self, entry: Entry) -> Member:
        return Member(entry.name, entry.info.file_size, self.archive.chunks(entry))

    def keep(self, entry: Entry) -> None:
        self._waiting.append(entry)

    def drop(self) -> None:
        """Note that an entry is left out."""
        self.archive.remarks.has_surplus = True

    def replace(self, entry: Entry, chunks: Iterable[bytes]) -> None:
        deflates = entry.info.compress_size < _WORTH_DEFLATING * entry.info.file_size
        self._written[entry] = ZipWriter(self._caught_up()).add(Header.of(entry), chunks, deflates=deflates)

    def clean(self, entry: Entry, member: Member, *, is_edited: bool = False) -> None:
        """Put a member's clean copy in its entry's place. `is_edited` says that the two differ already."""
        unreadable = self.archive.remarks.unreadable
        with self.cleaner.replacement(member) as replacement:
            if replacement.is_changed:
                deque(member.chunks, maxlen=0)  # Its checksum is compared at its end.
            if is_edited or (replacement.is_changed and self.archive.remarks.unreadable == unreadable):
                self.replace(entry, replacement.chunks)
            else:
                self.keep(entry)

    def finish(self) -> Cleaned:
        self._check_budget()
        if self.archive.remarks.unreadable:
            self.cleaner.leave_unread()
        if not (self._file or self.archive.remarks.has_surplus):
            return self.cleaner.result(None)
        file = self._caught_up()
        headers = [self._written[entry] for entry in self.archive.listed if entry in self._written]
        ZipWriter(file).finish(headers, self.archive.comment)
        return self.cleaner.result(file.path)

    def _caught_up(self) -> CopyFile:
        """Return the copy, once every entry that has been kept so far is in it."""
        self._file = self._file or self.enter_context(self.cleaner.open_copy())
        for entry in self._waiting:
            stored = self.archive.stored_chunks(entry)
            self._written[entry] = ZipWriter(self._file).add_stored(Header.of(entry), stored)
        self._waiting.clear()
        return self._file

    def _check_budget(self) -> None:
        if cause := self.cleaner.budget.stop_cause:
            raise Undecodable(cause)
