"""Reads a JSONL or CSV manifest, one row at a time."""

import csv
import difflib
import json
import re
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path

import webencodings

from airlock_cli.bulk_upload.rows import COLUMNS, BadRow, Row, RowReader
from devkit.errors import CommandError

# Titles and notes may stand above the header.
HEADER_WITHIN_LINES = 20
DELIMITERS = ",;\t|"
LONGEST_LINE = 1024**2
# What a spreadsheet makes of the ids 42, 1234 and 123456789012: 42.0, 1,234 and 1.23457E+11.
_FORMATTED_NUMBER = re.compile(r"\d+[.,]0+|\d{1,3}([.,'\s]\d{3})+([.,]0+)?|\d[.,]\d+[Ee]\+\d+|\dE\+\d+")


def read_manifest(path: Path, encoding: str, reader: RowReader) -> Iterator[Row | BadRow]:
    """Yield every row. Raise `CommandError` for trouble with the manifest as a whole."""
    lines = _lines(path, encoding)
    start = list(islice(lines, HEADER_WITHIN_LINES))
    if re.match(r"\s*\[\s*\{", "".join(start)):
        raise CommandError(f"{path} is a JSON array. Put one object on each line, as `jq -c '.[]'` does.")
    if "".join(start).lstrip().startswith("{") or path.suffix.lower() in (".jsonl", ".ndjson"):
        yield from _json_rows(chain(start, lines), reader)
    elif header := _find_header(start):
        yield from _csv_rows(chain(start[header[0] :], lines), *header, reader)
    else:
        raise CommandError(
            f"{path} has no header with a column path or url. A manifest is CSV, or one JSON object on each "
            "line. Save a workbook as CSV first."
        )


def _lines(path: Path, encoding: str) -> Iterator[str]:
    with path.open("rb") as file:
        codec = webencodings.decode(file.read(4), encoding)[1].codec_info.name
    # A byte that cannot be decoded then spoils only its own row.
    with path.open(encoding=codec, errors="surrogateescape", newline="") as text:
        try:
            for line in iter(partial(text.readline, LONGEST_LINE), ""):
                if len(line) == LONGEST_LINE:
                    raise CommandError(f"{path} has a line of over {LONGEST_LINE:,} characters.")
                yield line.removeprefix("\ufeff")
        except UnicodeDecodeError:
            raise CommandError(f"{path} is not {codec}. Save it as UTF-8.") from None


def _json_rows(lines: Iterable[str], reader: RowReader) -> Iterator[Row | BadRow]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            fields = json.loads(line, parse_int=str, parse_float=lambda number: re.sub(r"\.0+$", "", number))
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict):
            yield BadRow(f"line {number}", "It is not one whole JSON object.")
            continue
        cells = {_column(key): value for key, value in fields.items() if _column(key) and value is not None}
        if slip := _misspelling(fields):
            yield BadRow(f"line {number}", slip)
        elif wrong := [name for name, value in cells.items() if not isinstance(value, str)]:
            yield BadRow(f"line {number}", f"Its {wrong[0]} must be a string or a number.")
        else:
            yield reader.from_cells(number, cells)


def _find_header(lines: list[str]) -> tuple[int, str] | None:
    """Return how many lines stand above the header, and the delimiter."""
    for above, line in enumerate(lines):
        for delimiter in DELIMITERS:
            headings = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])
            if {"path", "url"} & set(map(_column, headings)):
                return above, delimiter
    return None


def _csv_rows(lines: Iterable[str], above: int, delimiter: str, reader: RowReader) -> Iterator[Row | BadRow]:
    table = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    headings = next(table)
    columns = [_column(heading) for heading in headings]
    if slip := _misspelling(headings):
        raise CommandError(slip)
    if twice := [name for name in COLUMNS if columns.count(name) > 1]:
        raise CommandError(f"The manifest has two columns named {twice[0]}.")
    while True:
        number = above + table.line_num + 1
        try:
            cells = next(table)
        except StopIteration:
            return
        except csv.Error:
            raise CommandError(f"Line {number} has a cell with no end. Look for a quotation mark.") from None
        if not "".join(cells).strip() or cells == headings:
            continue
        named = {name: cell for name, cell in zip(columns, cells, strict=False) if name}
        if "".join(cells[len(columns) :]).strip():
            cause = f"It has more cells than the header. Put a value with {delimiter!r} in quotation marks."
        elif _swallows_rows(cells, delimiter, len(columns)):
            cause = f"A quotation mark joins it with the rows up to line {above + table.line_num}."
        else:
            cause = _formatted_id(named)
        yield BadRow(f"line {number}", cause) if cause else reader.from_cells(number, named)


def _formatted_id(cells: dict[str, str]) -> str:
    """Describe an id that a spreadsheet has written as a quantity, or return "" if there is none."""
    for name in ("id", "owner", "space"):
        if _FORMATTED_NUMBER.fullmatch(cell := cells.get(name, "").strip()):
            return (
                f"Its {name}, {cell}, looks like a number that a spreadsheet has formatted. Export that "
                "column as text. If it is right as it is, use JSONL."
            )
    return ""


def _swallows_rows(cells: list[str], delimiter: str, width: int) -> bool:
    """Return whether a cell holds what look like whole rows, as it does after a stray quotation mark."""
    return width > 1 and any(
        line.count(delimiter) == width - 1 for cell in cells for line in cell.splitlines()[1:]
    )


@lru_cache(256)
def _column(heading: str) -> str:
    """Return the column that a heading such as `Created At` names, or "" if it names none."""
    return next((name for name in COLUMNS if _letters(name) == _letters(heading)), "")


def _misspelling(headings: Collection[str]) -> str | None:
    """Describe a heading that nearly names a missing column. Ignoring it could make private files visible."""
    missing = [
        name for name in ("owner", "space", "visibility", "created_at") if name not in map(_column, headings)
    ]
    for heading in headings:
        if not _column(heading) and (
            meant := difflib.get_close_matches(heading.lower()[:50], missing, 1, 0.75)
        ):
            return f"There is no column {heading[:50]!r}. Rename it to {meant[0]}, or remove it."
    return None


def _letters(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())
