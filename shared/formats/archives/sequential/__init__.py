"""tar, 7z, RAR, gzip, bzip2, xz and zstd.

These are judged as a ZIP is. A 7z or a RAR with metadata to remove is served as a ZIP.

Unlike a ZIP, they are read from start to end.
"""

import tarfile

from shared.formats.archives import bytes_needed
from shared.formats.members.budget import is_long_work
from shared.formats.model import FileType, Format
from shared.formats.signatures import Signatures

# None has an extension, since users' own say more: .tgz, .svgz, .cbr.
GZIP = FileType("application/gzip", "", "archive")
BZIP2 = FileType("application/x-bzip2", "", "archive")
XZ = FileType("application/x-xz", "", "archive")
ZSTANDARD = FileType("application/zstd", "", "archive")
TAR = FileType("application/x-tar", "", "archive")
SEVEN_ZIP = FileType("application/x-7z-compressed", "", "archive")
RAR = FileType("application/vnd.rar", "", "archive")

SIGNATURES = Signatures(
    (rb"\x1f\x8b\x08", GZIP),
    (rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)", BZIP2),
    (rb"\xfd7zXZ\0", XZ),
    (rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", ZSTANDARD),
    (rb"7z\xbc\xaf\x27\x1c", SEVEN_ZIP),
    (rb"Rar!\x1a\x07(?:\0|\x01\0)", RAR),
)


def is_tar(head: bytes) -> bool:
    """Go by the first header's checksum, since a tar starts with a name and the oldest have no signature."""
    try:
        tarfile.TarInfo.frombuf(head[: tarfile.BLOCKSIZE], "utf-8", "surrogateescape")
    except tarfile.HeaderError:
        return False
    return True


def recognise(head: bytes) -> FileType | None:
    return SIGNATURES.match(head) or (TAR if is_tar(head) else None)


FORMAT = Format(
    recognise,
    bytes_needed,
    f"{__name__}.extraction:extract",
    is_streamed=True,
    is_heavy=is_long_work,
    cleaner=f"{__name__}.cleaning:clean",
)
