"""What has been taken down, deleted or erased since a backup, and leaving it out of a restore."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from devkit.backup import layout
from devkit.backup.account import Account, TableRow
from devkit.backup.catalog import Catalog
from devkit.backup.layout import ITEM_TYPES, Item
from devkit.errors import CommandError
from shared.formats.text import as_text
from shared.imports.record import Document
from shared.records import keys
from shared.records.record import FORMAT
from shared.timing import now
from shared.uploads import transitions
from shared.uploads.record import Reports, Status, Upload

_ID = re.compile(r"\b[0-9a-f]{32}\b")
_LONGEST_BYTE_ORDER_MARK = 4


def removed_since(catalog: Catalog, account: Account) -> Iterator[str]:
    """Yield the id of each upload and document that the backup would bring back to this account."""
    for item_type in ITEM_TYPES:
        prefix = item_type.row_key("")
        for partition in keys.PARTITIONS:
            present = {row.key: row for row in account.rows_under(partition, prefix)}
            for row in catalog.rows(prefix + partition):
                latest = present.get(row.key)
                if latest is None or _is_removed(item_type.from_row(row), item_type.from_row(latest)):
                    yield keys.id_in(row.key)


def _is_removed(then: Item, latest: Item) -> bool:
    if isinstance(then, Document) and isinstance(latest, Document):
        return then.series not in (None, latest.series)
    assert isinstance(then, Upload) and isinstance(latest, Upload)
    if then.status is latest.status:
        return latest.erased and not then.erased
    return then.status is Status.APPROVED or latest.status in (Status.REJECTED, Status.DELETED)


def ids_in(file: Path) -> set[str]:
    """Return every id in a text file, whatever stands around it, so that an exported log will do."""
    content = file.read_bytes()
    text = as_text(content)
    if not text and len(content) > _LONGEST_BYTE_ORDER_MARK:
        raise CommandError(f"{file} is not text. Save it as CSV, or with one id on each line.")
    return set(_ID.findall(text.lower()))


def leave_out(catalog: Catalog, ids: set[str]) -> int:
    """Take these uploads and documents out of a catalog, and return how many of them it had.

    The files of a document go with it.
    """
    found = [(each, item_id) for each in ITEM_TYPES for item_id in ids if catalog.row(each.row_key(item_id))]
    for item_type, item_id in found:
        row = catalog.row(item_type.row_key(item_id))
        layout.remove(catalog, item_type, item_id)
        if row and item_type is Upload and (remnant := _remnant_of_import(row)):
            catalog.add_rows([remnant])
    orphans = [
        upload.id
        for upload in layout.every(catalog, Upload)
        if upload.origin and not catalog.row(Document.row_key(upload.origin.document_id))
    ]
    for upload_id in orphans:
        layout.remove(catalog, Upload, upload_id)
    layout.remove_unused_blobs(catalog)
    return len(found)


def _remnant_of_import(row: TableRow) -> TableRow | None:
    """Return an imported file's row as that of a deleted one, so that its document does not fetch it again.

    A row of an older format leaves none, because the backup may be going back to the release that wrote it.
    """
    upload = Upload.from_row(row)
    if upload.origin is None or row.values["format"] < FORMAT:
        return None
    upload.original, upload.reports = None, Reports()
    transitions.delete(upload, timedelta(), now())
    upload.listed_for_review_at = None
    return replace(row, values=upload.to_values())
