"""A DOC ([MS-DOC]). anydoc reads its text. Its header locates the tables that name people and paths."""

import re
import struct
from collections.abc import Iterator

from shared.formats.compound.storage import Storage, written
from shared.formats.images.parts import unpack
from shared.formats.model import Undecodable
from shared.formats.office import fields
from shared.formats.office.office_art import read_drawings
from shared.formats.office.paths import file_name
from shared.formats.office.shown import shown_by_field
from shared.formats.office.strings import NARROW, WIDE, shorten, text_of
from shared.formats.office.visitors import Visitor
from shared.formats.office.word_text import MEMORY_FOR_EACH_CHARACTER, texts_in
from shared.formats.text import encoding_of

MAIN_STREAM = "worddocument"
OWN_PARTS = re.compile(r"worddocument|[01]table|data")

_WORD_97, _FIRST_VERSION_OF_WORD_6, _FIRST_VERSION_OF_WORD_97 = 0xA5EC, 0x65, 0xC0
_FAST_SAVED, _ENCRYPTED, _USES_TABLE_1, _IS_UNICODE = 0x4, 0x100, 0x200, 0x1000
# The lengths of the body, footnotes, headers, macros, comments, endnotes, and both kinds of text box.
_STORIES, _STORIES_AT = struct.Struct("<8I"), 0x4C
_MOST_CHARACTERS = 8_000_000
# The header has a list of the start and the length of each table. These are places in that list.
_LIST_AT = 0x9A
_FOOTNOTES, _PROPERTIES, _PIECES, _COMMENTERS, _ENDNOTES, _REVISERS, _VARIABLES = 2, 32, 33, 36, 46, 51, 60
_LISTS, _TIME = 73, 87  # The second is a date, and no table.
# The printer and its settings, the last autosave, the mail merge, the routing slip, the last ten who saved
# the file, the paths of subdocuments, an e-mail's envelope, and the mail merge of later versions.
_HIDDEN_TABLES = (27, 28, 29, 35, 44, 70, 71, 72, 97, 126, 127)
_NO_PROPERTIES = struct.pack("<3H", 0xFFFF, 18, 0) + bytes(36)
_BYTES_OF_ONE_PIECE = 21
# Word 6 and 95 have the same lengths and the start of the same list in other places, and no table stream.
_OLD_STORIES_AT, _OLD_LIST_AT, _OLD_TABLE_COUNT, _OLD_SYSTEM_AT = 0x34, 0x58, 38, 0x12
_OLD_HEADER_BYTES, _ERASED_FROM_AN_OLD_FILE = 0x200, (*_HIDDEN_TABLES, _PROPERTIES)
_HEADER_BYTES, _IS_NARROW, _ENGLISH = 0x400, 1 << 30, 0x409

_FIELD_CODES = {
    NARROW: re.compile(rb"\x13( *+[A-Za-z]{2}[^\0\x13-\x15]*+)"),
    WIDE: re.compile(rb"\x13\0((?: \0)*+(?:[A-Za-z]\0){2}(?:[^\0\x13-\x15].|.[^\0])*+)", re.DOTALL),
}
# The header of a linked picture, which the length of its path follows.
_LINKED_PICTURE = re.compile(rb"\x44\0\x66\0.{60}(.)", re.DOTALL)
_CHOICES_OF_A_LIST = re.compile(rb"\xff\xff([\x01-\x19])\0\0\0(?=[^\0]\0)")


def read(storage: Storage, visitor: Visitor) -> set[str]:
    """Return the names of the properties that its fields show."""
    version, flags = unpack("<2xH6xH", memoryview(storage.streams[MAIN_STREAM]))
    if flags & _ENCRYPTED:
        raise Undecodable("it needs a password")
    document = (_Document if version >= _FIRST_VERSION_OF_WORD_97 else _OldDocument)(storage, flags)
    # The original and the copy are both read, since a table that is erased may overlap any other.
    document.read_text(visitor)
    document.read_names(visitor)
    shown = set(_read_fields(memoryview(document.main), visitor))
    document.erase_tables(shown, visitor)
    data = memoryview(storage.streams.get("data", bytearray()))
    for name in filter(OWN_PARTS.fullmatch, storage.streams):
        read_drawings(memoryview(storage.streams[name]), visitor)
    for header in _LINKED_PICTURE.finditer(data):
        shorten(data[header.end() :][: ord(header[1])], NARROW, file_name)
    for header in _CHOICES_OF_A_LIST.finditer(data):
        choices = _strings(data[header.end() :], ord(header[1]))
        visitor.add_text("\n".join(filter(str.isprintable, choices)))
    document.read_text(visitor)
    return shown


