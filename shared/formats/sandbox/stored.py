"""Lets a child read an upload and write its copy where they are stored, with only a few blocks in memory.

The child has no network and no credential. It asks its host for each block, and hands it each one to store.
"""

import io
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, Any, Literal, Protocol, cast

from shared.formats.model import MIB, Rendition, Source, StoredCopy

BLOCK_BYTES = 4 * MIB
# Video and sound are read side by side, and a muxer reads ahead by twice the index that it moves.
_BLOCKS_IN_MEMORY = 6

Which = Literal["original", "copy"]


class Storage(Protocol):
    """The two files of one job. Each of their blocks but the last has `BLOCK_BYTES`."""

    def read_block(self, file: Which, number: int) -> bytes: ...

    def write_block(self, number: int, content: bytes) -> None:
        """Store a block of the copy, in place of any earlier one with this number."""


def stored_room_for(size: int) -> int:
    """Return how large the copy of a stored file may be. An hour of encoded sound takes 56 MiB."""
    return 128 * MIB + 2 * size


class _Blocks:
    """A file of which the blocks that were used last are in memory."""

    def __init__(self, size: int, load: Callable[[int], bytes], store: Callable[[int, bytes], None]) -> None:
        self.size, self._load, self._store = size, load, store
        self._held: OrderedDict[int, bytearray] = OrderedDict()
        self._changed: set[int] = set()

    def read(self, start: int, length: int) -> bytes:
        end, pieces = min(start + length, self.size), []
        while start < end:
            number, offset = divmod(start, BLOCK_BYTES)
            count = min(end - start, BLOCK_BYTES - offset)
            pieces.append(self._block(number)[offset : offset + count])
            start += count
        return b"".join(pieces)

    def write(self, start: int, content: bytes) -> None:
        if start > self.size:
            start, content = self.size, bytes(start - self.size) + content
        rest = memoryview(content)
        while rest:
            number, offset = divmod(start, BLOCK_BYTES)
            count = min(len(rest), BLOCK_BYTES - offset)
            self._block(number)[offset : offset + count] = rest[:count]
            self._changed.add(number)
            start, rest = start + count, rest[count:]
            self.size = max(self.size, start)

    def empty(self) -> None:
        self.size = 0
        self._held.clear()
        self._changed.clear()

    def store_changes(self) -> None:
        for number in sorted(self._changed):
            self._store(number, bytes(self._held[number]))
        self._changed.clear()

    def _block(self, number: int) -> bytearray:
        if number not in self._held:
            if len(self._held) == _BLOCKS_IN_MEMORY:
                oldest, content = self._held.popitem(last=False)
                if oldest in self._changed:
                    self._changed.remove(oldest)
                    self._store(oldest, bytes(content))
            self._held[number] = bytearray(self._load(number) if number * BLOCK_BYTES < self.size else b"")
        self._held.move_to_end(number)
        return self._held[number]


class _BlockFile(io.RawIOBase):
    """One position in such a file. Several may be open at once."""

    def __init__(self, blocks: _Blocks, is_writable: bool) -> None:
        self._blocks, self._is_writable, self._position = blocks, is_writable, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def writable(self) -> bool:
        return self._is_writable

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        if (position := (0, self._position, self._blocks.size)[whence] + offset) < 0:
            raise OSError("The position lies before the start of the file.")
        self._position = position
        return position

    def read(self, size: int = -1, /) -> bytes:
        content = self._blocks.read(self._position, self._blocks.size if size < 0 else size)
        self._position += len(content)
        return content

    def write(self, content: Any, /) -> int:
        if not self._is_writable:
            raise io.UnsupportedOperation("The file is open only for reading.")
        self._blocks.write(self._position, bytes(content))
        self._position += len(content)
        return len(content)


class StoredFiles:
    """A job's original and its copy."""

    def __init__(self, storage: Storage, size: int) -> None:
        self.original = _Blocks(size, partial(storage.read_block, "original"), storage.write_block)
        self.copy = _Blocks(0, partial(storage.read_block, "copy"), storage.write_block)

    def finished(self, rendition: Rendition) -> Rendition:
        """Store the rest of the copy, if that is what the rendition serves."""
        if not isinstance(rendition.content, Path):
            return rendition
        self.copy.store_changes()
        return replace(rendition, content=StoredCopy(self.copy.size))


@dataclass(frozen=True, kw_only=True)
class StoredSource(Source):
    """An upload that stays in storage. Its `start` is empty, and it has no folder."""

    files: StoredFiles

    @property
    def copy(self) -> Path:
        return Path("copy")

    def open(self) -> IO[bytes]:
        return cast(IO[bytes], _BlockFile(self.files.original, is_writable=False))

    def open_copy(self, mode: Literal["rb", "w+b"]) -> IO[bytes]:
        if mode == "w+b":
            self.files.copy.empty()
        return cast(IO[bytes], _BlockFile(self.files.copy, is_writable=mode == "w+b"))
