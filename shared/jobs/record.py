"""The record of a job: what it does, to what, and how far it has come."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from enum import StrEnum, auto
from typing import Any, ClassVar, Literal, Self

from pydantic import BaseModel, Field

from shared.records.keys import digest
from shared.records.lease import Claimable
from shared.records.record import Duty, Stored

# Whoever has made or woken a job has this long to claim it, before the sweep steps in.
GRACE = timedelta(seconds=30)
MOST_IDS_IN_SAMPLE = 20
# The ids of erased uploads must not be kept for good.
SAMPLE_KEPT_FOR = timedelta(hours=1)
# Moderators start jobs every day, so the receipts of theirs do not stay for good either.
MODERATORS_RECEIPT_KEPT_FOR = timedelta(days=31)
DEFERRED = "deferred."

JobStatus = Literal["running", "deferred", "completed"]


class JobKind(StrEnum):
    BLOCK_RESCAN = auto()
    DECISION = auto()
    DOCUMENT_REMOVAL = auto()
    ERASURE = auto()
    HOLD_RELEASE = auto()
    MIGRATION = auto()
    RESCAN = auto()
    SUSPENSION = auto()
    TAKEDOWN = auto()
    TAKEDOWN_UNDO = auto()


class Progress(Stored):
    stage: int = 0
    # The last key that the present stage has dealt with.
    cursor: str = ""
    # Whether this pass over the stage's keys has changed anything.
    has_changed: bool = False
    seen: int = 0
    changed: int = 0
    sample: list[str] = Field(default_factory=list)


class Job(Claimable):
    kind: ClassVar[str] = "job"

    action: JobKind
    # What the action needs to know. None once the job is completed, so that it then names nobody.
    subject: dict[str, Any] | None = None
    # Whether a caller may ask about it. Any other job is removed when it is completed.
    has_receipt: bool = False
    # The digest of the moderator who has started it.
    starter: str | None = None
    progress: Progress = Progress()
    # When it began, or last began again.
    created_at: datetime
    # Whether it was asked for again too late for this pass, and so begins again at its end.
    must_repeat: bool = False
    # Whether it waits for a legal hold to be lifted.
    is_deferred: bool = False
    # When the sweep wakes a running job, or drops the sample or the receipt of a completed one.
    due_at: datetime | None = None
    # A message with another number is dropped.
    wake: int = 0
    failures: int = 0

    @classmethod
    def new(
        cls, job_id: str, action: JobKind, subject: BaseModel, now: datetime, *, starter: str | None = None
    ) -> Self:
        job = cls(id=job_id, action=action, subject=subject.model_dump(mode="json"), created_at=now)
        job.due_at, job.starter, job.has_receipt = now + GRACE, starter and digest(starter), bool(starter)
        return job

    @property
    def is_running(self) -> bool:
        return self.subject is not None

    @property
    def status(self) -> JobStatus:
        return "deferred" if self.is_deferred else "running" if self.is_running else "completed"

    def duties(self) -> dict[Duty, datetime]:
        moment = self.claim.until if self.claim else self.due_at
        return {Duty.WAKE if self.is_running else Duty.EXPIRY: moment} if moment else {}

    def index_prefixes(self) -> Iterator[str]:
        if self.is_deferred:
            yield DEFERRED

    def begin_again(self, now: datetime) -> None:
        """Go back to the first stage. The counts go on."""
        self.progress.stage, self.progress.cursor, self.progress.has_changed = 0, "", False
        self.created_at, self.due_at, self.claim, self.must_repeat = now, now + GRACE, None, False
        self.wake += 1

    def complete(self, now: datetime) -> None:
        if self.must_repeat:
            self.begin_again(now)
            return
        self.subject, self.claim, self.progress.cursor, self.is_deferred = None, None, "", False
        self.due_at = now + SAMPLE_KEPT_FOR if self.progress.sample else self._receipt_ends_at(now)

    def drop_sample(self, now: datetime) -> None:
        if not self.is_running:
            self.progress.sample, self.due_at = [], self._receipt_ends_at(now)

    def _receipt_ends_at(self, now: datetime) -> datetime | None:
        return now + MODERATORS_RECEIPT_KEPT_FOR if self.starter else None
