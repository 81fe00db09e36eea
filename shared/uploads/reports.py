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
            yield Write("create", _by_reporter(upload, report.reporter), {"format": FORMAT, "number": number})

    def open_reports(self, upload: Upload) -> list[Report]:
        """Return the earliest of the reports that this state of the record has open."""
        reports = upload.reports
        shown = reports.first[reports.dismissed :]
        last_known = reports.dismissed + len(shown)
        if (missing := min(reports.open, MOST_REPORTS_SHOWN) - len(shown)) > 0:
            after, before = _by_number(upload, last_known), _by_number(upload, last_known + missing + 1)
            rows = self._table.between(keys.partition_of(upload.id), after, before, missing)
            shown += [Report.model_validate_json(json_in(row, "report")) for row in rows]
        return shown

    def state_of(self, upload: Upload, user: str) -> Literal["open", "reviewed"] | None:
        """Return what has become of this user's report, or None if they have made none."""
        reports, reporter = upload.reports, pseudonym(upload, user)
        if reporter in reports.dismissed_in_format_1:
            return "reviewed"
        number = next((n for n, report in enumerate(reports.first, 1) if report.reporter == reporter), None)
        if number is None and reports.made > len(reports.first):
            row = self._table.get(keys.partition_of(upload.id), _by_reporter(upload, reporter))
            number = row.values["number"] if row else None
        if number is None:
            return None
        return "open" if number > reports.dismissed else "reviewed"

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


def _by_reporter(upload: Upload, reporter: str) -> str:
    return f"{_prefix(upload)}by.{reporter}"
