"""Writes CSV that a spreadsheet opens as it is meant."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal

Cell = str | int | Decimal | date

# Of the texts that start with a letter, a spreadsheet converts only such as TRUE, mar1 and June-2.
_TRUTH_OR_DATE = re.compile(
    r"(true|false)\s*$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[\s./-]*\d", re.IGNORECASE
)


def as_spreadsheet(rows: Iterable[Sequence[Cell]]) -> bytes:
    """Return CSV in UTF-8. Excel needs the byte order mark to read it as that."""
    text = io.StringIO()
    # Quoting all text also keeps it in one cell where a spreadsheet splits at semicolons.
    table = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    table.writerows([_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return text.getvalue().encode("utf-8-sig", "backslashreplace")


def _as_text(cell: str) -> str:
    """Put an apostrophe before a text that could be taken for a formula, a number or a date."""
    return cell if cell[:1].isalpha() and not _TRUTH_OR_DATE.match(cell) else f"'{cell}"
