"""Has each member of a file cleaned by its own format."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from io import BufferedWriter
from itertools import chain
from pathlib import Path
from typing import Any

from shared.formats.cleaning import UNCHANGED, clean
from shared.formats.members.budget import MAX_DEPTH
from shared.formats.members.member import Member, budget_and_depth
from shared.formats.model import Allowance, Cleaned, FileType, Source, Undecodable
from shared.formats.scratch import ScratchFile

_CHUNK_BYTES = 256 * 1024


@dataclass(frozen=True)
class Replacement:
    """The bytes that stand for a member in the copy of its container."""

    size: int
    chunks: Iterable[bytes]
    is_changed: bool


class CopyFile(BufferedWriter):
    """A file that raises `Undecodable` rather than take more of the disk than its room."""

    def __init__(self, path: Path, room: int, allowance: Allowance) -> None:
        super().__init__(ScratchFile(path, "wb", allowance.report_full_disk))
        self.path, self.room = path, room

    def write(self, content: Any, /) -> int:
        if self.tell() + len(content) > self.room:
            raise Undecodable("there is no room on the disk for its copy")
        return super().write(content)


class MemberCleaner:
    """Cleans the members of one file, and notes whatever is left in them."""

    def __init__(self, source: Source) -> None:
        self.budget, self._depth = budget_and_depth(source)
        self._source = source
        self._copy: CopyFile | None = None
        self._has_unread_part = self._has_signed_member = False
        self._unread_part: str | None = None
        self._failure: str | None = None

    def open_copy(self) -> CopyFile:
        """Open the file for the container's own copy. It shares the disk with the members."""
        if self._source.folder is None:
            raise Undecodable("there is no room on the disk for its copy")
        self._copy = CopyFile(self._source.folder / "clean", self._source.room, self.budget)
        return self._copy

    @contextmanager
    def cleaned(self, name: str, size: int, chunks: Iterable[bytes]) -> Iterator[Cleaned]:
        """Yield a member's clean copy. One that is on disk is removed at the end of the block."""
        with self._unpacked_and_cleaned(Member(name, size, chunks)) as (_, cleaned):
            yield cleaned

    @contextmanager
    def replacement(self, member: Member) -> Iterator[Replacement]:
        """Yield a member's clean copy or, if nothing was removed, its own bytes."""
        with self._unpacked_and_cleaned(member) as (start, cleaned):
            content = start if cleaned.content is None else cleaned.content
            if isinstance(start, Path) and start != content:
                start.unlink()
            size = len(content) if isinstance(content, bytes) else content.stat().st_size
            if self._copy and isinstance(content, Path):
                self._copy.room -= size
            if cleaned.content is None:
                yield Replacement(member.size, chain(_chunks_of(content), member.chunks), is_changed=False)
            else:
                yield Replacement(size, _chunks_of(content), is_changed=True)
            if self._copy:
                self._copy.room = self._source.room

    def leave_unread(self, label: str | None = None) -> None:
        """Note that some part is served as it came, and may hold anything."""
        self._has_unread_part, self._unread_part = True, self._unread_part or label

    def fail(self, cause: str) -> None:
        """Note that something which should have been removed is left. That holds the file."""
        self._has_unread_part, self._failure = True, self._failure or cause

    def result(self, content: bytes | Path | None, file_type: FileType | None = None) -> Cleaned:
        """Describe the copy of the file that holds these members."""
        is_stripped = not (self._has_unread_part or self._has_signed_member)
        is_signed = self._has_signed_member and not self._has_unread_part
        return Cleaned(content, is_stripped, self._failure, file_type, is_signed, self._unread_part)

    @contextmanager
    def _unpacked_and_cleaned(self, member: Member) -> Iterator[tuple[bytes | Path, Cleaned]]:
        """Yield the leading bytes that have been taken from a member's chunks, and its copy."""
        if member.is_blank:
            yield b"", Cleaned()
        elif self._depth >= MAX_DEPTH:
            yield b"", self._failed(member, f"it lies more than {MAX_DEPTH} files deep")
        elif not self.budget.begin_step():
            yield b"", self._failed(member, f"it lies past the limit of {self.budget.most_seconds} s of work")
        elif member.format.cleaner is None:
            yield b"", self._noted(member, UNCHANGED)
        else:
            outer = replace(self._source, room=self._source.room - (self._copy.tell() if self._copy else 0))
            with member.unpacked(outer, self.budget, self._depth) as source:
                if source:
                    yield source.start, self._noted(member, clean(source))
                else:
                    yield b"", self._failed(member, "there is no room to unpack it")

    def _failed(self, member: Member, failure: str) -> Cleaned:
        return self._noted(member, Cleaned(is_stripped=False, failure=failure))

    def _noted(self, member: Member, cleaned: Cleaned) -> Cleaned:
        self._has_signed_member |= cleaned.is_signed
        if not (cleaned.is_stripped or cleaned.is_signed):
            self.leave_unread(": ".join(filter(None, (member.label, cleaned.unread_part))))
        self._failure = self._failure or (cleaned.failure and f"{member.label}: {cleaned.failure}")
        return cleaned


def _chunks_of(content: bytes | Path) -> Iterator[bytes]:
    if isinstance(content, bytes):
        yield content
    else:
        with content.open("rb") as file:
            yield from iter(lambda: file.read(_CHUNK_BYTES), b"")
