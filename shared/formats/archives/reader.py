"""Reads a ZIP's members, and notices whatever another program could find in it that its directory omits.

`zipfile` reads the directory. The members are inflated here, because `zipfile` silently drops what follows a
member's declared end, and other programs do not.
"""

import struct
import zipfile
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from io import SEEK_END, BufferedReader
from typing import IO

from shared.formats.members.collector import ViewCollector
from shared.formats.members.member import Member
from shared.formats.model import MIB, Undecodable, decoder_errors
from shared.formats.text import encoding_of

# The directory is held in memory. This is room for some 10,000 entries, counting folders and system files.
MAX_DIRECTORY_BYTES = MIB

_CHUNK_BYTES = 256 * 1024
_LOCAL_HEADER = struct.Struct("<4s4xH8xI4xHH")
_LOCAL_SIGNATURE, _END_SIGNATURE, _END_RECORD_BYTES = b"PK\x03\x04", b"PK\x05\x06", 22
_ENCRYPTED, _HAS_DESCRIPTOR, _UTF_8_NAME = 1 << 0, 1 << 3, 1 << 11
# A data descriptor has a signature or none, and sizes of 32 or 64 bits.
_DESCRIPTOR_LENGTHS = (12, 16, 20, 24)
_SIZE_IS_ELSEWHERE = (0, 0xFFFFFFFF)


@dataclass(frozen=True)
class Entry:
    name: str
    info: zipfile.ZipInfo
    start: int
    """The offset of the compressed bytes."""


class _DirectoryFile(BufferedReader):
    def read(self, size: int | None = -1) -> bytes:
        if size and size > MAX_DIRECTORY_BYTES:
            raise Undecodable("the directory is too large")
        return super().read(size)


class ZipReader:
    """Lists a ZIP's entries, or raises `Undecodable`. It tells `collector` of whatever cannot be judged."""

    def __init__(self, file: IO[bytes], collector: ViewCollector) -> None:
        self._file, self._collector = _DirectoryFile(file), collector  # type: ignore[arg-type]
        with decoder_errors(), zipfile.ZipFile(self._file) as directory:
            infos = sorted(directory.infolist(), key=lambda info: info.header_offset)
        # Undeclared names share one code page, and one name alone is too short to tell which.
        notes = [directory.comment, *(info.comment for info in infos)]
        encoding = encoding_of(b"\n".join([*map(_stored_name, infos), *notes]))
        self.comments = [note.decode(encoding, "replace") for note in notes if note]
        self.entries: list[Entry] = []
        ends = [*(info.header_offset for info in infos), directory.start_dir]
        for info, end in zip(infos, ends[1:], strict=True):
            is_utf_8 = info.flag_bits & _UTF_8_NAME
            name = _stored_name(info).decode("utf-8" if is_utf_8 else encoding, "replace")
            self.entries.append(Entry(name.replace("\\", "/"), info, self._start_of_data(info, end)))

        self._file.seek(-_END_RECORD_BYTES - len(directory.comment), SEEK_END)
        has_unlisted_bytes = ends[0] != 0 or self._file.read(len(_END_SIGNATURE)) != _END_SIGNATURE
        files = [entry.name for entry in self.entries if not entry.name.endswith("/")]
        if has_unlisted_bytes or len(set(files)) < len(files):
            collector.leave_out()

    def members(self, entries: Iterable[Entry]) -> Iterator[Member]:
        """Yield each entry that can be read. What the caller leaves unread of it is read for its hash."""
        for member in filter(None, map(self._open, entries)):
            yield member
            deque(member.chunks, maxlen=0)

    def _open(self, entry: Entry) -> Member | None:
        """Return an entry as a member, or None if it is empty or cannot be read."""
        info = entry.info
        if info.flag_bits & _ENCRYPTED or info.compress_type not in (
            zipfile.ZIP_STORED,
            zipfile.ZIP_DEFLATED,
        ):
            self._collector.leave_out()
            return None
        if not self._collector.budget.take_bytes(info.file_size):
            return None
        return self._collector.open_member(entry.name, info.file_size, self._checked_chunks(entry))

    def _start_of_data(self, info: zipfile.ZipInfo, end: int) -> int:
        """Read an entry's own header, which must agree with the directory and leave no gap before `end`."""
        with decoder_errors():
            self._file.seek(info.header_offset)
            header = _LOCAL_HEADER.unpack(self._file.read(_LOCAL_HEADER.size))
        signature, method, size, name_length, extra_length = header
        name = self._file.read(name_length)
        start: int = self._file.tell() + extra_length
        gap = end - start - info.compress_size
        if (
            (signature, method, name) != (_LOCAL_SIGNATURE, info.compress_type, _stored_name(info))
            or size not in (info.compress_size, *_SIZE_IS_ELSEWHERE)
            or gap not in (_DESCRIPTOR_LENGTHS if info.flag_bits & _HAS_DESCRIPTOR else (0,))
        ):
            self._collector.leave_out()
        if gap < 0 and end <= self._file.seek(0, SEEK_END):
            # Members that share their bytes are how a ZIP inflates further than deflate alone can.
            self._collector.budget.is_stopped = True
        return start

    def _checked_chunks(self, entry: Entry) -> Iterator[bytes]:
        info, length, checksum = entry.info, 0, 0
        chunks = self._stored_chunks(entry)
        is_deflated = info.compress_type == zipfile.ZIP_DEFLATED and info.compress_size
        for chunk in self._inflated(chunks) if is_deflated else chunks:
            length, checksum = length + len(chunk), zlib.crc32(chunk, checksum)
            if length > info.file_size:
                # Only the declared size has been counted against the budget.
                self._collector.budget.is_stopped = True
                return
            yield chunk
        if (length, checksum) != (info.file_size, info.CRC):
            self._collector.leave_out()

    def _stored_chunks(self, entry: Entry) -> Iterator[bytes]:
        end = entry.start + entry.info.compress_size
        for offset in range(entry.start, end, _CHUNK_BYTES):
            self._file.seek(offset)
            if not (chunk := self._file.read(min(_CHUNK_BYTES, end - offset))):
                return
            yield chunk

    def _inflated(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        inflater = zlib.decompressobj(-zlib.MAX_WBITS)
        try:
            while not inflater.eof:
                compressed = inflater.unconsumed_tail or next(chunks, b"")
                chunk = inflater.decompress(compressed, _CHUNK_BYTES)
                if not (chunk or compressed):
                    break
                yield chunk
        except zlib.error:
            self._collector.leave_out()
        if not inflater.eof or inflater.unused_data or next(chunks, None):
            self._collector.leave_out()


def _stored_name(info: zipfile.ZipInfo) -> bytes:
    return info.orig_filename.encode("utf-8" if info.flag_bits & _UTF_8_NAME else "cp437")
