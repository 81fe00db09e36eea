"""Finds pandoc's grid, simple and multiline tables, whose cells are told apart by their columns."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

# A list's marker may stand before the top border.
_GRID = re.compile(rb"^[^\n+|]{0,200}+\+[-=:+]{3,}+ *+\r?\n(?:[ >]*+[|+].*+\n?)++", re.MULTILINE)
# One run of dashes for each column, with a row after it.
_COLUMN_RULE = re.compile(
    rb"^(?P<indent>[ >]*+)--++(?: ++(?P<last>--++))++ *+\r?\n(?![ >]*+\r?$)", re.MULTILINE
)
_BORDER = re.compile(rb"^[ >]*+--[- ]*+\r?$", re.MULTILINE)
_BLANK_LINE = re.compile(rb"^[ >]*+\r?$", re.MULTILINE)
_CODE_INDENT = 4
_INDENTED_LINE = re.compile(rb"^ (?= {3,}+\S)", re.MULTILINE)
_LONGEST_CHARACTER_BYTES = 4


@dataclass(frozen=True, slots=True)
class _Table:
    start: int
    end: int
    # The last column may grow, except in a grid, which has a border after it.
    last_column: int | None = None
    is_indented: bool = True


class AlignedTables:
    def __init__(self, text: bytes) -> None:
        self._text = text
        self.grids = [grid.span() for grid in _GRID.finditer(text)]
        grids = (_Table(*grid) for grid in self.grids)
        self._tables = sorted([*grids, *_ruled_tables(text)], key=lambda table: table.start)

    def joins_cells(self, start: int, end: int) -> bool:
        """Return whether this text runs over a row's line end, and so through the cells beside it."""
        return self._table_at(start) is not None and self._text.find(b"\n", start, end) >= 0

    def must_keep_its_width(self, offset: int) -> bool:
        """Return whether a longer or shorter text at this offset would push a cell out of its column."""
        if not (table := self._table_at(offset)):
            return False
        if table.last_column is None:
            return True
        earliest = max(0, offset - table.last_column * _LONGEST_CHARACTER_BYTES)
        line = self._text[earliest:offset].rpartition(b"\n")[2]
        return len(line.decode(errors="replace")) < table.last_column

    def without_indents(self) -> bytes:
        """Return the text with a letter at the start of each row that CommonMark would take for code."""
        if all(table.is_indented for table in self._tables):
            return self._text
        text = bytearray(self._text)
        for table in self._tables:
            if not table.is_indented:
                text[table.start : table.end] = _INDENTED_LINE.sub(b"x", text[table.start : table.end])
        return bytes(text)

    def _table_at(self, offset: int) -> _Table | None:
        before = bisect_right(self._tables, offset, key=lambda table: table.start)
        return self._tables[before - 1] if before and offset < self._tables[before - 1].end else None


def _ruled_tables(text: bytes) -> Iterator[_Table]:
    """A simple table is one paragraph. A multiline one may hold blank lines, and has a border at each end."""
    if not (rules := list(_COLUMN_RULE.finditer(text))):
        return
    blanks = [-1, *(blank.end() for blank in _BLANK_LINE.finditer(text)), len(text)]
    borders = list(_BORDER.finditer(text))
    end = 0
    for rule in rules:
        if rule.start() < end:
            continue
        paragraph = bisect_right(blanks, rule.start())
        start, end = max(end, blanks[paragraph - 1] + 1), blanks[paragraph]
        following = bisect_right(borders, rule.start(), key=re.Match.start)
        if (top := _BORDER.match(text, start)) and following < len(borders):
            bottom = borders[following]
            end = bottom.end() if len(bottom[0].rstrip()) == len(top[0].rstrip()) else end
        yield _Table(start, end, rule.start("last") - rule.start(), len(rule["indent"]) >= _CODE_INDENT)
