"""The policy, as tables: what was found and the site's settings, and the verdict that they give."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared.checks.blocklist import MATCH
from shared.formats.model import Coverage
from shared.policy.decide import FINDINGS_KEPT_OF_EACH_KIND, Evidence, decide
from shared.policy.rules import Rules
from shared.settings import HARM_CATEGORIES, Settings
from shared.uploads.evidence import Clearance, Contents, Finding, Moderation, Views

LISTED_WORD = Finding(check="content_safety", category="blocklist", severity=7, action="reject")
APPROVAL = Moderation(by="moderator")


def rules(**settings):
    return Rules.of_site(Settings.model_construct(**settings))


def found(category, severity, view="image"):
    return Finding(check="content_safety", category=category, severity=severity, view=view)


def judged(*findings, coverage=Coverage.COMPLETE, **others):
    return Evidence(findings, Views(checked=1, total=1), coverage, **others)


def unjudged(coverage, **others):
    return Evidence(coverage=coverage, **others)


def video(unheard=None):
    return judged(
        coverage=Coverage.SAMPLED, contents=Contents(kind="video", sampled_video=True, unheard=unheard)
    )


def voice_note(unheard=None):
    return unjudged(Coverage.COMPLETE, contents=Contents(kind="audio", unheard=unheard))


CLEARED = Clearance(findings=[found("hate", 4)], coverage=Coverage.COMPLETE)
SVG = Contents(kind="image", is_svg=True)
# Each row has the evidence, the settings, and the verdict's status, `by` and reason.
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
    "approved before": (judged(found("hate", 4), clearance=CLEARED), {}, "approved policy approved_before"),
    "graver than was approved": (judged(found("hate", 6), clearance=CLEARED), {}, "rejected service hate"),
    "other than was approved": (judged(found("sexual", 4), clearance=CLEARED), {}, "review service sexual"),
    "less checked than was approved": (
        unjudged(Coverage.UNDECODABLE, clearance=CLEARED),
        {},
        "review policy undecodable",
    ),
    "a sampled video": (video(), {"long_animations": "review"}, "approved service None"),
    "a sampled video, held": (video(), {"video_frames": "review"}, "review policy partly_checked"),
    "an unheard soundtrack": (video(unheard="soundtrack"), {}, "approved service None"),
    "an unheard soundtrack, held": (
        video(unheard="soundtrack"),
        {"unchecked_sound": "review"},
        "review policy unchecked_sound",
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
    "a video, where it was always rejected": (
        video(),
        {"unscannable": "reject"},
        "rejected policy unscannable",
    ),
    "a video, allowed there": (
        video(),
        {"unscannable": "reject", "allowed_kinds": {"video"}},
        "approved service None",
    ),
    "an SVG, where it was always rejected": (
        judged(contents=SVG),
        {"unscannable": "reject"},
        "rejected policy unscannable",
    ),
    "an SVG, allowed there": (
        judged(contents=SVG),
        {"unscannable": "reject", "allowed_kinds": {"image"}},
        "approved service None",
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
    "blocked bytes": (Evidence([MATCH], rejected_before=True), {}, "rejected blocklist blocklist"),
    "rejected before": (judged(rejected_before=True), {}, "review policy rejected_before"),
    "rejected before, and harmful": (
        judged(found("hate", 6), rejected_before=True),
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
        unjudged(Coverage.UNSCANNABLE, rejected_before=True),
        {"unscannable": "approve"},
        "review policy rejected_before",
    ),
    "undecodable is never let through": (
        unjudged(Coverage.UNDECODABLE),
        {"unscannable": "approve"},
        "review policy undecodable",
    ),
    "no view was checked": (unjudged(Coverage.COMPLETE), {}, "review policy unscannable"),
    "a moderator's approval": (
        Evidence(rejected_before=True, approval=APPROVAL),
        {},
        "approved moderator None",
    ),
    "an approval of blocked bytes": (
        Evidence([MATCH], approval=APPROVAL),
        {},
        "rejected blocklist blocklist",
    ),
}


@pytest.mark.parametrize(("evidence", "settings", "expected"), ROWS.values(), ids=ROWS)
def test_the_verdict(evidence, settings, expected):
    verdict = decide(evidence, rules(**settings))
    assert f"{verdict.status} {verdict.moderation.by} {verdict.moderation.reason}" == expected


def test_the_view_that_decided_is_named_and_its_finding_is_kept():
    findings = [found("hate", 2, f"page {number}") for number in range(99)] + [found("hate", 4, "page 99")]

    moderation = decide(judged(*findings), rules()).moderation

    assert moderation.view == moderation.findings[0].view == "page 99"
    assert len(moderation.findings) == FINDINGS_KEPT_OF_EACH_KIND


FINDINGS = st.lists(st.builds(found, st.sampled_from(HARM_CATEGORIES), st.integers(1, 7)), max_size=40)
RULES = st.builds(rules, review_severity=st.integers(0, 8), reject_severity=st.integers(0, 8))


@given(FINDINGS, RULES, RULES)
def test_the_stored_findings_give_the_same_status_under_any_later_rules(findings, first, later):
    stored = decide(judged(*findings), first).moderation.findings
    assert decide(judged(*stored), later).status is decide(judged(*findings), later).status
