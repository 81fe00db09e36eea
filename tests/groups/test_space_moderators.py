"""A space's moderators decide their own group's files, and can get nothing past the site."""

import base64

import pytest

from testkit.builders import Pdf
from tests.groups.helpers import GPS, listed, outcome, with_gps
from tests.support.users import Caller, User, body, download, http, problem
from tests.support.waiting import wait_for

pytestmark = pytest.mark.tables("memory")


def decision(caller, upload, verdict, **fields):
    version = caller.read(upload)["version"]
    return caller.post(
        f"/uploads/{upload['id']}/decision", {"verdict": verdict, "version": version, **fields}
    )


def test_they_are_listed_and_told_their_own_cases_and_no_others(
    app, owner, leader, member, picture, space, elsewhere, listen, backstage
):
    heard = listen(leader)
    places = [{"space": elsewhere}, *({"space": space, "visibility": each} for each in ("private", "public"))]
    others = [owner.upload(picture(4), **place) for place in places]
    held, reported = owner.upload(picture(4), space=space), owner.upload(picture(), space=space)
    body(member.post(f"/uploads/{reported['id']}/reports", {"reason": "Spam"}), 204)

    assert (
        listed(leader, "/reviews") == listed(leader, "/reviews", space=space) == [held["id"], reported["id"]]
    )
    both = User(app, moderates=[space, elsewhere])
    first = body(both.get("/reviews", limit=1))
    assert [first["items"][0]["id"], *listed(both, "/reviews", cursor=first["next_cursor"])] == [
        others[0]["id"],
        held["id"],
        reported["id"],
    ]
    assert listed(User(app, roles=["moderator"]), "/reviews", space=space) == [
        others[2]["id"],
        held["id"],
        reported["id"],
    ]
    assert heard.hears(held, audience="moderators")["data"]["review"]["url"] is None
    assert heard.hears(reported, type="upload.reported")["data"]["report_count"] == 1

    owner.share(held, visibility="private")
    assert heard.hears(held, type="upload.withdrawn")["data"].keys() == {"id", "version", "space"}
    leader.decide(reported, "reject")
    assert (listed(leader, "/reviews"), listed(leader, "/reviews", status="rejected")) == (
        [],
        [reported["id"]],
    )
    assert leader.decide(reported, "approve")["status"] == "approved"
    for other in others:
        backstage.wait_until_told(other)
    heard.catch_up()
    assert not any(heard.about(other) for other in others)


def test_they_never_get_an_original(owner, leader, member, moderator, picture, space):
    held, shown = (owner.upload(with_gps(picture(severity)), space=space) for severity in (4, 0))
    body(member.post(f"/uploads/{shown['id']}/reports", {"reason": "Spam"}), 204)
    leader.set_policy(space, hold_all=True)
    pdf = leader.read(owner.upload(Pdf().page("Minutes").write(), "minutes.pdf", space=space))

    for upload in (held, shown):
        assert GPS in download(moderator.read(upload)["review"]["url"])
        review = leader.read(upload)["review"]
        for url in (review["url"], *(view["url"] for view in review["views"])):
            assert download(url).startswith(b"\xff\xd8") and GPS not in download(url)
    assert pdf["review"]["url"] is None and pdf["review"]["views"]
    assert "/originals/" not in leader.get("/reviews").text


@pytest.fixture
def founder(app, space, elsewhere):
    """A member who has made a group of their own."""
    return User(app, spaces=[space, elsewhere], moderates=[space], roles=["importer"])


def test_a_founder_cannot_get_a_held_picture_out_of_the_group(
    app, founder, member, picture, space, elsewhere
):
    content, outsider = picture(4), User(app, spaces=[elsewhere])
    upload = founder.decide(founder.upload(content, space=space), "approve")
    saved = download(member.read(upload)["file"]["url"])
    tries = []

    for place in (
        {"space": elsewhere},
        {"visibility": "public"},
        {"space": space, "visibility": "public"},
        {},
    ):
        tries.append(member.forward(upload, **place))
        inside = member.forward(upload, space=space)
        assert inside["status"] == "approved"
        tries.append(member.share(inside, **(place or {"visibility": "private"})))
        assert http.get(inside["file"]["url"]).status_code == 404
    tries += [founder.upload(each, space=elsewhere) for each in (content, saved)]

    markdown = f"![](data:image/png;base64,{base64.b64encode(content).decode()})"
    link = body(founder.put("/documents/post", {"markdown": markdown, "space": space}))["links"][0]
    imported = founder.decide(founder.outcome({"id": link["upload_id"]}), "approve")
    assert imported["status"] == "approved"
    body(founder.put("/documents/post", {"markdown": markdown, "visibility": "public"}))
    tries.append(wait_for(lambda: (now := founder.read(imported))["visibility"] == "public" and now))
    tries.append(founder.share(upload, space=elsewhere))

    assert {outcome(each) for each in tries} == {("review", "violence")}
    for each, caller in ((each, caller) for each in tries for caller in (outsider, Caller(app))):
        assert caller.get(f"/preview/{each['id']}").status_code == 404


