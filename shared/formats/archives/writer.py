"""Writes a ZIP. `zipfile` cannot take a member's compressed bytes as they are, and this can."""

import struct
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import IO

from shared.formats.archives.reader import (
    ENCRYPTED,
    END_SIGNATURE,
    HAS_DESCRIPTOR,
    LOCAL_SIGNATURE,
    UNIX,
    UTF_8_NAME,
    Entry,
    stored_name,
)
from shared.formats.model import Undecodable

_DEFLATE_VERSION = 20
# The next levels take twice the time to save a tenth of the bytes.
_DEFLATE_LEVEL = 3


@dataclass(frozen=True)
class Header:
    name: bytes
    date_time: tuple[int, ...]
    attributes: int
    extra: bytes = b""
    local_extra: bytes = b""
    comment: bytes = b""
    made_by: int = UNIX << 8 | _DEFLATE_VERSION
    internal_attributes: int = 0
    flags: int = UTF_8_NAME
    version: int = _DEFLATE_VERSION
    method: int = zipfile.ZIP_STORED
    checksum: int = 0
    stored_size: int = 0
    size: int = 0
    offset: int = 0

    @classmethod
    def of(cls, entry: Entry) -> "Header":
        info = entry.info
        return cls(
            stored_name(info),
            info.date_time,
            info.external_attr,
            entry.extra.kept,
            entry.local_extra.kept,
            info.comment,
            made_by=info.create_system << 8 | info.create_version,
            internal_attributes=info.internal_attr,
            # The flag for a descriptor changes how a password is checked.
            flags=info.flag_bits if info.flag_bits & ENCRYPTED else info.flag_bits & ~HAS_DESCRIPTOR,
            version=info.extract_version,
            method=info.compress_type,
            checksum=info.CRC,
            stored_size=info.compress_size,
            size=info.file_size,
        )

    def local(self) -> bytes:
        return LOCAL_SIGNATURE + self._shared(self.local_extra) + self.name + self.local_extra

    def descriptor(self) -> bytes:
        has_one = self.flags & HAS_DESCRIPTOR
        return _packed("<4s3I", b"PK\x07\x08", self.checksum, self.stored_size, self.size) if has_one else b""

    def central(self) -> bytes:
        rest = _packed("<H2xH2I", len(self.comment), self.internal_attributes, self.attributes, self.offset)
        start = _packed("<4sH", b"PK\x01\x02", self.made_by)
        return start + self._shared(self.extra) + rest + self.name + self.extra + self.comment

    def _shared(self, extra: bytes) -> bytes:
        year, month, day, hour, minute, second = self.date_time
        when = hour << 11 | minute << 5 | second // 2, (year - 1980) << 9 | month << 5 | day
        sizes = self.checksum, self.stored_size, self.size, len(self.name), len(extra)
        return _packed("<5H3I2H", self.version, self.flags, self.method, *when, *sizes)


class ZipWriter:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def add_stored(self, header: Header, chunks: Iterable[bytes]) -> Header:
        """Write bytes that are compressed as the header says. Return the header for the directory."""
        header = replace(header, offset=self._file.tell())
        self._file.write(header.local())
        for chunk in chunks:
            self._file.write(chunk)
        self._file.write(header.descriptor())
        return header

    def add(self, header: Header, chunks: Iterable[bytes], *, deflates: bool) -> Header:
        """Write new content under a header's name and date. Return the header for the directory."""
        checksum = size = 0

        def counted() -> Iterator[bytes]:
            nonlocal checksum, size
            for chunk in chunks:
                checksum, size = zlib.crc32(chunk, checksum), size + len(chunk)
                yield chunk

        method = zipfile.ZIP_DEFLATED if deflates else zipfile.ZIP_STORED
        header = replace(header, flags=header.flags & UTF_8_NAME, version=_DEFLATE_VERSION, method=method)
        header = self.add_stored(header, _deflated(counted()) if deflates else counted())
        end = self._file.tell()
        stored_size = end - header.offset - len(header.local())
        header = replace(header, checksum=checksum, stored_size=stored_size, size=size)
        self._file.seek(header.offset)
        self._file.write(header.local())
        self._file.seek(end)
        return header

    def finish(self, headers: list[Header], comment: bytes = b"") -> None:
        start, count = self._file.tell(), len(headers)
        for header in headers:
            self._file.write(header.central())
        length = self._file.tell() - start
        end = _packed("<4s4x2H2IH", END_SIGNATURE, count, count, length, start, len(comment))
        self._file.write(end + comment)


def _deflated(chunks: Iterable[bytes]) -> Iterator[bytes]:
    deflater = zlib.compressobj(_DEFLATE_LEVEL, wbits=-zlib.MAX_WBITS)
    yield from map(deflater.compress, chunks)
    yield deflater.flush()


def _packed(layout: str, *values: int | bytes) -> bytes:
    try:
        return struct.pack(layout, *values)
    except struct.error:
        raise Undecodable("a member's name or size is too large for a ZIP") from None
