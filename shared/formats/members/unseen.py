"""Members that no reader shows, and that need no verdict. A name alone never makes a member one of them."""

import re

from shared.formats.members.member import Member
from shared.formats.model import MIB

# Real ones take a few kilobytes, or a few for each picture in the folder.
_LARGEST_SYSTEM_FILE = 4 * MIB
# The name and the signature of what macOS and Windows leave in a folder.
_SYSTEM_FILES = (
    (re.compile(r"\._.*", re.DOTALL), b"\0\x05\x16\x07"),
    (re.compile(r"\.DS_Store"), b"\0\0\0\x01Bud1"),
    (re.compile(r"Thumbs\.db"), b"\xd0\xcf\x11\xe0"),
)
# What macOS writes for a file without an icon or a preview of its own.
_LARGEST_PLAIN_ATTRIBUTES = 4096
# TrueType, OpenType, a collection of either, WOFF and Embedded OpenType.
_FONT = re.compile(rb"(?:\0\x01\0\0|true|OTTO|ttcf)\0|wOF[F2]|.{8}[\0-\x02]\0[\x01\x02]\0.{22}LP", re.DOTALL)


def is_system_file(member: Member) -> bool:
    name = member.name.rpartition("/")[2]
    return member.size <= _LARGEST_SYSTEM_FILE and any(
        pattern.fullmatch(name) and member.head.startswith(signature) for pattern, signature in _SYSTEM_FILES
    )


def is_system_folder(member: Member) -> bool:
    return not member.size and member.name.startswith("__MACOSX/") and member.name.endswith("/")


def may_show_pictures(system_file: Member) -> bool:
    """Tell whether a file manager could take a thumbnail or an icon from a system file."""
    name = system_file.name.rpartition("/")[2]
    return name == "Thumbs.db" or (name != ".DS_Store" and system_file.size > _LARGEST_PLAIN_ATTRIBUTES)


def is_font(member: Member) -> bool:
    return member.file_type.kind == "other" and bool(_FONT.match(member.head))
