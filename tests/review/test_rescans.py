"""What a rescan changes, and how a new block reaches stored files."""

from shared.review.rescans import BLOCK_RESCAN_ID
from tests.simulation.model.people import ADMIN, ANN, BOB, HIKING_LEADER, MODERATOR, Place
from tests.support.in_memory import HIKING, SAMPLE


def rescan(forum, person=MODERATOR, **scope):
    return forum.run_job(person, "POST", "/rescans", scope)


def test_a_dry_run_counts_and_a_rescan_applies_todays_words_both_ways(forum):
    with_word, without = forum.upload(ANN, "recipe"), forum.upload(ANN, "beach")
    forum.ask(MODERATOR, "PUT", "/words", {"words": ["rhubarb"]})
    paid = forum.paid_calls

    dry_run = rescan(forum, dry_run=True)
    assert (dry_run["seen"], dry_run["changed"], dry_run["sample"]) == (2, 1, [with_word["id"]])
    assert forum.latest(with_word)["version"] == with_word["version"]

    assert rescan(forum)["changed"] == 1
    assert forum.status_of(with_word, without) == ["review", "approved"]
    forum.ask(MODERATOR, "PUT", "/words", {"words": []})
    rescan(forum, ADMIN)
    assert (forum.status_of(with_word), forum.paid_calls) == (["approved"], paid)


def test_a_decision_wins_over_what_its_moderator_saw_and_no_more(forum):
    forum.ask(MODERATOR, "PUT", "/words", {"words": ["rhubarb"]})
    upload = forum.decide(forum.upload(ANN, "recipe"), "approve")
    assert rescan(forum)["changed"] == 0

    forum.ask(MODERATOR, "PUT", "/words", {"words": ["rhubarb", "personal"]})
    assert rescan(forum)["sample"] == [upload["id"]]


def test_it_keeps_to_its_space_owner_and_time(forum):
    old = forum.upload(ANN, "recipe", HIKING)
    forum.pass_time(days=1)
    since = forum.now.isoformat()
    new, public = forum.upload(BOB, "recipe", HIKING), forum.upload(BOB, "recipe", Place("public", "hiking"))
    private = forum.upload(ANN, "recipe", Place("private", "hiking"))
    forum.ask(MODERATOR, "PUT", "/words", {"words": ["rhubarb"]})

    def counted(person=MODERATOR, **scope):
        return set(rescan(forum, person, dry_run=True, **scope)["sample"])

    assert counted(space="hiking") == {old["id"], new["id"], public["id"]}
    assert counted(HIKING_LEADER, space="hiking") == {old["id"], new["id"]}
    assert counted(owner=ANN.id) == {old["id"], private["id"]}
    assert counted(owner=ANN.id, since=since) == {private["id"]}


def test_a_block_reaches_edited_copies_and_members_and_applies_no_new_word(forum):
    edited, archive, with_word = (forum.upload(BOB, each) for each in ("resaved", "album", "recipe"))
    forum.ask(MODERATOR, "PUT", "/words", {"words": ["rhubarb"]})

    forum.decide(forum.upload(ANN, "beach"), "reject", block=True)
    forum.settle()

    assert forum.status_of(edited, archive, with_word) == ["review", "rejected", "approved"]


def test_many_blocks_in_a_row_share_one_pass_and_a_late_one_gets_another(forum):
    labels = ("beach", "boxing", "recipe", "poster")
    uploads = [forum.upload(ANN, each) for each in labels]
    forum.settle()

    def block(label):
        forum.ask(
            MODERATOR,
            "POST",
            f"/blocklist/{'a' * 64}/hashes",
            {"kind": "sha256", "hashes": [SAMPLE[label].sha256]},
        )

    def cut_in_once(call, phase):
        if call.method == "commit" and call.arguments[1][0].key.startswith("upload."):
            forum.memory.calls.hook, forum.current = lambda call, phase: None, 1
            block("poster")
            forum.current = 0

    for label in labels[:3]:
        block(label)
    forum.memory.calls.hook = cut_in_once
    forum.settle()

    assert forum.status_of(*uploads) == ["rejected"] * 4
    assert forum.ask(ADMIN, "GET", f"/jobs/{BLOCK_RESCAN_ID}")["seen"] == 2 * len(uploads)
