"""The transitions that people cause: decisions, blocks, reports and appeals."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from shared.checks import blocklist
from shared.errors import Code, FaultCode, Refusal
from shared.policy.spaces import as_elsewhere
from shared.uploads import claims, space_cases, transitions
from shared.uploads.moderation import Clearance, Moderation
from shared.uploads.record import Status, Upload
from shared.uploads.reports import pseudonym
from shared.uploads.sections import Appeal, PendingDecision, Report, Served, Step
from shared.uploads.transitions import Verdict

# The request itself has this long to note its decision against the bytes, before the sweep steps in.
PENDING_DECISION_GRACE = timedelta(seconds=10)

_DECIDABLE = (Status.PROCESSING, Status.REVIEW, Status.APPROVED, Status.REJECTED)


@dataclass(frozen=True)
class Decision:
    moderator: str
    verdict: Literal["approve", "reject", "block"]
    version: int
    note: str | None
    revision: int | None = None
    """The upload's revision as the moderator saw it. None stands for the latest."""
    space: str | None = None
    """Set if the moderator is a space's, and not the site's."""

    def verdict_on(self, upload: Upload) -> Verdict:
        """Return this decision as a verdict. The upload's findings stay."""
        known = upload.moderation or Moderation(by="moderator")
        of_site = known.in_space.site if known.in_space else known
        in_space = self.space and (known.in_space or as_elsewhere(upload.status, known, self.space))
        moderation = of_site.model_copy(update={"by": "moderator", "in_space": in_space})
        harms = {finding.category for finding in moderation.findings if finding.action is None}
        # The reason why it waited for a person is not that person's reason.
        if self.verdict != "approve" and upload.open_appeal:
            moderation.reason = upload.open_appeal.rejected_for
        elif self.verdict == "approve" or moderation.reason not in harms:
            moderation.reason = None
        action = {"approve": "approved", "reject": "rejected", "block": "blocked"}[self.verdict]
        status = Status.APPROVED if self.verdict == "approve" else Status.REJECTED
        return Verdict(status, moderation, Step(action=action, actor=self.moderator, note=self.note))


def check(upload: Upload, decision: Decision) -> None:
    oldest_version = upload.version - (0 if decision.verdict == "approve" else upload.versions_by_owner)
    if not oldest_version <= decision.version <= upload.version:
        raise Refusal(
            Code.STALE_VERSION,
            f"The decision is about version {decision.version}, and the upload is at {upload.version}.",
        )
    if upload.status not in _DECIDABLE and not (upload.status is Status.DELETED and upload.original):
        raise transitions.wrong_status(upload, "be decided")
    if upload.status is Status.PROCESSING and upload.original is None:
        raise Refusal(Code.WRONG_STATUS, "This upload's bytes are not sealed yet. Try again in a moment.")
    if upload.original is None:
        raise _evidence_gone()
    if decision.space is not None:
        _check_for_space(upload, decision.space)


def _check_for_space(upload: Upload, space: str) -> None:
    if upload.moderated_in != space:
        raise Refusal(Code.STALE_VERSION, "The upload has left the space.")
    if upload.status is Status.PROCESSING:
        raise transitions.wrong_status(upload, "be decided by a space's moderator until it has been checked")
    if space_cases.is_for_the_site(upload):
        raise for_the_site()


def for_the_site() -> Refusal:
    return Refusal(Code.FORBIDDEN, "Only a moderator of the whole site may decide this upload.")


def note(upload: Upload, decision: Decision, now: datetime) -> None:
    """Do what every decision does besides its verdict. An approval dismisses the reports that were seen."""
    check(upload, decision)
    # A block that is still pending must not be lost to a later decision.
    is_blocking = upload.pending_decision and upload.pending_decision.verdict == "block"
    # What a space's moderator thinks of these bytes says nothing about them anywhere else.
    if decision.space is None and not is_blocking:
        known = upload.moderation or Moderation(by="moderator")
        clearance = Clearance(findings=known.findings, coverage=known.coverage)
        upload.pending_decision = PendingDecision(
            sha256=str(upload.sha256),
            copy_sha256=upload.original.copy_sha256 if upload.original else None,
            verdict=decision.verdict,
            clearance=clearance if decision.verdict == "approve" else None,
            moderator=decision.moderator,
            note=decision.note,
            at=now,
            due=now + PENDING_DECISION_GRACE,
        )
    if decision.verdict == "approve" and (decision.space is None or space_cases.has_own_reports(upload)):
        unseen = 0 if decision.revision is None else max(0, upload.revision - decision.revision)
        upload.reports.dismissed = max(upload.reports.dismissed, upload.reports.made - unseen)


