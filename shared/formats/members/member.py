"""A file inside another file."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import ClassVar

from shared.formats import registry
from shared.formats.members.budget import MemberBudget
from shared.formats.model import HEAD_BYTES, Source
from shared.formats.scratch import on_full_disk

# A label is stored with each finding, and a ZIP allows names of 65,535 bytes.
LONGEST_LABEL = 120
# A member that is not streamed is held as it came, stripped, and as its decoder's objects.
_MEMORY_FOR_EACH_BYTE = 4


def label_of(name: str) -> str:
    """Return the end of a name, without characters that could reorder or break the line that shows it."""
    name = name if len(name) <= LONGEST_LABEL else "…" + name[1 - LONGEST_LABEL :]
    return "".join(character if character.isprintable() else " " for character in name)


class Member:
    """Identifies a member by its first bytes. The rest can be read once. It adds its hash to `hashes`."""

    def __init__(
        self, name: str, size: int, chunks: Iterable[bytes], hashes: list[str] | None = None
    ) -> None:
        self.name, self.size = name, size
        self._is_hashed, self._hashes = hashes is not None, [] if hashes is None else hashes
        self._place = len(self._hashes)
        self._hashes.append("")
        rest, start = self._hashed(chunks) if self._is_hashed else iter(chunks), b""
        while len(start) < HEAD_BYTES and (chunk := next(rest, None)) is not None:
            start += chunk
        self.head = start[:HEAD_BYTES]
        self.chunks = chain([start], rest)
        self.format, self.file_type = registry.identify(self.head)

    @property
    def label(self) -> str:
        return label_of(self.name)

    @property
    def is_blank(self) -> bool:
        """Whether it holds no more than white space and a byte order mark."""
        return self.size <= HEAD_BYTES and not self.head.strip(b" \t\r\n\xef\xbb\xbf\xff\xfe")

    @property
    def can_lose_parts(self) -> bool:
        """Whether its cleaner drops what its format leaves unjudged, such as a tail or a further track."""
        return self.format.cleaner is not None

    @property
    def digest(self) -> str:
        """The SHA-256 of the bytes that have been read so far, or "" if there are none."""
        return self._hashes[self._place]

    def read_start(self, length: int) -> Iterator[bytes]:
        """Yield this many leading bytes. The rest is hashed if the member is, and else stays in `chunks`."""
        for chunk in self.chunks:
            if len(chunk) > length and not self._is_hashed:
                self.chunks = chain([chunk[length:]], self.chunks)
                yield chunk[:length]
                return
            if length > 0:
                yield chunk[:length]
            length -= len(chunk)

    @contextmanager
    def unpacked(
        self, outer: Source, budget: MemberBudget, outer_depth: int
    ) -> "Iterator[MemberSource | None]":
        """Put what its format needs in memory or, if that is streamed, on disk. None means no room."""
        needed = self.format.bytes_needed(self.size, outer.limits)
        source = partial(
            MemberSource,
            file_type=self.file_type,
            size=self.size,
            limits=outer.limits,
            allowance=budget,
            budget=budget,
            depth=outer_depth + 1,
        )
        if not self.format.is_streamed:
            with budget.holding_memory(needed * _MEMORY_FOR_EACH_BYTE):
                yield source(b"".join(self.read_start(needed)))
        elif outer.folder and needed <= outer.room:
            # The member's name plays no part in these paths.
            with ExitStack() as made:
                with on_full_disk(budget.report_full_disk):
                    folder = made.enter_context(
                        TemporaryDirectory(dir=outer.folder, ignore_cleanup_errors=True)
                    )
                    path, scratch = Path(folder, "member"), Path(folder, "scratch")
                    scratch.mkdir()
                    with path.open("wb") as file:
                        file.writelines(self.read_start(needed))
                yield source(path, folder=scratch, room=outer.room - needed)
        else:
            yield None

    def _hashed(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        running = hashlib.sha256()
        for chunk in filter(None, chunks):
            running.update(chunk)
            self._hashes[self._place] = running.hexdigest()
            yield chunk


@dataclass(frozen=True, kw_only=True)
class MemberSource(Source):
    """A member, as its format gets it. If it has members too, it goes on with the same budget."""

    is_served: ClassVar[bool] = False
    budget: MemberBudget
    depth: int


def budget_and_depth(source: Source) -> tuple[MemberBudget, int]:
    """Return the budget that a file's members use, and how deep the file itself lies."""
    if isinstance(source, MemberSource):
        return source.budget, source.depth
    return MemberBudget(source.size, source.allowance), 0
