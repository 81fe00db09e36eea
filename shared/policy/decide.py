"""The one pure function from what is known about a file to its verdict."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from shared.checks import blocklist
from shared.policy.facts import Facts
from shared.policy.grounds import (
    GRAVITY,
    Ground,
    gravest_first,
    reported_grounds,
    site_grounds,
    space_grounds,
)
from shared.policy.rules import Rules
from shared.uploads.evidence import Finding
from shared.uploads.rulings import Ruling
from shared.uploads.states import Status, Visibility
from shared.uploads.verdict import Verdict

# A row has a size limit, and more of one kind could change no later verdict.
FINDINGS_KEPT_OF_EACH_KIND = 5

_BLOCKED = Ground(Status.REJECTED, "blocklist", blocklist.NAME)
_APPROVED = Ground(Status.APPROVED, "moderator")
_APPROVED_BEFORE = Ground(Status.APPROVED, "policy", "approved_before")


def decide(facts: Facts, rules: Rules) -> Verdict | None:
    """Return the gravest status that anything calls for, or None if a worker must find out more first.

    An open appeal goes before a person's rejection, that before a block, and a block before any approval.
    """
    rejection, place = facts.rulings.rejection, facts.circumstances.place
    grounds, reported = list(site_grounds(facts, rules)), reported_grounds(facts, rules)
    unsettled = [*_after_approvals(grounds, facts, ["site"]), *reported]
    if rejection and rejection.scope == "site":
        site = _ground_of(rejection)
    elif any(finding.check == blocklist.NAME for finding in facts.matches):
        site = _BLOCKED
    else:
        site = _gravest(unsettled)
    is_for_the_site = (
        site.status is Status.REJECTED
        or any(ground.is_for_the_site for ground in unsettled)
        or (rejection is not None and rejection.space != place.space)
    )

    if site.status is Status.REJECTED:
        ground = site
    elif rejection:
        ground = _ground_of(rejection)
    elif _lacks_evidence(facts) and not (facts.circumstances.is_appealed or reported):
        return None
    else:
        has_a_say = place.visibility is Visibility.SPACE and not is_for_the_site
        scopes = ["site", "space"] if has_a_say else ["site"]
        ground = _gravest([*_after_approvals([*grounds, *space_grounds(facts)], facts, scopes), *reported])
    if facts.circumstances.is_appealed:
        ground = replace(ground, status=Status.REVIEW, by="policy", reason="appealed")

    return Verdict(
        status=ground.status,
        site_status=site.status,
        is_for_the_site=is_for_the_site,
        by=ground.by,
        reason=ground.reason,
        message=ground.message,
        view=ground.view,
        cause=ground.cause or facts.evidence.cause,
        views=facts.evidence.views,
        findings=gravest_of_each_kind([*facts.evidence.findings, *facts.matches], rules),
        unchecked=facts.evidence.unchecked,
        space_words=list(dict.fromkeys(str(each.match) for each in facts.space_matches))[
            :FINDINGS_KEPT_OF_EACH_KIND
        ],
    )


def seen_by(approval: Ruling, facts: Facts, rules: Rules) -> dict[str, int]:
    """Return the objections that an approval settles, if it is given on these facts."""
    grounds = [*site_grounds(facts, rules), *space_grounds(facts)]
    in_sight = (ground for ground in grounds if ground.space in (None, approval.space))
    return {ground.key: ground.severity for ground in sorted(in_sight, key=lambda each: each.severity)}


def gravest_of_each_kind(findings: Sequence[Finding], rules: Rules) -> list[Finding]:
    kept, counts = [], Counter[tuple[str, str]]()
    for finding in gravest_first(findings, rules):
        counts[kind := (finding.check, finding.category)] += 1
        if counts[kind] <= FINDINGS_KEPT_OF_EACH_KIND:
            kept.append(finding)
    return kept


def _lacks_evidence(facts: Facts) -> bool:
    evidence, rulings = facts.evidence, facts.rulings
    if evidence.was_unavailable and not rulings.site_approval:
        return False
    lacks_extracts = facts.lacks_extracts and not any(each.is_provisional for each in rulings.approvals)
    return lacks_extracts or not (evidence.is_checked or rulings.site_approval)


def _after_approvals(grounds: Iterable[Ground], facts: Facts, scopes: Sequence[str]) -> list[Ground]:
    """Replace each objection that an approval in one of these scopes has settled."""
    space = facts.circumstances.place.space
    own = [each for each in facts.rulings.approvals if each.scope in scopes]
    own = [each for each in own if each.scope == "site" or each.space == space]
    earlier = [each for each in facts.precedents if each.approves and each.scope in scopes]

    def settled(ground: Ground) -> Ground:
        if ground.status is not Status.APPROVED and any(_settles(each, ground) for each in own + earlier):
            return _APPROVED_BEFORE
        return ground

    return [*([_APPROVED] if own else []), *map(settled, grounds)]


def _settles(approval: Ruling, ground: Ground) -> bool:
    if approval.is_provisional and ground.space in (None, approval.space):
        return True
    return approval.seen.get(ground.key, -1) >= ground.severity


def _gravest(grounds: Iterable[Ground]) -> Ground:
    return max(grounds, key=lambda ground: GRAVITY[ground.status])


def _ground_of(rejection: Ruling) -> Ground:
    return Ground(Status.REJECTED, rejection.by, rejection.reason, rejection.view, message=rejection.message)