def close_deleted(upload: Upload, decision: Decision, now: datetime) -> None:
    """Close the case of a file that its owner has deleted. It stays deleted, and its evidence is kept."""
    earlier = upload.pending_decision
    note(upload, decision, now)
    if decision.verdict == "approve":
        # Dismissing the case of a file that nobody can see approves no bytes.
        upload.pending_decision = earlier
    verdict = decision.verdict_on(upload)
    upload.moderation = verdict.moderation
    # A space's moderator leaves reports that were made elsewhere to the site.
    leaves_reports = decision.verdict == "approve" or (
        decision.space and not space_cases.has_own_reports(upload)
    )
    upload.deleted_with_open_case &= bool(leaves_reports) and upload.reports.open > 0
    transitions.move(upload, Status.DELETED, verdict.step, now)


def reject(upload: Upload, decision: Decision, retention: timedelta, now: datetime) -> None:
    if upload.status is Status.DELETED:
        close_deleted(upload, decision, now)
    else:
        note(upload, decision, now)
        transitions.conclude(upload, decision.verdict_on(upload), None, retention, now)


def approve(upload: Upload, decision: Decision, served: Served, retention: timedelta, now: datetime) -> None:
    """Approve a file that has its served copy already."""
    note(upload, decision, now)
    transitions.conclude(upload, decision.verdict_on(upload), served, retention, now)


def approve_for_worker(upload: Upload, decision: Decision, now: datetime) -> None:
    """Approve a file that is too large to copy within a request, and leave the copying to a worker."""
    note(upload, decision, now)
    transitions.publish_later(upload, decision.verdict_on(upload), now)


def block(upload: Upload, moderator: str | None, retention: timedelta, now: datetime) -> None:
    """Take down a copy of blocked bytes, and displace whoever is about to serve one."""
    upload.claim = None
    if upload.is_being_forwarded:
        transitions.fail(upload, FaultCode.SOURCE_WITHDRAWN, transitions.SOURCE_WITHDRAWN, now)
    elif upload.status is Status.PROCESSING and upload.original is None:
        # A rejection keeps its original as evidence. The next worker seals one, and then finds the block.
        upload.sha256 = None
        claims.wake_after(upload, timedelta(), now)
    elif upload.status in (Status.PROCESSING, Status.REVIEW, Status.APPROVED):
        moderation = Moderation(by="blocklist", reason=blocklist.MATCH.category, findings=[blocklist.MATCH])
        verdict = Verdict(Status.REJECTED, moderation, Step(action="blocked_copy", actor=moderator))
        transitions.conclude(upload, verdict, None, retention, now)


def take_down_copy(upload: Upload, moderator: str, retention: timedelta, now: datetime) -> None:
    """Take down a forwarded copy of a file that a site moderator has rejected."""
    if upload.is_being_forwarded:
        transitions.fail(upload, FaultCode.SOURCE_WITHDRAWN, transitions.SOURCE_WITHDRAWN, now)
    elif upload.may_be_served:
        changes = {"by": "moderator", "reason": None, "in_space": None}
        moderation = (upload.moderation or Moderation(by="moderator")).model_copy(update=changes)
        verdict = Verdict(Status.REJECTED, moderation, Step(action="rejected_copy", actor=moderator))
        transitions.conclude(upload, verdict, None, retention, now)


def check_reportable(upload: Upload) -> None:
    if upload.status is not Status.APPROVED:
        raise transitions.wrong_status(upload, "be reported")


def report(upload: Upload, reporter: str, reason: str, now: datetime) -> None:
    check_reportable(upload)
    if not upload.reports.open:
        upload.reports.made_in = None
    elif not space_cases.has_own_reports(upload):
        upload.reports.made_in = ""
    upload.reports.made += 1
    upload.reports.new.append(
        Report(reporter=pseudonym(upload, reporter), reason=reason, at=now, revision=upload.revision)
    )


def appeal(upload: Upload, message: str, now: datetime) -> None:
    if upload.appeal:
        raise Refusal(Code.WRONG_STATUS, "This upload has been appealed before, and can be only once.")
    if upload.status is not Status.REJECTED or upload.moderation is None:
        raise transitions.wrong_status(upload, "be appealed")
    if upload.original is None:
        raise _evidence_gone()
    upload.appeal = Appeal(message=message, at=now, rejected_for=upload.moderation.reason)
    upload.moderation.by, upload.moderation.reason = "policy", "appealed"
    upload.original.kept_until = None
    transitions.move(upload, Status.REVIEW, Step(action="appealed", actor=upload.owner, note=message), now)


def _evidence_gone() -> Refusal:
    return Refusal(
        Code.WRONG_STATUS, "The time for keeping this rejected file has passed, and it was removed."
    )
