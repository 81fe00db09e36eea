"""Writes a backup into an empty account, whose app may be running.

Nothing works on a record until a due row or a message names it, so those are written last. No row is ever
replaced, so a restore that was interrupted can be run again.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import islice
from typing import TypeVar

from airlock_cli.backup import layout
from airlock_cli.backup.account import Account, TableRow
from airlock_cli.backup.amending import amend
from airlock_cli.backup.catalog import Catalog, CopiedBlob
from airlock_cli.backup.folder import Folder
from airlock_cli.backup.removal_list import RemovalList
from devkit.errors import CommandError
from shared.gateways.blobs import BlobPath
from shared.gateways.queues import WakeUp
from shared.gateways.tables import Values, Write
from shared.jobs.record import Job, JobKind
from shared.migration.job import JOB_ID
from shared.migration.rows import record_in
from shared.records import keys, tallies, totals
from shared.records.record import DUE_INDEX, FORMAT
from shared.records.store import index_writes
from shared.resources import Container, Table
from shared.threads import in_parallel
from shared.timing import patiently
from shared.uploads import allowances
from shared.uploads.account import Account as UserAccount
from shared.uploads.counts import stored_by
from shared.uploads.listings import counted_in
from shared.uploads.record import Upload
from shared.uploads.states import Status

T = TypeVar("T")

WRITES_AT_ONCE = 8
# What is taken from the catalog at a time, so that memory does not grow with the backup.
ITEMS_IN_ONE_ROUND = 1000
# The partition and the key of a row in `pacing`, which is there from the start of a restore to its end.
_MARK = "restore", "unfinished"
# Stands in for the migration's job while a backup that has none is restored. It is never due.
_MIGRATION = TableRow(
    key=Job.row_key(JOB_ID),
    values=Job(id=JOB_ID, action=JobKind.MIGRATION, created_at=datetime.fromtimestamp(0, UTC)).to_values(),
    etag="",
    partition=keys.partition_of(JOB_ID),
)


@dataclass
class Summary:
    # What the list of removals has changed, by kind.
    amendments: Counter[str]
    woken: int = 0
    # Those whose file in the backup is missing or damaged.
    damaged: list[BlobPath] = field(default_factory=list)


def unfinished_restore(account: Account) -> str | None:
    """Return what names the restore that has begun in this account and not ended, if there is one."""
    mark = account.row(*_MARK, Table.PACING)
    return mark.values["name"] if mark else None


def restore(account: Account, folder: Folder, catalog: Catalog, without: RemovalList) -> Summary:
    """Restore the folder's backup, less what the list removes or restricts. This edits the catalog."""
    name, mark = keys.digest(f"{catalog.began_at} {without.digest()}"), account.row(*_MARK, Table.PACING)
    is_resumed = mark is not None and mark.values["name"] == name
    if not is_resumed and any(any(account.rows(table)) for table in layout.TABLES):
        raise CommandError(
            "This account holds data already. A restore needs an empty one, or the same backup and options "
            "as the restore that was interrupted in it."
        )
    began_at = mark.values["began_at"] if mark and is_resumed else account.clock.now().isoformat()
    values: Values = {"format": FORMAT, "name": name, "began_at": began_at}
    account.commit(_MARK[0], [Write("upsert", _MARK[1], values)], Table.PACING)
    summary = Summary(amend(catalog, without, datetime.fromisoformat(began_at)))
    _Restore(account, folder, catalog, summary, is_resumed).run()
    return summary


