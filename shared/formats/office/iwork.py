"""The files of Pages, Numbers and Keynote. Each is judged as a ZIP, some of whose members are read here.

iWork '09 keeps a document in one XML file. Later versions keep it in Protocol Buffers, packed by Snappy.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from plistlib import loads

from cramjam import snappy

from shared.formats.archives.reader import Entry
from shared.formats.archives.zip_copy import ZipCopy
from shared.formats.members.collector import ViewCollector
from shared.formats.members.member import Member
from shared.formats.model import MIB, Undecodable, decoder_errors
from shared.formats.office.drawn_content import SHAPES
from shared.formats.office.xml_edits import Malformed, Removal, XmlPart
from shared.formats.text.embedded import EmbeddedFiles
from shared.formats.text.xml import XmlReader

_HIDDEN = ("authors", "projects", "keywords", "NSPrinter", "NSPrinterName")
_ARCHIVE, _PROPERTIES = re.compile(r"(?:.*/)?Index/.*\.iwa"), re.compile(r"(?:.*/)?Metadata/\w+\.plist")
_LARGEST_ARCHIVE = 32 * MIB
_VARINT = re.compile(rb"[\x80-\xff]{0,9}[\0-\x7f]")
_FIXED_BYTES, _NUMBER, _BYTES = {1: 8, 5: 4}, 0, 2
_MESSAGE_INFO, _MESSAGE_LENGTH, _DEEPEST_MESSAGE = 2, 3, 32
_WORD = re.compile(r"[^\W\d_]{2}")
_CONTROL_CODE = re.compile(r"[\0-\x03\x06-\x08\x10-\x1f]")
# The names of styles and the like, of which every document has a thousand.
_IDENTIFIER = re.compile(r"[a-zA-Z]+-\d+-[\w-]+|[0-9A-F-]{36}")


def is_index(member: Member) -> bool:
    return member.name in ("index.xml", "index.apxl") and b"developer.apple.com/namespaces/" in member.head


def read(member: Member, collector: ViewCollector) -> bool:
    """Add a member's text if it is one of iWork's own. Return whether it was."""
    try:
        if is_index(member):
            _read_index(member, collector)
        elif member.size > _LARGEST_ARCHIVE:
            return False
        elif _ARCHIVE.fullmatch(member.name) and member.head.startswith(b"\0"):
            strings = (each for message in _messages(member, collector) for each in _strings(message))
            collector.add_text("\n".join(dict.fromkeys(strings)))
        elif _PROPERTIES.fullmatch(member.name) and member.head.startswith(b"bplist"):
            with decoder_errors():
                values = loads(b"".join(member.chunks)).values()
            collector.add_text("\n".join(dict.fromkeys(each for each in values if isinstance(each, str))))
        else:
            return False
    except Undecodable as error:
        collector.leave_out(cause=f"{member.label}: {error}")
    collector.note_unchecked(SHAPES)
    return True


def clean_index(copy: ZipCopy, entry: Entry, member: Member) -> None:
    xml = XmlPart(member.head, partial(copy.archive.chunks, entry))
    try:
        edits = xml.edits(dict.fromkeys(_HIDDEN, lambda *_: Removal.ELEMENT), copy.cleaner.budget)
    except Malformed:
        copy.cleaner.leave_unread()
        edits = []
    copy.clean(entry, xml.as_member(entry.name, edits), is_edited=bool(edits))


def _read_index(member: Member, collector: ViewCollector) -> None:
    reader = XmlReader(collector, EmbeddedFiles(collector))
    reader.watchers["ct"] = lambda cell: collector.add_text(cell.get("s", ""))
    if not reader.read(member.chunks):
        raise Undecodable("it is damaged, or has more text than the upload's limit of views allows")


def _messages(member: Member, collector: ViewCollector) -> Iterator[bytes]:
    """Yield the messages of an archive. Each group of them follows a header that gives their lengths."""
    data, position = _unpacked(b"".join(member.chunks), collector), 0
    while position < len(data):
        if not collector.budget.begin_step():
            raise Undecodable("it takes too long to read")
        length, start = _varint(data, position)
        position = start + length
        for number, info in _fields(data[start:position]):
            if number == _MESSAGE_INFO and isinstance(info, bytes):
                size = dict(_fields(info)).get(_MESSAGE_LENGTH, 0)
                start, position = position, position + (size if isinstance(size, int) else 0)
                yield data[start:position]


def _unpacked(content: bytes, collector: ViewCollector) -> bytes:
    data, position = bytearray(), 0
    while position < len(content):
        start = position + 4
        position = start + int.from_bytes(content[position + 1 : start], "little")
        size = _varint(content, start)[0]
        if len(data) + size > _LARGEST_ARCHIVE or not collector.budget.take_bytes(size):
            raise Undecodable("it unpacks past the limit for one part of an iWork file")
        with decoder_errors():
            data += bytes(snappy.decompress_raw(content[start:position]))
    return bytes(data)


def _strings(field: bytes, depth: int = 0) -> Iterator[str]:
    """Yield the text in a field. Without a schema, a string is told from a message only by how it parses."""
    inner: list[tuple[int, int | bytes]] = []
    with suppress(Undecodable):
        inner = list(_fields(field)) if depth < _DEEPEST_MESSAGE else []
    with suppress(UnicodeDecodeError):
        text = field.decode()
        if _WORD.search(text) and not (inner and _CONTROL_CODE.search(text, 0, 2)):
            yield from () if _IDENTIFIER.fullmatch(text) else (text,)
    for _, value in inner:
        if isinstance(value, bytes) and len(value) > 2:
            yield from _strings(value, depth + 1)


def _fields(message: bytes) -> Iterator[tuple[int, int | bytes]]:
    position = 0
    while position < len(message):
        key, position = _varint(message, position)
        if key & 7 in (_NUMBER, _BYTES):
            value, position = _varint(message, position)
            start, position = position, position + (value if key & 7 == _BYTES else 0)
            yield key >> 3, message[start:position] if key & 7 == _BYTES else value
        else:
            position += _FIXED_BYTES.get(key & 7, len(message) + 1)
    if position > len(message):
        raise Undecodable("it is damaged")


def _varint(data: bytes, start: int) -> tuple[int, int]:
    """Return a number, and where it ends."""
    if not (digits := _VARINT.match(data, start)):
        raise Undecodable("it is damaged")
    return sum((digit & 0x7F) << 7 * place for place, digit in enumerate(digits[0])), digits.end()
