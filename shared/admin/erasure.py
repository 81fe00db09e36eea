"""Erasing a user's or a space's files, as a job."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from pydantic import BaseModel

from shared.imports.removal import Removal
from shared.jobs.record import Job, JobKind
from shared.jobs.runner import Jobs, Selection, Stage
from shared.records import keys
from shared.review.policies import Policies
from shared.uploads import indexes, transitions
from shared.uploads.record import Upload
from shared.verdicts.applying import Verdicts


class Subject(BaseModel):
    owner_digest: str | None = None
    space_digest: str | None = None


@dataclass(frozen=True)
class Eraser:
    jobs: Jobs
    verdicts: Verdicts
    documents: Removal
    policies: Policies
    wait_for_lists: Callable[[], object]
    """Raises `NotYet` while the records of an earlier release are not all listed by space."""

    def start(self, *, owner: str | None, space: str | None) -> Job:
        subject = Subject(
            owner_digest=owner and keys.digest(owner), space_digest=space and keys.digest(space)
        )
        job = Job.new(
            keys.new_id(owner or space or ""), JobKind.ERASURE, subject, self.jobs.store.clock.now()
        )
        job.has_receipt = True
        return self.jobs.start(job)

    def stages(self, job: Job) -> list[Stage]:
        """Return the stages. Documents go first, or one that is still importing would make new uploads."""
        subject = Subject.model_validate(job.subject)
        if owner := subject.owner_digest:
            return [
                self.documents.erasing_those_of(owner),
                self._erasing(indexes.ever_owned_by(owner), [keys.partition_of(owner)]),
                partial(self.verdicts.store.quota.forget, owner),
            ]
        space = str(subject.space_digest)
        return [
            self.wait_for_lists,
            self.documents.deleting_those_in(space),
            self._erasing(indexes.naming_space(space), keys.PARTITIONS),
            partial(self.policies.delete, space),
            partial(self.verdicts.lookup.precedents.erase_space, space),
        ]

    def _erasing(self, prefix: str, partitions: Sequence[str]) -> Selection:
        erase = partial(self._erase, prefix)
        return Selection.of(self.verdicts.store, prefix, erase, partitions, until_unchanged=True)

    def _erase(self, prefix: str, upload: Upload) -> bool:
        def is_listed(record: Upload) -> bool:
            # Its owner may have just moved it to another space.
            return any(each.startswith(prefix) for each in record.index_prefixes())

        def delete(draft: Upload, now: datetime) -> None:
            if is_listed(draft):
                transitions.delete(draft, timedelta(), None, now)

        upload = self.verdicts.store.update(upload, delete).after
        if is_listed(upload):
            self.verdicts.cleanup.erase(upload)
        return is_listed(upload)