@dataclass(frozen=True)
class _Restore:
    account: Account
    folder: Folder
    catalog: Catalog
    summary: Summary
    is_resumed: bool

    def run(self) -> None:
        catalog = self.catalog
        # The app starts its migration once it sees a record, and would miss the rest. This row stops it.
        migration = catalog.row(_MIGRATION.key)
        self._write_row(migration or _MIGRATION)
        _for_each(
            self._write_blob, (b for b in catalog.blobs() if b.path.container is not Container.INCOMING)
        )
        # Before the uploads, since the app adjusts these whenever one of them changes.
        _for_each(self._write_row, [*self._quota_rows(), *self._total_rows(), *self._storage_rows()])
        _for_each(self._write_row, (row for row in catalog.rows() if "indexes" not in row.values))
        _for_each(self._write_row, (row for row in catalog.rows() if "indexes" in row.values))
        # After the uploads, since the Blob trigger removes a blob that has no record.
        _for_each(self._write_blob, (b for b in catalog.blobs() if b.path.container is Container.INCOMING))
        _for_each(self._write_due_row, filter(_due_keys, catalog.rows()))
        self._wake_workers()
        if migration is None:
            self.account.commit(_MIGRATION.partition, [Write("delete", _MIGRATION.key)])
        self.account.commit(_MARK[0], [Write("delete", _MARK[1])], Table.PACING)

    def _write_blob(self, blob: CopiedBlob) -> None:
        if self.is_resumed and self.account.has_blob(blob.path):
            return
        if file := self.folder.verified_file(blob):
            self.account.upload(blob.path, file, blob.content_type)
        else:
            self.summary.damaged.append(blob.path)

    def _write_row(self, row: TableRow) -> None:
        """Write a row as it was, in its own format. A record gets the index rows that it lists."""
        listed = index_writes(frozenset(), _index_keys(row) - _due_keys(row))
        self.account.commit(row.partition, [Write("create", row.key, row.values), *listed], row.table)

    def _write_due_row(self, row: TableRow) -> None:
        # After an interruption, the sweep may have done the duty already.
        latest = self.account.row(row.partition, row.key, row.table) if self.is_resumed else row
        if latest and _due_keys(latest) == _due_keys(row):
            self.account.commit(row.partition, index_writes(frozenset(), _due_keys(row)), row.table)

    def _quota_rows(self) -> list[TableRow]:
        used: Counter[str] = Counter()
        unfinished: Counter[str] = Counter()
        for row in self.catalog.rows(Upload.row_key("")):
            if not (upload := record_in(row, Upload)).erased:
                # No rejected file of an earlier format is charged for until the app upgrades its row.
                is_charged = row.values["format"] >= FORMAT or upload.status is not Status.REJECTED
                used[keys.digest(upload.owner)] += upload.charge if is_charged else 0
                unfinished[keys.digest(upload.owner)] += upload.awaits_client
        restricted = {each.id for each in layout.every(self.catalog, UserAccount) if each.is_restricted}
        return [
            TableRow(
                key=allowances.PREFIX + owner,
                values={
                    "format": FORMAT,
                    "used": used[owner],
                    "open_at_most": unfinished[owner],
                    "is_restricted": int(owner in restricted),
                },
                etag="",
                partition=keys.partition_of(owner),
            )
            for owner in {*used, *restricted}
        ]

    def _total_rows(self) -> list[TableRow]:
        """Return the lengths of the lists. The app counts an older upload when it upgrades that."""
        counts = Counter(
            (partition, name)
            for partition in keys.PARTITIONS
            for upload in self._upgraded_uploads(partition)
            for name in counted_in(upload)
        )
        return [
            TableRow(key=totals.PREFIX + name, values=totals.values(count), etag="", partition=partition)
            for (partition, name), count in counts.items()
        ]

    def _storage_rows(self) -> list[TableRow]:
        """Return what each owner and each space stores."""
        return [
            TableRow(key=key, values=tallies.values(numbers), etag="", partition=partition)
            for partition in keys.PARTITIONS
            for key, numbers in tallies.add_up(map(stored_by, self._upgraded_uploads(partition))).items()
        ]

    def _upgraded_uploads(self, partition: str) -> Iterator[Upload]:
        rows = self.catalog.rows(Upload.row_key(partition))
        return (record_in(row, Upload) for row in rows if row.values["format"] >= FORMAT)

    def _wake_workers(self) -> None:
        """Send the messages that were in the queues. The sweep would, but at intervals of up to an hour."""

        def wake(upload: Upload) -> None:
            patiently(
                self.account.clock,
                lambda: self.account.queues.send(upload.queue, WakeUp(id=upload.id, wake=upload.work.wake)),
            )

        waiting = (upload for upload in layout.every(self.catalog, Upload) if upload.is_ready_for_worker)
        self.summary.woken = _for_each(wake, waiting)


def _index_keys(row: TableRow) -> frozenset[str]:
    return frozenset(row.values.get("indexes", "").split())


def _due_keys(row: TableRow) -> frozenset[str]:
    return frozenset(key for key in _index_keys(row) if key.startswith(DUE_INDEX))


def _for_each(action: Callable[[T], None], items: Iterable[T]) -> int:
    """Run the action on each item, several at a time, and return how many there were."""
    remaining, count = iter(items), 0
    while batch := list(islice(remaining, ITEMS_IN_ONE_ROUND)):
        count += len(in_parallel(action, batch, at_once=WRITES_AT_ONCE))
    return count
