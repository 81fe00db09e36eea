"""Erasing a user's or a space's files, as a job. What a legal hold keeps is hidden, and erased later."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from pydantic import BaseModel

from shared.imports.removal import Removal
from shared.jobs.record import Job, JobKind
from shared.jobs.runner import Jobs
from shared.jobs.stages import Deferred, Selection, Stage
from shared.records import keys
from shared.records.store import Store
from shared.review.policies import Policies
from shared.review.takedown_record import OwnerTakedown, takedowns_in, takedowns_of
from shared.uploads import indexes, transitions
from shared.uploads.account import Account
from shared.uploads.record import Upload
from shared.uploads.restrictions import Erasure
from shared.verdicts.applying import Verdicts

# No token at all is taken while the job runs, or it would erase a new account's first files too.
LONGEST_RUN = timedelta(days=1)


class Subject(BaseModel):
    owner_digest: str | None = None
    space_digest: str | None = None


def restriction_of(job: Job) -> Erasure:
    subject = Subject.model_validate(job.subject)
    if subject.owner_digest:
        return Erasure(id=subject.owner_digest, of="owner", at=job.created_at)
    return Erasure(id=str(subject.space_digest), of="space", at=job.created_at)


@dataclass(frozen=True)
class Eraser:
    jobs: Jobs
    verdicts: Verdicts
    documents: Removal
    policies: Policies
    takedowns: Store[OwnerTakedown]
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
        if owner is None:
            started = self.jobs.start(job)
            restriction_of(job).log()
            return started

        def bar(draft: Account, now: datetime) -> None:
            draft.erased_at = now + LONGEST_RUN
            draft.companions.append(job)

        accounts = self.verdicts.store.accounts
        accounts.update(accounts.of(owner), bar)
        restriction_of(job).log()
        return self.jobs.launch(job)

    def stages(self, job: Job) -> list[Stage]:
        """Return the stages. Documents go first, or one that is still importing would make new uploads."""
        subject = Subject.model_validate(job.subject)
        if owner := subject.owner_digest:
            files, partitions = indexes.ever_owned_by(owner), [keys.partition_of(owner)]
            return [
                self.documents.erasing_those_of(owner),
                self._erasing(files, partitions),
                Selection.of(self.takedowns, takedowns_of(owner), self._forget_takedown, partitions),
                partial(self._clear_account, owner, job.created_at),
                Selection.of(self.verdicts.store, files, self._erase_once_released, partitions),
            ]
        space = str(subject.space_digest)
        return [
            self.wait_for_lists,
            self.documents.deleting_those_in(space),
            self._erasing(indexes.naming_space(space), keys.PARTITIONS),
            Selection.of(self.takedowns, takedowns_in(space), self._forget_takedown),
            partial(self.policies.delete, space),
            partial(self.verdicts.lookup.precedents.erase_space, space),
            Selection.of(self.verdicts.store, indexes.naming_space(space), self._erase_once_released),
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
        if not is_listed(upload):
            return False
        self.documents.note_erasure_of(upload)
        return self.verdicts.cleanup.erase(upload) or not upload.awaits_erasure

    def _erase_once_released(self, upload: Upload) -> bool:
        if upload.awaits_erasure and not (upload.erased or self.verdicts.cleanup.erase(upload)):
            raise Deferred
        return False

    def _forget_takedown(self, takedown: OwnerTakedown) -> bool:
        self.takedowns.remove(takedown)
        return False

    def _clear_account(self, owner_digest: str, erased_at: datetime) -> None:
        """Leave only any hold, and the time before which tokens are refused."""

        def clear(draft: Account, _: datetime) -> None:
            draft.drop_unknown_fields()
            draft.owner, draft.suspension, draft.outbox, draft.erased_at = "", None, {}, erased_at

        accounts = self.verdicts.store.accounts
        accounts.update(accounts.of_digest(owner_digest), clear)
