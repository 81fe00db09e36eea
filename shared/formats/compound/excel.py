"""An XLS, or a chart of Microsoft Graph ([MS-XLS]). Each is a list of records.

The libraries for XLS return its cells. A reader also sees headers, text boxes, charts, prompts and pictures.
"""

import html
import re
import struct
from collections.abc import Iterator

from shared.formats.compound.storage import Storage
from shared.formats.images.parts import unpack
from shared.formats.model import Undecodable
from shared.formats.office.office_art import add_bitmap, read_drawings
from shared.formats.office.paths import without_login
from shared.formats.office.strings import NARROW, WIDE, addresses_in, erase, number_of, shorten, text_of
from shared.formats.office.visitors import Visitor

MAIN_STREAMS = ("workbook", "book")
OWN_PARTS = re.compile(r"workbook|_sx_db_cur|revision log|user names|xml|etcellimagedata")

_START, _SHEET, _PASSWORD, _SHARED_STRINGS, _TEXT_BOX, _LINKED_BOOK = 0x809, 0x85, 0x2F, 0xFC, 0x1B6, 0x1AE
_LAST_EDITOR, _RESERVED_BY, _PRINTER, _PIVOT_CACHE, _PIVOT_SOURCE = 0x5C, 0x5B, 0x4D, 0xC6, 0x51
_HYPERLINK, _TOOLTIP, _FURTHER_HEADERS, _BITMAPS, _CHART_TEXT = 0x1B8, 0x800, 0x89C, (0x7F, 0xE9), 0x8A6
_EXCEL_97, _GRAPH, _MACRO_SHEETS, _IS_BITMAP, _IS_METAFILE = 0x600, 0x680, (0x06, 0x40), 9, 2
# The bytes of a number in a cell's record, and the bytes to the next, in a record that has several.
_NUMBERS = {0x203: (8, 8), 0x27E: (4, 4), 0xBD: (4, 6)}
# Rows, cells that are empty or hold the index of a shared string, cells' formats, and indexes.
_WITHOUT_TEXT = {0, 0x208, 0x201, 0x205, 0xBE, 0xFD, 0xE0, 0xD7, 0x20B, 0xFF, 0x87D}
_FORMULAS = {0x06: 22, 0x18: 14, 0x1B1: 12, 0x221: 14, 0x4BC: 10, 0x87A: 18, 0x1BE: 4}
_HEADERS = (0x14, 0x15, _FURTHER_HEADERS)
# Where a record's strings start, the bytes of each one's length, and how many there may be.
_STRINGS_AT = {
    **dict.fromkeys((0x14, 0x15, 0xCD, 0x207), (0, 2, 1)),  # A header, a footer, a pivot's item, a result.
    **dict.fromkeys((0xD6, 0x204), (6, 2, 1)),  # A cell.
    0x1C: (8, 2, 1),  # A comment's author.
    0x1BE: (4, 2, 4),  # The prompt and the error of a validation.
    0x41E: (2, 2, 1),  # A number's format.
    0x100D: (2, 1, 1),  # A chart's title or label.
    _SHEET: (6, 1, 1),
    _FURTHER_HEADERS: (38, 2, 4),
}
# Linked cells, controls, scenarios, pivot tables, lists, labels and names' comments are searched for strings.
_SEARCHED = {0x5A, 0x5D, 0xAF, 0xB0, 0xB1, 0xB2, 0xC5, 0xC7, 0x100, 0x86B, 0x872, 0x878, 0x894}
_CONNECTIONS = {0xCD, 0x803, 0x805, 0x876}
# The records that continue another, and the bytes of their own headers.
_CONTINUATIONS = {0x3C: 0, 0x812: 4, 0x875: 4, 0x87F: 12}
# A workbook's pictures, those of its headers, and a chart's fill may go on in a record of their own type.
_CONTINUED_BY_ITSELF = {0xEB: 0, 0x866: 14, 0x1066: 0}

_RECORD = struct.Struct("<HH")
_STRING_IN_A_FORMULA = re.compile(rb"\x17([^\0])([\0\x01])")
_FLAGS_OF_A_STRING = re.compile(rb"[\0\x01](?=[^\0-\x08])|\x01(?=.[^\0])", re.DOTALL)
_HEADER_CODE = re.compile(r'&(?:"[^"]*"|\d+|K[0-9A-F+-]{6}|[BIUESXY])|(&[A-Z])')
_RUN_OF_A_CHART = re.compile(r"<a:t>([^<]*)")
# A path starts with a code, and has codes between its folders. An address on the web has slashes.
_FOLDERS = re.compile(r"(?s).*[\x01-\x08/\\]")


