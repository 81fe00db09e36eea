"""The extra fields of a ZIP's entry: those that a copy keeps, and whether the rest hide anything."""

import struct
from dataclasses import dataclass

_HEADER = struct.Struct("<HH")
_UNIX_TIMES, _OLD_UNIX, _OWNER = 0x5455, 0x5855, 0x7875
_NAME, _COMMENT = 0x7075, 0x6375
_TEXT_START = 5  # After a version and the checksum of the text that it replaces.
# How many bytes of each field are kept.
_KEPT = {
    _UNIX_TIMES: 13,
    0x000A: 32,  # Windows's times.
    _OLD_UNIX: 8,  # Two times, which the owner's numbers follow.
    _NAME: 4096,
    _COMMENT: 4096,
    0x9901: 7,  # How it is encrypted.
    0x0017: 4096,
    0xCAFE: 0,  # Marks a JAR.
}
# How many leading bytes say nothing about anyone: 64-bit sizes, and Office's and Android's padding.
_NOT_NEEDED = {0x0001: 28, 0xA220: 4, 0xD935: 2}
_ROOT_AS_OWNER = b"\x01" + (b"\x04" + bytes(4)) * 2


@dataclass(frozen=True)
class ExtraFields:
    kept: bytes
    texts: tuple[str, ...]
    """The name and the comment that some programs show in place of the entry's own."""
    has_surplus: bool

    @classmethod
    def of(cls, content: bytes) -> "ExtraFields":
        fields: dict[int, bytes] = {}
        offset, has_surplus = 0, False
        while offset + _HEADER.size <= len(content):
            kind, length = _HEADER.unpack_from(content, offset)
            offset += _HEADER.size + length
            value = content[offset - length : offset]
            if kind in _KEPT and kind not in fields:
                fields[kind], value = value[: _KEPT[kind]], value[_KEPT[kind] :]
            if (kind, value) != (_OWNER, _ROOT_AS_OWNER):
                has_surplus |= any(value[_NOT_NEEDED.get(kind, 0) :])
        return cls(
            b"".join(_HEADER.pack(kind, len(value)) + value for kind, value in fields.items()),
            tuple(
                fields[kind][_TEXT_START:].decode(errors="replace")
                for kind in (_NAME, _COMMENT)
                if kind in fields
            ),
            has_surplus,
        )


def time_field(seconds: int) -> bytes:
    """Return the field that says when an entry was modified, which must be from 1970 to 2106."""
    return _HEADER.pack(_UNIX_TIMES, 5) + struct.pack("<BI", 1, seconds)
