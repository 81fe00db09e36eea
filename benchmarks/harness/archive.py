"""Fills the table with old uploads, since sending 10,000 through the app would take too long."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import timedelta

from azure.data.tables import TableClient

from benchmarks.harness.stack import Stack
from shared.checks.cache import CachedAnswers
from shared.gateways.tables import MOST_ROWS_IN_TRANSACTION, TableGateway, Write
from shared.records import keys, totals
from shared.records.record import FORMAT, Record
from shared.resources import Table
from shared.timing import REMEMBERED_FOR, Clock
from shared.uploads.listings import counted_in, note_listings
from shared.uploads.record import Upload
from shared.uploads.states import Status

SPACE = "archive"
# Owns every tenth upload.
REGULAR = "regular"
OTHER_OWNERS = 1000


class Archive:
    """Its uploads are copies of a real one's record, with the app's own index rows and no blobs."""

    def __init__(self, stack: Stack) -> None:
        connection = stack.info.settings["AzureWebJobsStorage"]
        self._table = TableGateway(TableClient.from_connection_string(connection, Table.RECORDS))
        self._oldest, self._newest = Clock().now() - timedelta(days=2), Clock().now() - timedelta(days=1)
        self._size = 0

    def grow_to(self, size: int, model_id: str) -> None:
        """`model_id` names an approved upload that is shared in `SPACE`."""
        model = self._read(model_id)
        self._store(
            self._in_some_status(self._copy(model, number), number) for number in range(self._size, size)
        )

    def add_copies(self, count: int, model_id: str, owner: str | None = None) -> None:
        """Add uploads that have the status of this one, for many owners or for one."""
        model = self._read(model_id)
        self._store(self._copy(model, number, owner) for number in range(self._size, self._size + count))

    def _read(self, upload_id: str) -> Upload:
        row = self._table.get(keys.partition_of(upload_id), Upload.row_key(upload_id))
        assert row
        return Upload.from_row(row)

    def _store(self, uploads: Iterable[Upload]) -> None:
        writes: dict[str, list[Write]] = defaultdict(list)
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for upload in uploads:
            note_listings(upload, upload.created_at)
            answers = CachedAnswers(id=str(upload.sha256), expires_at=Clock().now() + REMEMBERED_FOR)
            writes[keys.partition_of(upload.id)] += _rows(upload)
            writes[keys.partition_of(answers.id)] += _rows(answers)
            counts[keys.partition_of(upload.id)] += counted_in(upload)
            self._size += 1
        for partition, rows in writes.items():
            rows += totals.writes(self._table, partition, counts[partition])
            for first in range(0, len(rows), MOST_ROWS_IN_TRANSACTION):
                self._table.commit(partition, rows[first : first + MOST_ROWS_IN_TRANSACTION])

    def _copy(self, model: Upload, number: int, owner: str | None = None) -> Upload:
        upload = model.model_copy(deep=True)
        upload.owner = owner or (REGULAR if number % 10 == 0 else f"owner-{number % OTHER_OWNERS}")
        upload.id = keys.new_id(upload.owner)
        upload.sha256 = hashlib.sha256(b"%d" % number).hexdigest()
        upload.evidence.hashes = []
        # It grows in the middle, so that a list's first page has the same uploads at every size.
        step = timedelta(seconds=number)
        upload.created_at = upload.updated_at = self._oldest + step if number % 8 < 4 else self._newest - step
        # The sweep has long since done all that it had to.
        upload.outbox, upload.retired, upload.listed_for_review_at = {}, [], None
        return upload

    @staticmethod
    def _in_some_status(upload: Upload, number: int) -> Upload:
        if number % 4 == 1:
            upload.status, upload.served = Status.REVIEW, None
        elif number % 4 == 3 and upload.original:
            upload.status, upload.served, upload.rejected_at = Status.REJECTED, None, upload.created_at
            upload.original.kept_until = upload.created_at + timedelta(days=30)
        return upload


def _rows(record: Record) -> Iterator[Write]:
    yield Write("create", record.row_key(record.id), record.to_values())
    yield from (Write("create", key, {"format": FORMAT}) for key in record.index_keys())
