"""A legal hold keeps originals and histories, and its user notices nothing."""

import pytest

from tests.simulation.model.people import ADMIN, ANN, BOB, MODERATOR
from tests.support.in_memory import HIKING, SAMPLE

HOLD = f"/hold?owner={ANN.id}"


def kept(forum):
    """Return the content of each original that an admin can read, by its name."""
    uploads = forum.ask(ADMIN, "GET", f"/originals?owner={ANN.id}")["items"]
    assert all(each["history"][0]["action"] == "created" for each in uploads)
    originals = [original for upload in uploads for original in upload["originals"]]
    return {each["name"]: forum.memory.signer.get(each["url"]).content for each in originals}


def contents(*labels):
    return {label: SAMPLE[label].content for label in labels}


def seen_by_owner(forum):
    pages = [forum.ask(ANN, "GET", path)["items"] for path in ("/uploads", "/uploads?status=deleted")]
    fields = ("status", "name", "sha256", "can_appeal", "version")
    return [[each[name] for name in fields] for page in pages for each in page], forum.ask(
        ANN, "GET", "/account"
    )


def delete_one_and_let_one_expire(forum):
    forum.upload(ANN, "gore")
    forum.ask(ANN, "DELETE", f"/uploads/{forum.upload(ANN, 'beach')['id']}")
    forum.pass_time(days=31)
    forum.settle()
    return seen_by_owner(forum)


def test_deletion_and_expiry_look_the_same_and_destroy_nothing_until_it_is_lifted(forum):
    usual = delete_one_and_let_one_expire(forum)
    forum.run_job(ADMIN, "POST", "/erasures", {"owner": ANN.id})
    forum.ask(ADMIN, "PUT", HOLD, {"note": "Case 12"})

    assert delete_one_and_let_one_expire(forum) == usual
    assert kept(forum) == contents("gore", "beach")
    assert "hold" not in forum.ask(MODERATOR, "GET", f"/account?owner={ANN.id}")
    assert forum.ask(ADMIN, "GET", f"/account?owner={ANN.id}")["hold"]["note"] == "Case 12"
    assert not any("account" in str(each.data) for each in forum.memory.centrifugo.published)

    forum.ask(ADMIN, "DELETE", HOLD)
    assert (kept(forum), list(forum.memory.blobs.committed)) == ({}, [])


@pytest.mark.parametrize("subject", [{"owner": ANN.id}, {"space": "hiking"}])
def test_an_erasure_hides_at_once_and_is_deferred_until_it_is_lifted(forum, subject):
    uploads = forum.upload(ANN, "beach", HIKING), forum.upload(ANN, "brawl", HIKING)
    forum.ask(ADMIN, "PUT", HOLD, {"note": "Case 12"})

    erasure = forum.run_job(ADMIN, "POST", "/erasures", subject)

    assert forum.ask(ADMIN, "GET", f"/erasures/{erasure['id']}")["status"] == "deferred"
    for person in (ANN, BOB, MODERATOR):
        assert {forum.request(person, "GET", f"/uploads/{each['id']}").status for each in uploads} == {404}
    assert (forum.ask(MODERATOR, "GET", "/reviews")["total"], seen_by_owner(forum)[0]) == (0, [])
    assert kept(forum) == contents("beach", "brawl")
    later = forum.upload(ANN, "recipe")

    forum.ask(ADMIN, "DELETE", HOLD)
    forum.catch_up()

    assert forum.ask(ADMIN, "GET", f"/erasures/{erasure['id']}")["status"] == "completed"
    assert (kept(forum), forum.status_of(later)) == (contents("recipe"), ["approved"])
