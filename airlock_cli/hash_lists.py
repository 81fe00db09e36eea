"""Files that list PDQ or SHA-256 hashes, one on each line."""

import hashlib
import re
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Self

import webencodings

from devkit.errors import CommandError

_HASH = re.compile(r"(?<![0-9a-z])(?:0x)?([0-9a-f]{64})(?![0-9a-z])")
# No heading has this many digits in a row, but a hash of another length or a damaged one does.
_PART_OF_A_HASH = re.compile(r"[0-9a-f]{16}")
_KIND_BEFORE_HASH = re.compile(r"\W*(pdq|sha256)\b")
# A PDQ hash has half of its bits set. Only one SHA-256 in twenty has, so this many tell the kinds apart.
_ENOUGH_TO_TELL = 10


class Kind(StrEnum):
    PDQ = "pdq"
    SHA256 = "sha256"


@dataclass(frozen=True)
class HashList:
    kind: Kind
    hashes: list[str]
    """In lower case, sorted, and each only once."""

    @classmethod
    def read(cls, path: Path, kind: Kind) -> Self:
        """Read the hash on each line. Other columns, a heading, blank lines and comments are passed over."""
        try:
            text, _encoding = webencodings.decode(path.read_bytes(), webencodings.UTF8)
        except OSError as error:
            raise CommandError(f"Cannot read {path} ({error.strerror}).") from None
        numbered = enumerate((line.strip() for line in text.lower().splitlines()), 1)
        lines = [(number, line) for number, line in numbered if line.strip(",;") and line[0] != "#"]
        if lines and not _PART_OF_A_HASH.search(lines[0][1]):
            del lines[0]
        if not lines:
            raise CommandError(f"{path} has no hashes.")
        return cls(kind, sorted({_hash_in(line, kind, f"Line {n} of {path}") for n, line in lines}))

    @property
    def id(self) -> str:
        """The id of its block-list entry, which is the same however the list was saved."""
        return hashlib.sha256(" ".join([self.kind, *self.hashes]).encode()).hexdigest()

    @property
    def apparent_kind(self) -> Kind:
        if len(self.hashes) < _ENOUGH_TO_TELL:
            return self.kind
        balanced = sum(int(each, 16).bit_count() == 128 for each in self.hashes)
        return Kind.PDQ if 2 * balanced > len(self.hashes) else Kind.SHA256


def _hash_in(line: str, kind: Kind, place: str) -> str:
    found: set[str] = set(_HASH.findall(line))
    if len(found) != 1:
        problem = "several hashes, so keep only one column" if found else "no hash of 64 hexadecimal digits"
        raise CommandError(f"{place} has {problem}. Nothing was imported.")
    if (named := _KIND_BEFORE_HASH.match(line)) and named[1] != kind:
        raise CommandError(f"{place} is marked {named[1]}, but --kind is {kind}. Nothing was imported.")
    return found.pop()
