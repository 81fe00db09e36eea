"""Notes on disk which rows have been moved, so that a later run skips them and memory does not grow."""

import hashlib
import json
import sqlite3
import uuid
from collections.abc import Iterator
from pathlib import Path

from airlock_cli.bulk_upload.rows import Row, RowError
from airlock_cli.verdicts import cause_of
from airlock_client import Upload
from devkit.errors import CommandError

BATCH = 100

_SCHEMA = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS files (
    key TEXT UNIQUE, contents TEXT, run TEXT, place TEXT, id TEXT, owner TEXT, space TEXT,
    upload_id TEXT, url TEXT, status TEXT, cause TEXT
);
CREATE INDEX IF NOT EXISTS by_upload ON files (upload_id);
"""


def key_of(row: Row) -> str:
    """Return what identifies a row. One old file may belong to several owners, or be in several spaces."""
    return _digest(row.id, row.owner, row.space)


class Journal:
    """Losing it costs only time, because the API knows each file by its Idempotency-Key."""

    def __init__(self, path: Path | None) -> None:
        """Open the journal at a path, or a temporary one."""
        self._run = uuid.uuid4().hex
        try:
            self._database = sqlite3.connect(path or "", timeout=0, isolation_level=None)
            self._database.executescript(_SCHEMA)
        except sqlite3.Error as error:
            if error.sqlite_errorname == "SQLITE_BUSY":
                raise CommandError(f"Another migration is using {path}.") from None
            raise CommandError(f"Cannot use {path}: {error}.") from None
        self._database.row_factory = sqlite3.Row

    def claim(self, row: Row) -> bool:
        """Return whether a row still has to be moved. Raise `RowError` if it contradicts an earlier one."""
        # The folder may have moved between two runs, so only the file's name counts.
        source = row.source.name if isinstance(row.source, Path) else row.source.partition("?")[0]
        key, contents = key_of(row), _digest(source, row.name, row.visibility, str(row.created_at))
        earlier = self._database.execute("SELECT * FROM files WHERE key = ?", [key]).fetchone()
        if earlier and (earlier["run"] == self._run or earlier["status"] not in (None, "failed")):
            if earlier["contents"] == contents:
                return False
            raise RowError(
                f"It has the id, owner and space of an earlier row ({earlier['place']}), but another file, "
                "date or visibility. To move both, give each an id of its own."
            )
        self._database.execute(
            "REPLACE INTO files (key, contents, run, place, id, owner, space) VALUES (?, ?, ?, ?, ?, ?, ?)",
            [key, contents, self._run, row.place, row.id, row.owner, row.space],
        )
        return True

    def add(self, row: Row, upload: Upload) -> None:
        self._database.execute(
            "UPDATE files SET upload_id = ?, url = ?, status = ?, cause = ? WHERE key = ?",
            [upload["id"], upload["preview_url"], upload["status"], cause_of(upload), key_of(row)],
        )

    def update(self, upload: Upload) -> None:
        self._database.execute(
            "UPDATE files SET status = ?, cause = ? WHERE upload_id = ?",
            [upload["status"], cause_of(upload), upload["id"]],
        )

    def forget(self, upload_id: str) -> None:
        self._database.execute("DELETE FROM files WHERE upload_id = ?", [upload_id])

    def batches(self, status: str | None = None) -> Iterator[list[sqlite3.Row]]:
        """Yield the moved files, or those with one status, in order. They may be changed meanwhile."""
        query = "SELECT rowid, * FROM files WHERE rowid > ? AND status = ifnull(?, status) ORDER BY 1 LIMIT ?"
        after = 0
        while batch := self._database.execute(query, [after, status, BATCH]).fetchall():
            yield batch
            after = batch[-1]["rowid"]

    def counts(self) -> dict[str, int]:
        query = "SELECT status, count(*) FROM files WHERE status NOT NULL GROUP BY status"
        return dict(map(tuple, self._database.execute(query)))

    def count_with_cause(self, cause: str) -> int:
        return int(
            self._database.execute("SELECT count(*) FROM files WHERE cause = ?", [cause]).fetchone()[0]
        )

    def write_map(self, path: Path) -> None:
        """Write one line of JSON for each moved file. Nobody sees the map half-written."""
        draft = path.with_name(f".{path.name}.tmp")
        with draft.open("w", encoding="utf-8") as lines:
            for batch in self.batches():
                for file in batch:
                    entry = {
                        name: file[name] for name in ("id", "owner", "space", "upload_id", "url", "status")
                    }
                    print(json.dumps(entry, ensure_ascii=False), file=lines)
        draft.replace(path)

    def close(self) -> None:
        self._database.close()


def _digest(*values: str | None) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()
