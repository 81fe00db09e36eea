"""The record of an upload: the only truth about it. `transitions.py` and `claims.py` change it."""

from collections.abc import Iterator
from datetime import datetime
from enum import StrEnum
from typing import Any, ClassVar, NamedTuple

from pydantic import Field

from shared.errors import FaultCode
from shared.events.outbox import OutboxRecord
from shared.records import keys
from shared.records.lease import Claimable
from shared.resources import Container, Queue
from shared.sizes import VariantSize
from shared.uploads import indexes
from shared.uploads.moderation import Moderation
from shared.uploads.origin import Origin
from shared.uploads.sections import (
    Appeal,
    Fault,
    Forward,
    Original,
    PendingDecision,
    Reports,
    Retired,
    Served,
    Step,
    Transfer,
    Work,
)


class Status(StrEnum):
    PENDING = "pending"
    UPLOADING = "uploading"
    PAUSED = "paused"
    PROCESSING = "processing"
    APPROVED = "approved"
    REVIEW = "review"
    REJECTED = "rejected"
    FAILED = "failed"
    DELETED = "deleted"


UNFINISHED = frozenset({Status.PENDING, Status.UPLOADING, Status.PAUSED})
OUTCOMES = frozenset({Status.APPROVED, Status.REVIEW, Status.REJECTED, Status.FAILED})


class Visibility(StrEnum):
    PRIVATE = "private"
    SPACE = "space"
    PUBLIC = "public"


class Place(NamedTuple):
    """Who may see a file."""

    space: str | None
    visibility: Visibility

    @property
    def posted_in(self) -> str | None:
        """The space that lists the file once it is approved, and whose policy applies to it."""
        return None if self.visibility is Visibility.PRIVATE else self.space


