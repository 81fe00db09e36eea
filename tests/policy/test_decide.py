"""The site's policy, as tables: what is known and the site's settings, and the verdict that they give."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared.formats.model import Coverage
from shared.policy.decide import FINDINGS_KEPT_OF_EACH_KIND, decide
from shared.policy.facts import Facts
from shared.settings import HARM_CATEGORIES
from shared.uploads.evidence import Evidence, Finding, Views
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
    unjudged,
    word,
)

LISTED_WORD = Finding(check="content_safety", category="blocklist", severity=7, action="reject")
UNCHECKED = Facts(Evidence())
OUTAGE = Facts(Evidence(was_unavailable=True))
HELD = judged(found("hate", 4))
CLEARED = approval_of(HELD)
PROVISIONAL = approval_of(UNCHECKED, is_provisional=True)
STOPPED_EARLY = judged(found("hate", 6), coverage=Coverage.PARTLY_CHECKED, is_checked=False)


def video(unheard=None):
    return judged(coverage=Coverage.SAMPLED, kind="video", sampled_video=True, unheard=unheard)


def voice_note(unheard=None):
    return unjudged(Coverage.COMPLETE, kind="audio", unheard=unheard)


def trusted(coverage):
    return unjudged(coverage, views=Views(total=1), is_trusted=True)


# Each row has the facts, the settings, and the verdict's status, `by` and reason.
ROWS = {
    "harmless": (judged(), {}, "approved service None"),
    "below the threshold": (judged(found("hate", 2)), {}, "approved service None"),
    "at the review threshold": (judged(found("hate", 4)), {}, "review service hate"),
    "at the reject threshold": (judged(found("hate", 6)), {}, "rejected service hate"),
    "the graver of two": (judged(found("hate", 4), found("sexual", 6)), {}, "rejected service sexual"),
    "a new check's category": (judged(found("spam", 4)), {}, "review service spam"),
    "a category's own threshold": (
        judged(found("violence", 6), found("sexual", 2)),
        {"reject_severity_violence": 8, "reject_severity_sexual": 2},
        "rejected service sexual",
    ),
    "thresholds turned off": (
        judged(found("hate", 7)),
        {"review_severity": 8, "reject_severity": 8},
        "approved service None",
    ),
    "approved before": (after(CLEARED, HELD), {}, "approved policy approved_before"),
    "graver than was approved": (after(CLEARED, judged(found("hate", 6))), {}, "rejected service hate"),
    "other than was approved": (after(CLEARED, judged(found("sexual", 4))), {}, "review service sexual"),
    "less checked than was approved": (
        after(CLEARED, unjudged(Coverage.UNDECODABLE)),
        {},
        "review policy undecodable",
    ),
    "a sampled video": (video(), {"long_animations": "review"}, "approved service None"),
    "a sampled video, held": (video(), {"video_frames": "review"}, "review policy partly_checked"),
    "an unheard soundtrack": (video(unheard="soundtrack"), {}, "review policy unchecked_sound"),
    "an unheard soundtrack, let through": (
        video(unheard="soundtrack"),
        {"unchecked_sound": "approve"},
        "approved service None",
    ),
    "a silent voice note": (voice_note(), {}, "approved service None"),
    "a silent voice note, where all is held": (
        voice_note(),
        {"review_severity": 0},
        "review policy held_for_review",
    ),
    "an unheard voice note": (voice_note("sound_file"), {}, "review policy unchecked_sound"),
    "an unheard voice note, as unscannable": (
        voice_note("sound_file"),
        {"unscannable": "approve"},
        "approved policy unchecked_sound",
    ),
    "an unheard voice note, by its own setting": (
        voice_note("sound_file"),
        {"unscannable": "approve", "unscannable_audio": "reject"},
        "rejected policy unchecked_sound",
    ),
    "a kind that is not allowed": (video(), {"allowed_kinds": {"image"}}, "rejected policy kind_not_allowed"),
    "a video, where the unscannable is rejected": (
        video(),
        {"unscannable": "reject"},
        "approved service None",
    ),
    "a video, where its kind is allowed": (video(), {"allowed_kinds": {"video"}}, "approved service None"),
    "a picture, where the unscannable is rejected": (
        judged(),
        {"unscannable": "reject"},
        "approved service None",
    ),
    "an unknown kind counts as other": (
        judged(kind="toy"),
        {"allowed_kinds": {"other"}},
        "approved service None",
    ),
    "an archive with a sampled video, where samples of animations are held": (
        judged(coverage=Coverage.SAMPLED, kind="archive", sampled_video=True),
        {"long_animations": "review"},
        "review policy partly_checked",
    ),
    "no classifier": (
        unjudged(Coverage.COMPLETE, views=Views(total=1)),
        {"classifier": "none"},
        "review policy held_for_review",
    ),
    "trusted": (trusted(Coverage.COMPLETE), {"review_severity": 0}, "approved policy trusted"),
    "trusted, but damaged": (trusted(Coverage.UNDECODABLE), {}, "review policy undecodable"),
    "trusted, but blocked": (
        matching(trusted(Coverage.COMPLETE), BLOCKED),
        {},
        "rejected blocklist blocklist",
    ),
    "everything is held": (judged(), {"review_severity": 0}, "review policy held_for_review"),
    "held by one category's 0": (judged(), {"review_severity_sexual": 0}, "review policy held_for_review"),
    "held, with a finding": (judged(found("sexual", 2)), {"review_severity": 0}, "review service sexual"),
    "held, but rejected": (judged(found("hate", 6)), {"review_severity": 0}, "rejected service hate"),
    "a listed word, whatever the thresholds": (
        judged(LISTED_WORD),
        {"reject_severity": 8},
        "rejected service blocklist",
    ),
    "a harm is named before a list": (judged(LISTED_WORD, found("hate", 6)), {}, "rejected service hate"),
    "blocked bytes": (after(rejection(), matching(UNCHECKED, BLOCKED)), {}, "rejected blocklist blocklist"),
    "rejected before": (after(rejection(), judged()), {}, "review policy rejected_before"),
    "rejected before, and harmful": (
        after(rejection(), judged(found("hate", 6))),
        {},
        "rejected service hate",
    ),
    "sampled": (judged(coverage=Coverage.SAMPLED), {}, "approved service None"),
    "sampled, where samples are held": (
        judged(coverage=Coverage.SAMPLED),
        {"long_animations": "review"},
        "review policy partly_checked",
    ),
    "partly checked": (judged(coverage=Coverage.PARTLY_CHECKED), {}, "review policy partly_checked"),
    "partly checked, and harmful": (
        judged(found("hate", 6), coverage=Coverage.PARTLY_CHECKED),
        {},
        "rejected service hate",
    ),
    "unscannable": (unjudged(Coverage.UNSCANNABLE), {}, "review policy unscannable"),
    "unscannable, let through": (
        unjudged(Coverage.UNSCANNABLE),
        {"unscannable": "approve"},
        "approved policy unscannable",
    ),
    "unscannable, refused": (
        unjudged(Coverage.UNSCANNABLE),
        {"unscannable": "reject"},
        "rejected policy unscannable",
    ),
    "unscannable, let through, but rejected before": (
        after(rejection(), unjudged(Coverage.UNSCANNABLE)),
        {"unscannable": "approve"},
        "review policy rejected_before",
    ),
    "undecodable is never let through": (
        unjudged(Coverage.UNDECODABLE),
        {"unscannable": "approve"},
        "review policy undecodable",
    ),
    "no view was checked": (unjudged(Coverage.COMPLETE), {}, "review policy unscannable"),
    "a site's word": (matching(judged(), word("plum")), {}, "review policy word_list"),
    "like a blocked picture": (matching(judged(), LOOKALIKE), {}, "review blocklist similar_to_blocked"),
    "a moderator's approval": (
        ruled(after(rejection(), UNCHECKED), PROVISIONAL),
        {},
        "approved moderator None",
    ),
    "an approval of blocked bytes": (
        ruled(matching(UNCHECKED, BLOCKED), PROVISIONAL),
        {},
        "rejected blocklist blocklist",
    ),
    "an approval of what was seen": (ruled(HELD, CLEARED), {"reject_severity": 4}, "approved moderator None"),
    "a word that was listed after the approval": (
        ruled(matching(HELD, word("plum")), CLEARED),
        {},
        "review policy word_list",
    ),
    "a rejection of the bytes after the approval": (
        ruled(after(rejection(), HELD), CLEARED),
        {},
        "review policy rejected_before",
    ),
    "a moderator's rejection": (ruled(judged(), rejection(reason="other")), {}, "rejected moderator other"),
    "a rejection, and then an approval": (ruled(HELD, rejection(), CLEARED), {}, "approved moderator None"),
    "an approval, and then a rejection": (
        ruled(HELD, CLEARED, rejection(reason="hate")),
        {},
        "rejected moderator hate",
    ),
    "a rejection is named before a block": (
        ruled(matching(HELD, BLOCKED), rejection(reason="hate")),
        {},
        "rejected moderator hate",
    ),
    "a block that has been lifted": (
        ruled(judged(), rejection(by="blocklist", reason="blocklist")),
        {},
        "rejected blocklist blocklist",
    ),
    "an appeal against the rules": (appealed(STOPPED_EARLY), {}, "review policy appealed"),
    "an appeal against a moderator": (appealed(ruled(judged(), rejection())), {}, "review policy appealed"),
    "an appeal against a block": (appealed(matching(UNCHECKED, BLOCKED)), {}, "review policy appealed"),
    "a long outage": (OUTAGE, {}, "review policy service_unavailable"),
    "a long outage, and an approval": (ruled(OUTAGE, approval_of(OUTAGE)), {}, "approved moderator None"),
    "not checked yet": (UNCHECKED, {}, None),
    "checks that a rejection stopped": (STOPPED_EARLY, {}, "rejected service hate"),
    "checks that a rejection stopped, once it no longer rejects": (
        STOPPED_EARLY,
        {"reject_severity": 8},
        None,
    ),
    "not matched against every list": (replace(judged(), lacks_extracts=True), {}, None),
    "not matched against every list, but harmful": (
        replace(judged(found("hate", 6)), lacks_extracts=True),
        {},
        "rejected service hate",
    ),
}


@pytest.mark.parametrize(("facts", "settings", "expected"), ROWS.values(), ids=ROWS)
def test_the_verdict(facts, settings, expected):
    assert gist(decide(facts, rules(**settings))) == expected


def test_an_approval_keeps_the_findings_and_names_none_of_them():
    facts = matching(HELD, word("plum"))
    approval = approval_of(facts)

    verdict = decide(ruled(facts, approval), rules())

    assert (verdict.status, verdict.severities["hate"], verdict.matches) == ("approved", 4, ["plum"])
    assert not any(each in approval.as_precedent().model_dump_json() for each in ("plum", "hate"))


def test_the_view_that_decided_is_named_and_its_finding_is_kept():
    findings = [found("hate", 2, f"page {number}") for number in range(99)] + [found("hate", 4, "page 99")]

    verdict = decide(judged(*findings), rules())

    assert verdict.view == verdict.findings[0].view == "page 99"
    assert len(verdict.findings) == FINDINGS_KEPT_OF_EACH_KIND


FINDINGS = st.lists(st.builds(found, st.sampled_from(HARM_CATEGORIES), st.integers(1, 7)), max_size=40)
RULES = st.builds(rules, review_severity=st.integers(0, 8), reject_severity=st.integers(0, 8))


@given(FINDINGS, RULES, RULES)
def test_the_stored_findings_give_the_same_status_under_any_later_rules(findings, first, later):
    stored = decide(judged(*findings), first).findings
    assert decide(judged(*stored), later).status is decide(judged(*findings), later).status
