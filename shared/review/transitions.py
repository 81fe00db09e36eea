"""The state machine's moves for people: decisions, blocks, reports and appeals."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from shared.errors import Code, Refusal
from shared.moderation.policy import BLOCKED
from shared.records.keys import digest
from shared.uploads import claims, transitions
from shared.uploads.record import (
    Appeal,
    Moderation,
    OwedRuling,
    Report,
    Served,
    Status,
    Step,
    Upload,
)

# More reports tell a moderator nothing new, and a row has a size limit.
MOST_OPEN_REPORTS = 100
MOST_PAST_REPORTERS = 1000
# The request itself has this long to note its ruling before the sweep steps in.
RULING_GRACE = timedelta(seconds=10)

_DECIDABLE = (Status.PROCESSING, Status.REVIEW, Status.APPROVED, Status.REJECTED)


@dataclass(frozen=True)
class Decision:
    moderator: str
    verdict: Literal["approve", "reject", "block"]
    version: int
    note: str | None

    def step(self) -> Step:
        action = {"approve": "approved", "reject": "rejected", "block": "blocked"}[self.verdict]
        return Step(action=action, actor=self.moderator, note=self.note)


def check(upload: Upload, decision: Decision) -> None:
    if upload.version != decision.version:
        raise Refusal(
            Code.STALE_VERSION,
            f"The decision is about version {decision.version}, and the upload is at {upload.version}.",
        )
    if upload.status not in _DECIDABLE:
        raise transitions.wrong_status(upload, "be decided")
    if upload.status is Status.PROCESSING and upload.original is None:
        raise Refusal(Code.WRONG_STATUS, "This upload's bytes are not sealed yet. Try again in a moment.")
    if upload.original is None:
        raise _evidence_gone()


def reject(upload: Upload, decision: Decision, retention: timedelta, now: datetime) -> None:
    check(upload, decision)
    moderation = _decided(upload, decision, now)
    claims.conclude(upload, Status.REJECTED, moderation, decision.step(), retention=retention, now=now)


def approve(upload: Upload, decision: Decision, served: Served, retention: timedelta, now: datetime) -> None:
    check(upload, decision)
    moderation = _decided(upload, decision, now)
    claims.conclude(
        upload, Status.APPROVED, moderation, decision.step(), served=served, retention=retention, now=now
    )


def approve_for_worker(upload: Upload, decision: Decision, now: datetime) -> None:
    """For a file too large to copy within a request."""
    check(upload, decision)
    upload.moderation, upload.claim = _decided(upload, decision, now), None
    if upload.original:
        upload.original.kept_until = None
    transitions.move(upload, Status.PROCESSING, decision.step(), now)
    transitions.open_work(upload, now)


def block(upload: Upload, moderator: str | None, retention: timedelta, now: datetime) -> None:
    """Takes down a copy of blocked bytes, and displaces whoever is about to serve one."""
    upload.claim = None
    if upload.status in (Status.PROCESSING, Status.REVIEW, Status.APPROVED):
        step = Step(action="blocked_copy", actor=moderator)
        claims.conclude(upload, BLOCKED.status, BLOCKED.moderation, step, retention=retention, now=now)


def report(upload: Upload, reporter: str, reason: str, now: datetime) -> None:
    if upload.status is not Status.APPROVED:
        raise transitions.wrong_status(upload, "be reported")
    # With the upload's id, so that one person's reports cannot be linked across uploads.
    pseudonym = digest(f"{upload.id} {reporter}")
    known = {*upload.past_reporters, *(earlier.reporter for earlier in upload.reports)}
    if pseudonym not in known and len(upload.reports) < MOST_OPEN_REPORTS:
        upload.reports.append(Report(reporter=pseudonym, reason=reason, at=now))


def appeal(upload: Upload, message: str, now: datetime) -> None:
    if upload.appeal:
        raise Refusal(Code.WRONG_STATUS, "This upload has been appealed before, and can be only once.")
    if upload.status is not Status.REJECTED or upload.moderation is None:
        raise transitions.wrong_status(upload, "be appealed")
    if upload.original is None:
        raise _evidence_gone()
    upload.appeal = Appeal(message=message, at=now)
    upload.moderation.by, upload.moderation.reason = "policy", "appealed"
    upload.original.kept_until = None
    transitions.move(upload, Status.REVIEW, Step(action="appealed", actor=upload.owner, note=message), now)


def _decided(upload: Upload, decision: Decision, now: datetime) -> Moderation:
    """Does what every decision does, and returns the moderation to show for it. The scores stay."""
    # A block that is still owed must not be lost to a later decision.
    if not (upload.owed_ruling and upload.owed_ruling.verdict == "block"):
        upload.owed_ruling = OwedRuling(
            sha256=str(upload.sha256),
            verdict=decision.verdict,
            moderator=decision.moderator,
            note=decision.note,
            at=now,
            due=now + RULING_GRACE,
        )
    moderation = (upload.moderation or Moderation(by="moderator")).model_copy(update={"by": "moderator"})
    # The reason why it waited for a person is not that person's reason.
    if decision.verdict == "approve" or moderation.reason not in (moderation.severities or {}):
        moderation.reason = None
    if decision.verdict == "approve":
        dismissed = [report.reporter for report in upload.reports]
        upload.past_reporters = [*upload.past_reporters, *dismissed][-MOST_PAST_REPORTERS:]
        upload.reports = []
    return moderation


def _evidence_gone() -> Refusal:
    return Refusal(
        Code.WRONG_STATUS, "The time for keeping this rejected file has passed, and it was removed."
    )
