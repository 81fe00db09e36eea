"""Reads a tar, and a tar or any other file that gzip, bzip2, xz or zstd has packed."""

import bz2
import lzma
import math
import re
import struct
import tarfile
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from itertools import chain

from backports import zstd

from shared.formats.archives.decompression import (
    CHUNK_BYTES,
    Damaged,
    Decompressor,
    Inflater,
    decompressed,
    lzma_decompressor,
)
from shared.formats.archives.remarks import PADDING
from shared.formats.archives.sequential import BZIP2, GZIP, SIGNATURES, TAR, XZ, ZSTANDARD, is_tar
from shared.formats.archives.sequential.reader import Item, Reader, Unreadable
from shared.formats.members.member import label_of
from shared.formats.model import HEAD_BYTES, MIB, FileType

NAMELESS = "content"

_DECOMPRESSORS: dict[FileType, Callable[[], Decompressor]] = {
    GZIP: lambda: Inflater(16 + zlib.MAX_WBITS),
    BZIP2: bz2.BZ2Decompressor,
    XZ: lambda: lzma_decompressor(lzma.FORMAT_XZ),
    ZSTANDARD: zstd.ZstdDecompressor,
}
# Each stream's end copies the rest of its chunk, and a file may be many thousands of streams.
_COMPRESSED_CHUNK_BYTES = 32 * 1024
_GZIP_HEADER = struct.Struct("<3xBI2x")
_HAS_EXTRA, _HAS_NAME, _HAS_COMMENT = 4, 8, 16
_SKIPPED_FRAME = re.compile(rb"[\x50-\x5f]\x2a\x4d\x18")
_DAMAGED = "it is damaged or cut short, or needs too much memory to unpack"

# `tarfile` holds a header with a long name or with attributes in memory.
_LARGEST_HEADER = MIB
_ANONYMOUS = ("", "root", "wheel")
_HARMLESS_RECORD = re.compile(r"(?:link)?path|size|[mac]time|hdrcharset|GNU\.sparse\.(?:\w+)")
_COMMIT = re.compile(r"[0-9a-f]{40,64}")  # The comment that `git archive` writes.


