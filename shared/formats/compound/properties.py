"""Rewrites the two streams of a document's properties ([MS-OLEPS]), with only those that are content."""

import codecs
import re
import struct
from collections.abc import Collection
from contextlib import suppress
from itertools import accumulate

from shared.formats.compound.storage import Storage
from shared.formats.images.parts import take, unpack
from shared.formats.model import Undecodable
from shared.formats.office.paths import without_folders
from shared.formats.office.strings import NARROW, WIDE, shorten, text_of
from shared.formats.office.visitors import Visitor

# The names are those that a DOCX gives to the same properties.
_NAMES = {
    "\x05summaryinformation": {
        **{2: "title", 3: "subject", 4: "creator", 5: "keywords", 6: "description", 7: "template"},
        **{8: "lastmodifiedby", 9: "revision", 10: "totaltime", 11: "lastprinted", 12: "created"},
        **{13: "modified", 14: "pages", 15: "words", 16: "characters", 18: "application", 19: "security"},
    },
    "\x05documentsummaryinformation": {2: "category", 14: "manager", 15: "company", 23: "version"},
}
SET_NAMES = tuple(_NAMES)
_KEPT = {"title", "created", "modified", "pages", "words", "characters", "application", "security", "version"}
_DICTIONARY, _CODE_PAGE = 0, 1
_NARROW_TEXT, _WIDE_TEXT, _BYTES, _LONGEST_NUMBER = 0x1E, 0x1F, 0x41, 12
_ADDRESS = re.compile(rb"\x1f\0\0\0(..)\0\0", re.DOTALL)
_ENCODINGS = {1200: WIDE, 10000: "mac-roman", 65001: "utf-8"}
_HEADER_BYTES, _MOST_PROPERTIES = 24, 10_000


def clean_properties(storage: Storage, shown: Collection[str], visitor: Visitor) -> None:
    for name in [name for name in _NAMES if name in storage.streams]:
        # No reader needs these streams, so one that is damaged is dropped.
        data = memoryview(storage.streams.pop(name))
        with suppress(Undecodable):
            storage.streams[name] = _cleaned_set(data, _NAMES[name], shown, visitor)


def _cleaned_set(
    data: memoryview, names: dict[int, str], shown: Collection[str], visitor: Visitor
) -> bytearray:
    """A set has a section of standard properties, and may have a second of those that users have named."""
    sections: list[tuple[bytes, bytes]] = []
    for number in range(min(2, *unpack("<I", data, _HEADER_BYTES))):
        identifier, start = unpack("<16sI", data, _HEADER_BYTES + 4 + 20 * number)
        section = _Section(data[start:])
        if number:
            values = section.named(shown, visitor)
        else:
            values = section.values({key for key, name in names.items() if name in (*_KEPT, *shown)}, visitor)
        if values or not number:
            before = _HEADER_BYTES + 44 + sum(len(body) for _, body in sections)
            sections.append((identifier, section.written(values, spare=before)))
    starts = accumulate((len(body) for _, body in sections), initial=_HEADER_BYTES + 4 + 20 * len(sections))
    listed = [identifier + struct.pack("<I", next(starts)) for identifier, _ in sections]
    count = struct.pack("<I", len(sections))
    return bytearray().join([data[:_HEADER_BYTES], count, *listed, *(body for _, body in sections)])


def _clean_links(links: memoryview, visitor: Visitor) -> None:
    """Read a deck's list of hyperlinks, which also has the paths of its linked pictures and movies."""
    visitor.count(len(links))
    position = 0
    while found := _ADDRESS.search(links, position):
        position = found.end() + 2 * int.from_bytes(found[1], "little")
        visitor.add_text(text_of(links[found.end() : position]).rstrip("\0"))
        shorten(links[found.end() : position], WIDE, without_folders)


class _Section:
    def __init__(self, data: memoryview) -> None:
        self._data, count = data, min(_MOST_PROPERTIES, *unpack("<I", data, 4))
        self._starts: dict[int, int] = dict(struct.iter_unpack("<II", take(data, 8, 8 * count)))
        (self._code_page,) = unpack("<4xH", data, self._starts[1]) if _CODE_PAGE in self._starts else (1252,)
        self._encoding = NARROW
        with suppress(LookupError):
            self._encoding = codecs.lookup(_ENCODINGS.get(self._code_page, f"cp{self._code_page}")).name

    def values(self, keys: Collection[int], visitor: Visitor) -> dict[int, bytes]:
        values = {}
        for key in sorted(self._starts.keys() & keys):
            start = self._starts[key]
            kind, length = unpack("<H2xI", self._data, start)
            if kind in (_NARROW_TEXT, _WIDE_TEXT):
                text = take(self._data, start + 8, length * (2 if kind == _WIDE_TEXT else 1))
                visitor.count(len(text))
                visitor.add_text(text_of(text, WIDE if kind == _WIDE_TEXT else self._encoding))
                size = 8 + len(text)
            elif kind == _BYTES:
                _clean_links(take(self._data, start + 8, length), visitor)
                size = 8 + length
            else:
                # A date, a fraction and a long number take eight bytes.
                size = _LONGEST_NUMBER if kind in (5, 6, 7, 20, 21, 64) else 8
            values[key] = bytes(take(self._data, start, size))
        return values

    def named(self, wanted: Collection[str], visitor: Visitor) -> dict[int, bytes]:
        """Return the properties that have these names, with a dictionary of them."""
        if not wanted or _DICTIONARY not in self._starts:
            return {}
        entries, position = {}, self._starts[_DICTIONARY] + 4
        for _ in range(min(_MOST_PROPERTIES, *unpack("<I", self._data, position - 4))):
            key, length = unpack("<II", self._data, position)
            entry = take(
                self._data, position, 8 + (length if self._encoding != WIDE else 4 * -(-length // 2))
            )
            if key > _CODE_PAGE and text_of(entry[8:], self._encoding).rstrip("\0").lower() in wanted:
                entries[key] = bytes(entry)
            position += len(entry)
        dictionary = struct.pack("<I", len(entries)) + b"".join(entries.values())
        return {_DICTIONARY: dictionary, **self.values(entries, visitor)} if entries else {}

    def written(self, values: dict[int, bytes], spare: int) -> bytes:
        """End with spare bytes, since LibreOffice cuts a section short by as many as come before it."""
        values = {_CODE_PAGE: struct.pack("<IH", 2, self._code_page), **values}
        padded = [value + bytes(-len(value) % 4) for value in values.values()]
        *starts, end = accumulate(map(len, padded), initial=8 + 8 * len(values))
        table = [struct.pack("<II", *each) for each in zip(values, starts, strict=True)]
        return b"".join([struct.pack("<II", end + spare, len(values)), *table, *padded, bytes(spare)])
