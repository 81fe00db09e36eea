"""A file inside another file."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from shared.formats import registry
from shared.formats.members.budget import Budget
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

    @property
    def label(self) -> str:
        """The end of the name, without characters that could reorder or break the line that shows it."""
        name = self.name if len(self.name) <= LONGEST_LABEL else "…" + self.name[1 - LONGEST_LABEL :]
        return "".join(character if character.isprintable() else " " for character in name)

    @property
    def is_blank(self) -> bool:
        """Whether it holds no more than white space and a byte order mark."""
        return self.size <= HEAD_BYTES and not self.head.strip(b" \t\r\n\xef\xbb\xbf\xff\xfe")

    def write_start(self, path: Path, length: int) -> bytes:
        """Write this many leading bytes to a file, and return the SHA-256 of the whole member."""
        digest = hashlib.sha256()
        with path.open("wb") as file:
            for chunk in self.chunks:
                digest.update(chunk)
                file.write(chunk[: length - file.tell()])
        return digest.digest()


@dataclass(frozen=True, kw_only=True)
class MemberSource(Source):
    """A member, as its format gets it. If that is a container too, it goes on with the same budget."""

    budget: Budget
    depth: int
