"""What the host, a template and a child send each other.

For a `Job`, the child sends `Started`, a `ViewSet`, `Hashed` and then a `Rendition`. It may send
`MemoryWanted`, `TimeWanted`, `BlockWanted` and `Block` at any point, or end early with a `Failure`.
For a `PictureJob` it sends `Started` and a `PictureText`.

The host's messages are pickles. A child's are plain data, which `answers` writes and `parsing` reads.
"""

import pickle
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Flag, auto
from pathlib import Path
from typing import IO

from shared.formats.model import (
    DISK_BYTES_FOR_ONE_JOB,
    Allowance,
    FileType,
    Limits,
    PictureHash,
    Rendition,
    Source,
    View,
    ViewSet,
    room_for,
)
from shared.formats.picture_text import PictureText
from shared.formats.sandbox.stored import StoredFiles, StoredSource, Which, stored_room_for
from shared.sizes import VariantSize

# The function's timeout of 30 minutes must also cover cleaning a file that was stopped, and publishing.
LONGEST_JOB_SECONDS = 22 * 60


@dataclass(frozen=True)
class Job:
    extractor: str
    content: bytes | Path = field(repr=False)
    """The bytes that the format needs, or a temporary file that holds them."""
    file_type: FileType
    size: int
    limits: Limits
    folder: Path | None = None
    """Set for a streamed format."""
    is_heavy: bool = False
    variants: Mapping[str, VariantSize] = field(default_factory=dict)
    is_stored: bool = False
    """Whether the file stays in storage. It then has neither `content` nor a folder."""
    longest_seconds: float = LONGEST_JOB_SECONDS
    """By the clock, however much CPU time it is granted."""
    disk: int = DISK_BYTES_FOR_ONE_JOB
    """The most that one job may take of this instance's temporary disk."""

    @property
    def length(self) -> int:
        if self.is_stored:
            return self.size
        return len(self.content) if isinstance(self.content, bytes) else self.content.stat().st_size

    @property
    def bytes_in_memory(self) -> int:
        return 0 if self.folder or self.is_stored else self.length

    @property
    def room(self) -> int:
        """How many bytes it may write."""
        if self.is_stored:
            return stored_room_for(self.size)
        return room_for(self.length, self.disk) if self.folder else 0

    def source(self, allowance: Allowance, files: StoredFiles | None = None) -> Source:
        described = (self.file_type, self.size, self.limits, allowance)
        if files:
            return StoredSource(b"", *described, room=self.room, files=files)
        return Source(self.content, *described, self.folder, self.room)


class Confinement(Flag):
    """The kernel's mechanisms that confine the children."""

    SECCOMP = auto()
    LANDLOCK = auto()


@dataclass(frozen=True)
class Needs:
    """Asks a template for a child. The three pipes of its standard streams follow."""

    file: Path | None = None
    """What the child may read."""
    folder: Path | None = None
    """Where it may write."""
    extractor: str | None = None
    """What the template prepares for first, so that later children have its code too."""


@dataclass(frozen=True)
class Reap:
    """Asks a template for the exit code of a child that has ended."""

    pid: int


@dataclass(frozen=True)
class Started:
    """The child has taken the job, so a crash from here on is the file's doing."""


@dataclass(frozen=True)
class Hashed:
    pictures: list[PictureHash]


@dataclass(frozen=True)
class MemoryWanted:
    """The child waits until the host sends this back."""

    amount: int


@dataclass(frozen=True)
class TimeWanted:
    seconds: float


@dataclass(frozen=True)
class BlockWanted:
    """The host answers with the `Block`."""

    file: Which
    number: int


@dataclass(frozen=True)
class Block:
    """A child that sends one of its copy waits for `BlockStored`, so that blocks never pile up."""

    number: int
    content: bytes = field(repr=False)


class BlockStored:
    pass


@dataclass(frozen=True)
class NoSpace:
    """The disk is full, although the job has kept within its room."""


@dataclass(frozen=True)
class Damaged:
    """Stands for `Undecodable`."""

    cause: str
    detail: str | None
    views: Sequence[View]
    rendition: Rendition | None


@dataclass(frozen=True)
class TooLarge:
    """Stands for `ImageTooLarge`."""

    cause: str


@dataclass(frozen=True)
class Bug:
    """Stands for `FormatBug`."""

    traceback: str


Failure = NoSpace | Damaged | TooLarge | Bug
Request = MemoryWanted | TimeWanted | BlockWanted | Block
Answer = Started | ViewSet | Hashed | Rendition | PictureText | Request | Failure


class FormatBug(Exception):
    """A format raised an exception that it should not have. The message is the traceback."""


def send(pipe: IO[bytes], message: object) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def receive(pipe: IO[bytes]) -> object:
    """Return the host's next message, or None once it has gone. Only a child may call this."""
    try:
        return pickle.load(pipe)
    except (EOFError, OSError, pickle.UnpicklingError):
        return None
