"""The parts of an XLSB that are lists of records, where an XLSX has XML ([MS-XLSB])."""

import re
from collections.abc import Collection, Iterable, Iterator

from shared.formats.archives.reader import Entry
from shared.formats.archives.zip_copy import ZipCopy
from shared.formats.members.budget import MemberBudget
from shared.formats.members.collector import ViewCollector
from shared.formats.members.member import Member
from shared.formats.model import MIB, Undecodable
from shared.formats.office.drawn_content import SHAPES
from shared.formats.office.paths import without_login
from shared.formats.office.strings import WIDE, erase, number_of, shorten, text_of
from shared.formats.office.varints import from_varint, varint
from shared.formats.text import XML

_WITH_METADATA = {"officeDocument", "pivotCacheDefinition", "connections"}
_USES = {
    *_WITH_METADATA,
    *("worksheet", "chartsheet", "sharedStrings", "styles", "comments", "table", "tableSingleCells"),
    *("pivotTable", "pivotCacheRecords", "queryTable", "externalLink", "slicer", "slicerCache"),
    *("calcChain", "xlBinaryIndex", "sheetMetadata", "volatileDependencies"),
}
# The type and the length, in seven bits to a byte.
_HEADER = re.compile(rb"([\x80-\xff]?[\0-\x7f])([\x80-\xff]{0,3}[\0-\x7f])")
_LONGEST_RECORD = 16 * MIB
# Rows, cells that hold a number or the index of a shared string, and the indexes of rows and formulas.
_WITHOUT_TEXT = {0, 1, 2, 3, 4, 5, 7, 12, 13, 14, 15, 16, 18, 33, 34, 40, 42, 63}
_NUMBER_AT = {2: 8, 5: 8, 13: 4, 16: 4}
_FORMULAS = {8, 9, 10, 11, 39, 426, 427, 463}
# Where the string starts in a cell, a shared string and a comment.
_STRING_AT = {6: 8, 8: 8, 17: 4, 19: 1, 62: 9, 637: 1}
_LENGTH_OF_A_STRING = re.compile(rb"(?=([\x02-\xff][\0-\x7f]|[\0\x01][\x01-\x7f])\0\0)")
_STRING_IN_A_FORMULA = re.compile(rb"\x17([^\0])\0")
_LINK, _TO_A_PROGRAM = 360, b"\x01\0"
_FOLDER, _REVISIONS, _PAGE_SETUPS = 2071, 3073, (478, 652)
_PIVOT_CACHE, _HAS_USER_AT = 179, 16
# Who reserved the workbook, in two forms, and who refreshed a pivot table.
_USER_AT = {548: 4, 676: 6, _PIVOT_CACHE: 21}
_NO_STRING = b"\xff" * 4


def holds_records(part: Member, uses: Collection[str]) -> bool:
    return part.name.lower().endswith(".bin") and part.file_type != XML and bool(uses) and set(uses) <= _USES


def read(part: Member, collector: ViewCollector) -> None:
    # Its cells' colours are not looked at.
    collector.note_unchecked(SHAPES)
    try:
        for kind, body in _records(part.chunks, collector.budget):
            if kind in _WITHOUT_TEXT:
                if kind in _NUMBER_AT:
                    collector.add_number(number_of(body[_NUMBER_AT[kind] :]))
                continue
            if kind == _LINK and body.startswith(_TO_A_PROGRAM):
                collector.leave_out(cause=f"{part.label} has a link that starts a program")
            for text in _texts(kind, body):
                collector.add_text(text)
    except Undecodable as error:
        collector.leave_out(cause=f"{part.label}: {error}")


def clean(copy: ZipCopy, entry: Entry, uses: Collection[str], dropped_ids: Collection[str]) -> None:
    """Write a part without its metadata, and without its references to the relationships that are dropped."""
    references = tuple(len(each).to_bytes(4, "little") + each.encode(WIDE) for each in dropped_ids)

    def changes() -> Iterator[tuple[int, bytes, bytes | None]]:
        for kind, body in _records(copy.archive.chunks(entry), copy.cleaner.budget):
            yield kind, body, body if kind in _WITHOUT_TEXT else _cleaned(kind, body, uses, references)

    # A sheet may be long, and is read again only if it has to be.
    if references or (_WITH_METADATA & set(uses) and any(old != new for _, old, new in changes())):
        copy.replace(entry, _written((kind, new) for kind, _, new in changes() if new is not None))
    else:
        copy.keep(entry)


def _records(chunks: Iterable[bytes], budget: MemberBudget) -> Iterator[tuple[int, bytes]]:
    data = b""
    for chunk in chunks:
        if not budget.begin_step():
            raise Undecodable("it takes too long to read")
        data, position = data + chunk, 0
        while header := _HEADER.match(data, position):
            if (end := header.end() + from_varint(header[2])) > len(data):
                break
            yield from_varint(header[1]), data[header.end() : end]
            position = end
        if len(data := data[position:]) > _LONGEST_RECORD:
            break
    if data:
        raise Undecodable("it is damaged")


def _written(records: Iterable[tuple[int, bytes]]) -> Iterator[bytes]:
    chunk = bytearray()
    for kind, body in records:
        chunk += varint(kind) + varint(len(body)) + body
        if len(chunk) > MIB:
            yield bytes(chunk)
            chunk.clear()
    yield bytes(chunk)


def _string_at(body: bytes, start: int) -> slice:
    length = int.from_bytes(body[start : start + 4], "little", signed=True)
    return slice(start + 4, start + 4 + 2 * max(0, length))


def _strings(body: bytes) -> Iterator[slice]:
    """Find the strings in a record of any type. Each is its length, and then as many characters."""
    for length in _LENGTH_OF_A_STRING.finditer(body):
        place = _string_at(body, length.start())
        if place.stop <= len(body) and body.find(b"\0\0\0", place.start, place.stop) < 0:
            yield place


def _texts(kind: int, body: bytes) -> Iterator[str]:
    first = _string_at(body, _STRING_AT[kind]) if kind in _STRING_AT else None
    if first:
        yield text_of(body[first])
    if kind in _FORMULAS:
        strings = _STRING_IN_A_FORMULA.finditer(body, 12)
        yield "".join(text_of(body[each.end() : each.end() + 2 * ord(each[1])]) for each in strings)
    elif kind not in (_FOLDER, *_USER_AT):
        yield from filter(_is_writing, (text_of(body[place]) for place in _strings(body) if place != first))


def _is_writing(text: str) -> bool:
    return "".join(text.split()).replace("\0", "").isprintable()


def _cleaned(kind: int, body: bytes, uses: Collection[str], references: tuple[bytes, ...]) -> bytes | None:
    if reference := next(filter(body.endswith, references), None):
        return body.removesuffix(reference) + _NO_STRING if kind in _PAGE_SETUPS else None
    if kind in (_FOLDER, _REVISIONS):
        return None
    copy = memoryview(bytearray(body))
    if kind in _USER_AT and (kind != _PIVOT_CACHE or int.from_bytes(body[_HAS_USER_AT:][:1]) & 1):
        erase(copy[_string_at(body, _USER_AT[kind])], WIDE)
    for place in _strings(body) if "connections" in uses else ():
        shorten(copy[place], WIDE, without_login)
    return bytes(copy)
