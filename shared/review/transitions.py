"""The transitions that people cause: decisions, blocks, reports and appeals."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from shared.checks import blocklist
from shared.errors import Code, Refusal
from shared.records.keys import digest
from shared.uploads import claims, transitions
from shared.uploads.moderation import Moderation
from shared.uploads.record import (
    Appeal,
    PendingDecision,
    Report,
    Served,
    Status,
    Step,
    Upload,
)
from shared.uploads.transitions import Verdict

# More reports tell a moderator nothing new, and a row has a size limit.
MOST_OPEN_REPORTS = 100
MOST_PAST_REPORTERS = 1000
# The request itself has this long to note its decision against the bytes, before the sweep steps in.
PENDING_DECISION_GRACE = timedelta(seconds=10)

_DECIDABLE = (Status.PROCESSING, Status.REVIEW, Status.APPROVED, Status.REJECTED)


@dataclass(frozen=True)
class Decision:
    moderator: str
    verdict: Literal["approve", "reject", "block"]
    version: int
    note: str | None

    def verdict_on(self, upload: Upload) -> Verdict:
        """Return this decision as a verdict. The upload's findings stay."""
        moderation = (upload.moderation or Moderation(by="moderator")).model_copy(update={"by": "moderator"})
        harms = {finding.category for finding in moderation.findings if finding.action is None}
        # The reason why it waited for a person is not that person's reason.
        if self.verdict == "approve" or moderation.reason not in harms:
            moderation.reason = None
        action = {"approve": "approved", "reject": "rejected", "block": "blocked"}[self.verdict]
        status = Status.APPROVED if self.verdict == "approve" else Status.REJECTED
        return Verdict(status, moderation, Step(action=action, actor=self.moderator, note=self.note))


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


def note(upload: Upload, decision: Decision, now: datetime) -> None:
    """Do what every decision does besides its verdict. An approval dismisses the open reports."""
    check(upload, decision)
    # A block that is still pending must not be lost to a later decision.
    if not (upload.pending_decision and upload.pending_decision.verdict == "block"):
        upload.pending_decision = PendingDecision(
            sha256=str(upload.sha256),
            verdict=decision.verdict,
            moderator=decision.moderator,
            note=decision.note,
            at=now,
            due=now + PENDING_DECISION_GRACE,
        )
    if decision.verdict == "approve":
        dismissed = [report.reporter for report in upload.reports]
        upload.past_reporters = [*upload.past_reporters, *dismissed][-MOST_PAST_REPORTERS:]
        upload.reports = []


def reject(upload: Upload, decision: Decision, retention: timedelta, now: datetime) -> None:
    note(upload, decision, now)
    transitions.conclude(upload, decision.verdict_on(upload), None, retention, now)


def approve(upload: Upload, decision: Decision, served: Served, retention: timedelta, now: datetime) -> None:
    """Approve a file that has its served copy already."""
    note(upload, decision, now)
    transitions.conclude(upload, decision.verdict_on(upload), served, retention, now)


def approve_for_worker(upload: Upload, decision: Decision, now: datetime) -> None:
    """Approve a file that is too large to copy within a request, and leave the copying to a worker."""
    note(upload, decision, now)
    verdict = decision.verdict_on(upload)
    upload.moderation, upload.claim = verdict.moderation, None
    if upload.original:
        upload.original.kept_until = None
    transitions.move(upload, Status.PROCESSING, verdict.step, now)
    transitions.open_work(upload, now)


def block(upload: Upload, moderator: str | None, retention: timedelta, now: datetime) -> None:
    """Take down a copy of blocked bytes, and displace whoever is about to serve one."""
    upload.claim = None
    if upload.status is Status.PROCESSING and upload.original is None:
        # A rejection keeps its original as evidence. The next worker seals one, and then finds the block.
        upload.sha256 = None
        claims.wake_after(upload, timedelta(), now)
    elif upload.status in (Status.PROCESSING, Status.REVIEW, Status.APPROVED):
        moderation = Moderation(by="blocklist", reason=blocklist.MATCH.category, findings=[blocklist.MATCH])
        verdict = Verdict(Status.REJECTED, moderation, Step(action="blocked_copy", actor=moderator))
        transitions.conclude(upload, verdict, None, retention, now)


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


def _evidence_gone() -> Refusal:
    return Refusal(
        Code.WRONG_STATUS, "The time for keeping this rejected file has passed, and it was removed."
    )