class StreamReader(Reader):
    @cached_property
    def holds_tar(self) -> bool:
        start = b""
        with suppress(Unreadable), self.budget.without_counting(), closing(self._chunks()) as chunks:
            while len(start) < tarfile.BLOCKSIZE and (chunk := next(chunks, b"")):
                start += chunk
        return is_tar(start)

    @cached_property
    def stored_name_and_time(self) -> tuple[bytes, int]:
        """What gzip has noted of the file that it packed."""
        with self.source.open() as file:
            head = file.read(HEAD_BYTES)
        if self.source.file_type != GZIP or len(head) < _GZIP_HEADER.size:
            return b"", 0
        flags, modified = _GZIP_HEADER.unpack_from(head)
        name, is_whole, _ = head[_GZIP_HEADER.size :].partition(b"\0")
        if flags & (_HAS_EXTRA | _HAS_NAME) != _HAS_NAME:
            return b"", modified
        if not is_whole or re.search(rb"[/\\]", name):
            self.remarks.note_dropped("its header has a path that is not judged")
        return re.split(rb"[/\\]", name)[-1] if is_whole else b"", modified

    @cached_property
    def _size(self) -> int:
        """The length of what was packed, as far as it can be read. No header gives it reliably."""
        size = 0
        with suppress(Unreadable), self.budget.without_counting():
            for chunk in self._chunks():
                size += len(chunk)
        return size

    def _items(self) -> Generator[Item]:
        name = self.stored_name_and_time[0].decode(errors="surrogateescape")
        with closing(self._chunks()) as chunks:
            if self.holds_tar:
                self.comment = name
                yield from self._items_of_tar(_ForwardFile(chunks))
            else:
                header = tarfile.TarInfo(name or NAMELESS)
                header.size = self._size
                yield Item(header, chunks)

    def _chunks(self) -> Generator[bytes]:
        with self.source.open() as file:
            if self.source.file_type == TAR:
                chunks = iter(lambda: file.read(CHUNK_BYTES), b"")
            else:
                chunks = self._unpacked(iter(lambda: file.read(_COMPRESSED_CHUNK_BYTES), b""))
            for chunk in chunks:
                self._take_bytes(len(chunk))
                yield chunk

    def _unpacked(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """Unpack one stream after another, as parallel packers write them and as every tool reads them."""
        file_type, rest, is_first = self.source.file_type, next(chunks, b""), True
        while SIGNATURES.match(rest) == file_type:
            unread = _HAS_EXTRA | _HAS_COMMENT | (0 if is_first else _HAS_NAME)
            if (file_type == GZIP and int.from_bytes(rest[3:4]) & unread) or _SKIPPED_FRAME.match(rest):
                self.remarks.note_dropped("it has a comment or other data beside its content")
            decompressor, is_first = _DECOMPRESSORS[file_type](), False
            try:
                yield from decompressed(decompressor, chain([rest], chunks))
            except Damaged:
                raise Unreadable(_DAMAGED) from None
            rest = decompressor.unused_data
            if len(rest) < _COMPRESSED_CHUNK_BYTES:
                rest += next(chunks, b"")
        self.remarks.has_surplus |= bool(rest)
        self._check_end(chain([rest], chunks))

    def _items_of_tar(self, file: "_ForwardFile") -> Iterator[Item]:
        with _tar_errors(), file.reading_a_header_at(0):
            archive = tarfile.TarFile(fileobj=file, encoding="utf-8")  # type: ignore[arg-type]
        while True:
            with _tar_errors(), file.reading_a_header_at(archive.offset):
                header = archive.next()
            if header is None:
                break
            archive.members.clear()  # type: ignore[attr-defined]
            if header.size < 0 or (header.size and not header.isreg()):
                # Programs differ on whether such bytes are passed over or are the next header.
                raise Unreadable(f"{label_of(header.name)} is neither a file, a folder nor a link")
            if header.issparse():
                self._take_bytes(header.size, label_of(header.name))
            self.remarks.has_surplus |= _names_its_maker(header)
            yield Item(header, _content(archive, header))
        # `tarfile` ends without a word at a header that it cannot read.
        self._check_end(chain([file.last_read], iter(lambda: file.read(CHUNK_BYTES), b"")))

    def _check_end(self, chunks: Iterator[bytes]) -> None:
        for chunk in chunks:
            if chunk.strip(PADDING):
                self.remarks.note_irregular("it has more than padding after its end")
                return
            self.remarks.has_surplus |= any(chunk.strip(b"\0"))


class _ForwardFile:
    """Lets `tarfile` read chunks as a file in which it only ever moves on."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._buffer, self._position = chunks, bytearray(), 0
        self._limit = math.inf
        self.last_read = b""

    @contextmanager
    def reading_a_header_at(self, offset: int) -> Iterator[None]:
        self._limit = offset + _LARGEST_HEADER
        yield
        self._limit = math.inf

    def read(self, size: int) -> bytes:
        if size < 0 or self._position + size > self._limit:
            raise Unreadable("a member's header is too large")
        while len(self._buffer) < size and (chunk := next(self._chunks, b"")):
            self._buffer += chunk
        self.last_read = bytes(self._buffer[:size])
        del self._buffer[:size]
        self._position += len(self.last_read)
        return self.last_read

    def seek(self, position: int) -> None:
        if position < self._position:
            raise Unreadable(_DAMAGED)
        while self._position < position and self.read(min(CHUNK_BYTES, position - self._position)):
            pass

    def tell(self) -> int:
        return self._position

    def seekable(self) -> bool:
        return True


@contextmanager
def _tar_errors() -> Iterator[None]:
    try:
        yield
    except (tarfile.TarError, ValueError, IndexError, OverflowError, RecursionError):
        raise Unreadable("it is damaged or cut short") from None


def _content(archive: tarfile.TarFile, header: tarfile.TarInfo) -> Iterator[bytes]:
    with _tar_errors():
        if header.isreg() and (file := archive.extractfile(header)):
            yield from iter(lambda: file.read(CHUNK_BYTES), b"")


def _names_its_maker(header: tarfile.TarInfo) -> bool:
    """Look for an owner, and for attributes such as where a file was downloaded from."""
    return (
        bool(header.uid or header.gid)
        or not {header.uname, header.gname}.issubset(_ANONYMOUS)
        or not all(
            _HARMLESS_RECORD.fullmatch(key) or (key == "comment" and _COMMIT.fullmatch(value))
            for key, value in header.pax_headers.items()
        )
    )
