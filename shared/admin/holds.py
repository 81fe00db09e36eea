"""Legal holds: placing one, lifting it, and reading what it has kept."""

from dataclasses import dataclass
from datetime import datetime

from pydantic import BaseModel

from shared import logs
from shared.jobs.record import Job, JobKind
from shared.jobs.runner import Jobs
from shared.jobs.stages import Selection, Stage
from shared.records import keys
from shared.records.index import Page, PageRequest
from shared.uploads import indexes
from shared.uploads.account import Account, Hold
from shared.uploads.cleanup import Cleanup
from shared.uploads.record import Upload
from shared.uploads.states import Status
from shared.uploads.store import UploadStore

SECONDS_IN_THE_REQUEST = 2


class Subject(BaseModel):
    owner_digest: str


@dataclass(frozen=True)
class Holds:
    jobs: Jobs
    uploads: UploadStore
    cleanup: Cleanup

    def place(self, owner: str, hold: Hold) -> Account:
        def place(draft: Account, _: datetime) -> None:
            draft.hold = hold.model_copy(update={"at": (draft.hold or hold).at})

        account = self.uploads.accounts.update(self.uploads.accounts.of(owner), place).after
        logs.info("hold.placed", account_id=account.id)
        return account

    def lift(self, owner: str) -> None:
        """Lift a hold. A job then destroys what only the hold has kept, and the deferred erasures go on."""
        account, job_id = self.uploads.accounts.of(owner), keys.new_id(owner)

        def lift(draft: Account, now: datetime) -> None:
            draft.hold = None
            draft.companions.append(
                Job.new(job_id, JobKind.HOLD_RELEASE, Subject(owner_digest=draft.id), now)
            )

        if account.hold:
            self.uploads.accounts.update(account, lift)
            logs.info("hold.lifted", account_id=account.id)
            self.jobs.run_now(job_id, SECONDS_IN_THE_REQUEST)

    def stages(self, job: Job) -> list[Stage]:
        owner = Subject.model_validate(job.subject).owner_digest
        prefix, partitions = indexes.preserved_for(owner), [keys.partition_of(owner)]
        deleted = f"{indexes.ever_owned_by(owner)}{Status.DELETED}."
        return [
            Selection.of(self.uploads, prefix, self.cleanup.release, partitions),
            self.jobs.wake_deferred,
            Selection.of(self.uploads, deleted, self._erase_if_hidden, partitions),
        ]

    def _erase_if_hidden(self, upload: Upload) -> bool:
        """Erase what only the hold has kept. A restore hides such uploads too, and leaves no job for them."""
        return upload.awaits_erasure and not upload.erased and self.cleanup.erase(upload)

    def every_upload_of(self, owner: str, request: PageRequest) -> Page[Upload]:
        """Return a page of a user's uploads, with those that are deleted or wait for their erasure."""
        prefixes = indexes.owned_by(owner), indexes.with_status(owner, Status.DELETED)
        return self.uploads.page(prefixes, request, keys.partitions_of(owner))