class Upload(OutboxRecord, Claimable):
    """The token of a claim on an upload is also the generation under which its holder writes blobs."""

    kind: ClassVar[str] = "upload"

    status: Status = Status.PENDING
    space: str | None = None
    visibility: Visibility
    name: str | None = None
    metadata: dict[str, Any] | None = None
    # Unknown for an import until it is downloaded.
    size: int | None = None
    # Of the original. Before the seal, of the bytes that the holder of the claim is about to seal.
    sha256: str | None = None
    created_at: datetime
    updated_at: datetime
    step: Step = Step(action="created")
    # How many of the latest versions the owner has made, by sharing or deleting. They stall no rejection.
    versions_by_owner: int = 0

    # Exactly one of these says where the bytes come from.
    transfer: Transfer | None = None
    origin: Origin | None = None
    forward: Forward | None = None

    # The sizes that were asked for, as they were defined then.
    variants: dict[str, VariantSize] = Field(default_factory=dict)
    discard_at: datetime | None = None
    # Whether it counts towards its owner's CHECKS_PER_HOUR.
    is_metered: bool = False
    is_trusted: bool = False
    was_forwarded: bool = False

    work: Work = Work()
    original: Original | None = None
    served: Served | None = None
    retired: list[Retired] = Field(default_factory=list)

    moderation: Moderation | None = None
    error: Fault | None = None
    reports: Reports = Reports()
    appeal: Appeal | None = None
    listed_for_review_at: datetime | None = None
    deleted_with_open_case: bool = False
    pending_decision: PendingDecision | None = None
    # Nothing of the owner is left, and the record goes when its last duty is done.
    erased: bool = False

    @property
    def awaits_client(self) -> bool:
        return self.status in UNFINISHED and self.origin is None

    @property
    def awaits_worker(self) -> bool:
        return self.status is Status.PROCESSING or (self.status is Status.PENDING and self.origin is not None)

    @property
    def awaits_moderator(self) -> bool:
        if self.status is Status.DELETED:
            return self.deleted_with_open_case and self.original is not None
        return self.status is Status.REVIEW or (self.status is Status.APPROVED and self.reports.open > 0)

    @property
    def revision(self) -> int:
        """Rises with each report, and with the appeal."""
        return self.reports.made + (self.appeal is not None)

    @property
    def open_appeal(self) -> Appeal | None:
        return self.appeal if self.moderation and self.moderation.reason == "appealed" else None

    @property
    def can_appeal(self) -> bool:
        return self.status is Status.REJECTED and self.original is not None and self.appeal is None

    @property
    def hashes(self) -> set[str]:
        """The SHA-256 of the original, and of its served copy if that differs."""
        return {each for each in (self.sha256, self.original and self.original.copy_sha256) if each}

    @property
    def is_being_published(self) -> bool:
        """Whether the file is approved already, and a worker has only its copies to make."""
        by_moderator = self.moderation is not None and self.moderation.by == "moderator"
        return self.awaits_worker and (by_moderator or self.work.is_approved)

    @property
    def is_being_forwarded(self) -> bool:
        return self.awaits_worker and self.forward is not None and self.original is None

    @property
    def ancestors(self) -> list[str]:
        return self.forward.ancestors if self.forward else []

    @property
    def may_be_served(self) -> bool:
        """Whether it is served, or could come to be with no site moderator's decision."""
        by_space = (
            self.status is Status.REJECTED and self.original and self.moderation and self.moderation.in_space
        )
        return bool(by_space) or self.status in (Status.PROCESSING, Status.REVIEW, Status.APPROVED)

    @property
    def changes_soon(self) -> bool:
        return self.status in (Status.PENDING, Status.PROCESSING)

    @property
    def can_retry(self) -> bool:
        return self.error is not None and self.error.code is FaultCode.PROCESSING_FAILED

    @property
    def needs_incoming(self) -> bool:
        """Whether the blob in `incoming` is, or may become, the only copy."""
        return self.original is None and (self.awaits_client or self.awaits_worker or self.can_retry)

    @property
    def queue(self) -> Queue:
        if self.work.is_heavy:
            return Queue.HEAVY
        return Queue.IMPORTS if self.origin else Queue.MODERATION

    @property
    def charge(self) -> int:
        """The bytes that count against the owner's quota. Evidence does not."""
        freed = self.status in (Status.REJECTED, Status.FAILED, Status.DELETED) and not self.can_retry
        return 0 if freed else self.size or 0

    @property
    def place(self) -> Place:
        return Place(self.space, self.visibility)

    @property
    def shown_in_space(self) -> str | None:
        return self.place.posted_in if self.status is Status.APPROVED else None

    @property
    def moderated_in(self) -> str | None:
        """The space whose moderators may see the file."""
        return self.space if self.visibility is Visibility.SPACE else None

    def generations(self) -> set[tuple[Container, str]]:
        """Return where this upload's blobs are, or may be being written."""
        held = []
        if self.claim:
            held += [(Container.ORIGINALS, self.claim.token), (Container.SERVED, self.claim.token)]
        if self.original:
            held.append((Container.ORIGINALS, self.original.generation))
        if self.original and self.original.preview:
            held.append((Container.ORIGINALS, self.original.preview.generation))
        if self.served:
            held.append((Container.SERVED, self.served.generation))
        return set(held)

    def index_prefixes(self) -> Iterator[str]:
        if self.erased:
            return
        newest = f"{keys.newest_first(self.created_at)}."
        yield indexes.with_status(self.owner, self.status) + newest
        if self.status is not Status.DELETED:
            yield indexes.owned_by(self.owner) + newest
        if self.awaits_client:
            yield indexes.open_for(self.owner)
        if (request := self.transfer or self.forward) and request.idempotency_key:
            yield indexes.created_with(self.owner, request.idempotency_key)
        if self.space is not None:
            yield indexes.naming_space(keys.digest(self.space))
        if self.forward and self.may_be_served:
            yield indexes.forwarded_from(self.ancestors)
        if self.shown_in_space is not None:
            yield indexes.in_space(self.shown_in_space) + newest
        if self.claim or self.status in (Status.PROCESSING, Status.REVIEW, Status.APPROVED):
            yield from map(indexes.live_copies, self.hashes)
        for space in {None, self.place.posted_in}:
            if self.status is Status.REJECTED and self.original and self.original.kept_until:
                yield f"{indexes.rejections(space)}{keys.newest_first(self.original.kept_until)}."
            if self.listed_for_review_at:
                yield f"{indexes.reviews(space)}{keys.oldest_first(self.listed_for_review_at)}."
        if self.awaits_worker and self.work.since:
            yield f"{indexes.WAITING}{keys.oldest_first(self.work.since)}."
        if self.can_retry:
            yield indexes.RETRYABLE
        if self.origin:
            yield self.origin.index_prefix(
                Status.PENDING if self.awaits_worker else self.status, self.work.wake if self.error else 0
            )

    def duties(self) -> dict[str, datetime]:
        moments = {
            "wake": self.claim.until if self.claim else self.work.overdue_at,
            "incoming": self.transfer.check_at if self.transfer else None,
            "retired": min((generation.due for generation in self.retired), default=None),
            "evidence": self.original.kept_until if self.original else None,
            "discard": self.discard_at,
            "decision": self.pending_decision.due if self.pending_decision else None,
        }
        duties = super().duties() | {duty: moment for duty, moment in moments.items() if moment}
        return {"forget": self.updated_at} if self.erased and not duties else duties
