"""An item that Outlook has saved ([MS-OXMSG]). Each property is a stream, named by a number and a type."""

import re
import struct

import compressed_rtf  # type: ignore[import-untyped]

from shared.formats import images
from shared.formats.compound.storage import Storage
from shared.formats.members.member import label_of
from shared.formats.model import HEAD_BYTES, Undecodable, decoder_errors
from shared.formats.office.office_art import read_drawings
from shared.formats.office.strings import WIDE, text_of
from shared.formats.office.visitors import Visitor
from shared.formats.text import encoding_of

MAIN_STREAM = "__properties_version1.0"
OWN_PARTS = re.compile(r"__(?:properties|nameid|attach|recip)_version1\.0.*|__substg1\.0_.*")

_PROPERTY = re.compile(r"__substg1\.0_([0-9a-f]{4})([0-9a-f]{4})(-[0-9a-f]{8})?")
_NARROW, _WIDE, _BINARY, _IS_A_LIST = 0x1E, 0x1F, 0x102, 0x1000
_RTF_BODY, _HTML_BODY, _ATTACHED_FILE = 0x1009, 0x1013, 0x3701
_FILE_NAMES = (0x3707, 0x3704, 0x3001)
# Who created the item and who changed it last, and the path that an attachment came from.
_HIDDEN = {0x3FF8, 0x3FF9, 0x3FFA, 0x3FFB, 0x3708, 0x370D}
_ENTRY = struct.Struct("<HH4xI4x")
_START_OF_A_PAGE = b"<html>"
_LONGEST_REPEAT = 8  # Two bytes of compressed RTF stand for up to 17.


def read(storage: Storage, visitor: Visitor) -> None:
    """Read a message, an attachment or a recipient."""
    properties = {
        name: (int(found[1], 16), int(found[2], 16), bool(found[3]))
        for name in storage.streams
        if (found := _PROPERTY.fullmatch(name))
    }
    # The strings of an older message share one code page, and a subject alone is too short to tell which.
    narrow = b"\n".join(storage.streams[name] for name, (_, kind, _) in properties.items() if kind == _NARROW)
    encodings = {_NARROW: encoding_of(narrow.replace(b"\0", b"")) if narrow else "ascii", _WIDE: WIDE}
    texts: dict[int, str] = {}
    sizes: dict[tuple[int, int], int] = {}
    for name, (number, kind, is_an_item) in sorted(properties.items(), key=lambda each: each[1][1]):
        data = storage.streams[name]
        if number in _HIDDEN:
            del storage.streams[name]
        elif encoding := encodings.get(kind & ~_IS_A_LIST if is_an_item else kind):
            texts[number] = text_of(data, encoding).rstrip("\0")
            if number == _HTML_BODY:
                _read_string_as_page(texts[number], visitor)
            else:
                visitor.add_text(texts[number])
        elif kind == _BINARY and (number in (_RTF_BODY, _HTML_BODY, _ATTACHED_FILE) or _is_picture(data)):
            storage.streams[name] = bytearray(_read_file(number, bytes(data), texts, visitor))
            sizes[number, kind] = len(storage.streams[name])
        else:
            read_drawings(memoryview(data), visitor)  # Such as an attachment's icon.
    _update_list(storage, sizes)
    for name, child in storage.storages.items():
        if name.startswith(("__attach", "__recip")):
            read(child, visitor)


def _is_picture(data: bytearray) -> bool:
    """Outlook keeps a thumbnail of an attached picture under a number that differs from file to file."""
    return images.FORMAT.recognise(bytes(data[:HEAD_BYTES])) in (images.JPEG, images.PNG, images.GIF)


def _read_file(number: int, content: bytes, texts: dict[int, str], visitor: Visitor) -> bytes:
    if number not in (_RTF_BODY, _HTML_BODY):
        name = next(filter(None, map(texts.get, _FILE_NAMES)), None)
        return visitor.add_file(label_of(name or visitor.next_name("attachment")), content)
    if number == _HTML_BODY:
        # A body may start with any tag, or with none.
        return visitor.add_file("body as HTML", _START_OF_A_PAGE + content).removeprefix(_START_OF_A_PAGE)
    body = b""
    with visitor.inside("body as RTF"):
        visitor.count(_LONGEST_REPEAT * len(content))
        with decoder_errors():
            body = compressed_rtf.decompress(content)
    if (copy := visitor.add_file("body as RTF", body)) == body:
        return content
    return bytes(compressed_rtf.compress(copy, compressed=False))


def _read_string_as_page(page: str, visitor: Visitor) -> None:
    content = _START_OF_A_PAGE + page.encode(errors="replace")
    if visitor.add_file("body as HTML", content) != content:
        visitor.fail("a file in its body has metadata, and is written in a way that cannot be replaced")


def _update_list(storage: Storage, sizes: dict[tuple[int, int], int]) -> None:
    """Take the hidden properties out of the list of all, and give those that have changed their new sizes."""
    if (listed := storage.streams.get(MAIN_STREAM)) is None:
        raise Undecodable("its list of properties is missing")
    # The header's length depends on what the storage is. No part of it looks like one of these entries.
    copy = listed[: len(listed) % _ENTRY.size]
    for start in range(len(copy), len(listed), _ENTRY.size):
        entry = listed[start : start + _ENTRY.size]
        kind, number, size = _ENTRY.unpack(entry)
        struct.pack_into("<I", entry, 8, sizes.get((number, kind), size))
        copy += b"" if number in _HIDDEN else entry
    storage.streams[MAIN_STREAM] = copy
