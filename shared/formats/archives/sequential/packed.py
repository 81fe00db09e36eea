"""Reads 7z and RAR with libarchive. rarfile lists the parts of a RAR that libarchive passes over."""

import ctypes
import locale
import os
import stat
import struct
import tarfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module, metadata
from typing import IO, Any

import rarfile  # type: ignore[import-untyped]

from shared.formats.archives.decompression import CHUNK_BYTES
from shared.formats.archives.remarks import PADDING
from shared.formats.archives.sequential import RAR
from shared.formats.archives.sequential.reader import MAX_ITEMS, TOO_MANY_ITEMS, Item, Reader, Unreadable
from shared.formats.members.member import label_of
from shared.formats.model import Undecodable, decoder_errors

_NEEDS_PASSWORD = "it needs a password"
_DAMAGED = "it is damaged, is one volume of several, or is packed by a method that cannot be unpacked"
_TYPES = {
    stat.S_IFREG: tarfile.REGTYPE,
    stat.S_IFDIR: tarfile.DIRTYPE,
    stat.S_IFLNK: tarfile.SYMTYPE,
}
# A 7z starts by saying where its list of members is, and ends with that list.
_SEVEN_ZIP_START = struct.Struct("<12xQQ4x")
_RAR_5 = b"Rar!\x1a\x07\x01"
# Recovery records and the index for quick opening only repeat what the archive holds.
_REPEATS = ("RR", "QO")
_LONGEST_COMMENT = 16 * 1024

# rarfile would start another program to unpack a comment.
rarfile.RAR_MAX_COMMENT = -1


@cache
def libarchive() -> Any:
    """Load libarchive-c on the copy of libarchive in archi's wheel, since Azure's image may have none."""
    for file in metadata.files("archi") or ():
        if file.name.startswith("libarchive"):
            os.environ["LIBARCHIVE"] = str(file.locate())
    # libarchive gives names in the locale's encoding, and none at all where that cannot spell them.
    if locale.getencoding().upper() != "UTF-8":
        with suppress(locale.Error):
            locale.setlocale(locale.LC_CTYPE, "C.UTF-8")
    return import_module("libarchive")


