"""Make tars, packed files, 7z and RAR archives."""

import base64
import bz2
import gzip
import lzma
import stat
import struct
import tarfile
import zlib
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from backports import zstd

from shared.formats.archives.sequential.packed import libarchive

MODIFIED = 1_700_000_000
PACKERS = {
    "gz": partial(gzip.compress, mtime=MODIFIED),
    "bz2": bz2.compress,
    "xz": partial(lzma.compress, preset=0),
    "zst": zstd.compress,
}
UNPACKERS = {"gz": gzip.decompress, "bz2": bz2.decompress, "xz": lzma.decompress, "zst": zstd.decompress}
# py7zr made these of one short text, with the password "secret". The second hides its names too.
LOCKED_SEVEN_ZIPS = [
    base64.b64decode(
        "N3q8ryccAATTW9VEiQAAAAAAAAAUAAAAAAAAAKkyWLmZwSTttTvV6XgpmQswtQhCuEJDRQRBwu9d9KmCaafehQEAZAEEBgABCSAK"
        "AaIW74kABwsBAAIkBvEHARJTDwbZbRef66JpHv60uNF0afAhIQEYAQAMEg4ACAoB95LXAgAABQERDQBhAC4AdAB4AHQAAAAUCgEA"
        "UDBsKMCY3QEVBgEAIICAgQAAABcGIAEJaQAHCwEAASEhARgMZQAA"
    ),
    base64.b64decode(
        "N3q8ryccAAQSPR7/kAAAAAAAAAAoAAAAAAAAACoOazC47/b4oyhd0vDyLMYLYM4h1vXl2MPKLNLXgpG5IkcL9BZATsoNoCxASM7K"
        "Fuz0I/5G/oahGVYH9jLce8NAsgSBXQWiK2kmolpnRT7f1FQQeGPu5WKxaOMA6Gqi1GRkeYKEzR2MLU5W/I6vKvfRQjGp5eeDItz8"
        "e/GS68e4Sp1+YHrAWUlmKiLG5my9b5MVsgUXBiABCXAABwsBAAEkBvEHARJTD3r89xgMFyNrQujffP4oCzkMZQAA"
    ),
]
# Records that may follow a RAR's file header.
RAR_OWNER, RAR_PASSWORD = b"\x06\x01\x03ada", b"\x01\0\0\x0f" + bytes(32)


def tarred(members, **everyone):
    """A tar of `{name: content}`. A dict in place of the content gives the fields of a link or the like."""
    output = BytesIO()
    with tarfile.open(fileobj=output, mode="w") as archive:
        for name, content in members.items():
            header = tarfile.TarInfo(name)
            fields, content = (content, b"") if isinstance(content, dict) else ({}, content)
            for field, value in ({"mtime": MODIFIED, "size": len(content)} | everyone | fields).items():
                setattr(header, field, value)
            archive.addfile(header, BytesIO(content))
    return output.getvalue()


def seven_zipped(members):
    """A solid 7z of `{name: content}`. A string in place of the content is a link's target."""
    pieces = []

    def write(piece):
        pieces.append(bytes(piece))
        return len(piece)

    with libarchive().custom_writer(write, "7zip", options="compression-level=1") as archive:
        for name, content in members.items():
            if isinstance(content, str):
                with TemporaryDirectory() as folder:
                    Path(folder, "link").symlink_to(content)
                    archive.add_files(f"{folder}/link", pathname=name)
            else:
                archive.add_file_from_memory(name, len(content), content, mtime=MODIFIED)
    padded = b"".join(pieces)
    return padded[: 32 + sum(struct.unpack_from("<QQ", padded, 12))]


def rarred(members, *, record=b"", services=None):
    """A RAR 5 that stores `{name: content}`. `services` are its blocks of other kinds, such as "CMT"."""
    blocks = [_rar_block(b"\x01\0\0")]
    blocks += [_rar_file(3, name, content, b"") for name, content in (services or {}).items()]
    blocks += [_rar_file(2, name, content, record) for name, content in members.items()]
    return b"Rar!\x1a\x07\x01\0" + b"".join(blocks) + _rar_block(b"\x05\0\0")


def _rar_number(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _rar_number(number >> 7)


def _rar_block(header):
    header = _rar_number(len(header)) + header
    return struct.pack("<I", zlib.crc32(header)) + header


def _rar_file(kind, name, content, record):
    extra, name = record and _rar_number(len(record)) + record, name.encode()
    sizes = (3, len(extra), len(content)) if extra else (2, len(content))
    start = b"".join(map(_rar_number, (kind, *sizes, 6, len(content), stat.S_IFREG | 0o644)))
    rest = struct.pack("<II", MODIFIED, zlib.crc32(content)) + b"\0\x01" + _rar_number(len(name)) + name
    return _rar_block(start + rest + extra) + content
