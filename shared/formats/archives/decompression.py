"""Unpacks one compressed stream in pieces of a bounded size, whatever its method."""

import lzma
import zlib
from collections.abc import Iterator
from typing import Protocol

from backports import zstd

from shared.formats.model import MIB

CHUNK_BYTES = 256 * 1024
# Twice what `xz -9` takes. It is also what zstd allows unless it is told otherwise.
_MOST_LZMA_MEMORY = 130 * MIB


class Damaged(Exception):
    """The stream is cut short or corrupt, or asks for too much memory."""


class Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int) -> bytes: ...


class Inflater:
    """Gives zlib the interface that the other methods have."""

    def __init__(self, window_bits: int) -> None:
        self._zlib = zlib.decompressobj(window_bits)
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, data: bytes, max_length: int) -> bytes:
        chunk = self._zlib.decompress(self._zlib.unconsumed_tail + data, max_length)
        self.eof, self.unused_data = self._zlib.eof, self._zlib.unused_data
        self.needs_input = len(chunk) < max_length and not self._zlib.unconsumed_tail
        return chunk


def lzma_decompressor(container: int) -> Decompressor:
    return lzma.LZMADecompressor(container, memlimit=_MOST_LZMA_MEMORY)


def decompressed(decompressor: Decompressor, chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Yield a stream's bytes. What follows its end is left in `unused_data` and in `chunks`."""
    while not decompressor.eof:
        compressed = next(chunks, None) if decompressor.needs_input else b""
        if compressed is None:
            raise Damaged
        try:
            chunk = decompressor.decompress(compressed, CHUNK_BYTES)
        except (zlib.error, lzma.LZMAError, zstd.ZstdError, OSError) as error:  # The last is bzip2's.
            raise Damaged from error
        if chunk:
            yield chunk