def test_what_the_site_rejected_stays_with_the_site(founder, moderator, picture, space):
    by_rules = founder.upload(picture(6), space=space)
    content = picture(4)
    earlier, by_moderator = (founder.upload(content, space=space) for _ in range(2))
    moderator.decide(by_moderator, "reject", note="For the site's eyes")
    again = founder.upload(content, space=space)
    appealed = founder.upload(picture(6), space=space)
    body(founder.post(f"/uploads/{appealed['id']}/appeal", {"message": "Please"}))

    for upload in (by_rules, by_moderator, again, appealed):
        review = founder.read(upload)["review"]
        assert (review["can_decide"], review["url"], review["views"]) == (False, None, None)
        for verdict in ("reject", "approve"):
            assert problem(decision(founder, upload, verdict)) == (403, "forbidden")
    assert problem(decision(founder, earlier, "approve")) == (403, "forbidden")
    assert problem(decision(founder, earlier, "reject", block=True)) == (403, "forbidden")
    assert listed(founder, "/reviews") + listed(founder, "/reviews", status="rejected") == [earlier["id"]]
    history = founder.get(f"/uploads/{by_moderator['id']}/history").text
    assert "rejected" in history and moderator.sub not in history and "site's eyes" not in history


def test_they_cannot_approve_ahead_of_the_checks_nor_learn_the_site_s_words(
    app, founder, picture, space, backstage, meanwhile
):
    with app.emulator.holding():
        upload = founder.send(picture(6), space=space)
        meanwhile(founder.complete, upload, wait=True)
        wait_for(lambda: backstage.record(upload).original)
        assert problem(decision(founder, upload, "approve")) == (409, "wrong_status")
    assert founder.outcome(upload)["status"] == "rejected"

    worded = founder.read(founder.upload(b"It says sitesecret.", "note.txt", space=space))
    assert (outcome(worded), worded["review"]["matches"]) == (("review", "word_list"), [])


def test_their_rejection_stands_after_a_move_and_holds_no_upload_elsewhere(
    app, owner, leader, picture, space, elsewhere
):
    content = picture()
    upload = leader.decide(owner.upload(content, space=space), "reject", note="Off topic")
    assert owner.upload(content, space=elsewhere)["status"] == "approved"
    assert body(leader.get(f"/uploads/{upload['id']}/history"))["items"][-1]["note"] == "Off topic"

    assert owner.share(upload, space=elsewhere)["status"] == "rejected"
    assert problem(decision(User(app, moderates=[elsewhere]), upload, "approve")) == (403, "forbidden")
    owner.share(upload, space=space)
    body(owner.post(f"/uploads/{upload['id']}/appeal", {"message": "Please"}))
    assert leader.read(upload)["review"]["appeal"]["message"] == "Please"
    assert leader.decide(upload, "approve")["status"] == "approved"


def test_reports_from_another_group_are_neither_shown_nor_dismissed(
    app, founder, member, moderator, picture, space, elsewhere
):
    upload = founder.upload(picture(), space=elsewhere)
    body(member.post(f"/uploads/{upload['id']}/reports", {"reason": "Stolen"}), 204)

    founder.share(upload, space=space)
    assert founder.decide(upload, "approve")["review"]["reports"] == []

    founder.share(upload, space=elsewhere)
    for caller in (moderator, User(app, moderates=[elsewhere])):
        assert [each["reason"] for each in caller.read(upload)["review"]["reports"]] == ["Stolen"]


def test_they_cannot_close_a_case_against_their_own_file(app, founder, member, moderator, picture, space):
    upload = founder.upload(content := picture(), space=space)
    body(member.post(f"/uploads/{upload['id']}/reports", {"reason": "Stolen"}), 204)

    founder.decide(upload, "approve")
    assert member.read(upload)["own_report"] == "open"
    body(User(app, spaces=[space]).post(f"/uploads/{upload['id']}/reports", {"reason": "Still here"}), 204)
    body(founder.delete(f"/uploads/{upload['id']}"), 204)
    founder.decide(upload, "approve")

    review = moderator.read(upload)["review"]
    assert listed(moderator, "/reviews", space=space) == [upload["id"]]
    assert [each["reason"] for each in review["reports"]] == ["Stolen", "Still here"]
    assert download(review["url"]) == content


def test_their_takedown_holds_the_same_bytes_and_copies_in_that_space_and_in_no_other(
    owner, member, leader, picture, space, elsewhere
):
    upload = owner.upload(content := with_gps(picture()), space=space)
    saved, copy = download(upload["file"]["url"]), member.forward(upload, space=elsewhere)
    leader.decide(upload, "reject")
    body(owner.delete(f"/uploads/{upload['id']}"), 204)

    def ways_into(place):
        sent = [owner.upload(each, space=place) for each in (content, saved)]
        return [*sent, member.forward(copy, space=place), member.share(member.forward(copy), space=place)]

    held = ways_into(space)
    assert [outcome(each) for each in held] == [("review", "rejected_before")] * 4
    assert [outcome(each) for each in ways_into(elsewhere)] == [("approved", None)] * 4
    assert (
        leader.decide(held[0], "approve")["status"]
        == member.forward(copy, space=space)["status"]
        == "approved"
    )
