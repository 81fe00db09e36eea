"""The record of a job: what it does, to what, and how far it has come."""

from datetime import datetime, timedelta
from enum import StrEnum, auto
from typing import Any, ClassVar, Self

from pydantic import BaseModel, Field

from shared.records.lease import Claimable
from shared.records.record import Duty, Stored

# Whoever has made or woken a job has this long to claim it, before the sweep steps in.
GRACE = timedelta(seconds=30)
MOST_IDS_IN_SAMPLE = 20
# The ids of erased uploads must not be kept for good.
SAMPLE_KEPT_FOR = timedelta(hours=1)


class JobKind(StrEnum):
    DECISION = auto()
    DOCUMENT_REMOVAL = auto()
    ERASURE = auto()
    MIGRATION = auto()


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
    progress: Progress = Progress()
    created_at: datetime
    # When the sweep wakes a running job, or drops the sample of a completed one.
    due_at: datetime | None = None
    # A message with another number is dropped.
    wake: int = 0
    failures: int = 0

    @classmethod
    def new(cls, job_id: str, action: JobKind, subject: BaseModel, now: datetime) -> Self:
        fields = subject.model_dump(mode="json")
        return cls(id=job_id, action=action, subject=fields, created_at=now, due_at=now + GRACE)

    @property
    def is_running(self) -> bool:
        return self.subject is not None

    def duties(self) -> dict[Duty, datetime]:
        moment = self.claim.until if self.claim else self.due_at
        return {Duty.WAKE if self.is_running else Duty.EXPIRY: moment} if moment else {}

    def complete(self, now: datetime) -> None:
        self.subject, self.claim, self.progress.cursor = None, None, ""
        self.due_at = now + SAMPLE_KEPT_FOR if self.progress.sample else None

    def drop_sample(self, _: datetime) -> None:
        self.progress.sample, self.due_at = [], None
