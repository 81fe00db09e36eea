"""The sections of an upload's record, such as its transfer, its served copy and its reports."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from shared.errors import FaultCode
from shared.records.record import Stored
from shared.resources import Container

Delay = Literal["service_unavailable", "budget"]
Notice = Literal["unread", "read"]


class Transfer(Stored):
    """The client's part of an upload."""

    part_size: int
    declared_sha256: str | None = None
    declared_md5: str | None = None
    # Digests of the Idempotency-Key, and of the request that first used it.
    idempotency_key: str | None = None
    request_digest: str | None = None
    url_expires_at: datetime
    active_at: datetime
    # What the sweep last found in storage, so that arriving parts count as activity.
    bytes_seen: int = 0
    # When the sweep next looks for the blob. None once the upload no longer waits for its client.
    check_at: datetime | None = None
    # The admin who sends it in the owner's name.
    sender: str | None = None


class Forward(Stored):
    """Where a forwarded copy comes from."""

    # The upload that was first sent, then each copy of the one before. The last is this copy's source.
    ancestors: list[str]
    # How many of its lineage's takedowns were made before it, or have been applied to it.
    takedowns_seen: int = 0
    idempotency_key: str | None = None
    request_digest: str | None = None


class Work(Stored):
    """The worker's part. Only `wake` means anything while no work is open."""

    # A message with another number is dropped. 0 until the upload is first submitted.
    wake: int = 0
    # None while no work is open.
    since: datetime | None = None
    not_before: datetime | None = None
    # When the latest message was sent.
    queued_at: datetime | None = None
    overdue_at: datetime | None = None
    attempts: int = 0
    setbacks: int = 0
    reminders: int = 0
    # Why the verdict has been put off.
    delayed: Delay | None = None
    # While it waits for a limit, with no message in a queue: the day's budget when it was refused.
    waits_under_budget: int | None = None
    is_heavy: bool = False


class FirstCall(Stored):
    """The call for one picture that was reserved with the upload's bytes, which is all that a photo needs."""

    until: datetime
    # The token of the one claim that may make it.
    claim: str | None = None


class Preview(Stored):
    """A converted copy for moderators, of a picture that browsers cannot all show."""

    generation: str
    content_type: str


class Original(Stored):
    generation: str
    content_type: str
    # Whether it is a picture that every browser shows.
    inline: bool
    preview: Preview | None = None
    # Whether its views are kept for moderators.
    has_views: bool = False
    # Set once the original is only evidence.
    kept_until: datetime | None = None


class Preserved(Stored):
    """An original that a legal hold keeps from being destroyed. Only an admin's export reads it."""

    generation: str
    name: str | None = None
    size: int | None = None
    sha256: str | None = None


class Served(Stored):
    generation: str
    content_type: str
    extension: str | None = None
    inline: bool
    size: int
    sha256: str | None = None
    # Whether it is known to hold no hidden metadata.
    is_stripped: bool = False
    width: int | None = None
    height: int | None = None
    duration: float | None = None
    is_animated: bool = False
    has_thumbnail: bool = False
    placeholder: str | None = None
    # The width and height of each variant that was made.
    variants: dict[str, tuple[int, int]] = Field(default_factory=dict)


class Retired(Stored):
    container: Container
    generation: str
    since: datetime
    due: datetime


class Fault(Stored):
    code: FaultCode
    message: str


class Report(Stored):
    reporter: str  # a digest
    reason: str
    category: str | None = None
    at: datetime
    revision: int


class Reports(Stored):
    """The count of an upload's reports. They are numbered from 1, and `reports.py` keeps each in a row."""

    made: int = 0
    # Those up to this number are dismissed.
    dismissed: int = 0
    # Those up to this number were answered by a rejection. Moderators still see them.
    upheld: int = 0
    # Set once the file has moved with reports open: the space whose moderators may see them, or "" for none.
    made_in: str | None = None
    # The reports that this write adds.
    new: list[Report] = Field(default_factory=list, exclude=True)

    @property
    def open(self) -> int:
        return self.made - self.dismissed

    @property
    def unanswered(self) -> int:
        return self.made - max(self.dismissed, self.upheld)


class Appeal(Stored):
    message: str
    at: datetime
    is_open: bool = True
    rejected_for: str | None = None


class Listing(Stored):
    """How an upload stands on one of the moderators' lists."""

    reason: str
    kind: str
    priority: int = 0
    # Whether its space's moderators have it on their list too.
    is_for_the_space: bool = False


class Step(Stored):
    """Why the version last rose. The store copies it into the history."""

    action: str
    actor: str | None = None
    note: str | None = None
    # Set if the actor is this space's moderator, and not the site's.
    space: str | None = None