def read(storage: Storage, visitor: Visitor) -> None:
    if "workbook" not in storage.streams:
        raise Undecodable("it is in the format of Excel 95 or earlier, which cannot be read")
    _Workbook(visitor).read(memoryview(storage.streams["workbook"]))
    for cache in storage.storages["_sx_db_cur"].streams.values() if "_sx_db_cur" in storage.storages else ():
        _Workbook(visitor).read_records(memoryview(cache))
    # A shared workbook lists its users, and its tracked changes.
    for name in [name for name in ("revision log", "user names", "xml") if name in storage.streams]:
        visitor.note_irremovable("it keeps a list of its users, tracked changes or XML maps")
        for _, _, pieces in _records(memoryview(storage.streams[name])) if name != "xml" else ():
            strings = _found_strings(memoryview(b"".join(pieces)))
            visitor.add_text("\n".join(text_of(*string) for string in strings))
    if pictures := storage.streams.get("etcellimagedata"):  # WPS keeps the pictures in its cells here.
        storage.streams["etcellimagedata"] = bytearray(visitor.add_package("cell pictures", bytes(pictures)))


class _Workbook:
    def __init__(self, visitor: Visitor) -> None:
        self._visitor = visitor
        self._is_graph = False
        self._starts: set[int] = set()
        self._sheets: set[int] = set()

    def read(self, data: memoryview) -> None:
        kind, version = unpack("<H2xH", data)
        if kind != _START or version not in (_EXCEL_97, _GRAPH):
            raise Undecodable("it is in the format of Excel 95 or earlier, which cannot be read")
        self._is_graph = version == _GRAPH
        self.read_records(data)
        # A reader goes straight to each sheet, which could lie inside what was taken for another record.
        if not self._sheets <= self._starts:
            raise Undecodable("one of its sheets is missing or damaged")

    def read_records(self, data: memoryview) -> None:
        for start, kind, pieces in _records(data):
            if kind in _NUMBERS:
                size, step = _NUMBERS[kind]
                for at in range(6, len(pieces[0]) - size + 1, step) if self._visitor.reads_text else ():
                    self._visitor.add_number(number_of(pieces[0][at : at + size]))
                continue
            if kind == _PASSWORD:
                raise Undecodable("it needs a password")
            if kind == _START:
                self._starts.add(start)
                if unpack("<2xH", pieces[0])[0] in _MACRO_SHEETS:
                    self._visitor.leave_out("it has a macro")
            elif kind == _SHEET:
                self._sheets.update(unpack("<I", pieces[0]))
            body = pieces[0] if len(pieces) == 1 else memoryview(bytearray().join(pieces))
            if self._visitor.reads_text:
                for text in self._texts(kind, body, pieces):
                    self._visitor.add_text(text)
            if kind != _SHARED_STRINGS and kind not in _FORMULAS:
                self._clean(kind, body)
                self._read_pictures(kind, body)
                for piece in pieces if len(pieces) > 1 else ():
                    piece[:], body = body[: len(piece)], body[len(piece) :]

    def _texts(self, kind: int, body: memoryview, pieces: list[memoryview]) -> Iterator[str]:
        if kind in _FORMULAS:
            strings = _STRING_IN_A_FORMULA.finditer(body, _FORMULAS[kind])
            yield "".join(text_of(*_characters(body, each.start(2), ord(each[1]))) for each in strings)
        if kind == _SHARED_STRINGS:
            yield from _Strings(pieces, 8).shared()
        elif kind == _TEXT_BOX:
            yield _Strings(pieces, len(pieces[0])).characters(unpack("<10xH", body)[0], is_wide=False)
        elif kind in _SEARCHED or (self._is_graph and kind in _STRINGS_AT):
            yield from (text_of(*string) for string in _found_strings(body))
        elif kind in _STRINGS_AT:
            start, length_bytes, count = _STRINGS_AT[kind]
            for text in _Strings(pieces, start).plain(length_bytes, count):
                yield _HEADER_CODE.sub(lambda code: " " * bool(code[1]), text) if kind in _HEADERS else text
        elif kind == _HYPERLINK:
            yield from addresses_in(body)
        elif kind == _TOOLTIP:
            yield text_of(body[10:])
        elif kind == _CHART_TEXT:
            yield html.unescape("".join(_RUN_OF_A_CHART.findall(text_of(body, "utf-8"))))

    def _clean(self, kind: int, body: memoryview) -> None:
        if kind == _LAST_EDITOR:
            body[:] = b"\x02\0\0".ljust(len(body))[: len(body)]
        elif kind in (_RESERVED_BY, _PIVOT_CACHE):
            erase(*_string_at(body, 4 if kind == _RESERVED_BY else 18))
        elif kind == _PRINTER:
            _erase_printer(body)
        elif kind in (_LINKED_BOOK, _PIVOT_SOURCE):
            self._clean_link(kind, *_string_at(body, 2 if kind == _LINKED_BOOK else 6))
        elif kind in _CONNECTIONS:
            for place, encoding in _found_strings(body):
                # The same record holds a pivot table's items, which are content.
                if kind != 0xCD or re.search(r"(?i)\b(?:DSN|DRIVER|Provider)=", text_of(place, encoding)):
                    shorten(place, encoding, without_login)

    def _clean_link(self, kind: int, place: memoryview, encoding: str) -> None:
        path = text_of(place, encoding)
        if path.startswith("\x01"):
            shorten(
                place[len(" ".encode(encoding)) :], encoding, lambda rest: _FOLDERS.sub("", rest, count=1)
            )
        elif kind == _LINKED_BOOK and "\x03" in path:
            self._visitor.leave_out("it has a link that starts a program")

    def _read_pictures(self, kind: int, body: memoryview) -> None:
        format = int.from_bytes(body[:2], "little")
        if kind not in _BITMAPS or format == _IS_METAFILE:
            read_drawings(body, self._visitor)
        elif format == _IS_BITMAP:
            add_bitmap(self._visitor.next_name("picture"), body[8:], self._visitor)
        else:
            self._visitor.leave_out("it has a picture in a format that cannot be drawn")


