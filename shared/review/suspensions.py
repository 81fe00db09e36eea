"""Suspending a user, and lifting that."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial

from pydantic import BaseModel

from shared import logs
from shared.errors import FaultCode, Unavailable
from shared.jobs.record import Job, JobKind
from shared.jobs.runner import Jobs
from shared.jobs.stages import Selection, Stage
from shared.records import keys
from shared.uploads import indexes, transitions
from shared.uploads.account import Account, Suspension
from shared.uploads.record import Upload
from shared.uploads.states import Status
from shared.uploads.store import UploadStore

# Enough for MAX_OPEN_UPLOADS.
SECONDS_IN_THE_REQUEST = 60
_NOT_PUBLISHED = "The account was suspended before this file was published."


class Subject(BaseModel):
    owner: str


@dataclass(frozen=True)
class Suspensions:
    jobs: Jobs
    uploads: UploadStore

    def suspend(self, owner: str, suspension: Suspension) -> Account:
        """Suspend a user. When this returns, each upload that they had under way has failed."""
        accounts, job_id = self.uploads.accounts, keys.new_id(owner)

        def suspend(draft: Account, now: datetime) -> None:
            is_repeat = (
                draft.suspension and draft.suspension.model_copy(update={"at": suspension.at}) == suspension
            )
            draft.owner, draft.suspension = owner, draft.suspension if is_repeat else suspension
            draft.companions.append(Job.new(job_id, JobKind.SUSPENSION, Subject(owner=owner), now))

        account = accounts.update(accounts.of(owner), suspend).after
        logs.info("account.suspended", account_id=account.id, reason=suspension.reason)
        self.jobs.run_now(job_id, SECONDS_IN_THE_REQUEST)
        if self.jobs.store.get(job_id):
            raise Unavailable("The suspension", "some uploads are still being stopped", retry_after=1)
        return account

    def lift(self, owner: str) -> None:
        def lift(draft: Account, _: datetime) -> None:
            # A restore may have brought the suspension back without its user's id.
            draft.owner, draft.suspension = owner if draft.suspension else draft.owner, None

        if (account := self.uploads.accounts.of(owner)).suspension:
            self.uploads.accounts.update(account, lift)
            logs.info("account.reinstated", account_id=account.id)

    def stages(self, job: Job) -> list[Stage]:
        """Return the stages. An upload can only move on to a later one of these lists, so none is missed."""
        owner = Subject.model_validate(job.subject).owner
        lists = (
            indexes.open_for(owner),
            *map(partial(indexes.with_status, owner), (Status.PENDING, Status.PROCESSING)),
        )
        return [Selection.of(self.uploads, prefix, self._stop, keys.partitions_of(owner)) for prefix in lists]

    def _stop(self, upload: Upload) -> bool:
        # A run that is late must not stop what was sent after the suspension had ended.
        if not self.uploads.accounts.of(upload.owner).suspension_at(self.uploads.clock.now()):
            return False
        return self.uploads.update(
            upload, transitions.fail_if_unjudged, FaultCode.SUSPENDED, _NOT_PUBLISHED
        ).written
