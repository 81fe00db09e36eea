"""What the site and a space each have against a file, before any person's approval is counted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from shared.checks.edited_copies import SIMILAR
from shared.formats.model import Coverage
from shared.policy.facts import Facts
from shared.policy.rules import Rules
from shared.policy.spaces import threshold
from shared.records.keys import digest
from shared.settings import HARM_CATEGORIES, KINDS
from shared.uploads.evidence import Evidence, Finding
from shared.uploads.rulings import REPORTED, By, Ruling
from shared.uploads.states import Status

SPACE_POLICY, QR_CODE = "space_policy", "qr_code"
GRAVITY = {Status.APPROVED: 0, Status.REVIEW: 1, Status.REJECTED: 2}

_BY_CHECK: dict[str, By] = {"blocklist": "blocklist", "edited_copies": "blocklist", "words": "policy"}


@dataclass(frozen=True)
class Ground:
    """One reason to give a file a status."""

    status: Status
    by: By
    reason: str | None = None
    view: str | None = None
    cause: str | None = None
    key: str = ""
    """Names what a moderator must have seen, at this `severity` or more, for an approval to settle it."""
    severity: int = 0
    space: str | None = None
    """Set if it is a space's ground, and not the site's."""
    is_for_the_site: bool = False
    """Whether a space's moderators have no say over a file that this holds."""
    message: str | None = None


def key_of(*parts: object) -> str:
    """Return a digest, since an approval outlasts an erasure and so must not quote a file or a space."""
    return digest(" ".join(map(str, parts)))[:16]


def finding_key(finding: Finding) -> str:
    return key_of(finding.check, finding.category, finding.match)


def coverage_key(coverage: Coverage | None) -> str:
    return key_of("coverage", coverage)


def gravest_first(findings: Sequence[Finding], rules: Rules) -> list[Finding]:
    def rank(finding: Finding) -> tuple[int, bool, int]:
        # A category of harm tells people more than a match on a list does.
        return GRAVITY[rules.status_for(finding)], finding.action is None, finding.severity

    return sorted(findings, key=rank, reverse=True)


def site_grounds(facts: Facts, rules: Rules) -> Iterator[Ground]:
    """Yield everything that calls for a status. Of two that call for the same, the first is the reason."""
    evidence = facts.evidence
    for ruling in _rejections(facts, "site"):
        yield Ground(Status.REVIEW, "policy", "rejected_before", key=key_of(ruling.id), is_for_the_site=True)
    for finding in gravest_first([*evidence.findings, *facts.matches], rules):
        if (status := rules.status_for(finding)) is not Status.APPROVED:
            yield Ground(
                status,
                _BY_CHECK.get(finding.check, "service"),
                finding.category,
                finding.view,
                key=finding_key(finding),
                severity=finding.severity,
                is_for_the_site=finding.category == SIMILAR,
            )
    if evidence.kind and not rules.allows(evidence.kind):
        yield Ground(Status.REJECTED, "policy", "kind_not_allowed", key=key_of("kind"))
    if evidence.qr_code and rules.holds_qr_codes:
        yield Ground(Status.REVIEW, "policy", QR_CODE, evidence.qr_code, key=key_of(QR_CODE))
    if not evidence.is_checked:
        why = "service_unavailable" if evidence.was_unavailable else "partly_checked"
        yield Ground(Status.REVIEW, "policy", why, key=key_of("unchecked"), is_for_the_site=True)
        return
    # These are not findings, so an approval settles them if as much of the file was covered then.
    for status, reason in _shortfalls(evidence, rules):
        by: By = "policy" if reason else "service"
        yield Ground(status, by, reason, key=coverage_key(evidence.coverage))
    if evidence.cleaning_failure:
        cause = f"its hidden metadata could not be removed: {evidence.cleaning_failure}"
        yield Ground(Status.REVIEW, "policy", "undecodable", cause=cause, key=key_of("not cleaned"))


def reported_grounds(facts: Facts, rules: Rules) -> list[Ground]:
    """Return the ground that hides a much-reported file. It ends only when the reports are answered."""
    circumstances = facts.circumstances
    if not 0 < rules.hide_after_reports <= circumstances.reporters or facts.rulings.site_approval:
        return []
    return [Ground(Status.REVIEW, "policy", REPORTED, is_for_the_site=circumstances.was_reported_elsewhere)]


