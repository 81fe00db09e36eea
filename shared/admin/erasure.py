"""Erasing all that one user has stored. It works from the indexes, so a run resumes where the last ended."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from typing import ClassVar

from shared.imports.removal import Removal
from shared.records import index, keys
from shared.records.record import Record
from shared.records.store import Store
from shared.threads import in_background, in_parallel
from shared.timing import now
from shared.uploads import indexes, transitions
from shared.uploads.cleanup import Cleanup
from shared.uploads.record import Upload
from shared.uploads.store import UploadStore

SECONDS_FOR_ONE_RUN = 20
UPLOADS_IN_ONE_ROUND = 48


class Erasure(Record):
    kind: ClassVar[str] = "erasure"

    # None once it is completed, so that not even this record says whose files these were.
    owner_digest: str | None = None
    resume_at: datetime | None = None

    def duties(self) -> dict[str, datetime]:
        return {"erase": self.resume_at} if self.resume_at else {}


class Eraser:
    def __init__(self, uploads: UploadStore, cleanup: Cleanup, documents: Removal) -> None:
        self.store = Store(uploads.table, Erasure)
        self._documents = documents
        self._uploads = uploads
        self._cleanup = cleanup
        self._executor = ThreadPoolExecutor(1, "erasure")

    def start(self, owner: str) -> Erasure:
        resume_at = now() + timedelta(seconds=SECONDS_FOR_ONE_RUN)
        erasure = Erasure(id=keys.new_id(owner), owner_digest=keys.digest(owner), resume_at=resume_at)
        erasure = self.store.insert(erasure).after
        in_background(self._executor, lambda: self.run(erasure))
        return erasure

    def run(self, erasure: Erasure) -> None:
        """Erase for a limited time. The sweep calls this again until nothing is left."""
        if erasure.owner_digest is None:
            return
        deadline = time.monotonic() + SECONDS_FOR_ONE_RUN
        # Documents go first, or one that is still importing would make new uploads.
        for erase_some in (self._documents.erase_some, self._erase_some_uploads):
            while erase_some(erasure.owner_digest):
                if time.monotonic() > deadline:
                    return
        self._uploads.quota.forget(erasure.owner_digest)

        def complete(draft: Erasure) -> None:
            draft.owner_digest = draft.resume_at = None

        self.store.update(erasure, complete)

    def _erase_some_uploads(self, owner_digest: str) -> bool:
        found = index.scan(
            self._uploads.table,
            indexes.ever_owned_by(owner_digest),
            UPLOADS_IN_ONE_ROUND,
            partitions=[keys.partition_of(owner_digest)],
        )
        in_parallel(self._erase, self._uploads.get_many(map(keys.id_in, found)), at_once=8)
        return bool(found)

    def _erase(self, upload: Upload) -> None:
        """Erase one upload. It leaves the index last, so a run that dies here finds it again."""

        def delete_with_evidence(draft: Upload) -> None:
            transitions.delete(draft, timedelta(), now())
            draft.original = None

        upload = self._cleanup.delete(self._uploads.update(upload, delete_with_evidence).after)
        self._uploads.history.erase(upload.id)
        self._uploads.reports.erase(upload)
        self._uploads.update(upload, transitions.erase)
