"""The record of an upload: the only truth about it. `transitions.py` and `claims.py` change it."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, ClassVar

from pydantic import Field

from shared.errors import FaultCode
from shared.events.outbox import OutboxRecord
from shared.records import keys
from shared.records.lease import Claimable
from shared.records.record import Duty
from shared.resources import Container, Queue
from shared.sizes import VariantSize
from shared.uploads import indexes
from shared.uploads.evidence import Evidence
from shared.uploads.origin import Origin, delayed_files_in, shared_files_in
from shared.uploads.rulings import Rulings
from shared.uploads.sections import (
    Appeal,
    Fault,
    FirstCall,
    Forward,
    Listing,
    Notice,
    Original,
    Preserved,
    Reports,
    Retired,
    Served,
    Step,
    Transfer,
    Work,
)
from shared.uploads.states import UNFINISHED, Place, Status, Visibility
from shared.uploads.verdict import Verdict

HIGHEST_PRIORITY = 999


def working_generation(token: str) -> str:
    """Return the generation of what a claim needs only while it lasts, and which is retired with it."""
    return f"{token}-working"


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
    # Of the original.
    sha256: str | None = None
    created_at: datetime
    updated_at: datetime
    # When its present audience could first see it.
    shared_at: datetime | None = None
    step: Step = Step(action="created")
    # How many of the latest versions the owner has made, by sharing or deleting. They stall no rejection.
    versions_by_owner: int = 0

    # One of these says where the bytes come from. A copy that was made for a document has the last two.
    transfer: Transfer | None = None
    origin: Origin | None = None
    forward: Forward | None = None

    # The sizes that were asked for, as they were defined then.
    variants: dict[str, VariantSize] = Field(default_factory=dict)
    # Whether its sender wants it served byte for byte.
    keeps_metadata: bool = False
    discard_at: datetime | None = None
    # Whether it counts towards its owner's CHECKS_PER_HOUR, and their share of the day's budget.
    is_metered: bool = False
    # The claim of that name in the owner's token, when they last created or moved it.
    quota_bytes: int | None = None
    first_call: FirstCall | None = None
    # Whether an admin has vouched for it in the place where it is.
    is_trusted: bool = False
    was_forwarded: bool = False
    # When the token that creates it was issued. Only the write that creates it needs to know.
    token_issued_at: float | None = Field(None, exclude=True)

    work: Work = Work()
    original: Original | None = None
    preserved: list[Preserved] = Field(default_factory=list)
    served: Served | None = None
    retired: list[Retired] = Field(default_factory=list)

    # What is known, and what follows from it. Only `verdicts/applying.py` derives the second from the first.
    evidence: Evidence = Evidence()
    rulings: Rulings = Rulings()
    reports: Reports = Reports()
    appeal: Appeal | None = None
    verdict: Verdict | None = None
    # Set when a verdict is taken back because a worker must find out more.
    had_verdict: bool = False
    # The status that the day's counts last noted for it.
    counted_as: Status | None = None
    notice: Notice | None = None

    error: Fault | None = None
    # Whether its owner has appealed another upload of the same bytes.
    was_appealed_before: bool = False
    listed_for_review_at: datetime | None = None
    review_listing: Listing | None = None
    rejected_at: datetime | None = None
    rejection_listing: Listing | None = None
    # Whether it was in review when it was deleted, and nobody has decided since.
    was_deleted_while_held: bool = False
    # It is hidden from everyone, and is erased once its owner's legal hold is lifted.
    awaits_erasure: bool = False
    # Nothing of the owner is left, and the record goes when its last duty is done.
    erased: bool = False

    @property
    def awaits_client(self) -> bool:
        return self.status in UNFINISHED and self.origin is None

    @property
    def awaits_outcome(self) -> bool:
        return self.status is Status.PROCESSING or (self.status is Status.PENDING and self.origin is not None)

    @property
    def awaits_worker(self) -> bool:
        """Whether work is open. For a file that has its outcome, it only makes views or extracts."""
        return self.work.since is not None

    @property
    def is_ready_for_worker(self) -> bool:
        """Whether work is open, and waits for no limit."""
        return self.awaits_worker and self.work.waits_under_budget is None

    @property
    def awaits_checks(self) -> bool:
        return self.awaits_outcome and not (self.evidence.is_checked or self.rulings.site_approval)

    @property
    def awaits_moderator(self) -> bool:
        is_held = self.status is Status.REVIEW or self.was_deleted_while_held
        return self.original is not None and (is_held or self.reports.unanswered > 0)

    @property
    def was_judged(self) -> bool:
        return self.verdict is not None or self.had_verdict

    @property
    def has_case(self) -> bool:
        """Whether a moderator may want to see its views."""
        return self.awaits_moderator or (self.status is Status.REJECTED and self.original is not None)

    @property
    def is_rejected_by_site(self) -> bool:
        return self.status is Status.REJECTED and bool(
            self.verdict and self.verdict.site_status is Status.REJECTED
        )

    @property
    def revision(self) -> int:
        """Rises with each report, and with the appeal."""
        return self.reports.made + (self.appeal is not None)

    @property
    def open_appeal(self) -> Appeal | None:
        return self.appeal if self.appeal and self.appeal.is_open else None

    @property
    def can_appeal(self) -> bool:
        is_used = self.appeal is not None or self.was_appealed_before
        return self.status is Status.REJECTED and self.original is not None and not is_used

    @property
    def hashes(self) -> list[str]:
        """The SHA-256 of the original, and then those of the other forms of the same file."""
        return list(dict.fromkeys(filter(None, (self.sha256, *self.evidence.hashes))))

    @property
    def is_being_forwarded(self) -> bool:
        return self.awaits_outcome and self.forward is not None and self.original is None

    @property
    def ancestors(self) -> list[str]:
        return self.forward.ancestors if self.forward else []

    @property
    def may_be_served(self) -> bool:
        """Whether a takedown must reach it. A site moderator's rejection spares that, until a claim."""
        is_gone = self.status is Status.DELETED or not (self.original or self.is_being_forwarded)
        return not is_gone and (
            self.claim is not None or not (self.rulings.is_final and self.is_rejected_by_site)
        )

    @property
    def changes_soon(self) -> bool:
        return self.status in (Status.PENDING, Status.PROCESSING)

    @property
    def can_retry(self) -> bool:
        return self.error is not None and self.error.code is FaultCode.PROCESSING_FAILED

    @property
    def needs_incoming(self) -> bool:
        """Whether the blob in `incoming` is, or may become, the only copy."""
        return self.original is None and (self.awaits_client or self.awaits_outcome or self.can_retry)

    @property
    def queue(self) -> Queue:
        if self.work.is_heavy:
            return Queue.HEAVY
        return Queue.IMPORTS if self.origin else Queue.MODERATION

    @property
    def charge(self) -> int:
        """The bytes that count against the owner's quota. A file that only a space keeps back does."""
        if self.status is Status.REJECTED:
            is_freed = self.is_rejected_by_site or self.original is None
        else:
            is_freed = self.status in (Status.FAILED, Status.DELETED) and not self.can_retry
        return 0 if is_freed else self.size or 0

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
        held = [(Container.ORIGINALS, each.generation) for each in self.preserved]
        if self.claim:
            held += [(Container.ORIGINALS, self.claim.token), (Container.SERVED, self.claim.token)]
        if self.claim and self.work.is_heavy:
            held.append((Container.ORIGINALS, working_generation(self.claim.token)))
        if self.original:
            held.append((Container.ORIGINALS, self.original.generation))
        if self.original and self.original.preview:
            held.append((Container.ORIGINALS, self.original.preview.generation))
        if self.evidence.extracts_generation:
            held.append((Container.ORIGINALS, self.evidence.extracts_generation))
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
        if self.status is not Status.DELETED and (space := self.place.posted_in) is not None:
            yield indexes.posted_by(self.owner, space) + newest
        if self.notice == "unread":
            yield indexes.unread_by(self.owner) + newest
        if self.preserved:
            yield indexes.preserved_for(keys.digest(self.owner))
        if self.awaits_client:
            yield indexes.open_for(self.owner)
        if (request := self.transfer or self.forward) and request.idempotency_key:
            yield indexes.created_with(self.owner, request.idempotency_key)
        if self.space is not None:
            yield indexes.naming_space(keys.digest(self.space))
        if self.shown_in_space is not None:
            yield indexes.in_space(self.shown_in_space) + newest
        if self.shown_in_space is not None and self.shared_at:
            yield f"{indexes.shared_in(self.shown_in_space)}{keys.newest_first(self.shared_at)}."
        if self.appeal and self.sha256:
            yield indexes.appealed(self.owner, self.sha256)
        yield from self._prefixes_for_takedowns()
        yield from self._prefixes_for_moderators()
        if (budget := self.work.waits_under_budget) is not None:
            yield indexes.OVER_LIMIT + indexes.under_budget(budget)
        elif self.awaits_outcome and self.work.since:
            yield f"{indexes.WAITING}{keys.oldest_first(self.work.since)}."
        if self.can_retry:
            yield indexes.RETRYABLE
        if self.origin:
            yield self.origin.index_prefix(
                Status.PENDING if self.awaits_outcome else self.status, self.work.wake if self.error else 0
            )
        if self.origin and self.visibility is not Visibility.PRIVATE and self.status is not Status.DELETED:
            yield shared_files_in(self.origin.series)
        if self.origin and self.work.delayed:
            yield f"{delayed_files_in(self.origin.series)}{self.work.delayed}."

    def _prefixes_for_takedowns(self) -> Iterator[str]:
        if self.may_be_served:
            yield from map(indexes.live_copies, self.hashes)
        if self.forward and self.may_be_served:
            yield indexes.forwarded_from(self.ancestors)
        if self.was_forwarded:
            yield indexes.sources_of(self.owner)
        for undo in self.rulings.undoable:
            yield indexes.taken_down_by(undo.takedown)

    def _prefixes_for_moderators(self) -> Iterator[str]:
        if self.verdict and self.verdict.status is Status.REJECTED and not self.awaits_erasure:
            yield indexes.rejected_of(self.owner)
        for space in {None, self.place.posted_in}:
            if self.rejected_at and (listing := self.rejection_listing):
                position = f"{keys.newest_first(self.rejected_at)}.{self._tags(listing)}."
                yield indexes.rejections(space) + position
            if self.listed_for_review_at and (listing := self.review_listing):
                position = f"{keys.oldest_first(self.listed_for_review_at)}.{self._tags(listing)}."
                rank = HIGHEST_PRIORITY - listing.priority
                yield indexes.reviews(space) + position
                yield f"{indexes.reviews_by_priority(space)}{rank:03}.{position}"

    def _tags(self, listing: Listing) -> str:
        return f"{listing.is_for_the_space:d}{indexes.tags(self.owner, listing.reason, listing.kind)}"

    def duties(self) -> dict[Duty, datetime]:
        moments = {
            Duty.WAKE: self.claim.until if self.claim else self.work.overdue_at,
            Duty.INCOMING: self.transfer.check_at if self.transfer else None,
            Duty.RETIRED: min((generation.due for generation in self.retired), default=None),
            Duty.EVIDENCE: self.original.kept_until if self.original else None,
            Duty.DISCARD: self.discard_at,
        }
        duties = super().duties() | {duty: moment for duty, moment in moments.items() if moment}
        return {Duty.FORGET: self.updated_at} if self.erased and not duties else duties
