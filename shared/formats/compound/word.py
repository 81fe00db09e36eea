"""A DOC ([MS-DOC]). anydoc reads its text. Its header locates the tables that name people and paths."""

import re
import struct
from collections.abc import Iterator

from shared.formats.compound.fast_saves import erase_earlier_saves
from shared.formats.compound.storage import Storage, written
from shared.formats.compound.word_layout import (
    FIRST_VERSION_OF_WORD_97,
    IS_NARROW,
    LIST_AT,
    STORIES,
    STORIES_AT,
    Layout,
    OldLayout,
    Table,
    layout_of,
)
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

_MOST_CHARACTERS = 8_000_000
_WORD_97, _HEADER_BYTES, _ENGLISH = 0xA5EC, 0x400, 0x409
# The printer and its settings, the last autosave, the mail merge, the routing slip, the last ten who saved
# the file, the paths of subdocuments, an e-mail's envelope, and the mail merge of later versions.
_HIDDEN_TABLES = (27, 28, 29, 35, 44, 70, 71, 72, 97, 126, 127)
# What Word needs to go back to an earlier version: that of Word 97 and 2000, and that of Word 2002.
_EARLIER_VERSIONS = (77, 119)
_AUTOTEXT_PAGE = slice(8, 10)
_NO_PROPERTIES = struct.pack("<3H", 0xFFFF, 18, 0) + bytes(36)

_FIELD_CODE = re.compile(rb"\x13\0((?: \0)*+(?:[A-Za-z]\0){2}(?:[^\0\x13-\x15].|.[^\0])*+)", re.DOTALL)
# The properties that name who has inserted, deleted, formatted or renumbered something.
_TRACKED_CHANGE = re.compile(rb"[\x04\x63]\x48|[\x57\x62\x89]\xca|[\x3f\x45\x6f]\xc6|\x67\xd6")
_OLD_TRACKED_CHANGE = re.compile(rb"\x45.\0", re.DOTALL)
# The header of a linked picture, which the length of its path follows.
_LINKED_PICTURE = re.compile(rb"\x44\0\x66\0.{60}(.)", re.DOTALL)
_CHOICES_OF_A_LIST = re.compile(rb"\xff\xff([\x01-\x19])\0\0\0(?=[^\0]\0)")


def read(storage: Storage, visitor: Visitor) -> set[str]:
    """Return the names of the properties that its fields show."""
    layout = layout_of(storage)
    _note_unread_parts(layout, visitor)
    # The original and the copy are both read, since a table that is erased may overlap any other.
    _read_text(layout, visitor)
    _read_names(layout, visitor)
    shown = set(_read_fields(layout, visitor))
    if layout.is_fast_saved:
        erase_earlier_saves(layout, storage, visitor)
    _erase_tables(layout, shown, visitor)
    data = memoryview(storage.streams.get("data", bytearray()))
    for name in filter(OWN_PARTS.fullmatch, storage.streams):
        read_drawings(memoryview(storage.streams[name]), visitor)
    for header in _LINKED_PICTURE.finditer(data):
        shorten(data[header.end() :][: ord(header[1])], NARROW, file_name)
    for header in _CHOICES_OF_A_LIST.finditer(data):
        choices = _strings(data[header.end() :], ord(header[1]))
        visitor.add_text("\n".join(filter(str.isprintable, choices)))
    _read_text(layout, visitor)
    return shown


def _note_unread_parts(layout: Layout, visitor: Visitor) -> None:
    if isinstance(layout, OldLayout) and bytes(layout.table(Table.COMMANDS)[:2]) == b"\xff\x01":
        visitor.leave_out("it has a macro")
    if any(layout.main[_AUTOTEXT_PAGE]):
        visitor.leave_out("it is a template whose AutoText cannot be read")
    if any(map(layout.table, _EARLIER_VERSIONS)):
        visitor.leave_out("it keeps earlier versions of itself, which cannot be read")


def _read_text(layout: Layout, visitor: Visitor) -> None:
    """anydoc passes over headers, comments and text boxes, so it is told that all text is the body."""
    if not visitor.reads_text:
        return
    if (length := layout.length) > len(layout.main):
        raise Undecodable("it declares more text than it holds")
    if length > _MOST_CHARACTERS:
        visitor.leave_out(f"it has more than {_MOST_CHARACTERS:,} characters")
    length = min(length + 1, _MOST_CHARACTERS)
    main, tables = _as_word_97(layout)
    STORIES.pack_into(main, STORIES_AT, length, *[0] * 7)
    for notes in (Table.FOOTNOTES, Table.ENDNOTES):
        struct.pack_into("<II", main, LIST_AT + 8 * notes, 0, 0)
    visitor.budget.reserve_memory(length * MEMORY_FOR_EACH_CHARACTER)
    streams = {"WordDocument": main, "1Table": tables}
    for text in texts_in(written(Storage(streams, names={name: name for name in streams})), "doc"):
        visitor.add_text(text)


