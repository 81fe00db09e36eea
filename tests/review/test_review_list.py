"""The review list's order, filters and total, and files that many have reported."""

from tests.simulation.model.people import (
    ANN,
    BOB,
    CHESS_LEADER,
    HIKING_LEADER,
    MODERATOR,
    PRIVATE,
    PUBLIC,
    Person,
)
from tests.support.in_memory import HIKING

READERS = [Person(f"reader-{number}", ("hiking",)) for number in range(5)]


def listed(forum, query="", moderator=MODERATOR):
    """Return the ids on all pages, and the total that each page has given."""
    ids, totals, cursor = [], set(), ""
    while cursor is not None:
        page = forum.ask(moderator, "GET", f"/reviews?limit=3&cursor={cursor}&{query}")
        ids, cursor = ids + [each["id"] for each in page["items"]], page["next_cursor"]
        totals.add(page["total"])
    assert totals == {len(ids)}
    return ids


def report(forum, upload, readers):
    for reader in readers:
        forum.report(reader, upload)


def test_the_gravest_and_most_reported_come_first_and_every_filter_has_its_total(forum):
    programs = [forum.upload(ANN, "program")["id"] for _ in range(4)]
    once, often = forum.upload(BOB, "beach", PUBLIC), forum.upload(BOB, "poster", PUBLIC)
    grave, worst = forum.upload(BOB, "brawl", HIKING), forum.upload(ANN, "gore", HIKING)
    forum.ask(ANN, "POST", f"/uploads/{worst['id']}/appeal", {"message": "It is art"})
    forum.decide(often, "approve")
    report(forum, once, READERS[:1])
    report(forum, often, READERS)
    worst, often, grave, once = (each["id"] for each in (worst, often, grave, once))

    assert listed(forum) == [*programs, grave, worst, once, often]
    assert listed(forum, "order=priority") == [worst, often, grave, once, *programs]
    assert listed(forum, "order=priority&reason=reported") == [often, once]
    assert listed(forum, "kind=other") == listed(forum, f"owner={ANN.id}&reason=unscannable") == programs
    assert listed(forum, f"order=priority&kind=image&owner={BOB.id}") == [often, grave, once]
    assert listed(forum, "space=hiking") == [grave, worst]
    assert listed(forum, "", HIKING_LEADER) == listed(forum, "kind=image", HIKING_LEADER) == [grave]
    assert listed(forum, "", CHESS_LEADER) == listed(forum, "reason=nothing") == []

    forum.decide({"id": grave}, "reject", reason="spam")
    assert grave not in listed(forum)
    assert listed(forum, "status=rejected") == listed(forum, "status=rejected&reason=spam") == [grave]


def test_reporters_hide_a_file_wherever_it_goes_until_the_site_has_approved_it(forum):
    upload = forum.upload(ANN, "beach", HIKING)
    report(forum, upload, READERS[:2])
    assert forum.latest(upload)["moderation"]["reason"] == "reported"

    forum.decide(upload, "approve", HIKING_LEADER)
    report(forum, upload, READERS[2:4])
    assert forum.move(ANN, upload, PRIVATE)["status"] == forum.move(ANN, upload, PUBLIC)["status"] == "review"

    forum.decide(upload, "approve")
    report(forum, upload, [READERS[4], BOB, CHESS_LEADER])
    assert (forum.status_of(upload), listed(forum)) == (["approved"], [upload["id"]])


def test_a_spaces_moderator_cannot_bring_back_their_own_hidden_file(forum):
    upload = forum.upload(HIKING_LEADER, "beach", HIKING)
    report(forum, upload, READERS[:2])

    decision = {"verdict": "approve", "version": forum.latest(upload)["version"]}
    assert forum.refusal(HIKING_LEADER, "POST", f"/uploads/{upload['id']}/decision", decision) == (
        403,
        "forbidden",
    )
