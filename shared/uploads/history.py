"""An upload's history: one row for each version, added by the transaction that makes the version."""

import sys
from datetime import datetime

from shared.gateways.tables import TableGateway, Write
from shared.records import keys
from shared.records.index import Page, PageRequest, remove_rows
from shared.records.record import FORMAT, Stored, json_in
from shared.uploads.record import Upload
from shared.uploads.sections import Fault
from shared.uploads.states import Status
from shared.uploads.verdict import Verdict


class Entry(Stored):
    version: int
    at: datetime
    status: Status
    action: str
    actor: str | None
    note: str | None
    space: str | None = None
    moderation: Verdict | None
    error: Fault | None


class History:
    def __init__(self, table: TableGateway) -> None:
        self._table = table

    @staticmethod
    def append(upload: Upload) -> Write:
        entry = Entry(
            version=upload.version,
            at=upload.updated_at,
            status=upload.status,
            moderation=upload.verdict,
            error=upload.error,
            **upload.step.model_dump(),
        )
        values: dict[str, str | int] = {"format": FORMAT, "json": entry.model_dump_json()}
        return Write("create", _prefix(upload.id) + _position(upload.version), values)

    def page(self, upload_id: str, request: PageRequest) -> Page[Entry]:
        prefix = _prefix(upload_id)
        rows = self._table.between(
            keys.partition_of(upload_id),
            prefix + (request.cursor or ""),
            prefix + keys.END,
            request.limit + 1,
        )
        entries = [Entry.model_validate_json(json_in(row)) for row in rows[: request.limit]]
        return Page(entries, _position(entries[-1].version) if len(rows) > request.limit else None)

    def whole(self, upload_id: str) -> list[Entry]:
        return self.page(upload_id, PageRequest(sys.maxsize - 1)).items

    def erase(self, upload_id: str) -> None:
        remove_rows(self._table, keys.partition_of(upload_id), _prefix(upload_id))


def _prefix(upload_id: str) -> str:
    return f"history.{upload_id}."


def _position(version: int) -> str:
    return f"{version:09}"