def _as_word_97(layout: Layout) -> tuple[bytearray, bytearray]:
    """Return a copy of the main stream, and the tables. anydoc reads Word 6 behind a later one's header."""
    if not isinstance(layout, OldLayout):
        main = layout.main.ljust(_HEADER_BYTES, b"\0")
        # Text of one byte to a character is always in Windows-1252, but anydoc goes by the language.
        struct.pack_into("<H2xH", main, 6, _ENGLISH, 0)
        return main, layout.tables
    header, position, positions, places = bytearray(_HEADER_BYTES), 0, bytearray(4), bytearray()
    header[:8] = struct.pack("<HH2x", _WORD_97, FIRST_VERSION_OF_WORD_97) + layout.main[6:8]
    for start, end, encoding in layout.pieces():
        position += (end - start) // (2 if encoding == WIDE else 1)
        positions += struct.pack("<I", position)
        moved = _HEADER_BYTES + start
        places += struct.pack("<2xI2x", moved if encoding == WIDE else 2 * moved | IS_NARROW)
    table = bytearray(struct.pack("<BI", 2, len(positions) + len(places)) + positions + places)
    struct.pack_into("<II", header, LIST_AT + 8 * Table.PIECES, 0, len(table))
    return header + layout.main, table


def _read_names(layout: Layout, visitor: Visitor) -> None:
    """Add the names that are shown beside comments and tracked changes."""
    commenters, revisers = layout.table(Table.COMMENTERS), layout.table(Table.REVISERS)
    if not isinstance(layout, OldLayout):
        for names in (commenters, revisers[6:]):
            visitor.add_text("\n".join(_strings(names, len(names))))
        return
    for names in (commenters, revisers[2:]):
        visitor.add_text(text_of(names, NARROW))
    # anydoc goes by the document's language, but each font may have its own code page.
    text = b"".join(layout.main[start:end] for start, end, encoding in layout.pieces() if encoding == NARROW)
    if visitor.reads_text and not text.isascii():
        visitor.add_text(text_of(text, encoding_of(text)))


def _read_fields(layout: Layout, visitor: Visitor) -> Iterator[str]:
    """Judge and clean the codes, which anydoc leaves out. Yield the names of the properties they show."""
    text = layout.text()
    for found in _FIELD_CODE.finditer(text):
        code = text_of(found[1])
        if objection := fields.objection_to(code):
            visitor.leave_out(f"it {objection}")
        elif fields.names_a_network(code):
            visitor.leave_to_cleaner(f"it {fields.LINKS_TO_A_NETWORK}")
        visitor.add_text(code)
        shorten(memoryview(text)[slice(*found.span(1))], WIDE, fields.without_address)
        yield from (*shown_by_field(code), code.split()[0].lower())
    layout.replace_text(text)


def _erase_tables(layout: Layout, shown: set[str], visitor: Visitor) -> None:
    erased = dict.fromkeys(_HIDDEN_TABLES, b"")
    erased[Table.PROPERTIES] = b"" if isinstance(layout, OldLayout) else _NO_PROPERTIES
    if "docvariable" in shown:
        visitor.add_text(text_of(layout.table(Table.VARIABLES), layout.encoding))
    else:
        erased[Table.VARIABLES] = b""
    # Word goes on listing the people whose changes have all been accepted.
    if layout.table(Table.REVISERS) and not _has_tracked_changes(layout):
        erased[Table.REVISERS] = b""
    for number, content in erased.items():
        place = layout.table(number)
        content = content if len(content) <= len(place) else b""
        layout.shorten(number, len(content))
        place[:] = content.ljust(len(place), b"\0")


def _has_tracked_changes(layout: Layout) -> bool:
    pattern = _OLD_TRACKED_CHANGE if isinstance(layout, OldLayout) else _TRACKED_CHANGE
    runs = (layout.main[run.formatting] for page in layout.pages() for run in page.runs)
    return any(map(pattern.search, runs)) or bool(pattern.search(layout.formatting_of_pieces()))


def _strings(data: memoryview, count: int) -> Iterator[str]:
    """Yield up to this many strings, each of which follows its length."""
    for _ in range(count):
        length = 2 * int.from_bytes(data[:2], "little")
        if not 0 < length <= min(len(data) - 2, 510):
            return
        yield text_of(data[2 : 2 + length])
        data = data[2 + length :]
