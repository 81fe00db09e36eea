"""What the world outside the app did and saw. The checks compare it with what storage holds."""

import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]


@dataclass
class Sent:
    """An upload whose creation was acknowledged."""

    owner: str
    idempotency_key: str
    # The SHA-256 of each file that was sent for it.
    hashes: set[str] = field(default_factory=set)
    # The error that the sender has earned, such as by declaring a wrong size.
    earned: str | None = None
    at: float = field(default_factory=time.time)
    # Set if it is in a space that is then erased.
    space: str | None = None


@dataclass
class Draft:
    """A document as it was PUT: `prose[0]`, `addresses[0]`, `prose[1]` and so on."""

    prose: list[str]
    addresses: list[str]
    visibility: str

    def text(self, addresses: list[str] | None = None) -> str:
        links = [*(self.addresses if addresses is None else addresses), ""]
        return "".join(words + link for words, link in zip(self.prose, links, strict=True))


@dataclass
class Seen:
    """A file's mark (see `specimens.mark_of`), and when someone came across it."""

    mark: str
    at: float = field(default_factory=time.monotonic)


@dataclass
class Event:
    # The user whose WebSocket it came by, or `webhook`.
    listener: str
    type: str
    audience: str
    data: Json


@dataclass(frozen=True)
class State:
    upload_id: str
    version: int
    status: str


@dataclass(frozen=True)
class DecisionSent:
    """A decision that was not refused, or whose first try may have counted."""

    upload_id: str
    # The SHA-256 of each file that this upload may be.
    hashes: frozenset[str]
    # `approve`, `reject` or `block`.
    verdict: str


@dataclass(frozen=True)
class FilledQuota:
    """One owner has sent files until some were refused, and none was deleted or rejected by the site."""

    accepted_bytes: int
    refused_sizes: list[int]


@dataclass(frozen=True)
class UsedUpHour:
    owner: str
    # Whether an upload was refused while no check was left.
    was_refused: bool
    checks_left: int
    # The calls that were then paid for a file that needs more than are left, and that file's status.
    calls: int
    status: str


@dataclass(frozen=True)
class TextCheck:
    text: str
    deserved: str
    verdict: str


@dataclass
class Ledger:
    # Of every file made, by mark: the severity of its test card, or 0.
    severities: dict[str, int] = field(default_factory=dict)
    # The marks of files that Content Safety cannot read.
    unscannable: set[str] = field(default_factory=set)
    # The SHA-256 of the file at each address that can be imported.
    linked: dict[str, str] = field(default_factory=dict)
    uploads: dict[str, Sent] = field(default_factory=dict)
    # By owner and key: the last acknowledged PUT, or None after a DELETE.
    documents: dict[tuple[str, str], Draft | None] = field(default_factory=dict)

    # What Content Safety passed, in an answer that was complete and reached the app.
    passed: list[Seen] = field(default_factory=list)
    # By mark: the texts that reached the second classifier.
    second_opinions: Counter[str] = field(default_factory=Counter)
    # By upload: when a moderator first sent an approval that may have counted.
    approvals: dict[str, float] = field(default_factory=dict)
    decisions_sent: list[DecisionSent] = field(default_factory=list)
    downloads: list[tuple[str, Seen]] = field(default_factory=list)
    # The uploads of which a download had hidden metadata.
    revealing_downloads: list[str] = field(default_factory=list)

    # Acknowledged acts of people.
    decisions: list[State] = field(default_factory=list)
    deletions: set[str] = field(default_factory=set)
    blocked_hashes: set[str] = field(default_factory=set)
    erased_owners: set[str] = field(default_factory=set)
    erased_spaces: set[str] = field(default_factory=set)
    # By upload with `discard_after`: whether its owner has kept it.
    drafts: dict[str, bool] = field(default_factory=dict)
    # Uploads that a site moderator took down while they were being forwarded, and never restored.
    taken_down: set[str] = field(default_factory=set)
    # The marks of held files that only a space's moderator may have approved, and what outsiders downloaded.
    approved_in_space: set[str] = field(default_factory=set)
    seen_outside: list[tuple[str, Seen]] = field(default_factory=list)
    # The marks of files that were sent, moved or forwarded to the space that lets nothing in.
    sent_to_strict_space: set[str] = field(default_factory=set)
    # Forwarded copies that could be downloaded once their source's takedown was acknowledged.
    surviving_copies: list[str] = field(default_factory=list)
    filled_quotas: list[FilledQuota] = field(default_factory=list)
    # The act, and the upload whose earlier URL still worked once the act was acknowledged.
    surviving_urls: list[tuple[str, str]] = field(default_factory=list)

    # By owner: whether their suspension still stands, and whether the takedown of their files was undone.
    suspensions: dict[str, bool] = field(default_factory=dict)
    owner_takedowns: dict[str, bool] = field(default_factory=dict)
    # Uploads that were under way or created once their owner's suspension was answered, with their status.
    despite_suspension: list[tuple[str, str]] = field(default_factory=list)
    # Uploads that could be downloaded after a completed takedown of an owner, or after all their reports.
    outlived_takedown: list[str] = field(default_factory=list)
    outlived_reports: list[str] = field(default_factory=list)
    # Uploads whose original an admin could not download during a legal hold.
    lost_under_hold: list[str] = field(default_factory=list)
    # By harmless upload: the reason for which a new word or many reports must hold it in the end.
    held_later: dict[str, str] = field(default_factory=dict)
    # Those that moderators have added to the site's list.
    words: set[str] = field(default_factory=set)
    text_checks: list[TextCheck] = field(default_factory=list)
    used_up_hours: list[UsedUpHour] = field(default_factory=list)

    # Uploads of a blocked picture that was saved again.
    edited_copies: set[str] = field(default_factory=set)
    # Photos that had no verdict until another user's costly file was stopped.
    held_up: list[str] = field(default_factory=list)

    # Since the present release took over: the classifiers' calls that were answered, and so would be billed,
    # and those that the app sent whole but that never reached a classifier.
    paid_calls: int = 0
    swallowed_calls: int = 0

    # The users whose WebSocket is connected.
    listening: set[str] = field(default_factory=set)
    answers: set[State] = field(default_factory=set)
    events: list[Event] = field(default_factory=list)
    # Answers that the contract does not allow, and exceptions in the hosts' logs.
    surprises: list[str] = field(default_factory=list)

    faults: Counter[str] = field(default_factory=Counter)
    acts: Counter[str] = field(default_factory=Counter)
