"""Tells where the tables, the text and the formatting of a DOC lie in its streams ([MS-DOC])."""

import struct
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from shared.formats.compound.storage import Storage
from shared.formats.images.parts import unpack
from shared.formats.model import Undecodable
from shared.formats.office.strings import NARROW, WIDE, text_of

PAGE_BYTES = 512
# The lengths of the body, footnotes, headers, macros, comments, endnotes, and both kinds of text box.
STORIES, STORIES_AT, LIST_AT = struct.Struct("<8I"), 0x4C, 0x9A
IS_NARROW = 1 << 30

_FIRST_VERSION_OF_WORD_6, FIRST_VERSION_OF_WORD_97 = 0x65, 0xC0
_FAST_SAVED, _ENCRYPTED, _USES_TABLE_1, _IS_UNICODE = 0x4, 0x100, 0x200, 0x1000
_PAGE_NUMBERS = 1 << 22


class Table(IntEnum):
    """The header has a list of the start and the length of each table. These are places in that list."""

    FIRST_STYLES = 0
    FOOTNOTES = 2
    SECTIONS = 6
    CHARACTER_PAGES = 12
    PARAGRAPH_PAGES = 13
    COMMANDS = 24
    PROPERTIES = 32
    PIECES = 33
    COMMENTERS = 36
    OLD_DRAWINGS = 38
    OLD_DRAWINGS_IN_HEADERS = 39
    ENDNOTES = 46
    DRAWINGS = 50
    REVISERS = 51
    VARIABLES = 60
    EMBEDDED_FONTS = 61
    LISTS = 73
    NUMBERING_CACHE = 86


class Piece(NamedTuple):
    """A stretch of the main stream. The pieces, in their order, are the text."""

    start: int
    end: int
    encoding: str


class Run(NamedTuple):
    """One entry of a formatting page. All four numbers are places in the main stream."""

    start: int
    end: int
    pointer_at: int
    formatting: slice


class Page(NamedTuple):
    start: int
    list_end: int
    runs: list[Run]


