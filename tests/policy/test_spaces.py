"""What a space's rules and moderators add to the site's verdict, as tables."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared.policy.decide import decide
from shared.policy.facts import Circumstances, Facts
from shared.policy.grounds import GRAVITY
from shared.policy.spaces import SpaceRules
from shared.settings import HARM_CATEGORIES
from shared.uploads.evidence import Evidence
from shared.uploads.states import Place, Visibility
from tests.policy.building import (
    BLOCKED,
    LOOKALIKE,
    after,
    appealed,
    approval_of,
    found,
    gist,
    judged,
    matching,
    rejection,
    ruled,
    rules,
    word,
)

CLEAN, MILD, HELD, HARMFUL = judged(), *(judged(found("hate", severity)) for severity in (2, 4, 6))
HOLDS, REJECTS = "review policy space_policy", "rejected policy space_policy"


def posted(facts, space="here", visibility=Visibility.SPACE, **space_rules):
    circumstances = Circumstances(Place(space, visibility), size=100)
    return replace(facts, circumstances=circumstances, space_rules=SpaceRules(**space_rules))


def with_space_word(facts):
    return replace(facts, space_matches=[word("plum")])


BY_THE_SPACE = approval_of(posted(HELD, hold_all=True), "here")
BY_THE_SITE = approval_of(posted(HELD, hold_all=True))
# Each row has the facts, and the verdict's status, `by` and reason.
ROWS = {
    "no rules": (posted(MILD), "approved service None"),
    "everything is held": (posted(CLEAN, hold_all=True), HOLDS),
    "a threshold of 0": (posted(CLEAN, review_severity={"sexual": 0}), HOLDS),
    "a stricter review threshold": (posted(MILD, review_severity=2), HOLDS),
    "a stricter reject threshold": (posted(HELD, reject_severity={"hate": 4}), REJECTS),
    "another category's threshold": (posted(MILD, reject_severity={"sexual": 2}), "approved service None"),
    "another kind": (posted(CLEAN, kinds=["pdf"]), REJECTS),
    "at the size limit": (posted(CLEAN, max_bytes=100), "approved service None"),
    "past the size limit": (posted(CLEAN, max_bytes=99), REJECTS),
    "a listed word": (with_space_word(posted(CLEAN)), HOLDS),
    "the site's reason to hold comes first": (posted(HELD, hold_all=True), "review service hate"),
    "the site's reason to reject comes first": (posted(HARMFUL, kinds=[]), "rejected service hate"),
    "approved in the space": (ruled(posted(HELD, hold_all=True), BY_THE_SPACE), "approved moderator None"),
    "approved in the space, and moved": (ruled(posted(HELD, "there"), BY_THE_SPACE), "review service hate"),
    "approved in the space, and made public": (
        ruled(posted(HELD, visibility=Visibility.PUBLIC), BY_THE_SPACE),
        "review service hate",
    ),
    "approved in the space, and made private": (
        ruled(posted(HELD, visibility=Visibility.PRIVATE), BY_THE_SPACE),
        "review service hate",
    ),
    "approved in the space before a word was listed": (
        ruled(with_space_word(posted(HELD)), BY_THE_SPACE),
        HOLDS,
    ),
    "the same bytes were approved in the space": (
        after(BY_THE_SPACE, posted(HELD, hold_all=True)),
        "approved policy approved_before",
    ),
    "approved by the site in the space": (
        ruled(posted(HELD, hold_all=True), BY_THE_SITE),
        "approved moderator None",
    ),
    "approved by the site in another space": (
        ruled(posted(HELD, "there", hold_all=True), BY_THE_SITE),
        HOLDS,
    ),
    "rejected in the space, and moved": (
        ruled(posted(CLEAN, "there"), rejection("here", reason="other")),
        "rejected moderator other",
    ),
    "the same bytes were rejected in the space": (
        after(rejection("here"), posted(CLEAN)),
        "review policy rejected_before",
    ),
}


@pytest.mark.parametrize(("facts", "expected"), ROWS.values(), ids=ROWS)
def test_the_verdict(facts, expected):
    assert gist(decide(facts, rules())) == expected


FOR_THE_SITE = {
    "rejected by the site's rules": posted(HARMFUL),
    "its appeal": appealed(posted(HARMFUL)),
    "blocked": posted(matching(CLEAN, BLOCKED)),
    "like a blocked picture": posted(matching(CLEAN, LOOKALIKE)),
    "the same bytes were rejected by the site": posted(after(rejection(), CLEAN)),
    "never checked": posted(Facts(Evidence(was_unavailable=True))),
}
FOR_THE_SPACE = {
    "held by the site's rules": posted(HELD),
    "held for a site's word": posted(matching(CLEAN, word("plum"))),
    "rejected by its policy": posted(CLEAN, kinds=[]),
    "rejected by its moderator": ruled(posted(CLEAN), rejection("here")),
    "its appeal": appealed(ruled(posted(CLEAN), rejection("here"))),
    "the same bytes were rejected there": after(rejection("here"), posted(CLEAN)),
}


@pytest.mark.parametrize("facts", FOR_THE_SITE.values(), ids=FOR_THE_SITE)
def test_a_space_s_approval_changes_nothing_that_is_left_to_the_site(facts):
    verdict = decide(facts, rules())
    assert verdict.is_for_the_site and verdict.status != "approved"
    assert decide(ruled(facts, approval_of(facts, "here", is_provisional=True)), rules()) == verdict


@pytest.mark.parametrize("facts", FOR_THE_SPACE.values(), ids=FOR_THE_SPACE)
def test_any_other_case_is_the_space_s_to_decide(facts):
    verdict = decide(facts, rules())
    assert not verdict.is_for_the_site and verdict.status != "approved"


@pytest.mark.parametrize("ruling", [rejection(), rejection("there")], ids=["the site's", "another space's"])
def test_a_space_cannot_undo_a_rejection_that_is_not_its_own(ruling):
    assert decide(ruled(posted(CLEAN), ruling), rules()).is_for_the_site


SEVERITY = st.none() | st.integers(0, 8)


@given(
    st.lists(st.builds(found, st.sampled_from(HARM_CATEGORIES), st.integers(1, 7)), max_size=4),
    st.fixed_dictionaries(
        {"review_severity": SEVERITY, "reject_severity": SEVERITY, "hold_all": st.booleans()}
    ),
)
def test_a_policy_is_never_milder_than_the_site_and_never_changes_the_site_s_status(findings, space_rules):
    facts = judged(*findings)
    alone, there = decide(facts, rules()), decide(posted(facts, **space_rules), rules())
    assert GRAVITY[there.status] >= GRAVITY[alone.status] and there.site_status is alone.status
