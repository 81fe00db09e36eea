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
    """Identifies a member by its first bytes. The rest can be read once."""

    def __init__(self, name: str, size: int, chunks: Iterable[bytes]) -> None:
        self.name, self.size = name, size
        rest, start = iter(chunks), b""
        while len(start) < HEAD_BYTES and (chunk := next(rest, None)) is not None:
            start += chunk
        self.head = start[:HEAD_BYTES]
        self.chunks = chain([start], rest)
        self.format, self.file_type = registry.identify(self.head)
        self._hash = hashlib.sha256()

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
    def digest(self) -> bytes:
        """The SHA-256 of the whole member, once `read_start` has run to its end."""
        return self._hash.digest()

    def read_start(self, length: int) -> Iterator[bytes]:
        """Yield this many leading bytes. The rest is only hashed."""
        for chunk in self.chunks:
            self._hash.update(chunk)
            if length > 0:
                yield chunk[:length]
            length -= len(chunk)


@dataclass(frozen=True, kw_only=True)
class MemberSource(Source):
    """A member, as its format gets it. If it has members too, it goes on with the same budget."""

    is_served: ClassVar[bool] = False
    budget: MemberBudget
    depth: int
