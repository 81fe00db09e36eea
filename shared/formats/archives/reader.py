"""Reads a ZIP's members, and notices whatever another program could find in it that its directory omits.

`zipfile` reads the directory. The members are unpacked here, because `zipfile` silently drops what follows a
member's declared end, and other programs do not.
"""

import bz2
import lzma
import re
import stat
import struct
import zipfile
import zlib
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from io import SEEK_END, SEEK_SET, BufferedReader
from itertools import chain
from typing import IO

from backports import zstd

from shared.formats.archives.decompression import (
    CHUNK_BYTES,
    Damaged,
    Decompressor,
    Inflater,
    decompressed,
    lzma_decompressor,
)
from shared.formats.archives.extra_fields import ExtraFields
from shared.formats.archives.remarks import PADDING, Remarks
from shared.formats.members.budget import MemberBudget
from shared.formats.members.collector import ViewCollector
from shared.formats.members.member import Member, label_of
from shared.formats.model import MIB, Undecodable, decoder_errors
from shared.formats.text import encoding_of

# The directory is held in memory. This is room for some 10,000 entries, counting folders and system files.
MAX_DIRECTORY_BYTES = MIB
ENCRYPTED, HAS_END_MARK, HAS_DESCRIPTOR, UTF_8_NAME = 1 << 0, 1 << 1, 1 << 3, 1 << 11
LOCAL_SIGNATURE, END_SIGNATURE = b"PK\x03\x04", b"PK\x05\x06"
UNIX = 3

_LOCAL_HEADER = struct.Struct("<4s4xH8xI4xHH")
_END_RECORD_BYTES, _LONGEST_COMMENT = 22, 0xFFFF
# The end record and its comment may themselves end in what looks like padding.
_PADDING_SHOWN = 1024
# A data descriptor has a signature or none, and sizes of 32 or 64 bits.
_DESCRIPTOR_LENGTHS = (12, 16, 20, 24)
_SIZE_IS_ELSEWHERE = (0, 0xFFFFFFFF)
_ZSTANDARD = 93
_DECOMPRESSORS: dict[int, Callable[[], Decompressor]] = {
    zipfile.ZIP_DEFLATED: lambda: Inflater(-zlib.MAX_WBITS),
    zipfile.ZIP_BZIP2: bz2.BZ2Decompressor,
    zipfile.ZIP_LZMA: lambda: lzma_decompressor(lzma.FORMAT_ALONE),
    _ZSTANDARD: zstd.ZstdDecompressor,
}
# Those of Office, OpenDocument, EPUB, JAR, and Windows's and NuGet's packages.
_SIGNATURE_PART = re.compile(
    r"_xmlsignatures/[^/]+\.xml|META-INF/(?:(?:document|macro)?signatures\.xml|[^/]+\.(?:RSA|DSA|EC))"
    r"|AppxSignature\.p7x|\.signature\.p7s",
    re.IGNORECASE,
)
# LibreOffice leaves an empty list when a signature is removed.
_SHORTEST_SIGNATURE = 256
_ANDROID_SIGNATURE = b"APK Sig Block 42"


@dataclass(frozen=True, eq=False)
class Entry:
    name: str
    info: zipfile.ZipInfo
    start: int
    """The offset of the compressed bytes."""
    extra: ExtraFields
    local_extra: ExtraFields

    @property
    def unix_type(self) -> int:
        """Such as `stat.S_IFLNK`, or 0 if its maker stored none."""
        return stat.S_IFMT(self.info.external_attr >> 16) if self.info.create_system == UNIX else 0


