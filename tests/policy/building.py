"""Short ways to write the facts and the rules that a verdict is derived from."""

from dataclasses import replace
from datetime import UTC, datetime

from shared.formats.model import Coverage
from shared.policy.decide import seen_by
from shared.policy.facts import Facts
from shared.policy.rules import Rules
from shared.settings import Settings
from shared.uploads.evidence import Evidence, Finding, Views
from shared.uploads.rulings import Ruling, Rulings

AT = datetime(2030, 1, 1, tzinfo=UTC)
BLOCKED = Finding(check="blocklist", category="blocklist", severity=7, action="reject", match="an entry")
LOOKALIKE = Finding(check="edited_copies", category="similar_to_blocked", severity=7, action="review")


def rules(**settings):
    return Rules.of_site(Settings.model_construct(**settings))


def found(category, severity, view="image"):
    return Finding(check="content_safety", category=category, severity=severity, view=view)


def word(text):
    return Finding(check="words", category="word_list", severity=7, view="name", action="review", match=text)


def judged(*findings, **evidence):
    """The facts about a picture that the classifier has seen."""
    usual = {"kind": "image", "coverage": Coverage.COMPLETE, "views": Views(checked=1, total=1)}
    return Facts(Evidence(findings=list(findings), **usual | {"is_checked": True} | evidence))


def unjudged(coverage, **evidence):
    """The facts about a file that has given the classifier nothing to see."""
    return Facts(Evidence(coverage=coverage, is_checked=True, **evidence))


def rejection(space=None, **fields):
    return Ruling(approves=False, scope="space" if space else "site", space=space, at=AT, **fields)


def approval_of(facts, space=None, **fields):
    """An approval by a moderator of the site, or of this space, who has seen these facts."""
    where = facts.circumstances.place.posted_in
    approval = Ruling(approves=True, scope="space" if space else "site", space=where, at=AT, **fields)
    approval.add_seen(seen_by(approval, facts, rules()))
    return approval


def ruled(facts, *rulings):
    """The facts once these rulings have been given on the upload itself."""
    own = Rulings()
    for ruling in rulings:
        own.add(ruling)
    return replace(facts, rulings=own)


def after(ruling, facts):
    """The facts once this ruling has been given on another upload of the same bytes."""
    return replace(facts, precedents=[*facts.precedents, ruling.as_precedent()])


def matching(facts, *matches):
    return replace(facts, matches=matches)


def appealed(facts):
    return replace(facts, circumstances=replace(facts.circumstances, is_appealed=True))


def gist(verdict):
    return verdict and f"{verdict.status} {verdict.by} {verdict.reason}"
