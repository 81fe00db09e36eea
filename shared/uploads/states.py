"""The statuses of an upload, and the places that it can be in."""

from enum import StrEnum
from typing import NamedTuple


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
VERDICTS = frozenset({Status.APPROVED, Status.REVIEW, Status.REJECTED})
OUTCOMES = VERDICTS | {Status.FAILED}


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

    def has_readers_beyond(self, other: "Place") -> bool:
        """Return whether a file here is shown to someone new, or is listed in a new space."""
        becomes_public = self.visibility is Visibility.PUBLIC and other.visibility is not Visibility.PUBLIC
        return becomes_public or self.posted_in not in (None, other.posted_in)
