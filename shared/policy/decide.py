"""The policy: one pure function from what was found to a verdict."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from shared.checks import blocklist
from shared.formats.model import Coverage
from shared.policy.rules import Rules
from shared.settings import HARM_CATEGORIES
from shared.uploads.moderation import Clearance, Contents, Finding, Moderation, Views
from shared.uploads.record import Status
from shared.uploads.sections import Step
from shared.uploads.transitions import Verdict

# A row has a size limit, and more findings of one kind could change no later verdict.
FINDINGS_KEPT_OF_EACH_KIND = 5

_By = Literal["service", "blocklist", "policy"]
_BY_CHECK: dict[str, _By] = {"blocklist": "blocklist", "edited_copies": "blocklist", "words": "policy"}
_JUDGED = Step(action="judged")
_GRAVITY = {Status.APPROVED: 0, Status.REVIEW: 1, Status.REJECTED: 2}

SERVICE_UNAVAILABLE = Verdict(Status.REVIEW, Moderation(by="policy", reason="service_unavailable"), _JUDGED)


@dataclass
class Evidence:
    findings: Sequence[Finding] = ()
    views: Views = field(default_factory=Views)
    coverage: Coverage | None = None
    """None if the file was not decoded."""
    contents: Contents | None = None
    cause: str | None = None
    """Why the coverage falls short, where that is known."""
    rejected_before: bool = False
    """Whether a moderator has rejected the same bytes."""
    clearance: Clearance | None = None
    """What a moderator knew when approving the same bytes."""
    approval: Moderation | None = None
    """The approval that this upload has already, so that it only waits for its copies."""
    is_trusted: bool = False
    """Whether an admin has vouched for it, so that no classifier was asked."""

    @property
    def was_judged(self) -> bool:
        """Whether the checks have seen something, or there is nothing to see, as in a silent voice note."""
        may_be_blank = self.contents is not None and self.contents.kind in ("audio", "office", "archive")
        return self.views.checked > 0 or (may_be_blank and self.coverage is Coverage.COMPLETE)

    def is_new(self, finding: Finding) -> bool:
        """Return whether no moderator has approved these bytes in spite of such a finding."""
        return not (self.clearance and self.clearance.covers(finding))


class _Ground(NamedTuple):
    """One reason to give a file a status."""

    status: Status
    by: _By
    reason: str | None = None
    view: str | None = None


_APPROVED_BEFORE = _Ground(Status.APPROVED, "policy", "approved_before")


def decide(evidence: Evidence, rules: Rules) -> Verdict:
    """Return the gravest status that anything calls for. A moderator's approval yields only to a block."""
    if evidence.approval and blocklist.MATCH not in evidence.findings:
        return Verdict(Status.APPROVED, evidence.approval, Step(action="published"))
    findings = _gravest_first(evidence.findings, rules)
    ground = max(_grounds(evidence, findings, rules), key=lambda each: _GRAVITY[each.status])
    moderation = Moderation(
        by=ground.by,
        reason=ground.reason,
        view=ground.view,
        views=evidence.views,
        findings=findings,
        coverage=evidence.coverage,
        contents=evidence.contents,
        cause=evidence.cause,
    )
    return Verdict(ground.status, moderation, _JUDGED)


def _grounds(evidence: Evidence, findings: list[Finding], rules: Rules) -> Iterator[_Ground]:
    """Yield everything that calls for a status. Of two that call for the same, the first is the reason."""
    if evidence.rejected_before:
        yield _Ground(Status.REVIEW, "policy", "rejected_before")
    for finding in findings:
        if (status := rules.status_for(finding)) is not Status.APPROVED:
            ground = _Ground(status, _BY_CHECK.get(finding.check, "service"), finding.category, finding.view)
            yield ground if evidence.is_new(finding) else _APPROVED_BEFORE
    if evidence.contents and not rules.allows(evidence.contents):
        yield _Ground(
            Status.REJECTED, "policy", "unscannable" if rules.kinds_are_implied else "kind_not_allowed"
        )
    if evidence.is_trusted:
        # What cannot be decoded cannot be stripped either.
        is_damaged = evidence.coverage is Coverage.UNDECODABLE
        yield (
            _ground_in_coverage(evidence, rules)
            if is_damaged
            else _Ground(Status.APPROVED, "policy", "trusted")
        )
        return
    # These are not findings, so an earlier approval settles them if it covered as much of the file.
    is_cleared = evidence.clearance is not None and evidence.clearance.coverage is evidence.coverage
    for ground in _grounds_besides_findings(evidence, rules):
        yield _APPROVED_BEFORE if is_cleared and ground.status is not Status.APPROVED else ground


def _grounds_besides_findings(evidence: Evidence, rules: Rules) -> Iterator[_Ground]:
    if not rules.has_classifier:
        yield _Ground(Status.REVIEW, "policy", "held_for_review")
    unheard = evidence.contents.unheard if evidence.contents else None
    if unheard == "sound_file" and evidence.was_judged:
        # Before the coverage, so that an approval too says that nobody has heard the file.
        yield _Ground(rules.unheard_sound_file, "policy", "unchecked_sound")
    yield _ground_in_coverage(evidence, rules)
    if unheard:
        status = rules.unheard_soundtrack if unheard == "soundtrack" else rules.unheard_sound_file
        yield _Ground(status, "policy", "unchecked_sound")
    # A threshold of 0 takes in every judged file, with or without a finding.
    for category in HARM_CATEGORIES if evidence.was_judged else ():
        yield _Ground(rules.status_at(category, 0), "policy", "held_for_review")


def _ground_in_coverage(evidence: Evidence, rules: Rules) -> _Ground:
    # With no classifier a moderator judges every file, and so one that was decoded is not unscannable.
    was_judged = evidence.was_judged or not rules.has_classifier
    match evidence.coverage:
        case Coverage.COMPLETE if was_judged:
            return _Ground(Status.APPROVED, "service")
        case Coverage.SAMPLED if was_judged and rules.approves_sample_of(evidence.contents):
            return _Ground(Status.APPROVED, "service")
        case Coverage.SAMPLED if was_judged:
            return _Ground(Status.REVIEW, "policy", "partly_checked")
        case Coverage.PARTLY_CHECKED:
            return _Ground(Status.REVIEW, "policy", "partly_checked")
        case Coverage.UNDECODABLE:
            return _Ground(Status.REVIEW, "policy", "undecodable")
        case _:
            return _Ground(rules.unscannable, "policy", "unscannable")


def _gravest_first(findings: Sequence[Finding], rules: Rules) -> list[Finding]:
    def rank(finding: Finding) -> tuple[int, bool, int]:
        # A category of harm tells people more than a match on a list does.
        return _GRAVITY[rules.status_for(finding)], finding.action is None, finding.severity

    kept, counts = [], Counter[tuple[str, str]]()
    for finding in sorted(findings, key=rank, reverse=True):
        counts[kind := (finding.check, finding.category)] += 1
        if counts[kind] <= FINDINGS_KEPT_OF_EACH_KIND:
            kept.append(finding)
    return kept
