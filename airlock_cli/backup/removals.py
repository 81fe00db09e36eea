"""What has been taken down, deleted or erased since a backup, and leaving it out of a restore."""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta
from enum import IntEnum, auto
from pathlib import Path

from airlock_cli.backup import layout
from airlock_cli.backup.account import Account, TableRow
from airlock_cli.backup.catalog import Catalog
from airlock_cli.backup.layout import ITEM_TYPES
from devkit.errors import CommandError
from shared.formats.text import as_text
from shared.imports.record import Document
from shared.migration.rows import record_in
from shared.policy.spaces import SpacePolicy
from shared.records import keys
from shared.records.record import FORMAT, Record
from shared.timing import Clock
from shared.uploads import transitions
from shared.uploads.listings import note_listings
from shared.uploads.record import Upload
from shared.uploads.sections import Reports
from shared.uploads.states import Status
from shared.verdicts.lineages import Lineage
from shared.verdicts.precedents import SpaceRuling

_ID = re.compile(r"\b(?:[0-9a-f]{32}){1,2}\b")
# What a space keeps besides its files, and loses when it is erased.
_RECORDS_OF_SPACES = (SpacePolicy, SpaceRuling)
_LONGEST_BYTE_ORDER_MARK = 4


class _Removal(IntEnum):
    """How far an upload has been taken from view. Each step leaves fewer ways back than the one before."""

    NONE = auto()
    REJECTED_IN_A_SPACE = auto()
    REJECTED = auto()
    DELETED = auto()
    ERASED = auto()


def removed_since(catalog: Catalog, account: Account, *, allow_loss: bool = False) -> list[str]:
    """Return the id of each upload, document, policy and space's ruling that the backup would bring back."""
    removed, absent = [], 0
    lineages = {
        keys.id_in(row.key): record_in(row, Lineage)
        for partition in keys.PARTITIONS
        for row in account.rows_under(partition, Lineage.row_key(""))
    }
    for record_type in (*ITEM_TYPES, *_RECORDS_OF_SPACES):
        prefix = record_type.row_key("")
        for partition in keys.PARTITIONS:
            present = {row.key: row for row in account.rows_under(partition, prefix)}
            for row in catalog.rows(prefix + partition):
                latest = present.get(row.key)
                absent += latest is None and record_type in ITEM_TYPES
                if latest is None or _is_removed(
                    record_in(row, record_type), record_in(latest, record_type), lineages
                ):
                    removed.append(keys.id_in(row.key))
    if not allow_loss:
        refuse_great_loss(catalog, absent)
    return removed


def refuse_great_loss(backup: Catalog, absent: int) -> None:
    """Refuse to take a damaged account, or the wrong one, for one where most things have been erased."""
    if 2 * absent > (held := sum(1 for _ in layout.item_rows(backup))):
        raise CommandError(
            f"This account lacks {absent:,} of the backup's {held:,} uploads and documents, so it may be "
            "damaged, or the wrong one. Nothing was changed. If they were erased, pass --allow-loss."
        )


def _is_removed(then: Record, latest: Record, lineages: Mapping[str, Lineage]) -> bool:
    if isinstance(then, Document) and isinstance(latest, Document):
        return then.series not in (None, latest.series)
    if not (isinstance(then, Upload) and isinstance(latest, Upload)):
        return False
    # A takedown counts from when its lineage has it, even if its job has yet to reach this copy.
    lineage = lineages.get(latest.ancestors[0]) if latest.forward else None
    by_lineage = _Removal.REJECTED if lineage and lineage.pending_for(latest) else _Removal.NONE
    return max(_removal(latest), by_lineage) > _removal(then)


def _removal(upload: Upload) -> _Removal:
    if upload.status is Status.DELETED:
        return _Removal.ERASED if upload.erased else _Removal.DELETED
    if upload.verdict and upload.verdict.site_status is Status.REJECTED:
        return _Removal.REJECTED
    # A policy only keeps a file out of one space, and its owner may move it back.
    return _Removal.REJECTED_IN_A_SPACE if upload.rulings.rejection else _Removal.NONE


def ids_in(file: Path) -> set[str]:
    """Return every id in a text file, whatever stands around it, so that an exported log will do."""
    content = file.read_bytes()
    text = as_text(content)
    if not text and len(content) > _LONGEST_BYTE_ORDER_MARK:
        raise CommandError(f"{file} is not text. Save it as CSV, or with one id on each line.")
    return set(_ID.findall(text.lower()))


def leave_out(catalog: Catalog, ids: set[str]) -> int:
    """Take the records with these ids out of a catalog, and return how many of them it had.

    The files of a document go with it.
    """
    of_spaces = [key for each in _RECORDS_OF_SPACES for key in map(each.row_key, ids) if catalog.row(key)]
    for key in of_spaces:
        catalog.remove_rows(key)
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
    return len(found) + len(of_spaces)


def _remnant_of_import(row: TableRow) -> TableRow | None:
    """Return an imported file's row as that of a deleted one, so that its document does not fetch it again.

    A row of an older format leaves none, because the backup may be going back to the release that wrote it.
    """
    upload = record_in(row, Upload)
    if upload.origin is None or row.values["format"] < FORMAT:
        return None
    transitions.drop_original(upload)
    upload.reports = Reports()
    transitions.delete(upload, timedelta(), None, now := Clock().now())
    note_listings(upload, now)
    return replace(row, values=upload.to_values())