class _Document:
    _list_at, _no_properties = _LIST_AT, _NO_PROPERTIES

    def __init__(self, storage: Storage, flags: int) -> None:
        self.main, self._flags = storage.streams[MAIN_STREAM], flags
        used, unused = ("1table", "0table") if flags & _USES_TABLE_1 else ("0table", "1table")
        if used not in storage.streams:
            raise Undecodable("it is damaged")
        self._table = storage.streams[used]
        storage.streams.pop(unused, None)  # It is left from an earlier save.
        (self._table_count,) = unpack("<H", memoryview(self.main), _LIST_AT - 2)

    def read_text(self, visitor: Visitor) -> None:
        """anydoc passes over headers, comments and text boxes, so it is told that all text is the body."""
        if not visitor.reads_text:
            return
        main, table = self._as_word_97()
        if (length := sum(_STORIES.unpack_from(main, _STORIES_AT))) > len(main):
            raise Undecodable("it declares more text than it holds")
        if length > _MOST_CHARACTERS:
            visitor.leave_out(f"it has more than {_MOST_CHARACTERS:,} characters")
        length = min(length + 1, _MOST_CHARACTERS)
        _STORIES.pack_into(main, _STORIES_AT, length, *[0] * 7)
        for notes in (_FOOTNOTES, _ENDNOTES):
            struct.pack_into("<II", main, _LIST_AT + 8 * notes, 0, 0)
        visitor.budget.reserve_memory(length * MEMORY_FOR_EACH_CHARACTER)
        streams = {"WordDocument": main, "1Table": table}
        for text in texts_in(written(Storage(streams, names={name: name for name in streams})), "doc"):
            visitor.add_text(text)

    def _as_word_97(self) -> tuple[bytearray, bytearray]:
        """Return a copy of the main stream, and the tables."""
        main = self.main.ljust(_HEADER_BYTES, b"\0")
        # Text of one byte to a character is always in Windows-1252, but anydoc goes by the language.
        struct.pack_into("<H2xH", main, 6, _ENGLISH, 0)
        return main, self._table

    def read_names(self, visitor: Visitor) -> None:
        """Add the names that are shown beside comments and tracked changes."""
        for names in (self._place(_COMMENTERS), self._place(_REVISERS)[6:]):
            visitor.add_text("\n".join(_strings(names, len(names))))

    def erase_tables(self, shown: set[str], visitor: Visitor) -> None:
        # A fast save adds the new text in pieces, and leaves the text that was deleted between them.
        if self._flags & _FAST_SAVED and len(self._place(_PIECES)) > _BYTES_OF_ONE_PIECE:
            visitor.leave_out("it was fast-saved, and keeps deleted text that cannot be taken out")
            self._erase_earlier_tables()
        variables = text_of(self._place(_VARIABLES))
        if shows_variables := "docvariable" in shown:
            visitor.add_text(variables)
        for number in (*_HIDDEN_TABLES, _PROPERTIES, *([] if shows_variables else [_VARIABLES])):
            place = self._place(number)
            content = self._no_properties if number == _PROPERTIES else b""
            if place:
                content = content if len(content) <= len(place) else b""
                place[:] = content.ljust(len(place), b"\0")
                struct.pack_into("<I", self.main, self._list_at + 8 * number + 4, len(content))

    def _erase_earlier_tables(self) -> None:
        """Erase what lies between the tables, except the levels of lists, which follow their own."""
        spans = [(*self._span(number), number) for number in range(self._table_count) if number != _TIME]
        position, is_after_lists = 0, False
        for start, end, number in [*sorted(spans), (len(self._table), len(self._table) + 1, 0)]:
            if end > start and end > position:
                gap = memoryview(self._table)[position : position if is_after_lists else start]
                gap[:], position, is_after_lists = bytes(len(gap)), end, number == _LISTS

    def _span(self, number: int) -> tuple[int, int]:
        at = self._list_at + 8 * number
        start, length = unpack("<II", memoryview(self.main), at) if number < self._table_count else (0, 0)
        return start, start + length

    def _place(self, number: int) -> memoryview:
        return memoryview(self._table)[slice(*self._span(number))]


