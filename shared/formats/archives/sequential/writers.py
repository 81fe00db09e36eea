"""Writes a clean copy: a tar or a packed file in its own form, and a 7z or a RAR as a ZIP."""

import bz2
import gzip
import lzma
import posixpath
import stat
import tarfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import IO, Any

from backports import zstd

from shared.formats.archives.decompression import CHUNK_BYTES
from shared.formats.archives.extra_fields import time_field
from shared.formats.archives.sequential import BZIP2, GZIP, XZ, ZSTANDARD
from shared.formats.archives.sequential.reader import Reader
from shared.formats.archives.sequential.streams import StreamReader
from shared.formats.archives.writer import Header, ZipWriter
from shared.formats.members.budget import MemberBudget
from shared.formats.members.cleaner import Replacement
from shared.formats.members.member import Member

Add = Callable[[tarfile.TarInfo, Member, Replacement], None]

# The dates that a ZIP can hold: from 1980, and for as long as 32 bits count seconds.
_EARLIEST, _LATEST = 315_532_800, 2**32 - 1
_ZIP_TYPES = {tarfile.DIRTYPE: stat.S_IFDIR, tarfile.SYMTYPE: stat.S_IFLNK, tarfile.LNKTYPE: stat.S_IFLNK}
_DOS_FOLDER = 0x10
# Deflating these again takes long and gains little.
_COMPRESSED_TYPES = ("image/jpeg", "image/png", "image/heic", "video/", "application/zip")


@contextmanager
def stream_writer(archive: StreamReader, file: IO[bytes]) -> Iterator[Add]:
    with _packing(archive, file) as packed:
        length = 0

        def write(chunks: Iterable[bytes]) -> None:
            nonlocal length
            for chunk in _in_steps(chunks, archive.budget):
                length += packed.write(chunk)

        def add(header: tarfile.TarInfo, _: Member, content: Replacement) -> None:
            if archive.holds_tar:
                write([_without_owner(header, content.size).tobuf(tarfile.PAX_FORMAT, "utf-8")])
            write(content.chunks)
            if archive.holds_tar:
                write([bytes(-length % tarfile.BLOCKSIZE)])

        yield add
        if archive.holds_tar:
            write([bytes(2 * tarfile.BLOCKSIZE)])
            write([bytes(-length % tarfile.RECORDSIZE)])


@contextmanager
def zip_writer(archive: Reader, file: IO[bytes]) -> Iterator[Add]:
    writer, headers = ZipWriter(file), []

    def add(header: tarfile.TarInfo, member: Member, content: Replacement) -> None:
        chunks = [_link_target(header)] if header.linkname else content.chunks
        deflates = content.size > 0 and not member.file_type.content_type.startswith(_COMPRESSED_TYPES)
        headers.append(writer.add(_zip_header(header), _in_steps(chunks, archive.budget), deflates=deflates))

    yield add
    writer.finish(headers, archive.comment.encode(errors="surrogateescape"))


def _packing(archive: StreamReader, file: IO[bytes]) -> AbstractContextManager[Any]:
    file_type = archive.source.file_type
    if file_type == GZIP:
        name, modified = archive.stored_name_and_time
        # `GzipFile` takes the name of the packed file, and drops this ending.
        return gzip.GzipFile(name.decode("latin-1") + ".gz", "wb", 6, file, modified)
    if file_type == BZIP2:
        return bz2.BZ2File(file, "wb")
    if file_type == XZ:
        # The usual preset takes ten times the memory, and minutes for a large archive.
        return lzma.LZMAFile(file, "wb", preset=1)
    return zstd.ZstdFile(file, "wb") if file_type == ZSTANDARD else nullcontext(file)


def _in_steps(chunks: Iterable[bytes], budget: MemberBudget) -> Iterator[bytes]:
    """Ask for time while a large member is packed."""
    for chunk in chunks:
        for start in range(0, len(chunk), CHUNK_BYTES):
            if len(chunk) >= CHUNK_BYTES:
                budget.begin_step()
            yield chunk[start : start + CHUNK_BYTES]


def _without_owner(header: tarfile.TarInfo, size: int) -> tarfile.TarInfo:
    clean = tarfile.TarInfo(header.name)
    clean.type, clean.size = tarfile.REGTYPE if header.isreg() else header.type, size
    clean.mode, clean.mtime, clean.linkname = header.mode, _seconds(header), header.linkname
    clean.devmajor, clean.devminor = header.devmajor & 0o7777777, header.devminor & 0o7777777
    return clean


def _seconds(header: tarfile.TarInfo) -> float:
    # A pax header can say "nan" or "1e999".
    return header.mtime if abs(header.mtime) < 2**63 else 0


def _zip_header(header: tarfile.TarInfo) -> Header:
    name = header.name.rstrip("/") + "/" if header.isdir() else header.name
    seconds = min(max(0, int(header.mtime)), _LATEST)
    mode = _ZIP_TYPES.get(header.type, stat.S_IFREG) | header.mode & 0o777
    return Header(
        name.encode(errors="replace"),
        time.gmtime(max(seconds, _EARLIEST))[:6],
        mode << 16 | (_DOS_FOLDER if header.isdir() else 0),
        time_field(seconds),
        time_field(seconds),
    )


def _link_target(header: tarfile.TarInfo) -> bytes:
    """A ZIP has no hard links, so one becomes a symbolic link to the same file."""
    target = header.linkname
    if header.islnk():
        target = posixpath.relpath(f"/{target}", posixpath.dirname(f"/{header.name}"))
    return target.encode(errors="replace")