class PackedReader(Reader):
    def _items(self) -> Generator[Item]:
        self._checksums: dict[int, int | None] = {}
        """Those of a RAR's files, by their place. libarchive compares none for a file that is only stored."""
        with self.source.open() as file:
            start = file.read(_SEVEN_ZIP_START.size).ljust(_SEVEN_ZIP_START.size, b"\0")
            if self.source.file_type == RAR:
                format_name, end = "rar5" if start.startswith(_RAR_5) else "rar", self._read_rar_blocks(file)
            else:
                format_name, end = "7zip", len(start) + sum(_SEVEN_ZIP_START.unpack(start))
            self._check_end(file, min(end, self.source.size))
        with _libarchive_errors(), self._opened(format_name) as archive:
            for place, entry in enumerate(libarchive().read.ArchiveRead(archive)):
                header = _header_of(entry)
                self._take_bytes(header.size, label_of(header.name))
                chunks = self._content(archive, self._checksums.get(place)) if header.isreg() else iter(())
                yield Item(header, chunks)
                # libarchive would pass over the rest in one call, with no bound on its length or its time.
                length = 0
                for chunk in chunks:
                    if (length := length + len(chunk)) > header.size:
                        raise Unreadable(_DAMAGED)

    @contextmanager
    def _opened(self, format_name: str) -> Iterator[int]:
        # Only this one format, and no filter: some of libarchive's filters start other programs.
        start, ffi = self.source.start, libarchive().ffi
        with libarchive().read.new_archive_read(format_name, "none") as archive, self.source.open() as file:
            if isinstance(start, bytes):
                ffi.read_open_memory(
                    archive, ctypes.cast(ctypes.c_char_p(start), ctypes.c_void_p), len(start)
                )
            else:
                ffi.read_open_fd(archive, file.fileno(), CHUNK_BYTES)
            yield archive

    def _content(self, archive: int, expected_checksum: int | None) -> Iterator[bytes]:
        buffer, checksum = ctypes.create_string_buffer(CHUNK_BYTES), 0
        with _libarchive_errors():
            while length := libarchive().ffi.read_data(archive, buffer, CHUNK_BYTES):
                # A wrong checksum is only a warning, which libarchive-c's own loop takes for a length.
                if length < 0:
                    raise Unreadable(_DAMAGED)
                self._take_time()
                chunk = ctypes.string_at(buffer, length)
                checksum = zlib.crc32(chunk, checksum)
                yield chunk
        if expected_checksum not in (None, checksum):
            raise Unreadable(_DAMAGED)

    def _read_rar_blocks(self, file: IO[bytes]) -> int:
        """Note a RAR's comment, its owners and its other streams. Return where it ends."""
        blocks: list[Any] = []

        def add(block: Any) -> None:
            blocks.append(block)
            if len(blocks) > 2 * MAX_ITEMS:
                raise Unreadable

        try:
            with decoder_errors():
                listing = rarfile.RarFile(file, info_callback=add, errors="strict", part_only=True)
        except Undecodable:
            raise Unreadable(TOO_MANY_ITEMS if len(blocks) > 2 * MAX_ITEMS else _DAMAGED) from None
        if listing.needs_password():
            raise Unreadable(_NEEDS_PASSWORD)
        self.comment = ""
        self._checksums = dict(enumerate(each.CRC for each in blocks if each.type == rarfile.RAR_BLOCK_FILE))
        for block in blocks:
            self._note_block(block, file)
        return max((block.data_offset + block.add_size for block in blocks), default=0)

    def _note_block(self, block: Any, file: IO[bytes]) -> None:
        self.remarks.has_surplus |= bool(getattr(block, "file_owner", None))
        if block.type == rarfile.RAR_BLOCK_MAIN:
            is_judged = not block.flags & rarfile.RAR_MAIN_COMMENT
        elif block.type == rarfile.RAR_BLOCK_FILE:
            is_judged = not block.flags & rarfile.RAR_FILE_COMMENT
        elif block.type != rarfile.RAR_BLOCK_SUB:
            is_judged = block.type in (rarfile.RAR_BLOCK_ENDARC, rarfile.RAR_BLOCK_OLD_RECOVERY)
        elif block.filename == "CMT" and block.compress_type == rarfile.RAR_M0 and not self.comment:
            file.seek(block.data_offset)
            comment = file.read(min(block.add_size, _LONGEST_COMMENT))
            self.comment = comment.rstrip(b"\0").decode(errors="surrogateescape")
            is_judged = block.add_size <= _LONGEST_COMMENT
        else:
            is_judged = block.filename in _REPEATS
        if not is_judged:
            self.remarks.note_dropped("it has a packed comment or a further stream that is not judged")

    def _check_end(self, file: IO[bytes], end: int) -> None:
        file.seek(end)
        self.remarks.has_surplus |= end < self.source.size
        if any(chunk.strip(PADDING) for chunk in iter(lambda: file.read(CHUNK_BYTES), b"")):
            self.remarks.note_irregular("it has more than padding after its end")


@contextmanager
def _libarchive_errors() -> Iterator[None]:
    try:
        yield
    except libarchive().ArchiveError as error:
        raise Unreadable(_NEEDS_PASSWORD if "encrypt" in str(error.msg).lower() else _DAMAGED) from None


def _header_of(entry: Any) -> tarfile.TarInfo:
    if not entry.pathname or (entry.size or 0) < 0:
        raise Unreadable(_DAMAGED)
    header = tarfile.TarInfo(os.fsdecode(entry.pathname))
    header.type = tarfile.LNKTYPE if entry.islnk else _TYPES.get(entry.filetype, tarfile.CHRTYPE)
    header.mode, header.mtime, header.linkname = (
        entry.perm,
        entry.mtime or 0,
        os.fsdecode(entry.linkpath or ""),
    )
    if header.isreg():
        header.size = entry.size or 0
    elif entry.size and not (header.issym() or header.islnk()):
        raise Unreadable(f"{label_of(header.name)} is neither a file, a folder nor a link")
    return header
