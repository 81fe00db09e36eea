"""What the host and a sandbox child send each other, as pickles over the child's standard input and output.

For each `Job`, the child sends `Started`, a `ViewSet`, `Hashed` and then a `Rendition`. It may send
`MemoryWanted` and `TimeWanted` at any point, or end the job early with an exception.
For a `PictureJob` it sends `Started` and a `PictureText`. It loads `Models` without an answer.
"""

import pickle
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from shared.formats.model import Allowance, FileType, Limits, PictureHash, Source, room_for
from shared.sizes import VariantSize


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

    @property
    def length(self) -> int:
        return len(self.content) if isinstance(self.content, bytes) else self.content.stat().st_size

    @property
    def bytes_in_memory(self) -> int:
        return 0 if self.folder else self.length

    def source(self, allowance: Allowance) -> Source:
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
