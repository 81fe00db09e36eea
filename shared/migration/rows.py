"""Upgrades one row, of any earlier format, with no I/O."""

import json
from dataclasses import replace
from datetime import datetime
from typing import TypeVar

from shared.gateways.tables import Row
from shared.migration import format_1, format_2
from shared.migration.format_1 import Fields
from shared.migration.format_2 import Upgrade
from shared.records.record import FORMAT, Record, json_in
from shared.timing import Clock

R = TypeVar("R", bound=Record)

# Every other kind of row means the same in every format.
_UPGRADES = {
    "upload": format_2.upload,
    "document": format_2.document,
    "ruling": format_2.hash_record,
    "erasure": format_2.erasure_job,
}


def upgrade_of(row: Row, now: datetime) -> Upgrade | None:
    """Return what replaces a record of an earlier format, or None if the row is not one."""
    kind, _, record_id = row.key.partition(".")
    if row.values["format"] >= FORMAT or kind not in _UPGRADES or "." in record_id:
        return None
    return _UPGRADES[kind](_fields_in(row, kind), now)


def readable(row: Row) -> Row:
    """Return a row that is not a record. A history is never rewritten, so it is upgraded at each read."""
    if row.values["format"] >= FORMAT or not row.key.startswith("history."):
        return row
    entry = format_2.history_entry(_fields_in(row, "history"))
    return replace(row, values={"format": FORMAT, "json": entry.model_dump_json()})


def record_in(row: Row, record_type: type[R]) -> R:
    """Read a record of any format, such as one in a backup, and change nothing."""
    upgrade = upgrade_of(row, Clock().now())
    if upgrade is None:
        return record_type.from_row(row)
    values = {**upgrade.record.to_values(), "indexes": row.values["indexes"]}
    return record_type.from_row(replace(row, values=values))


def _fields_in(row: Row, kind: str) -> Fields:
    fields: Fields = json.loads(json_in(row))
    if row.values["format"] == 1:
        format_1.upgrade(kind, fields)
    return fields
