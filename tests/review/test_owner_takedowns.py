"""What a takedown of one owner's files reaches, and what its undo brings back."""

from tests.simulation.model.people import (
    ADMIN,
    ANN,
    BOB,
    CHESS_LEADER,
    HIKING_LEADER,
    MODERATOR,
    PRIVATE,
    PUBLIC,
    Place,
)
from tests.support.in_memory import HIKING

CHESS = Place("space", "chess")


def take_down(forum, moderator=MODERATOR, **fields):
    asked = {"owner": ANN.id, "reason": "spam", "message": "No adverts", **fields}
    return forum.run_job(moderator, "POST", "/takedowns", asked)


def undo(forum, job, moderator=MODERATOR):
    return forum.run_job(moderator, "DELETE", f"/takedowns/{job['id']}")


def told(forum, upload):
    moderation = forum.latest(upload)["moderation"]
    return moderation["reason"], moderation["message"]


def test_it_reaches_copies_of_a_deleted_file_at_any_remove_and_marks_no_hash(forum):
    source, unrelated = forum.upload(ANN, "beach", HIKING), forum.upload(BOB, "beach", HIKING)
    copies = [forum.forward(BOB, source, CHESS) for _ in range(30)]
    copies.append(forum.forward(CHESS_LEADER, copies[0], PUBLIC))
    forum.ask(ANN, "DELETE", f"/uploads/{source['id']}")

    job = take_down(forum)

    assert (job["status"], job["changed"]) == ("completed", 31)
    assert set(forum.status_of(*copies)) == {"rejected"}
    assert told(forum, copies[-1]) == ("spam", None)
    assert forum.status_of(unrelated, forum.upload(BOB, "beach")) == ["approved", "approved"]
    assert undo(forum, job)["changed"] == 31
    assert set(forum.status_of(*copies)) == {"approved"}


def test_an_undo_puts_each_file_back_as_it_was(forum):
    forum.ask(MODERATOR, "PUT", "/policy?space=chess", {"kinds": ["pdf"]})
    labels = ("beach", "brawl", "program", "gore", "boxing")
    reported, held, approved_by_hand, appealed, refused = (forum.upload(ANN, each, HIKING) for each in labels)
    kept_back = forum.upload(ANN, "recipe", CHESS)
    forum.report(BOB, reported)
    forum.decide(approved_by_hand, "approve")
    forum.decide(refused, "reject", HIKING_LEADER, reason="privacy")
    forum.ask(ANN, "POST", f"/uploads/{appealed['id']}/appeal", {"message": "It is art"})
    uploads = reported, held, approved_by_hand, appealed, refused, kept_back

    def state():
        cases = {each["id"] for each in forum.ask(MODERATOR, "GET", "/reviews")["items"]}
        return forum.status_of(*uploads), [told(forum, each) for each in uploads], cases

    before, paid = state(), forum.paid_calls
    job = take_down(forum)
    assert state() == (["rejected"] * 6, [("spam", "No adverts")] * 6, set())
    assert forum.ask(ANN, "GET", "/account")["bytes"] == 0

    undo(forum, job)
    assert (state(), forum.paid_calls) == (before, paid)


def test_an_undo_leaves_what_someone_has_decided_since(forum):
    rejected, source = forum.upload(ANN, "recipe"), forum.upload(BOB, "boxing", PUBLIC)
    copy, blocked, appealed = (
        forum.forward(ANN, source, PRIVATE),
        forum.upload(ANN, "poster"),
        forum.upload(ANN, "beach"),
    )
    job = take_down(forum)
    forum.decide(rejected, "reject")
    forum.decide(source, "reject")
    forum.decide(forum.upload(BOB, "poster"), "reject", block=True)
    forum.ask(ANN, "POST", f"/uploads/{appealed['id']}/appeal", {"message": "Why?"})

    undo(forum, job)

    assert forum.status_of(rejected, copy, blocked, appealed) == ["rejected"] * 3 + ["approved"]


def test_a_file_stays_down_until_every_takedown_is_undone_in_either_order(forum):
    upload = forum.upload(ANN, "beach", HIKING)
    for order in ((0, 1), (1, 0)):
        jobs = take_down(forum, HIKING_LEADER, space="hiking"), take_down(forum)
        undo(forum, jobs[order[0]])
        assert forum.status_of(upload) == ["rejected"]
        undo(forum, jobs[order[1]])
        assert forum.status_of(upload) == ["approved"]


def test_a_repeated_request_is_the_same_takedown_and_takes_in_newer_files(forum):
    first, job = forum.upload(ANN, "beach"), take_down(forum)
    second, repeat = forum.upload(ANN, "recipe"), take_down(forum)

    assert (repeat["id"], repeat["changed"]) == (job["id"], 2)
    undo(forum, job)
    assert forum.status_of(first, second) == ["approved", "approved"]
    [listed] = forum.ask(MODERATOR, "GET", f"/takedowns?owner={ANN.id}")["items"]
    assert (listed["id"], listed["by"], listed["undone"]) == (job["id"], MODERATOR.id, True)


def test_a_spaces_moderator_reaches_only_what_is_shared_with_just_their_space(forum):
    own, public = forum.upload(ANN, "beach", HIKING), forum.upload(ANN, "recipe", Place("public", "hiking"))
    elsewhere = forum.upload(ANN, "boxing", CHESS)
    inside, outside = forum.forward(BOB, own, HIKING), forum.forward(BOB, own, CHESS)

    job = take_down(forum, HIKING_LEADER, space="hiking")

    assert forum.status_of(own, inside, public, elsewhere, outside) == ["rejected"] * 2 + ["approved"] * 3
    assert forum.refusal(CHESS_LEADER, "DELETE", f"/takedowns/{job['id']}") == (403, "forbidden")
    assert forum.refusal(CHESS_LEADER, "GET", f"/jobs/{job['id']}") == (404, "not_found")
    of_site = take_down(forum, space="hiking")
    assert forum.refusal(HIKING_LEADER, "DELETE", f"/takedowns/{of_site['id']}") == (403, "forbidden")
    listed = forum.ask(HIKING_LEADER, "GET", f"/takedowns?owner={ANN.id}&space=hiking")["items"]
    assert [each["id"] for each in listed] == [job["id"]]
    assert forum.ask(HIKING_LEADER, "GET", f"/uploads/{own['id']}")["moderation"]["message"] is None


def test_a_takedown_is_forgotten_with_its_evidence(forum):
    forum.upload(ANN, "beach")
    job = take_down(forum)
    for days in (1, 32):
        forum.pass_time(days=days)
        forum.settle()

    assert forum.refusal(MODERATOR, "DELETE", f"/takedowns/{job['id']}") == (404, "not_found")
    assert forum.refusal(ADMIN, "GET", f"/jobs/{job['id']}") == (404, "not_found")
