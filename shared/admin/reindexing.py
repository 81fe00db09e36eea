"""Adds the index rows of a new list to the uploads that an earlier release stored.

This is the one job that reads every record. The sweep does it once after an upgrade, a little at a time.
"""

import time
from contextlib import suppress

from shared.errors import Refusal
from shared.gateways.tables import Row, TableGateway, Write
from shared.records import keys
from shared.records.record import FORMAT
from shared.threads import in_parallel
from shared.uploads.record import Upload
from shared.uploads.store import UploadStore

# Raise it whenever `Upload.index_prefixes` lists uploads somewhere new.
EDITION = 1
SECONDS_FOR_ONE_RUN = 5
RECORDS_IN_ONE_ROUND = 100
_PROGRESS = "reindexing", f"edition.{EDITION}"
_FIRST_KEY = Upload.row_key("")


class Reindexer:
    def __init__(self, uploads: UploadStore, pacing: TableGateway) -> None:
        self._uploads, self._pacing = uploads, pacing
        self._is_done = False

    def run(self) -> None:
        """Go on from where the last run ended. Ids start with their partition, so one key marks the place."""
        if self._is_done:
            return
        deadline = time.monotonic() + SECONDS_FOR_ONE_RUN
        progress = self._pacing.get(*_PROGRESS)
        start = after = progress.values["after"] if progress else _FIRST_KEY
        while after != keys.END and time.monotonic() < deadline:
            rows = self._next_rows(after)
            in_parallel(self._reindex, rows, at_once=4)
            after = rows[-1].key if rows else keys.END
        if after != start:
            self._pacing.commit(
                _PROGRESS[0], [Write("upsert", _PROGRESS[1], {"format": FORMAT, "after": after})]
            )
        self._is_done = after == keys.END

    def _next_rows(self, after: str) -> list[Row]:
        for partition in keys.PARTITIONS:
            end = Upload.row_key(partition + keys.END)
            if after < end and (
                rows := self._uploads.table.between(partition, after, end, RECORDS_IN_ONE_ROUND)
            ):
                return rows
        return []

    def _reindex(self, row: Row) -> None:
        with suppress(Refusal):  # It has just been erased.
            self._uploads.update(Upload.from_row(row), lambda _: None)