def _records(data: memoryview) -> Iterator[tuple[int, int, list[memoryview]]]:
    """Yield the start, the type and the pieces of each record that may hold something to judge."""
    record: tuple[int, int, list[memoryview]] | None = None
    position, last_start = 0, len(data) - _RECORD.size
    while position <= last_start:
        kind, length = _RECORD.unpack_from(data, position)
        start, position = position, position + _RECORD.size + length
        header = _CONTINUATIONS.get(kind)
        if record and header is None and kind == record[1]:
            header = _CONTINUED_BY_ITSELF.get(kind)
        if record and header is not None:
            record[2].append(data[start + _RECORD.size + header : position])
            continue
        if record:
            yield record
        record = None if kind in _WITHOUT_TEXT else (start, kind, [data[start + _RECORD.size : position]])
    if record:
        yield record


def _characters(body: memoryview, flags_at: int, count: int) -> tuple[memoryview, str]:
    is_wide = flags_at < len(body) and body[flags_at] & 1
    return body[flags_at + 1 :][: count * (1 + is_wide)], WIDE if is_wide else NARROW


def _string_at(body: memoryview, start: int) -> tuple[memoryview, str]:
    return _characters(body, start + 2, int.from_bytes(body[start : start + 2], "little"))


def _found_strings(body: memoryview) -> Iterator[tuple[memoryview, str]]:
    """Find the strings in a record of any type. Each has a length of one or two bytes, and then flags."""
    end = 0
    for flags in _FLAGS_OF_A_STRING.finditer(body, 1):
        at = flags.start()
        for count in (int.from_bytes(body[max(0, at - 2) : at], "little"), body[at - 1]) if at >= end else ():
            place, encoding = _characters(body, at, count)
            fits = len(place) == count * len(" ".encode(encoding))
            # Most of what is no string has a control code at once, and need not be decoded whole.
            if count > 1 and fits and all(_is_writing(each, encoding) for each in (place[:16], place)):
                yield place, encoding
                end = at + 1 + len(place)
                break


def _is_writing(place: memoryview, encoding: str) -> bool:
    return "".join(text_of(place, encoding).split()).isprintable()


def _erase_printer(body: memoryview) -> None:
    """Erase the printer's name and its driver's own data. Windows keeps the paper's size between them."""
    is_from_windows = len(body) > 74 and not any(body[:2])
    kept = slice(66, 2 + min(102, *unpack("<70xH", body))) if is_from_windows else slice(0, 0)
    settings = bytes(body[kept])
    body[2:] = bytes(len(body[2:]))
    body[kept] = settings


class _Strings:
    """Reads strings from a record's pieces. Where a piece ends inside one, the next repeats its flags."""

    def __init__(self, pieces: list[memoryview], start: int) -> None:
        self._piece, self._position, self._later = pieces[0], start, pieces[:0:-1]

    def plain(self, length_bytes: int, count: int) -> Iterator[str]:
        for _ in range(count):
            if not self._is_at_end():
                yield self.characters(self._number(length_bytes), is_wide=bool(self._number(1) & 1))

    def shared(self) -> Iterator[str]:
        while not self._is_at_end():
            count, flags = self._number(2), self._number(1)
            runs = self._number(2) if flags & 8 else 0
            phonetic_bytes = self._number(4) if flags & 4 else 0
            yield self.characters(count, is_wide=bool(flags & 1))
            self._take(4 * runs)
            if phonetic := self._take(phonetic_bytes):
                yield text_of(phonetic[14:][: 2 * int.from_bytes(phonetic[12:14], "little")])

    def characters(self, count: int, *, is_wide: bool) -> str:
        """Return this many characters, or as many as there are."""
        wide = bytearray()
        while True:
            start, self._position = self._position, self._position + (count - len(wide) // 2) * (1 + is_wide)
            data = self._piece[start : self._position]
            wide += data if is_wide else text_of(data, NARROW).encode(WIDE)
            if len(wide) >= 2 * count or self._is_at_end():
                return text_of(wide)
            is_wide = bool(self._number(1) & 1)

    def _is_at_end(self) -> bool:
        while self._position >= len(self._piece) and self._later:
            self._piece, self._position = self._later.pop(), 0
        return self._position >= len(self._piece)

    def _take(self, size: int) -> bytes:
        taken = bytearray()
        while len(taken) < size and not self._is_at_end():
            start, self._position = self._position, self._position + size - len(taken)
            taken += self._piece[start : self._position]
        return bytes(taken)

    def _number(self, size: int) -> int:
        return int.from_bytes(self._take(size), "little")
