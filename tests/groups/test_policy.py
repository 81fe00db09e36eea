"""A space's policy is applied when a file is judged, and when a file or a copy enters the space."""

import pytest

from shared.uploads import transitions
from shared.verdicts.lookup import Lookup
from tests.groups.helpers import outcome
from tests.support.users import body, download, http, problem, unique

pytestmark = pytest.mark.tables("memory")

HELD, REJECTED, APPROVED = ("review", "space_policy"), ("rejected", "space_policy"), ("approved", None)


@pytest.mark.parametrize(
    ("rules", "file", "expected"),
    [
        ({"hold_all": True}, 0, HELD),
        ({"review_severity": 2}, 2, HELD),
        ({"reject_severity": {"violence": 2}}, 2, REJECTED),
        ({"review_severity": {"hate": 2}, "max_bytes": 10**6, "kinds": ["image"]}, 2, APPROVED),
        ({"kinds": ["pdf", "text"]}, 0, REJECTED),
        ({"max_bytes": 100}, 0, REJECTED),
        ({"words": ["Spoiler"]}, "Here is a ＳＰＯＩＬＥＲ.", HELD),
        ({"words": ["holiday"]}, 0, HELD),
        ({"words": ["spoil"]}, "Here is a spoiler.", APPROVED),
    ],
    ids=str,
)
def test_each_rule_gives_one_verdict_however_the_file_comes(
    app, owner, member, leader, picture, space, elsewhere, rules, file, expected
):
    leader.set_policy(space, **rules)
    content = f"{file} {unique('')}".encode() if isinstance(file, str) else picture(file)
    draft = owner.upload(content, "my_holiday", space=space, visibility="private")
    posted = owner.upload(content, "my_holiday", space=elsewhere)
    assert outcome(draft) == outcome(posted) == APPROVED
    paid = app.emulator.counts().paid

    sent = owner.upload(content, "my_holiday", space=space, visibility="public")
    shared, forwarded = owner.share(draft, visibility="space"), member.forward(posted, space=space)

    assert [outcome(each) for each in (sent, shared, forwarded)] == [expected] * 3
    assert app.emulator.counts().paid == paid
    assert bool(shared["moderation"]["cause"]) == (expected != APPROVED)
    assert http.get(draft["file"]["url"]).is_success == (expected == APPROVED)


def test_a_file_that_leaves_is_approved_again_and_its_quota_is_exact(
    owner, leader, picture, space, elsewhere
):
    leader.set_policy(space, max_bytes=1)
    upload = owner.upload(content := picture(), space=space)
    assert (outcome(upload), owner.quota_used()) == (REJECTED, len(content))

    moved = owner.outcome(owner.share(upload, space=elsewhere))

    assert (outcome(moved), moved["moderation"]["cause"], owner.quota_used()) == (
        APPROVED,
        None,
        len(content),
    )
    assert download(moved["file"]["url"])


def test_a_file_that_a_policy_keeps_back_never_expires(
    app, owner, leader, picture, space, elsewhere, backstage
):
    leader.set_policy(space, kinds=["pdf"])
    upload = owner.upload(picture(), space=elsewhere)
    served = download(upload["file"]["url"])
    assert outcome(owner.share(upload, space=space)) == REJECTED

    backstage.let_pass(upload, days=31)
    app.sweep()

    moved = owner.outcome(owner.share(upload, space=elsewhere))
    assert (outcome(moved), download(moved["file"]["url"])) == (APPROVED, served)


def test_a_file_s_findings_count_after_a_block_an_unblock_and_a_restore(
    owner, member, leader, moderator, picture, space, elsewhere
):
    leader.set_policy(space, reject_severity={"violence": 2})
    blocked, copy = owner.upload(content := picture(2)), member.upload(content, space=elsewhere)
    moderator.decide(blocked, "reject", block=True)
    assert outcome(member.wait_until(copy, "rejected")) == ("rejected", "blocklist")
    body(moderator.delete(f"/blocklist/{blocked['sha256']}"), 204)
    assert member.read(copy)["status"] == "rejected"

    restored = moderator.decide(copy, "approve")

    assert (restored["status"], restored["moderation"]["findings"]) == (
        "approved",
        copy["moderation"]["findings"],
    )
    assert outcome(member.share(copy, space=space)) == REJECTED