class _DirectoryFile(BufferedReader):
    """Seems to end soon after its padding starts, since `zipfile` looks for a ZIP's end only near its own."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file)  # type: ignore[arg-type]
        self.size = self.padding_start = super().seek(0, SEEK_END)
        while self.padding_start:
            start = super().seek(max(0, self.padding_start - CHUNK_BYTES))
            self.padding_start = start + len(super().read(self.padding_start - start).rstrip(PADDING))
            if self.padding_start > start:
                break
        self._end = min(self.size, self.padding_start + _PADDING_SHOWN)

    def seek(self, offset: int, whence: int = SEEK_SET, /) -> int:
        if whence == SEEK_END:
            return super().seek(max(0, self._end + offset))
        return super().seek(offset, whence)

    def read(self, size: int | None = -1, /) -> bytes:
        if size is None or size < 0:
            size = max(0, self._end - self.tell())
        if size > MAX_DIRECTORY_BYTES:
            raise _TooManyEntries
        return super().read(size)


class _TooManyEntries(Exception):
    pass


class ZipReader:
    """Lists a ZIP's entries, or raises `Undecodable` with the cause."""

    def __init__(self, file: IO[bytes], budget: MemberBudget) -> None:
        self._file, self._budget, self.remarks = _DirectoryFile(file), budget, Remarks()
        try:
            with decoder_errors(), zipfile.ZipFile(self._file) as directory:
                listed = directory.infolist()
            infos = sorted(listed, key=lambda info: info.header_offset)
            ends = [*(info.header_offset for info in infos), directory.start_dir]
            # Undeclared names share one code page, and one name alone is too short to tell which.
            notes = [directory.comment, *(info.comment for info in infos)]
            encoding = encoding_of(b"\n".join([*map(stored_name, infos), *notes]))
            entries = {
                info: self._entry(info, end, encoding) for info, end in zip(infos, ends[1:], strict=True)
            }
        except Undecodable as error:
            if isinstance(error.__cause__, _TooManyEntries):
                raise Undecodable(
                    f"its list of members takes over {MAX_DIRECTORY_BYTES // MIB} MiB"
                ) from None
            raise Undecodable("its list of members is missing or damaged") from None
        self.entries = list(entries.values())
        """In the order of their bytes."""
        self.listed = [entries[info] for info in listed]
        self.comment: bytes = directory.comment
        self.comments = [note.decode(encoding, "replace") for note in notes if note]
        self._directory_start: int = directory.start_dir
        self._check_layout(ends[0])

    @property
    def is_signed(self) -> bool:
        self._file.seek(max(0, self._directory_start - len(_ANDROID_SIGNATURE)))
        return self._file.read(len(_ANDROID_SIGNATURE)) == _ANDROID_SIGNATURE or any(
            _SIGNATURE_PART.fullmatch(entry.name) and entry.info.file_size >= _SHORTEST_SIGNATURE
            for entry in self.entries
        )

    def members(self, entries: Iterable[Entry], collector: ViewCollector) -> Iterator[Member]:
        """Yield each entry that can be read. What the caller leaves unread of it is read for its hash."""
        for entry in filter(self.admit, entries):
            if member := collector.open_member(entry.name, entry.info.file_size, self.chunks(entry)):
                yield member
                deque(member.chunks, maxlen=0)

    def admit(self, entry: Entry) -> bool:
        """Count an entry against the budget, and return whether it may be unpacked."""
        info, label = entry.info, label_of(entry.name)
        if info.flag_bits & ENCRYPTED:
            self.remarks.note_unreadable(f"{label} needs a password")
        elif info.compress_type not in (zipfile.ZIP_STORED, *_DECOMPRESSORS):
            self.remarks.note_unreadable(f"{label} is compressed by a method that cannot be unpacked")
        else:
            return self._budget.take_bytes(info.file_size, label)
        return False

    def chunks(self, entry: Entry) -> Iterator[bytes]:
        """Yield the unpacked bytes of an entry that has been admitted. Damage goes into the remarks."""
        info, length, checksum = entry.info, 0, 0
        try:
            for chunk in self._unpacked(entry):
                length, checksum = length + len(chunk), zlib.crc32(chunk, checksum)
                if length > info.file_size:
                    # Only the declared size has been counted against the budget.
                    self._budget.stop(f"{label_of(entry.name)} unpacks to more than its declared size")
                    raise Damaged
                yield chunk
            if (length, checksum) != (info.file_size, info.CRC):
                raise Damaged
        except Damaged:
            self.remarks.note_unreadable(f"{label_of(entry.name)} is damaged")

    def stored_chunks(self, entry: Entry) -> Iterator[bytes]:
        end = entry.start + entry.info.compress_size
        for offset in range(entry.start, end, CHUNK_BYTES):
            self._file.seek(offset)
            if not (chunk := self._file.read(min(CHUNK_BYTES, end - offset))):
                return
            yield chunk

    def _unpacked(self, entry: Entry) -> Iterator[bytes]:
        info, chunks = entry.info, self.stored_chunks(entry)
        if info.compress_type == zipfile.ZIP_STORED or not info.compress_size:
            yield from chunks
            return
        if info.compress_type == zipfile.ZIP_LZMA:
            chunks = chain([_with_lzma_header(next(chunks, b""), info)], chunks)
        decompressor = _DECOMPRESSORS[info.compress_type]()
        for chunk in decompressed(decompressor, chunks):
            if info.compress_type != zipfile.ZIP_DEFLATED:
                self._budget.begin_step()  # These methods are slow enough to pass one member's deadline.
            yield chunk
        if decompressor.unused_data or next(chunks, None):
            raise Damaged

    def _entry(self, info: zipfile.ZipInfo, end: int, encoding: str) -> Entry:
        """Read an entry's own header, which must agree with the directory and leave no gap before `end`."""
        with decoder_errors():
            self._file.seek(info.header_offset)
            header = _LOCAL_HEADER.unpack(self._file.read(_LOCAL_HEADER.size))
        signature, method, size, name_length, extra_length = header
        own_name, own_extra = self._file.read(name_length), self._file.read(extra_length)
        name = stored_name(info).decode("utf-8" if info.flag_bits & UTF_8_NAME else encoding, "replace")
        extras = ExtraFields.of(info.extra), ExtraFields.of(own_extra)
        entry = Entry(name.replace("\\", "/"), info, self._file.tell(), *extras)
        self.remarks.has_surplus |= any(extra.has_surplus for extra in extras)
        gap = end - entry.start - info.compress_size
        if (signature, method, own_name) != (LOCAL_SIGNATURE, info.compress_type, stored_name(info)) or (
            size not in (info.compress_size, *_SIZE_IS_ELSEWHERE)
        ):
            self.remarks.note_irregular(f"{label_of(name)} does not match the list of members")
        elif gap not in (_DESCRIPTOR_LENGTHS if info.flag_bits & HAS_DESCRIPTOR else (0,)):
            self.remarks.note_irregular(f"{label_of(name)} is followed by bytes that no member accounts for")
        if gap < 0 and end <= self._file.size:
            # Members that share their bytes are how a ZIP inflates further than deflate alone can.
            self._budget.stop(f"{label_of(name)} shares its bytes with another member")
        return entry

    def _check_layout(self, first_offset: int) -> None:
        start = self._file.seek(-_END_RECORD_BYTES - _LONGEST_COMMENT - 1, SEEK_END)
        end = start + self._file.read().rfind(END_SIGNATURE) + _END_RECORD_BYTES + len(self.comment)
        self.remarks.has_surplus |= end < self._file.size
        if first_offset != 0:
            self.remarks.note_irregular("it starts with bytes that no member accounts for")
        if end < self._file.padding_start:
            self.remarks.note_irregular("it has more than padding after its end")
        names = Counter(entry.name for entry in self.entries if not entry.name.endswith("/"))
        self.repeated_name = next((name for name, count in names.items() if count > 1), None)


def stored_name(info: zipfile.ZipInfo) -> bytes:
    return info.orig_filename.encode("utf-8" if info.flag_bits & UTF_8_NAME else "cp437")


def _with_lzma_header(start: bytes, info: zipfile.ZipInfo) -> bytes:
    """Turn a ZIP's version, length and five bytes of settings into the header of an .lzma file."""
    size = b"\xff" * 8 if info.flag_bits & HAS_END_MARK else info.file_size.to_bytes(8, "little")
    return start[4:9] + size + start[9:]
