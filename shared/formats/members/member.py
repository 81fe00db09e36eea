"""A file inside another file."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import ClassVar

from shared.formats import registry
from shared.formats.members.budget import MemberBudget
from shared.formats.model import HEAD_BYTES, Source

# A label is stored with each finding, and a ZIP allows names of 65,535 bytes.
LONGEST_LABEL = 120


class Member:
    """Identifies a member by its first bytes. The rest can be read once. It adds its hash to `hashes`."""

    def __init__(self, name: str, size: int, chunks: Iterable[bytes], hashes: list[str]) -> None:
        self.name, self.size = name, size
        self._hashes, self._place = hashes, len(hashes)
        hashes.append("")
        rest, start = self._hashed(chunks), b""
        while len(start) < HEAD_BYTES and (chunk := next(rest, None)) is not None:
            start += chunk
        self.head = start[:HEAD_BYTES]
        self.chunks = chain([start], rest)
        self.format, self.file_type = registry.identify(self.head)

    @property
    def label(self) -> str:
        """The end of the name, without characters that could reorder or break the line that shows it."""
        name = self.name if len(self.name) <= LONGEST_LABEL else "…" + self.name[1 - LONGEST_LABEL :]
        return "".join(character if character.isprintable() else " " for character in name)

    @property
    def is_blank(self) -> bool:
        """Whether it holds no more than white space and a byte order mark."""
        return self.size <= HEAD_BYTES and not self.head.strip(b" \t\r\n\xef\xbb\xbf\xff\xfe")

    @property
    def digest(self) -> str:
        """The SHA-256 of the bytes that have been read so far, or "" if there are none."""
        return self._hashes[self._place]

    def read_start(self, length: int) -> Iterator[bytes]:
        """Yield this many leading bytes. The rest is only hashed."""
        for chunk in self.chunks:
            if length > 0:
                yield chunk[:length]
            length -= len(chunk)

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