def test_a_policy_adds_to_the_site_s_verdict_and_to_a_site_moderator_s(
    owner, leader, moderator, picture, space, elsewhere
):
    leader.set_policy(space, words=["cat"])
    assert outcome(owner.upload(picture(6), space=space)) == ("rejected", "violence")
    approved = moderator.decide(owner.upload(picture(4), space=elsewhere), "approve")
    assert owner.share(approved, space=space)["status"] == "approved"

    held = owner.upload(picture(), "cat.jpg", space=space)
    assert leader.read(held)["review"]["matches"] == ["cat"] and 'cat"' not in str(held["moderation"])
    assert leader.decide(held, "approve")["status"] == "approved"
    leader.set_policy(space, hold_all=True)
    assert [owner.read(each)["status"] for each in (approved, held)] == ["approved"] * 2


def test_a_file_that_moves_during_its_check_gets_the_new_space_s_verdict(
    owner, leader, picture, space, elsewhere, gate, meanwhile, backstage
):
    leader.set_policy(space, hold_all=True)
    for start, end, expected in ((elsewhere, space, HELD), (space, elsewhere, APPROVED)):
        upload, recording = owner.send(picture(), space=start), gate(transitions, "conclude")
        answer = meanwhile(owner.complete, upload, wait=True)
        recording.wait_until_reached()
        owner.share(upload, space=end)
        recording.open()

        assert outcome(answer.result()) == expected
        assert len(backstage.blobs("served", upload)) == (2 if expected == APPROVED else 0)


@pytest.mark.parametrize(
    "step", [(Lookup, "facts_of"), (transitions, "conclude")], ids=["before the read", "after it"]
)
def test_a_change_of_policy_during_a_check_never_serves_what_both_would_hold(
    owner, leader, picture, space, gate, meanwhile, step
):
    leader.set_policy(space, review_severity={"violence": 2})
    held = gate(*step)
    answer = meanwhile(owner.upload, picture(2), space=space)
    held.wait_until_reached()
    leader.set_policy(space, hold_all=True)
    held.open()
    assert outcome(answer.result()) == HELD


def test_a_policy_is_read_replaced_and_removed(leader, member, space):
    rules = {
        "review_severity": {"hate": 2},
        "reject_severity": 4,
        "hold_all": True,
        "hold_qr_codes": True,
        "kinds": ["image"],
        "max_bytes": 5,
        "words": ["a b"],
        "version": 1,
    }
    nothing = dict.fromkeys(rules)
    leader.set_policy(space, **rules | {"words": [" a b "], "version": 0})
    assert body(leader.get("/policy", space=space)) == rules
    assert body(member.get("/policy", space=space)) == nothing | {"kinds": ["image"], "max_bytes": 5}

    assert leader.set_policy(space, max_bytes=6)["kinds"] is None
    for _ in range(2):
        body(leader.request("DELETE", "/policy", params={"space": space}), 204)
    assert body(member.get("/policy", space=space)) == nothing


def test_a_save_of_an_older_version_is_refused_even_after_a_removal_but_may_be_repeated(leader, space):
    def put(**rules):
        return leader.request("PUT", "/policy", params={"space": space}, json=rules)

    first = body(put(hold_all=True, version=0))
    assert body(put(hold_all=True, version=0)) == body(put(**first)) == first
    assert problem(put(max_bytes=1, version=0)) == (409, "stale_version")
    body(leader.request("DELETE", "/policy", params={"space": space}), 204)
    assert body(put(max_bytes=2))["version"] == 3
    assert problem(put(**first)) == (409, "stale_version")


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ({"review_severity": 6}, "review_severity: a space can only be stricter than the site, which has 4"),
        ({"reject_severity": {"hate": 8}}, "reject_severity.hate: a space can only be stricter"),
        ({"max_bytes": 2**50}, "max_bytes: a space can only be stricter"),
        ({"kinds": ["photo"]}, "kinds.0"),
        ({"words": [" "]}, "words.0"),
        ({"words": ["a"] * 501}, "words"),
        ({"hold": True}, "hold"),
    ],
)
def test_a_looser_or_malformed_policy_is_refused_with_the_cause(leader, space, rules, cause):
    answer = leader.request("PUT", "/policy", params={"space": space}, json=rules)
    assert problem(answer) == (422, "invalid_request") and cause in answer.json()["detail"]
