"""What the host and a sandbox child send each other, as pickles over the child's standard input and output.

For each `Job`, the child sends `Started`, a `ViewSet`, `Hashed` and then a `Rendition`. It may send
`MemoryWanted`, `TimeWanted`, `BlockWanted` and `Block` at any point, or end the job early with an exception.
For a `PictureJob` it sends `Started` and a `PictureText`. It loads `Models` without an answer.
"""

import pickle
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from shared.formats.model import Allowance, FileType, Limits, PictureHash, Source, room_for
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

    @property
    def length(self) -> int:
        if self.is_stored:
            return self.size
        return len(self.content) if isinstance(self.content, bytes) else self.content.stat().st_size

    @property
    def bytes_in_memory(self) -> int:
        return 0 if self.folder or self.is_stored else self.length

    def source(self, allowance: Allowance, files: StoredFiles | None = None) -> Source:
        if files:
            room = stored_room_for(self.size)
            return StoredSource(
                b"", self.file_type, self.size, self.limits, allowance, room=room, files=files
            )
        room = room_for(self.length) if self.folder else 0
        return Source(self.content, self.file_type, self.size, self.limits, allowance, self.folder, room)


class Started:
    """The child has taken the job, so the file is to blame if the child dies from here on."""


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


class FormatBug(Exception):
    """A format raised an exception that it should not have. The message is the traceback."""


def send(pipe: IO[bytes], message: object) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def receive(pipe: IO[bytes]) -> object:
    """Return the next message, or None once the other side has gone."""
    try:
        return pickle.load(pipe)
    except (EOFError, OSError, pickle.UnpicklingError):
        return None