class Layout:
    """A file of Word 97 or later."""

    encoding = WIDE
    """That of the strings in its tables."""
    _stories_at, _date = STORIES_AT, 87
    _page_number, _bytes_for_a_paragraph = "I", 13

    def __init__(self, storage: Storage, flags: int) -> None:
        self.main, self._flags = storage.streams["worddocument"], flags
        used, unused = ("1table", "0table") if flags & _USES_TABLE_1 else ("0table", "1table")
        if used not in storage.streams:
            raise Undecodable("it is damaged")
        self.tables, self.data = storage.streams[used], storage.streams.get("data", bytearray())
        storage.streams.pop(unused, None)  # It is left from an earlier save.
        (self._table_count,) = unpack("<H", memoryview(self.main), LIST_AT - 2)
        list_end = self._entry_at(self._table_count)
        self.header_bytes = list_end + 2 + 2 * int.from_bytes(self.main[list_end : list_end + 2], "little")

    @property
    def is_fast_saved(self) -> bool:
        return bool(self._flags & _FAST_SAVED)

    @property
    def length(self) -> int:
        """The number of characters in all its stories."""
        return sum(unpack(STORIES.format, memoryview(self.main), self._stories_at))

    def spans(self) -> Iterator[slice]:
        """Yield where each table lies."""
        return (self.span(number) for number in range(self._table_count) if number != self._date)

    def span(self, number: int) -> slice:
        is_listed = number < self._table_count
        start, length = unpack("<II", memoryview(self.main), self._entry_at(number)) if is_listed else (0, 0)
        return slice(start, start + length)

    def table(self, number: int) -> memoryview:
        return memoryview(self.tables)[self.span(number)]

    def entries(self, number: int, layout: str) -> Iterator[int]:
        """Yield a number from each entry of a table in which the entries follow their positions."""
        table, size = self.table(number), struct.calcsize(layout)
        count = max(0, len(table) - 4) // (4 + size)
        return (each for (each,) in struct.iter_unpack(layout, table[4 * count + 4 :][: count * size]))

    def shorten(self, number: int, length: int) -> None:
        """Give a table a new length in the header. Its bytes stay."""
        if self.table(number):
            struct.pack_into("<I", self.main, self._entry_at(number) + 4, length)

    def formatting_of_pieces(self) -> memoryview:
        """Return the changes of formatting that fast saves have made. The list of pieces follows them."""
        table, end = self.table(Table.PIECES), 0
        while bytes(table[end : end + 1]) == b"\x01":
            end += 3 + unpack("<xH", table, end)[0]
        return table[:end]

    def pieces(self) -> Iterator[Piece]:
        """Yield the pieces, up to the paragraph mark that follows the last story."""
        listed = self.table(Table.PIECES)[len(self.formatting_of_pieces()) :]
        characters_left = min(self.length + 1, len(self.main))
        if not listed:
            yield self._piece(unpack("<24xI", memoryview(self.main))[0], characters_left - 1, is_listed=False)
            return
        listed = listed[5:][: unpack("<xI", listed)[0]]
        count = (len(listed) - 4) // 12
        for number in range(count):
            first, last = struct.unpack_from("<II", listed, 4 * number)
            if (length := min(last - first, characters_left)) > 0:
                characters_left -= length
                yield self._piece(struct.unpack_from("<2xI", listed, 4 * count + 4 + 8 * number)[0], length)

    def text(self) -> bytearray:
        """Return all the pieces, joined, with two bytes to a character."""
        text = bytearray()
        for start, end, encoding in self.pieces():
            content = self.main[start:end].ljust(end - start, b"\0")
            text += content if encoding == WIDE else text_of(content, NARROW).encode(WIDE)
        return text

    def replace_text(self, text: bytearray) -> None:
        """Overwrite those pieces that differ in a text of the same length."""
        before, position = self.text(), 0
        for start, end, encoding in list(self.pieces()):
            part = slice(position, position := position + (end - start) * (1 if encoding == WIDE else 2))
            if text[part] != before[part]:
                content = text[part] if encoding == WIDE else text_of(text[part]).encode(NARROW, "replace")
                place = memoryview(self.main)[start:end]
                place[:] = content.ljust(len(place))[: len(place)]

    def pages(self) -> Iterator[Page]:
        """Yield the pages that hold the formatting of its characters, and then of its paragraphs."""
        for table in (Table.CHARACTER_PAGES, Table.PARAGRAPH_PAGES):
            numbers = {each % _PAGE_NUMBERS for each in self.entries(table, f"<{self._page_number}")}
            for number in sorted(each for each in numbers if each < len(self.main) // PAGE_BYTES):
                yield self._page(number * PAGE_BYTES, of_paragraphs=table == Table.PARAGRAPH_PAGES)

    def _page(self, start: int, *, of_paragraphs: bool) -> Page:
        """A page lists its runs' bounds, and then where in the page each one's formatting lies."""
        page, step = (
            self.main[start : start + PAGE_BYTES],
            self._bytes_for_a_paragraph if of_paragraphs else 1,
        )
        count = min(page[-1], (PAGE_BYTES - 5) // (4 + step))
        bounds, runs = struct.unpack_from(f"<{count + 1}I", page), []
        for number in range(count):
            pointer_at = 4 * (count + 1) + step * number
            at = end = 2 * page[pointer_at]
            if at and of_paragraphs:
                length_at = at + (not page[at])
                end = length_at + 1 + 2 * page[length_at]
            elif at:
                end = at + 1 + page[at]
            formatting = slice(start + at, start + min(end, PAGE_BYTES))
            runs.append(Run(bounds[number], bounds[number + 1], start + pointer_at, formatting))
        return Page(start, start + 4 * (count + 1) + step * count, runs)

    def _entry_at(self, number: int) -> int:
        return LIST_AT + 8 * number

    def _piece(self, place: int, length: int, *, is_listed: bool = True) -> Piece:
        is_narrow = place & IS_NARROW if is_listed else not self._flags & _IS_UNICODE
        start = place % IS_NARROW // (2 if is_narrow and is_listed else 1)
        return Piece(start, start + length, NARROW) if is_narrow else Piece(start, start + 2 * length, WIDE)


class OldLayout(Layout):
    """A file of Word 6 or 95. It has the start of the same list of tables, and only one stream."""

    encoding = NARROW
    _stories_at, _date = 0x34, 62
    _page_number, _bytes_for_a_paragraph = "H", 7

    def __init__(self, storage: Storage, flags: int) -> None:
        self.main = self.tables = self.data = storage.streams["worddocument"]
        self._flags, self._table_count = flags, Table.LISTS
        self.header_bytes = self._entry_at(self._table_count)
        version, is_from_a_mac = unpack("<2xH14xB", memoryview(self.main))
        if version < _FIRST_VERSION_OF_WORD_6 or is_from_a_mac:
            raise Undecodable("it is from Word 6 for the Macintosh, or an earlier Word, and cannot be read")
        if any(span.start < min(span.stop, self.header_bytes) for span in self.spans()):
            raise Undecodable("it is damaged")

    @property
    def lists_every_page(self) -> bool:
        """The header counts the formatting pages, and their tables may leave the last ones out."""
        counts = unpack("<2H", memoryview(self.main), self._entry_at(Table.OLD_DRAWINGS) - 4)
        tables = (Table.CHARACTER_PAGES, Table.PARAGRAPH_PAGES)
        return all(n <= len(list(self.entries(each, "<H"))) for n, each in zip(counts, tables, strict=True))

    def _entry_at(self, number: int) -> int:
        """Five short numbers interrupt the list."""
        return 0x58 + 8 * number + (10 if number >= Table.OLD_DRAWINGS else 0)

    def _piece(self, place: int, length: int, *, is_listed: bool = True) -> Piece:
        return super()._piece(place % (IS_NARROW // 4), length, is_listed=False)


def layout_of(storage: Storage) -> Layout:
    version, flags = unpack("<2xH6xH", memoryview(storage.streams["worddocument"]))
    if flags & _ENCRYPTED:
        raise Undecodable("it needs a password")
    return (Layout if version >= FIRST_VERSION_OF_WORD_97 else OldLayout)(storage, flags)
