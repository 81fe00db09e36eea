"""An upload's reports. Each has rows of its own, so that a flood of them cannot make the record large."""

from collections.abc import Iterator
from typing import Literal

from shared.gateways.tables import TableGateway, Write
from shared.records import keys
from shared.records.index import remove_rows
from shared.records.record import FORMAT, json_in
from shared.uploads.record import Upload
from shared.uploads.sections import Report

# More reports tell a moderator nothing new. The rest are only counted.
MOST_REPORTS_SHOWN = 100


class ReportRows:
    def __init__(self, table: TableGateway) -> None:
        self._table = table

    @staticmethod
    def append(upload: Upload) -> Iterator[Write]:
        """Yield the writes that store the upload's new reports, each by its number and by its reporter."""
        new = upload.reports.new
        for number, report in enumerate(new, upload.reports.made - len(new) + 1):
            yield Write(
                "create", _by_number(upload, number), {"format": FORMAT, "json": report.model_dump_json()}
            )
            yield Write("create", by_reporter(upload, report.reporter), {"format": FORMAT, "number": number})

    def open_reports(self, upload: Upload) -> list[Report]:
        """Return the earliest of the reports that this state of the record has open."""
        first, count = upload.reports.dismissed, min(upload.reports.open, MOST_REPORTS_SHOWN)
        after, before = _by_number(upload, first), _by_number(upload, first + count + 1)
        rows = self._table.between(keys.partition_of(upload.id), after, before, count) if count else []
        return [Report.model_validate_json(json_in(row)) for row in rows]

    def state_of(self, upload: Upload, user: str) -> Literal["open", "reviewed"] | None:
        """Return what has become of this user's report, or None if they have made none."""
        key = by_reporter(upload, pseudonym(upload, user))
        if not (upload.reports.made and (row := self._table.get(keys.partition_of(upload.id), key))):
            return None
        return "open" if row.values["number"] > upload.reports.dismissed else "reviewed"

    def erase(self, upload: Upload) -> None:
        if upload.reports.made:
            remove_rows(self._table, keys.partition_of(upload.id), _prefix(upload))


def pseudonym(upload: Upload, user: str) -> str:
    """Return a name for a reporter that differs for each upload, so that their reports cannot be linked."""
    return keys.digest(f"{upload.id} {user}")


def _prefix(upload: Upload) -> str:
    return f"report.{upload.id}."


def _by_number(upload: Upload, number: int) -> str:
    return f"{_prefix(upload)}{number:09}"


def by_reporter(upload: Upload, reporter: str) -> str:
    return f"{_prefix(upload)}by.{reporter}"
