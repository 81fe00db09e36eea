"""Lets one walk through a binary office file serve both to judge it and to clean it.

The walk tells a `Visitor` what it finds, and edits its own copy of the bytes as it goes. Judging keeps what
was found, and cleaning keeps the edited bytes. So the two cannot disagree about what a file holds.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

from shared.formats.archives.reader import ZipReader
from shared.formats.members.budget import MemberBudget
from shared.formats.members.cleaner import MemberCleaner
from shared.formats.members.collector import ViewCollector
from shared.formats.members.member import label_of
from shared.formats.model import Undecodable
from shared.formats.office.package import Package
from shared.formats.text.embedded import EmbeddedFiles

HIDDEN_PARTS = "hidden_parts"

_LONGEST_ZIP_COMMENT = 0xFFFF


class Visitor(ABC):
    reads_text = False

    def __init__(self, budget: MemberBudget) -> None:
        self.budget = budget
        self._place = ""
        self._counts: Counter[str] = Counter()

    def next_name(self, noun: str) -> str:
        """Return "picture 1", then "picture 2", and so on."""
        self._counts[self._place + noun] += 1
        return f"{noun} {self._counts[self._place + noun]}"

    @contextmanager
    def inside(self, name: str) -> Iterator[None]:
        """Visit a part that may be unreadable. That holds the file, and the walk goes on after the part."""
        outer, self._place = self._place, f"{self._place}{label_of(name)}: "
        try:
            yield
        except Undecodable as error:
            self.leave_out(str(error))
        finally:
            self._place = outer

    def count(self, size: int) -> None:
        """Count bytes that are about to be unpacked or read again. Raise `Undecodable` past the limits."""
        if not self.budget.take_bytes(size):
            raise Undecodable(self.budget.stop_cause)
        if not self.budget.begin_step():
            self.budget.stop(f"it takes more than {self.budget.most_seconds} s of work")
            raise Undecodable(self.budget.stop_cause)

    def add_file(self, name: str, content: bytes) -> bytes:
        """Add a member, and return the bytes that are to stand in its place."""
        self.count(len(content))
        return self._add_file(self._place + name, content)

    def add_package(self, name: str, content: bytes) -> bytes:
        """Do the same for the ZIP in which Office keeps a theme or a shape. It shares the file's passages."""
        return self.add_file(name, content)

    def overwrite(self, name: str, place: memoryview, content: bytes) -> None:
        """Put a member's copy where the member lay, and pad it, since other parts know their own offsets."""
        spare = len(place) - len(content)
        if spare < 0:
            self.fail(f"{self._place}{name} is larger without its metadata, and does not fit its place")
            return
        if spare and content[-22:-18] == b"PK\x05\x06":
            # A ZIP must end where its place does, so its padding is its comment.
            comment = min(spare, _LONGEST_ZIP_COMMENT)
            content = content[:-2] + comment.to_bytes(2, "little") + b" " * comment
        place[:] = content.ljust(len(place), b"\0")

    def add_text(self, text: str) -> None:
        """Add text that a reader may be shown."""
        return

    def add_number(self, number: str) -> None:
        """Add a cell that only lists are matched against."""
        return

    def leave_to_cleaner(self, cause: str) -> None:
        """Note a part that is not judged, and that the walk removes."""
        return

    def fail(self, cause: str) -> None:
        """Note that a member's clean copy cannot be put in its place."""
        return

    @abstractmethod
    def leave_out(self, cause: str) -> None:
        """Note a part that can be neither judged nor cleaned."""

    @abstractmethod
    def note_irremovable(self, what: str) -> None:
        """Note hidden metadata that stays in the copy."""

    @abstractmethod
    def _add_file(self, name: str, content: bytes) -> bytes: ...


class Judging(Visitor):
    reads_text = True

    def __init__(self, collector: ViewCollector) -> None:
        super().__init__(collector.budget)
        self._collector, self._embedded = collector, EmbeddedFiles(collector)
        self._texts: set[str] = set()

    def add_text(self, text: str) -> None:
        if text not in self._texts and not self._collector.is_full_of_text:
            self._texts.add(text)
            with self._collector.serving_members_unchanged():
                self._collector.add_text(self._embedded.take_from(text).strip())

    def add_number(self, number: str) -> None:
        self._collector.add_number(number)

    def add_package(self, name: str, content: bytes) -> bytes:
        self.count(len(content))
        with self.inside(name):
            archive = ZipReader(BytesIO(content), self.budget)
            if archive.is_signed:
                raise Undecodable("it is signed, and so cannot be cleaned")
            Package(archive, self._collector, self._place).read()
            archive.remarks.report_to(self._collector)
        return content

    def leave_out(self, cause: str) -> None:
        self._collector.leave_out(cause=self._place + cause)

    def leave_to_cleaner(self, cause: str) -> None:
        self._collector.leave_to_cleaner(self._place + cause)

    def note_irremovable(self, what: str) -> None:
        self._collector.note_irremovable(f"{self._place}{what}, which cannot be removed")

    def _add_file(self, name: str, content: bytes) -> bytes:
        if member := self._collector.open_member(name, len(content), [content]):
            self._collector.add_member(member)
        return content


class Cleaning(Visitor):
    def __init__(self, cleaner: MemberCleaner) -> None:
        super().__init__(cleaner.budget)
        self._cleaner = cleaner

    def leave_out(self, cause: str) -> None:
        self._cleaner.leave_unread()

    def note_irremovable(self, what: str) -> None:
        self._cleaner.fail(f"{self._place}{what}, which cannot be removed")

    def _add_file(self, name: str, content: bytes) -> bytes:
        with self._cleaner.cleaned(name, len(content), [content]) as cleaned:
            copy = cleaned.content
            return copy.read_bytes() if isinstance(copy, Path) else copy or content

    def fail(self, cause: str) -> None:
        self._cleaner.fail(cause)