def _shortfalls(evidence: Evidence, rules: Rules) -> Iterator[tuple[Status, str | None]]:
    if evidence.is_trusted:
        # What cannot be decoded cannot be stripped either.
        is_damaged = evidence.coverage is Coverage.UNDECODABLE
        yield (Status.REVIEW, "undecodable") if is_damaged else (Status.APPROVED, "trusted")
        return
    if not rules.has_classifier:
        yield Status.REVIEW, "held_for_review"
    if (
        evidence.unheard == "sound_file"
        and evidence.was_judged
        and evidence.coverage is not Coverage.UNDECODABLE
    ):
        # Before the coverage, so that an approval too says that nobody has heard the file.
        yield rules.unheard_sound_file, "unchecked_sound"
    yield _shortfall_in_coverage(evidence, rules)
    if evidence.has_skipped_views:
        yield Status.REVIEW, "partly_checked"
    if evidence.unheard:
        is_soundtrack = evidence.unheard == "soundtrack"
        yield rules.unheard_soundtrack if is_soundtrack else rules.unheard_sound_file, "unchecked_sound"
    # A threshold of 0 takes in every judged file, with or without a finding.
    for category in HARM_CATEGORIES if evidence.was_judged else ():
        if (status := rules.status_at(category, 0)) is not Status.APPROVED:
            yield status, "held_for_review"


def _shortfall_in_coverage(evidence: Evidence, rules: Rules) -> tuple[Status, str | None]:
    match evidence.coverage:
        case Coverage.COMPLETE if evidence.was_judged:
            return Status.APPROVED, None
        case Coverage.SAMPLED if evidence.was_judged and rules.approves_sample_of(evidence):
            return Status.APPROVED, None
        case Coverage.UNDECODABLE:
            return Status.REVIEW, "undecodable"
        case Coverage.COMPLETE if not evidence.views.total and rules.has_classifier:
            return rules.unscannable, "unscannable"
        case Coverage.COMPLETE | Coverage.SAMPLED | Coverage.PARTLY_CHECKED:
            return Status.REVIEW, "partly_checked"
        case _:
            return rules.unscannable, "unscannable"


def space_grounds(facts: Facts) -> Iterator[Ground]:
    """Yield what the space where a file is posted has against it."""
    rules, evidence, space = facts.space_rules, facts.evidence, facts.circumstances.place.posted_in

    def ground(status: Status, cause: str, finding: Finding | None = None) -> Ground:
        view, severity, about = (
            (finding.view, finding.severity, finding_key(finding)) if finding else (None, 0, cause)
        )
        return Ground(
            status, "policy", SPACE_POLICY, view, cause, key_of(space, status, about), severity, space
        )

    rejects, holds = partial(ground, Status.REJECTED), partial(ground, Status.REVIEW)
    if rules.kinds is not None and (evidence.kind if evidence.kind in KINDS else "other") not in rules.kinds:
        yield rejects("the space does not take this kind of file")
    if rules.max_bytes is not None and facts.circumstances.size > rules.max_bytes:
        yield rejects(f"the space takes files of up to {rules.max_bytes:,} bytes")
    for ruling in _rejections(facts, "space"):
        cause = "a moderator of the space has rejected the same file"
        yield Ground(
            Status.REVIEW, "policy", "rejected_before", cause=cause, key=key_of(ruling.id), space=space
        )
    for severity, objects in ((rules.reject_severity, rejects), (rules.review_severity, holds)):
        for finding in evidence.findings:
            if finding.action is None and finding.severity >= threshold(severity, finding.main_category):
                yield objects(
                    f"the space is stricter about {finding.main_category.replace('_', '-')} content", finding
                )
        if severity is not None and not evidence.is_checked:
            yield holds("it has not been checked against the space's thresholds")
    for finding in facts.space_matches:
        yield holds("it has a word that the space lists", finding)
    if evidence.qr_code and rules.hold_qr_codes:
        yield replace(holds("the space holds files that show a QR code"), view=evidence.qr_code)
    if rules.hold_all or any(threshold(rules.review_severity, each) == 0 for each in HARM_CATEGORIES):
        yield holds("the space holds every file for a moderator")


def _rejections(facts: Facts, scope: str) -> list[Ruling]:
    return [ruling for ruling in facts.precedents if ruling.scope == scope and not ruling.approves]
