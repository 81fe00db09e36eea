"""An owner can be told once what has become of a file, whichever device they use."""

from tests.support.users import body, card, photo, problem


def unread(owner):
    return [each["id"] for each in body(owner.get("/uploads", notice="unread"))["items"]]


def test_each_outcome_but_a_plain_approval_is_unread_until_that_version_is_read(
    owner, member, moderator, space
):
    plain, held = owner.upload(photo(1), space=space), owner.upload(card("hate", 4), space=space)
    assert (plain["notice"], held["notice"], unread(owner)) == (None, "unread", [held["id"]])
    read = owner.share(held, read_version=held["version"])
    assert (read["notice"], read["version"], read["space"], unread(owner)) == (
        "read",
        held["version"],
        space,
        [],
    )

    moderator.decide(held, "approve")
    approved = owner.wait_until(held, "approved")
    assert owner.share(held, read_version=held["version"])["notice"] == "unread"
    assert member.read(held)["notice"] is None
    assert problem(member.get("/uploads", notice="unread", owner=owner.sub)) == (403, "forbidden")
    owner.share(held, read_version=approved["version"])
    moderator.decide(approved, "approve")
    assert unread(owner) == []

    for upload in (plain, held):
        moderator.decide(upload, "reject")
    assert unread(owner) == [held["id"], plain["id"]]
    body(owner.post(f"/uploads/{plain['id']}/appeal", {"message": "It is a hill"}))
    body(owner.delete(f"/uploads/{held['id']}"), 204)
    assert unread(owner) == []


def test_a_forward_is_news_only_once_a_moderator_has_decided_it(owner, member, moderator, space):
    source = owner.upload(photo(2), visibility="public")
    moderator.set_policy(space, hold_all=True)
    copy = member.forward(source, space=space)
    assert (copy["status"], unread(member)) == ("review", [])
    moderator.decide(copy, "approve")
    assert member.wait_until(copy, "approved")["notice"] == "unread"
