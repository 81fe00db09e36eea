"""A backup's catalog: an SQLite database of the account's rows, and of which file holds each blob."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from airlock_cli.backup.account import ListedBlob, TableRow
from devkit.errors import CommandError
from shared.gateways.blobs import BlobPath
from shared.records import keys
from shared.resources import Container, Table

# Raise it when a catalog that this release writes would mislead an earlier one.
VERSION = 1
_SCHEMA = f"""
PRAGMA secure_delete = ON;  -- What has been erased must not linger in the file.
PRAGMA user_version = {VERSION};
CREATE TABLE IF NOT EXISTS about (name PRIMARY KEY, value);
CREATE TABLE IF NOT EXISTS rows (key, json, etag, partition, "table", PRIMARY KEY (key, partition, "table"));
CREATE TABLE IF NOT EXISTS blobs (
    container, name, etag, size, content_type, sha256, PRIMARY KEY (container, name)
);
CREATE INDEX IF NOT EXISTS blobs_by_content ON blobs (sha256);
"""
_RESULTS_AT_ONCE = 500


@dataclass(frozen=True)
class CopiedBlob(ListedBlob):
    sha256: str


class Catalog:
    """Any thread may use it. Changes last only once they are committed."""

    def __init__(self, path: Path | None) -> None:
        """Open or create a catalog. With no path, it is a temporary one."""
        self._database = sqlite3.connect(path or "", check_same_thread=False)
        self._lock = threading.RLock()
        self._database.executescript(_SCHEMA)

    @classmethod
    def copy_of(cls, source: Path, path: Path | None = None) -> Self:
        original = sqlite3.connect(f"{source.resolve().as_uri()}?mode=ro", uri=True)
        try:
            if original.execute("PRAGMA user_version").fetchone()[0] > VERSION:
                raise CommandError(f"{source} was written by a newer release of Airlock. Use that release.")
            copy = cls(path)
            original.backup(copy._database)
        finally:
            original.close()
        return copy

    @property
    def began_at(self) -> datetime:
        ((value,),) = self._select("SELECT value FROM about WHERE name = 'began_at'")
        return datetime.fromisoformat(value)

    def begin(self, moment: datetime) -> None:
        """Start a backup afresh, but remember which blobs have been copied."""
        self._change("REPLACE INTO about VALUES ('began_at', ?)", moment.isoformat())
        self.remove_rows("")

    def row(self, key: str) -> TableRow | None:
        return next(map(_row, self._select("SELECT * FROM rows WHERE key = ?", key)), None)

    def rows(self, prefix: str = "") -> Iterator[TableRow]:
        found = self._select("SELECT * FROM rows WHERE key >= ? AND key < ?", prefix, prefix + keys.END)
        return map(_row, found)

    def rows_between(self, after: str, before: str) -> Iterator[TableRow]:
        return map(
            _row, self._select("SELECT * FROM rows WHERE key > ? AND key < ? ORDER BY key", after, before)
        )

    def add_rows(self, rows: Iterable[TableRow]) -> None:
        for row in rows:
            fields = row.key, json.dumps(row.values), row.etag, row.partition, row.table.value
            self._change("REPLACE INTO rows VALUES (?, ?, ?, ?, ?)", *fields)

    def remove_rows(self, prefix: str) -> None:
        self._change("DELETE FROM rows WHERE key >= ? AND key < ?", prefix, prefix + keys.END)

    def blob(self, path: BlobPath) -> CopiedBlob | None:
        found = self._select("SELECT * FROM blobs WHERE container = ? AND name = ?", *_key(path))
        return next(map(_blob, found), None)

    def blobs(self) -> Iterator[CopiedBlob]:
        return map(_blob, self._select("SELECT * FROM blobs"))

    def add_blob(self, blob: ListedBlob, sha256: str) -> None:
        fields = *_key(blob.path), blob.etag, blob.size, blob.content_type, sha256
        self._change("REPLACE INTO blobs VALUES (?, ?, ?, ?, ?, ?)", *fields)

    def remove_blob(self, path: BlobPath) -> None:
        self._change("DELETE FROM blobs WHERE container = ? AND name = ?", *_key(path))

    def uses_content(self, sha256: str) -> bool:
        return any(self._select("SELECT 1 FROM blobs WHERE sha256 = ? LIMIT 1", sha256))

    def commit(self) -> None:
        with self._lock:
            self._database.commit()

    def close(self) -> None:
        self._database.close()

    def _change(self, statement: str, *parameters: object) -> None:
        with self._lock:
            self._database.execute(statement, parameters)

    def _select(self, statement: str, *parameters: object) -> Iterator[Any]:
        with self._lock:
            cursor = self._database.execute(statement, parameters)
        count = _RESULTS_AT_ONCE
        while count == _RESULTS_AT_ONCE:
            with self._lock:
                results = cursor.fetchmany(_RESULTS_AT_ONCE)
            count = len(results)
            yield from results


def _key(path: BlobPath) -> tuple[str, str]:
    return path.container.value, path.name


def _row(fields: Any) -> TableRow:
    key, values, etag, partition, table = fields
    return TableRow(key, json.loads(values), etag, partition, Table(table))


def _blob(fields: Any) -> CopiedBlob:
    container, name, *others = fields
    return CopiedBlob(BlobPath(Container(container), name), *others)
