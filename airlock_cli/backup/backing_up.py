"""Takes a backup while the app runs.

Storage has no snapshot of a whole account. So each record is read before its other rows and its blobs are
copied, and again afterwards. If it is unchanged, they belong together. If not, it is copied again by itself.
"""

import threading
from dataclasses import dataclass, field
from functools import partial
from itertools import chain

from airlock_cli.backup import layout
from airlock_cli.backup.account import Account, ListedBlob, TableRow
from airlock_cli.backup.catalog import Catalog
from airlock_cli.backup.folder import Folder
from airlock_cli.backup.layout import ITEM_TYPE_OF, ITEM_TYPES, PART_PREFIXES, Item
from airlock_cli.backup.removals import refuse_great_loss
from airlock_cli.backup.restoring import unfinished_restore
from devkit.errors import CommandError
from shared.gateways.blobs import BlobPath
from shared.imports.record import Document
from shared.jobs.record import Job
from shared.migration.rows import record_in
from shared.records import keys, tallies
from shared.resources import Container
from shared.threads import in_parallel
from shared.uploads import counts
from shared.uploads.record import Upload

COPIES_AT_ONCE = 8
# After the first, an attempt is a few reads, so only a record that changes many times a second runs out.
ATTEMPTS_FOR_ONE_RECORD = 100


@dataclass
class Summary:
    records: dict[str, int] = field(default_factory=dict)
    blobs_copied: int = 0
    bytes_copied: int = 0
    # Those that a record names, and that neither storage nor an earlier backup has.
    missing: list[BlobPath] = field(default_factory=list)


def back_up(account: Account, folder: Folder, *, allow_loss: bool = False) -> Summary:
    """Bring the folder up to date with the account."""
    if unfinished_restore(account):
        raise CommandError("A restore into this account is unfinished. Let it finish, or run it again.")
    with folder.updating() as catalog:
        backup = _Backup(account, folder, catalog)
        backup.copy_items()
        if folder.has_backup and not allow_loss:
            _refuse_great_loss(folder, catalog)
        backup.copy_what_belongs_to_items()
        backup.copy_again_if_changed(Document)
        backup.copy_jobs()
        backup.copy_again_if_changed(Upload)
        backup.copy_other_rows()
        in_parallel(backup.copy_usage, keys.PARTITIONS, at_once=COPIES_AT_ONCE)
        layout.remove_unused_blobs(catalog)
        return backup.summarize()


class _Backup:
    def __init__(self, account: Account, folder: Folder, catalog: Catalog) -> None:
        self._account, self._folder, self._catalog = account, folder, catalog
        self._summary, self._counting = Summary(), threading.Lock()
        catalog.begin(account.clock.now())

    def copy_items(self) -> None:
        for item_type in ITEM_TYPES:
            self._copy_rows(item_type.row_key(""))

    def copy_what_belongs_to_items(self) -> None:
        for prefix in PART_PREFIXES:
            self._copy_rows(prefix)
        for container in Container:
            for page in self._account.blobs(container):
                in_parallel(self._copy_blob, page, at_once=COPIES_AT_ONCE)
                self._catalog.commit()

    def copy_again_if_changed(self, item_type: type[Item]) -> None:
        for partition in keys.PARTITIONS:
            prefix = item_type.row_key("")
            before = {(row.key, row.etag) for row in self._catalog.rows(prefix + partition)}
            after = {(row.key, row.etag) for row in self._account.rows_under(partition, prefix)}
            changed = {keys.id_in(key) for key, _ in before ^ after}
            in_parallel(partial(self._copy_item, item_type), changed, at_once=COPIES_AT_ONCE)

    def copy_jobs(self) -> None:
        """Copy the jobs before the last look at the uploads, so that none is further on than its uploads."""
        self._copy_rows(Job.row_key(""))

    def copy_other_rows(self) -> None:
        """Copy the rest. It is last, so that the block list has every decision that an upload passed on."""
        for table in layout.TABLES:
            rows = self._account.rows(table)
            others = (r for r in rows if not (layout.is_derived(r) or layout.belongs_to_an_item(r)))
            self._catalog.add_rows(r for r in others if self._catalog.row(r.key) is None)

    def copy_usage(self, partition: str) -> None:
        """Copy a partition's counts of each day. The sweep may be moving tallies into them meanwhile."""

        def read(prefix: str) -> list[TableRow]:
            return list(self._account.rows_under(partition, prefix))

        days = read(counts.DAYS)
        for _ in range(ATTEMPTS_FOR_ONE_RECORD):
            earlier, waiting, days = days, read(tallies.PREFIX), read(counts.DAYS)
            if days == earlier:
                break
        self._catalog.add_rows(
            TableRow(key, tallies.values(numbers), "", partition)
            for key, numbers in tallies.add_up(map(tallies.sums_in, [*days, *waiting])).items()
            if key.startswith(counts.DAYS)
        )

    def summarize(self) -> Summary:
        summary = self._summary
        for item_type in ITEM_TYPES:
            summary.records[item_type.kind] = 0
            for item in layout.every(self._catalog, item_type):
                summary.records[item_type.kind] += 1
                summary.missing += [path for path in layout.essential_blobs(item) if not self._holds(path)]
        return summary

    def _copy_rows(self, prefix: str) -> None:
        in_parallel(
            lambda each: self._catalog.add_rows(self._account.rows_under(each, prefix)), keys.PARTITIONS
        )

    def _copy_item(self, item_type: type[Item], item_id: str) -> None:
        """Copy one record with all that belongs to it, until it has stayed the same throughout."""
        partition = keys.partition_of(item_id)
        read = partial(self._account.row, partition, item_type.row_key(item_id))
        containers = [container for container, owner in ITEM_TYPE_OF.items() if owner is item_type]
        row = read()
        if row and self._is_late_copy(item_type, row):
            return
        for _ in range(ATTEMPTS_FOR_ONE_RECORD):
            layout.remove(self._catalog, item_type, item_id)
            if row is None:
                return
            self._catalog.add_rows([row])
            for prefix in layout.part_prefixes(item_id):
                self._catalog.add_rows(self._account.rows_under(partition, prefix))
            for container in containers:
                for blob in chain.from_iterable(self._account.blobs(container, item_id)):
                    self._copy_blob(blob)
            copied, row = row, read()
            if row == copied:
                return
        raise CommandError(f"The {item_type.kind} {item_id} changes faster than it can be read. Try again.")

    def _is_late_copy(self, item_type: type[Item], row: TableRow) -> bool:
        """Return whether this upload was forwarded after the records were first read.

        Its source may have been copied without the mark by which a takedown knows to look for copies.
        """
        item = record_in(row, item_type)
        return isinstance(item, Upload) and item.forward is not None and self._catalog.row(row.key) is None

    def _copy_blob(self, blob: ListedBlob) -> None:
        known = self._catalog.blob(blob.path)
        if known and known.etag == blob.etag and self._folder.holds(known):
            return
        if layout.is_in_use(self._catalog, blob) and (
            sha256 := self._account.download(blob, self._folder.store)
        ):
            self._catalog.add_blob(blob, sha256)
            with self._counting:
                self._summary.blobs_copied += 1
                self._summary.bytes_copied += blob.size

    def _holds(self, path: BlobPath) -> bool:
        blob = self._catalog.blob(path)
        return blob is not None and self._folder.holds(blob)


def _refuse_great_loss(folder: Folder, draft: Catalog) -> None:
    """Keep an emptied account, or the wrong one, from replacing a good backup."""
    with folder.read() as last:
        refuse_great_loss(last, sum(draft.row(row.key) is None for row in layout.item_rows(last)))
