"""What people have decided about a file. A ruling never replaces the evidence."""

import secrets
from collections.abc import Mapping
from datetime import datetime
from typing import Literal, Self, get_args

from pydantic import Field

from shared.records.record import Stored
from shared.uploads.sections import Appeal

# A row has a size limit. An objection that is forgotten only holds the file again.
MOST_OBJECTIONS_REMEMBERED = 1000

By = Literal["service", "blocklist", "policy", "moderator"]
# What a person may give as the reason for a rejection, a suspension or a report.
Reason = Literal[
    "spam", "scam", "harassment", "privacy", "copyright", "illegal", "other",
    "hate", "self_harm", "sexual", "violence",
]  # fmt: skip
REASONS: tuple[str, ...] = get_args(Reason)
REPORTED = "reported"


class Ruling(Stored):
    id: str = Field(default_factory=lambda: secrets.token_hex(8))
    approves: bool
    scope: Literal["site", "space"] = "site"
    # The space in which the file was posted then.
    space: str | None = None
    at: datetime

    # What the owner is told of a rejection.
    by: By = "moderator"
    reason: str | None = None
    message: str | None = None
    view: str | None = None

    # What an approval has settled: the severity of each objection, by a digest that names nothing.
    seen: dict[str, int] = Field(default_factory=dict)
    # Until the file is served, an approval settles whatever is found, since the file may not be decoded yet.
    is_provisional: bool = False

    # Only in a precedent that approves: when earlier approvals saw what this one did not, and when the last
    # rejection before it was made.
    seen_earlier: dict[str, datetime] | None = None
    rejected_at: datetime | None = None

    def add_seen(self, objections: Mapping[str, int]) -> None:
        seen = self.seen | {key: max(severity, self.seen.get(key, 0)) for key, severity in objections.items()}
        self.seen = dict(list(seen.items())[-MOST_OBJECTIONS_REMEMBERED:])

    def as_precedent(self) -> Self:
        """Return what is kept against the file's bytes. That outlasts an erasure, so it names nothing."""
        unnamed = dict.fromkeys(("space", "reason", "message", "view"))
        return self.model_copy(update={**unnamed, "is_provisional": False})

    def after(self, earlier: "Ruling | None") -> "Ruling":
        """Return this approval with what an earlier one of the same upload has settled."""
        approval = self.model_copy()
        approval.add_seen(earlier.seen if earlier else {})
        return approval


class Undo(Stored):
    """What a takedown of an owner's files has replaced on one of them."""

    takedown: str
    rulings: "Rulings"
    appeal: Appeal | None = None
    reports_upheld: int = 0


class Rulings(Stored):
    """The rulings that stand on one upload."""

    site_approval: Ruling | None = None
    # The latest. One from an earlier space is still known by the file's hash.
    space_approval: Ruling | None = None
    # It stands wherever the file is moved.
    rejection: Ruling | None = None
    # The takedowns that nobody has decided after, the latest last.
    undoable: list[Undo] = Field(default_factory=list)

    @property
    def approvals(self) -> list[Ruling]:
        return [each for each in (self.site_approval, self.space_approval) if each]

    @property
    def is_rejected_by_site(self) -> bool:
        return self.rejection is not None and self.rejection.scope == "site"

    @property
    def is_final(self) -> bool:
        """Whether only a site moderator's approval can bring the file back."""
        return self.is_rejected_by_site and not self.undoable

    def end_provisional_approvals(self) -> None:
        """Limit each approval to what it has seen, since new rules may come before the work goes on."""
        for approval in self.approvals:
            approval.is_provisional = False

    def add(self, ruling: Ruling) -> None:
        self.rejection, self.undoable = None if ruling.approves else ruling, []
        if self.rejection:
            self.space_approval = None
            self.site_approval = None if ruling.scope == "site" else self.site_approval
        elif ruling.scope == "site":
            self.site_approval = ruling.after(self.site_approval)
        else:
            earlier = self.space_approval
            self.space_approval = ruling.after(earlier if earlier and earlier.space == ruling.space else None)
