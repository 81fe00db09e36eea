"""Erases what earlier saves have left in a DOC.

A fast save appends new text, formatting and tables, and points the header at them. Deleted text, deleted
pictures and every earlier table stay where they were. So whatever the header does not lead to is set to zero.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator

from shared.formats.compound.storage import Storage
from shared.formats.compound.word_layout import PAGE_BYTES, Layout, OldLayout, Table
from shared.formats.office.visitors import Visitor

# These patterns find the properties that point at a picture, a field's data or an object, and at more
# formatting. A chance match can only keep bytes, and only those that have the right header.
_POINTERS = re.compile(rb"(?=\x03\x6a(....)|(?:[\x45\x46]\x66|\x6b\x64)(....))", re.DOTALL)
_OLD_POINTERS = re.compile(rb"(?=\x44\x04(....))", re.DOTALL)
_PICTURE_HEADER_BYTES, _MOST_FORMATTING_BYTES = (0x44, 0x3A), 0x3FA2
# An entry of the store of pictures gives a size, the number of its uses, and a place in the main stream.
_STORED_PICTURE = re.compile(rb"(?=\x07\xf0.{28}(....)(....))", re.DOTALL)
_OBJECT_NAME = re.compile(r"_([0-9]{1,10})")
_LIST_BYTES, _LEVEL_BYTES, _LEVELS = 28, 28, 9


def erase_earlier_saves(layout: Layout, storage: Storage, visitor: Visitor) -> None:
    text = _merged(slice(piece.start, piece.end) for piece in layout.pieces())
    if not _is_understood(layout, text):
        visitor.leave_out("it was fast-saved, and its deleted text cannot be told from its fonts or styles")
        return
    # Readers ignore both. The first may lie over an earlier style sheet, and the second has its own pages.
    layout.shorten(Table.FIRST_STYLES, 0)
    layout.shorten(Table.NUMBERING_CACHE, 0)
    pages = list(_erase_unused_formatting(layout, text, visitor))
    formatting = [bytes(layout.formatting_of_pieces())]
    formatting += {bytes(layout.main[run.formatting]) for page in layout.pages() for run in page.runs}
    in_main = [slice(0, layout.header_bytes), *text, *pages, *_sections(layout), *_drawings(layout)]
    in_tables, (in_data, pointers) = [*layout.spans(), _levels(layout)], _data(layout, formatting, visitor)
    if isinstance(layout, OldLayout):
        erased = [_erase_all_but(layout.main, [*in_main, *in_tables, *in_data])]
    else:
        streams = (layout.main, layout.tables, layout.data)
        erased = list(map(_erase_all_but, streams, (in_main, in_tables, in_data)))
    if _drop_deleted_objects(storage, pointers) or any(erased):
        visitor.leave_to_cleaner("it was fast-saved, and what was deleted from it is not judged")


def _is_understood(layout: Layout, text: list[slice]) -> bool:
    """Tell whether it embeds no font, lists all its formatting pages, and has nothing else in those."""
    lacks_pages = isinstance(layout, OldLayout) and not layout.lists_every_page
    lists = map(layout.span, (Table.CHARACTER_PAGES, Table.PARAGRAPH_PAGES))
    lacks_pages |= any(each.stop > len(layout.tables) for each in lists)
    if lacks_pages or any(layout.table(Table.EMBEDDED_FONTS)[2:4]):
        return False
    pages = (slice(page.start, page.start + PAGE_BYTES) for page in layout.pages())
    parts = [slice(0, layout.header_bytes), *text, *pages]
    return _size_of(parts) == _size_of(_merged(parts))


def _size_of(spans: list[slice]) -> int:
    return sum(each.stop - each.start for each in spans)


def _erase_unused_formatting(layout: Layout, text: list[slice], visitor: Visitor) -> Iterator[slice]:
    """Leave in each formatting page only what the text uses, and yield where the page lies."""
    starts = [each.start for each in text]
    for start, list_end, runs in layout.pages():
        visitor.count(PAGE_BYTES)
        kept = [slice(0, list_end - start), slice(PAGE_BYTES - 1, PAGE_BYTES)]
        for run in runs:
            if (before := bisect_left(starts, run.end)) and text[before - 1].stop > run.start:
                kept.append(slice(run.formatting.start - start, run.formatting.stop - start))
            else:
                layout.main[run.pointer_at] = 0
        _erase_all_but(memoryview(layout.main)[start : start + PAGE_BYTES], kept)
        yield slice(start, start + PAGE_BYTES)


def _sections(layout: Layout) -> Iterator[slice]:
    for start in layout.entries(Table.SECTIONS, "<2xI6x"):
        yield slice(start, start + 2 + _number(layout.main, start, 2))


def _drawings(layout: Layout) -> Iterator[slice]:
    """Yield where the floating pictures lie, or the shapes of Word 6."""
    if isinstance(layout, OldLayout):
        for table in (Table.OLD_DRAWINGS, Table.OLD_DRAWINGS_IN_HEADERS):
            for start in layout.entries(table, "<I2x"):
                yield slice(start, start + _number(layout.main, start + 2, 2))
        return
    for entry in _STORED_PICTURE.finditer(layout.table(Table.DRAWINGS)):
        start = int.from_bytes(entry[2], "little")
        if any(entry[1]) and 0xF018 <= _number(layout.main, start + 2, 2) <= 0xF117:
            yield slice(start, start + 8 + _number(layout.main, start + 4, 4))


def _levels(layout: Layout) -> slice:
    """Return where the levels of the lists lie. They follow their table, whose length leaves them out."""
    lists, tables = layout.table(Table.LISTS), layout.tables
    count = min(_number(lists, 0, 2), len(lists) // _LIST_BYTES)
    start = end = layout.span(Table.LISTS).start + 2 + count * _LIST_BYTES
    for flags in lists[_LIST_BYTES::_LIST_BYTES][:count]:
        for _ in range(1 if flags & 1 else _LEVELS):
            end += _LEVEL_BYTES + sum(tables[end + 24 : end + 26])
            end += 2 + 2 * _number(tables, end, 2)
    return slice(start, end)


def _data(layout: Layout, formatting: list[bytes], visitor: Visitor) -> tuple[list[slice], set[int]]:
    """Return where all that the formatting points at lies, and the pointers, since some number an object."""
    pattern = _OLD_POINTERS if isinstance(layout, OldLayout) else _POINTERS
    spans, seen = [], set[tuple[int, bool]]()
    while formatting:
        for found in pattern.finditer(formatting.pop()):
            is_picture = found.lastindex == 1
            start = int.from_bytes(found[1 if is_picture else 2], "little")
            if (start, is_picture) in seen:
                continue
            seen.add((start, is_picture))
            if is_picture and _number(layout.data, start + 4, 2) in _PICTURE_HEADER_BYTES:
                spans.append(slice(start, start + _number(layout.data, start, 4)))
            elif not is_picture and (length := _number(layout.data, start, 2)) <= _MOST_FORMATTING_BYTES:
                visitor.count(length)
                spans.append(slice(start, start + 2 + length))
                formatting.append(bytes(layout.data[spans[-1]]))
    return spans, {start for start, _ in seen}


def _drop_deleted_objects(storage: Storage, pointers: set[int]) -> bool:
    objects = storage.storages.get("objectpool", Storage()).storages
    numbered = filter(None, map(_OBJECT_NAME.fullmatch, objects))
    deleted = [name[0] for name in numbered if int(name[1]) not in pointers]
    for each in deleted:
        del objects[each]
    return bool(deleted)


def _erase_all_but(stream: bytearray | memoryview, kept: Iterable[slice]) -> bool:
    """Return whether anything was there."""
    position, was_used = 0, False
    for span in _merged([*kept, slice(len(stream), len(stream) + 1)]):
        gap = memoryview(stream)[position : span.start]
        was_used |= gap != (zeros := bytes(len(gap)))
        gap[:], position = zeros, span.stop
    return was_used


def _merged(spans: Iterable[slice]) -> list[slice]:
    merged: list[slice] = []
    for start, end in sorted((each.start, each.stop) for each in spans if each.start < each.stop):
        if merged and start <= merged[-1].stop:
            merged[-1] = slice(merged[-1].start, max(end, merged[-1].stop))
        else:
            merged.append(slice(start, end))
    return merged


def _number(stream: bytearray | memoryview, start: int, size: int) -> int:
    return int.from_bytes(stream[start : start + size], "little")
