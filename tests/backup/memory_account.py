"""Backups and restores of the in-memory forum, and the manual's query over its log."""

import json
from contextlib import suppress

from airlock_cli.backup.account import ListedBlob, TableRow
from shared.gateways.tables import WriteConflict
from shared.resources import Table


def queried(log):
    """Return what the query in docs/run/backup.md gives for these messages, as the portal exports it."""
    entries = [json.loads(line) for line in log if line.startswith('{"event"')]
    lines = {each["line"] for each in entries if each["event"] == "restriction.changed"}
    lines |= {
        each["document_id"]
        for each in entries
        if each["event"] == "document.changed" and each["status"] == "deleted"
    }
    return "\ufeffline\r\n" + "".join(f'"{line}"\r\n' for line in sorted(lines))


class MemoryAccount:
    """Stands in for `airlock_cli.backup.account.Account`."""

    def __init__(self, memory):
        self._memory, self.queues, self.clock = memory, memory.queues, memory.clock
        self._tables = {Table.RECORDS: memory.records, Table.PACING: memory.pacing}

    def rows(self, table):
        for partition, row in list(self._tables[table].rows()):
            yield _placed(row, partition, table)

    def row(self, partition, key, table=Table.RECORDS):
        row = self._tables[table].get(partition, key)
        return row and _placed(row, partition, table)

    def rows_under(self, partition, prefix):
        rows = self._memory.records.between(partition, prefix, prefix + "~", 10**6)
        return [_placed(row, partition, Table.RECORDS) for row in rows]

    def commit(self, partition, writes, table=Table.RECORDS):
        with suppress(WriteConflict):
            self._tables[table].commit(partition, writes)

    def blobs(self, container, prefix=None):
        yield [
            ListedBlob(path, blob.etag, len(blob.content), blob.content_type)
            for path, blob in self._memory.blobs.committed.items()
            if path.container == container and path.name.startswith(prefix or "")
        ]

    def has_blob(self, path):
        return path in self._memory.blobs.committed

    def download(self, blob, take):
        return take([self._memory.blobs.committed[blob.path].content])

    def upload(self, path, source, content_type):
        self._memory.blobs.write(path, source, content_type)


def _placed(row, partition, table):
    values = {name: value for name, value in row.values.items() if name not in ("PartitionKey", "RowKey")}
    return TableRow(row.key, values, row.etag, partition, table)
