"""Sends rows to Airlock, several at a time, so that none is ever sent twice."""

import threading
import time
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import count, takewhile

from airlock_cli.bulk_upload.journal import Journal, key_of
from airlock_cli.bulk_upload.rows import BadRow, Row, RowError
from airlock_cli.bulk_upload.sources import Sources
from airlock_cli.verdicts import OVER_LIMIT, complete, waits_for_a_limit
from airlock_client import AirlockError, Client, Upload
from airlock_client.errors import UNEXPECTED_RESPONSE, UNREACHABLE
from airlock_client.parts import sha256_of

# Waiting this long for each verdict keeps a bulk upload from filling the queue that members' files use.
VERDICT_SECONDS = 10
POLL_SECONDS = 1
# Every later row would meet these too.
FATAL_CODES = ("unauthorized", "unavailable", UNREACHABLE, UNEXPECTED_RESPONSE)
# A file that failed so has not arrived whole, and may do better in a new upload.
TRANSFER_FAILURES = ("expired", "size_mismatch", "checksum_mismatch", "invalid_blob")
CAUSES = {
    "key_reused": "It was sent before with another name, date, visibility or --trusted, and is left so.",
    "forbidden": "It was begun under another admin's token. Use a token with the same sub.",
}


class Mover:
    def __init__(self, client: Client, journal: Journal, *, trusted: bool, parallel: int) -> None:
        self._client, self._journal = client, journal
        self._trusted, self._parallel = trusted, parallel
        self._stopping = threading.Event()
        self._is_budget_used_up = False

    def refresh(self, status: str | None = None) -> None:
        """Bring the journal's statuses up to date, and forget the uploads that this app does not have."""
        for batch in self._journal.batches(status):
            unknown = {file["upload_id"] for file in batch}
            for upload in self._client.get_uploads(list(unknown)):
                self._journal.update(upload)
                unknown.remove(upload["id"])
            for upload_id in unknown:
                self._journal.forget(upload_id)

    def move(self, rows: Iterable[Row | BadRow]) -> Generator[Upload | BadRow | None, None, None]:
        """Yield each row's upload or its trouble, or None if it has been moved before.

        It stops when a file waits for the day's budget. More would only compete with members' files tomorrow.
        """
        sources = Sources(self._client.limits()["max_upload_bytes"], self._check_running)
        pool = ThreadPoolExecutor(self._parallel)
        running: dict[Future[Upload], Row] = {}
        try:
            for row in takewhile(lambda _: not self._is_budget_used_up, rows):
                if isinstance(claimed := claim(self._journal, row), Row):
                    running[pool.submit(self._move_file, claimed, sources)] = claimed
                else:
                    yield claimed
                if len(running) >= self._parallel:
                    yield from self._collect(running)
            while running:
                yield from self._collect(running)
        finally:
            self._stopping.set()
            pool.shutdown(cancel_futures=True)
            sources.close()

    def wait_for_verdicts(self, patience_seconds: float) -> None:
        """Wait until no file is being judged, or until none has had its verdict for that long."""
        fewest, deadline = None, 0.0
        while waiting := self._journal.counts().get("processing", 0) - self.over_limit():
            if waiting != fewest:
                fewest, deadline = waiting, time.monotonic() + patience_seconds
            if time.monotonic() >= deadline:
                return
            time.sleep(POLL_SECONDS)
            self.refresh("processing")

    def over_limit(self) -> int:
        """Return how many files wait for the day's budget."""
        return self._journal.count_with_cause(OVER_LIMIT)

    def _collect(self, running: dict[Future[Upload], Row]) -> Iterator[Upload | BadRow]:
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            row = running.pop(future)
            try:
                upload = future.result()
            except AirlockError as error:
                if error.code in FATAL_CODES:
                    raise
                yield BadRow(row.place, CAUSES.get(error.code, str(error)))
            except (RowError, OSError) as error:
                yield BadRow(row.place, f"{error.strerror}." if isinstance(error, OSError) else str(error))
            else:
                self._journal.add(row, upload)
                self._is_budget_used_up |= waits_for_a_limit(upload)
                yield upload

    def _move_file(self, row: Row, sources: Sources) -> Upload:
        with sources.open(row) as (file, name):
            sha256, size = sha256_of(file), file.tell()
            for attempt in count():
                upload = self._client.create_upload(
                    name,
                    size,
                    # The key follows from the row and the bytes, so any run on any machine finds the upload.
                    idempotency_key=f"migrate-{key_of(row)}-{sha256}-{attempt}",
                    sha256=sha256,
                    owner=row.owner,
                    space=row.space,
                    visibility=row.visibility,
                    created_at=row.created_at,
                    trusted=self._trusted,
                )
                if not (upload["error"] and upload["error"]["code"] in TRANSFER_FAILURES):
                    break
            self._client.send_parts(upload, file, on_progress=lambda *_: self._check_running())
        return complete(self._client, upload, VERDICT_SECONDS)

    def _check_running(self) -> None:
        if self._stopping.is_set():
            raise RowError("It was interrupted.")


def claim(journal: Journal, row: Row | BadRow) -> Row | BadRow | None:
    """Return a row that has to be moved, or its trouble, or None if it has been moved before."""
    try:
        return row if isinstance(row, BadRow) or journal.claim(row) else None
    except RowError as error:
        return BadRow(row.place, str(error))