class _OldDocument(_Document):
    """A file of Word 6 or 95. anydoc reads it once it has the header of a later one."""

    _list_at, _no_properties = _OLD_LIST_AT, b""

    def __init__(self, storage: Storage, flags: int) -> None:
        self.main = self._table = storage.streams[MAIN_STREAM]
        self._flags, self._table_count = flags, _OLD_TABLE_COUNT
        version, is_from_a_mac = unpack(f"<2xH{_OLD_SYSTEM_AT - 4}xB", memoryview(self.main))
        if version < _FIRST_VERSION_OF_WORD_6 or is_from_a_mac:
            raise Undecodable("it is from Word 6 for the Macintosh, or an earlier Word, and cannot be read")
        if any(
            start < min(end, _OLD_HEADER_BYTES) for start, end in map(self._span, _ERASED_FROM_AN_OLD_FILE)
        ):
            raise Undecodable("it is damaged")

    def read_names(self, visitor: Visitor) -> None:
        visitor.add_text(text_of(self._place(_COMMENTERS), NARROW))
        # anydoc goes by the document's language, but each font may have its own code page.
        start, end = unpack("<24xII", memoryview(self.main))
        if not (self._flags & _IS_UNICODE or (text := bytes(self.main[start:end])).isascii()):
            visitor.add_text(text_of(text, encoding_of(text)))

    def _erase_earlier_tables(self) -> None:
        """Its tables lie among its text, so those of earlier saves stay."""

    def _as_word_97(self) -> tuple[bytearray, bytearray]:
        """Put a new header before the stream. That moves each piece of the text."""
        header, old = bytearray(_HEADER_BYTES), memoryview(self.main)
        struct.pack_into("<HH2xH", header, 0, _WORD_97, _FIRST_VERSION_OF_WORD_97, *unpack("<6xH", old))
        _STORIES.pack_into(header, _STORIES_AT, *(stories := unpack(_STORIES.format, old, _OLD_STORIES_AT)))
        listed = self._place(_PIECES)
        while bytes(listed[:1]) == b"\x01":  # Changes of style come before the list of pieces.
            listed = listed[3 + unpack("<xH", listed)[0] :]
        # Each piece has its first character's number, and then eight bytes that tell where it lies.
        pieces = bytearray(listed[5:]) or bytearray(
            struct.pack("<2I2xI2x", 0, min(sum(stories), len(old)), *unpack("<24xI", old))
        )
        for at in range(len(pieces) - 8, len(pieces) // 12 * 4, -8):
            start = _HEADER_BYTES + struct.unpack_from("<I", pieces, at + 2)[0] % (_IS_NARROW // 4)
            struct.pack_into(
                "<IH", pieces, at + 2, start if self._flags & _IS_UNICODE else 2 * start | _IS_NARROW, 0
            )
        table = bytearray(struct.pack("<BI", 2, len(pieces)) + pieces)
        struct.pack_into("<II", header, _LIST_AT + 8 * _PIECES, 0, len(table))
        return header + self.main, table


def _read_fields(main: memoryview, visitor: Visitor) -> Iterator[str]:
    """Judge and clean the codes, which anydoc leaves out. Yield the names of the properties they show."""
    for encoding, pattern in _FIELD_CODES.items():
        for found in pattern.finditer(main):
            code = text_of(found[1], encoding)
            if objection := fields.objection_to(code):
                visitor.leave_out(f"it {objection}")
            elif fields.names_a_network(code):
                visitor.leave_to_cleaner(f"it {fields.LINKS_TO_A_NETWORK}")
            visitor.add_text(code)
            shorten(main[slice(*found.span(1))], encoding, fields.without_address)
            yield from (*shown_by_field(code), code.split()[0].lower())


def _strings(data: memoryview, count: int) -> Iterator[str]:
    """Yield up to this many strings, each of which follows its length."""
    for _ in range(count):
        length = 2 * int.from_bytes(data[:2], "little")
        if not 0 < length <= min(len(data) - 2, 510):
            return
        yield text_of(data[2 : 2 + length])
        data = data[2 + length :]
