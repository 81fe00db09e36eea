"""Has each member of a file cleaned by its own format."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from shared.formats.cleaning import UNCHANGED, clean
from shared.formats.members.budget import MAX_DEPTH
from shared.formats.members.member import Member, budget_and_depth
from shared.formats.model import Cleaned, FileType, Source


class MemberCleaner:
    """Cleans the members of one file, and notes whatever is left in them."""

    def __init__(self, source: Source) -> None:
        self.budget, self._depth = budget_and_depth(source)
        self._source = source
        self._is_stripped = True
        self._failure: str | None = None

    @contextmanager
    def cleaned(self, name: str, size: int, chunks: Iterable[bytes]) -> Iterator[Cleaned]:
        """Yield a member's clean copy. One that is on disk is removed at the end of the block."""
        member = Member(name, size, chunks, [])
        if member.is_blank:
            yield Cleaned()
        elif self._depth >= MAX_DEPTH or not self.budget.begin_step():
            yield self._noted(
                member, Cleaned(is_stripped=False, failure="it lies past the limits of depth or time")
            )
        elif member.format.cleaner is None:
            yield self._noted(member, UNCHANGED)
        else:
            with member.unpacked(self._source, self.budget, self._depth) as source:
                no_room = Cleaned(is_stripped=False, failure="there is no room to unpack it")
                yield self._noted(member, clean(source) if source else no_room)

    def leave_unread(self) -> None:
        """Note that some part is served as it came, and may hold anything."""
        self._is_stripped = False

    def result(self, content: bytes | Path | None, file_type: FileType | None = None) -> Cleaned:
        """Describe the copy of the file that holds these members."""
        return Cleaned(content, self._is_stripped, self._failure, file_type)

    def _noted(self, member: Member, cleaned: Cleaned) -> Cleaned:
        self._is_stripped &= cleaned.is_stripped
        self._failure = self._failure or (cleaned.failure and f"{member.label}: {cleaned.failure}")
        return cleaned
