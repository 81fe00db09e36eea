"""Erasing a user's or a space's files. It works from the indexes, so a run resumes where the last ended."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import ClassVar

from shared import threads
from shared.admin.reindexing import Reindexer
from shared.imports.removal import Removal
from shared.records import index, keys
from shared.records.record import Record
from shared.records.store import Store
from shared.review.policies import Policies
from shared.threads import in_background, in_parallel
from shared.uploads import indexes, transitions
from shared.uploads.cleanup import Cleanup
from shared.uploads.record import Upload
from shared.uploads.store import UploadStore

SECONDS_FOR_ONE_RUN = 20
UPLOADS_IN_ONE_ROUND = 48


class Erasure(Record):
    kind: ClassVar[str] = "erasure"

    # One of these is set until it is completed. Then not even this record says whose files these were.
    owner_digest: str | None = None
    space_digest: str | None = None
    resume_at: datetime | None = None

    @property
    def is_running(self) -> bool:
        return bool(self.owner_digest or self.space_digest)

    def duties(self) -> dict[str, datetime]:
        return {"erase": self.resume_at} if self.resume_at else {}


class Eraser:
    def __init__(
        self,
        uploads: UploadStore,
        cleanup: Cleanup,
        documents: Removal,
        policies: Policies,
        reindexer: Reindexer,
    ) -> None:
        self._policies = policies
        self._reindexer = reindexer
        self.store = Store(uploads.table, Erasure, uploads.clock)
        self._documents = documents
        self._uploads = uploads
        self._cleanup = cleanup
        self._executor = threads.runner.pool(1, "erasure")

    def start(self, *, owner: str | None, space: str | None) -> Erasure:
        erasure = Erasure(
            id=keys.new_id(owner or space or ""),
            owner_digest=owner and keys.digest(owner),
            space_digest=space and keys.digest(space),
            resume_at=self.store.clock.now() + timedelta(seconds=SECONDS_FOR_ONE_RUN),
        )
        erasure = self.store.insert(erasure).after
        in_background(self._executor, lambda: self.run(erasure))
        return erasure

    def run(self, erasure: Erasure) -> None:
        """Erase for a limited time. The sweep calls this again until nothing is left."""
        deadline = self.store.clock.monotonic() + SECONDS_FOR_ONE_RUN
        for goes_on in self._steps(erasure):
            while goes_on():
                if self.store.clock.monotonic() > deadline:
                    return

        def complete(draft: Erasure) -> None:
            draft.owner_digest = draft.space_digest = draft.resume_at = None

        self.store.update(erasure, complete)

    def _steps(self, erasure: Erasure) -> list[Callable[[], object]]:
        """Return the steps, each to be repeated while it returns something true.

        Documents go before uploads, or one that is still importing would make new ones.
        """
        if owner := erasure.owner_digest:
            return [
                partial(self._documents.erase_some, owner),
                partial(self._erase_some, indexes.ever_owned_by(owner), [keys.partition_of(owner)]),
                partial(self._uploads.quota.forget, owner),
            ]
        if space := erasure.space_digest:
            return [
                # What an earlier release stored is listed by space only once it has been reindexed.
                lambda: not self._reindexer.run(),
                partial(self._documents.delete_some_in, space),
                partial(self._erase_some, indexes.naming_space(space), keys.PARTITIONS),
                partial(self._policies.delete, space),
            ]
        return []

    def _erase_some(self, prefix: str, partitions: Sequence[str]) -> bool:
        found = index.scan(self._uploads.table, prefix, UPLOADS_IN_ONE_ROUND, partitions=partitions)
        in_parallel(partial(self._erase, prefix), self._uploads.get_many(map(keys.id_in, found)), at_once=8)
        return bool(found)

    def _erase(self, prefix: str, upload: Upload) -> None:
        """Erase one upload. It leaves the index last, so a run that dies here finds it again."""

        def is_listed(record: Upload) -> bool:
            # Its owner may have just moved it to another space.
            return any(each.startswith(prefix) for each in record.index_prefixes())

        def delete_with_evidence(draft: Upload) -> None:
            if is_listed(draft):
                transitions.delete(draft, timedelta(), self.store.clock.now())
                draft.original = None

        upload = self._uploads.update(upload, delete_with_evidence).after
        if is_listed(upload):
            upload = self._cleanup.delete(upload)
            self._uploads.history.erase(upload.id)
            self._uploads.reports.erase(upload)
            self._uploads.update(upload, transitions.erase)
