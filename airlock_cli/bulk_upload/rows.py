"""One old file, as a manifest or a folder describes it."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import get_args

from airlock_cli.bulk_upload.dates import DateReader
from airlock_cli.folders import files_in
from airlock_client.models import Visibility

COLUMNS = ("id", "path", "url", "name", "owner", "space", "visibility", "created_at")
# How a database's export writes a cell that has no value.
NO_VALUE = ("", "NULL", "\\N")
_UNDECODED_BYTE = re.compile("[\ud800-\udfff\0]")
_CONTROL = re.compile("[\x01-\x1f]")
_VISIBILITIES: dict[str, Visibility] = {each: each for each in get_args(Visibility)}


class RowError(Exception):
    """Trouble with one file, which need not stop the others."""


@dataclass(frozen=True)
class BadRow:
    # Where a person finds it: a line of the manifest, or a file of the folder.
    place: str
    cause: str


@dataclass(frozen=True)
class Row:
    place: str
    # What the old site called the file. It is the path or the URL, unless the manifest gives an id.
    id: str
    # A path on this disk, or a URL.
    source: Path | str
    name: str | None
    owner: str
    space: str | None
    visibility: Visibility
    created_at: datetime | None


@dataclass(frozen=True)
class RowReader:
    # Relative paths start here.
    root: Path
    # For the cells that are empty.
    defaults: Mapping[str, str] = field(default_factory=dict)
    dates: DateReader = field(default_factory=DateReader)

    def from_cells(self, line: int, cells: Mapping[str, str]) -> Row | BadRow:
        given = {name: cell.strip() for name, cell in cells.items() if cell.strip() not in NO_VALUE}
        address = given.get("path") or given.get("url")
        place = f"line {line}: {address.partition('?')[0][:200]}" if address else f"line {line}"
        try:
            _check_cells(given)
            if address is None or {"path", "url"} <= given.keys():
                raise RowError("Give it either a path or a url.")
            is_url = address.lower().startswith(("http://", "https://"))
            if "url" in given and not is_url:
                raise RowError("Its url must start with http:// or https://.")
            source = address if is_url else self.root / address
            return self._row(place, given.get("id", address), source, given, self._date(given))
        except RowError as error:
            return BadRow(place, str(error))

    def from_folder(self) -> Iterator[Row | BadRow]:
        """Yield a row for each file under the root, dated by its last change."""
        passed_over: list[BadRow] = []
        for path in files_in(self.root, lambda path, cause: passed_over.append(BadRow(str(path), cause))):
            yield from passed_over
            passed_over.clear()
            old_id = os.fsencode(path.relative_to(self.root).as_posix()).decode(errors="backslashreplace")
            try:
                changed_at = datetime.fromtimestamp(max(0, int(path.stat().st_mtime)), UTC)
                # A clock that was ahead gives a date that the API refuses.
                date = changed_at if changed_at <= datetime.now(UTC) else None
                yield self._row(old_id, old_id, path, {}, date)
            except OSError as error:
                yield BadRow(old_id, str(error.strerror))
        yield from passed_over

    def _row(
        self, place: str, old_id: str, source: Path | str, given: Mapping[str, str], date: datetime | None
    ) -> Row:
        values = {**self.defaults, **given}
        if "owner" not in values:
            raise RowError("It has no owner. Fill that in, or pass --owner.")
        space = values.get("space")
        visibility = _VISIBILITIES.get(values.get("visibility", "space" if space else "private").lower())
        if visibility is None:
            raise RowError(f"visibility must be private, space or public, not {values['visibility'][:50]!r}.")
        if visibility == "space" and not space:
            raise RowError("Its visibility is space, but it has no space.")
        return Row(place, old_id, source, values.get("name"), values["owner"], space, visibility, date)

    def _date(self, given: Mapping[str, str]) -> datetime | None:
        try:
            return self.dates.read(given["created_at"]) if "created_at" in given else None
        except ValueError as error:
            raise RowError(f"created_at {given['created_at'][:50]!r} {error}") from None


def _check_cells(given: Mapping[str, str]) -> None:
    for name, cell in given.items():
        if _UNDECODED_BYTE.search(cell):
            raise RowError(
                f"Its {name} is in another encoding. Save the manifest as UTF-8, or pass --encoding, "
                "such as cp1252."
            )
        if "\n" in cell or "\r" in cell:
            raise RowError(f"Its {name} runs over several lines. Look for a quotation mark too many.")
        if _CONTROL.search(cell):
            raise RowError(f"Its {name} holds a control character.")
