"""The inputs that people change: rulings, reports and appeals. The caller then applies the verdict."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from shared.errors import Code, Refusal
from shared.uploads import space_cases, transitions
from shared.uploads.record import Upload
from shared.uploads.reports import pseudonym
from shared.uploads.rulings import REASONS, Ruling
from shared.uploads.sections import Appeal, Report, Step
from shared.uploads.states import Status

_DECIDABLE = (Status.PROCESSING, Status.REVIEW, Status.APPROVED, Status.REJECTED)
_ACTIONS = {"approve": "approved", "reject": "rejected", "block": "blocked"}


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
    reason: str | None = None
    message: str | None = None

    @property
    def approves(self) -> bool:
        return self.verdict == "approve"

    @property
    def step(self) -> Step:
        return Step(action=_ACTIONS[self.verdict], actor=self.moderator, note=self.note, space=self.space)


def check(upload: Upload, decision: Decision) -> None:
    oldest_version = upload.version - (0 if decision.approves else upload.versions_by_owner)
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
    categories = (each.category for each in upload.evidence.findings if each.action is None)
    if decision.reason not in (None, *REASONS, *categories):
        detail = f"reason: choose from {', '.join(REASONS)}, or a category that was found in this file."
        raise Refusal(Code.INVALID_REQUEST, detail)


def _check_for_space(upload: Upload, space: str) -> None:
    if upload.moderated_in != space:
        raise Refusal(Code.STALE_VERSION, "The upload has left the space.")
    if upload.status is Status.PROCESSING:
        raise transitions.wrong_status(upload, "be decided by a space's moderator until it has been checked")
    if space_cases.is_for_the_site(upload):
        raise for_the_site()


def for_the_site() -> Refusal:
    return Refusal(Code.FORBIDDEN, "Only a moderator of the whole site may decide this upload.")


def rule(upload: Upload, decision: Decision, now: datetime) -> None:
    """Add a decision to the upload's rulings. It answers the reports that its moderator may answer."""
    check(upload, decision)
    ruling = Ruling(
        approves=decision.approves,
        scope="site" if decision.space is None else "space",
        space=upload.place.posted_in,
        at=now,
        is_provisional=decision.approves,
    )
    if not decision.approves:
        earlier = None if decision.reason else upload.rulings.rejection
        ruling.reason = decision.reason or _reason_for_rejecting(upload)
        ruling.message = decision.message or (earlier.message if earlier else None)
        ruling.view = upload.verdict.view if upload.verdict else None
    transitions.rule(upload, ruling)
    upload.was_deleted_while_held = False
    if decision.space is None or answers_reports_for_space(upload, decision.moderator):
        reports = upload.reports
        if decision.approves:
            unseen = 0 if decision.revision is None else max(0, upload.revision - decision.revision)
            reports.dismissed = reports.upheld = max(reports.dismissed, reports.made - unseen)
        else:
            reports.upheld = reports.made


def answers_reports_for_space(upload: Upload, moderator: str) -> bool:
    """Anyone may be able to found a space, so its moderators cannot close a case against themselves."""
    return space_cases.has_own_reports(upload) and moderator != upload.owner


def _reason_for_rejecting(upload: Upload) -> str:
    """Return the reason that has kept the file back, if one has."""
    verdict, appeal = upload.verdict, upload.open_appeal
    held_for = verdict.reason if verdict and verdict.status is not Status.APPROVED else None
    return (appeal.rejected_for if appeal else held_for) or "other"


def check_reportable(upload: Upload) -> None:
    if upload.status is not Status.APPROVED:
        raise transitions.wrong_status(upload, "be reported")


def report(upload: Upload, reporter: str, reason: str, now: datetime, category: str | None = None) -> None:
    check_reportable(upload)
    if not upload.reports.open:
        upload.reports.made_in = None
    elif not space_cases.has_own_reports(upload):
        upload.reports.made_in = ""
    upload.reports.made += 1
    upload.reports.new.append(
        Report(
            reporter=pseudonym(upload, reporter),
            reason=reason,
            category=category,
            at=now,
            revision=upload.revision,
        )
    )


def appeal(upload: Upload, message: str, now: datetime) -> None:
    if upload.appeal or upload.was_appealed_before:
        raise Refusal(Code.WRONG_STATUS, "This file has been appealed before, and can be only once.")
    if upload.status is not Status.REJECTED or upload.verdict is None:
        raise transitions.wrong_status(upload, "be appealed")
    if upload.original is None:
        raise _evidence_gone()
    upload.appeal = Appeal(message=message, at=now, rejected_for=upload.verdict.reason)


def _evidence_gone() -> Refusal:
    return Refusal(
        Code.WRONG_STATUS, "The time for keeping this rejected file has passed, and it was removed."
    )
