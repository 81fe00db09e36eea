"""Takedowns, restores, reports, appeals, and the evidence that they need."""

import pytest

from shared.uploads.cleanup import Cleanup
from tests.support.users import Caller, User, body, card, download, http, photo, problem

pytestmark = pytest.mark.tables("memory")


def report(user, upload, reason="spam"):
    return user.post(f"/uploads/{upload['id']}/reports", {"reason": reason})


def appeal(user, upload):
    return user.post(f"/uploads/{upload['id']}/appeal", {"message": "It is a harmless picture."})


@pytest.mark.tables("azurite")
def test_a_takedown_kills_every_url_and_a_restore_brings_back_the_link(
    app, moderator, owner, member, space, listen
):
    heard = listen(member)
    upload = owner.upload(photo(), space=space, visibility="public")
    issued = upload["file"]["url"], upload["file"]["thumbnail_url"]
    served = download(issued[0])

    taken_down = moderator.decide(upload, "reject")

    assert [http.get(url).status_code for url in (*issued, upload["preview_url"])] == [404] * 3
    assert body(member.get("/uploads", space=space))["items"] == []
    assert owner.quota_used() == 0
    withdrawn = heard.hears(upload, type="upload.withdrawn")
    assert withdrawn["data"] == {"id": upload["id"], "version": taken_down["version"], "space": space}

    restored = moderator.decide(upload, "approve")

    assert restored["preview_url"] == upload["preview_url"]
    assert http.get(upload["preview_url"], follow_redirects=True).content == served
    assert http.get(issued[0]).status_code == 404
    assert owner.quota_used() == upload["size"]
    heard.hears(upload, status="approved", version=restored["version"])
    assert app.emulator.counts().paid == 1


def test_a_clean_up_that_arrives_after_a_restore_removes_nothing_live(
    app, moderator, owner, backstage, gate, meanwhile
):
    upload = owner.upload(photo())
    late = gate(Cleanup, "withdraw")
    takedown = meanwhile(moderator.decide, upload, "reject")
    late.wait_until_reached()
    restored = moderator.decide(upload, "approve")

    late.open()
    takedown.result()
    backstage.let_pass(days=31)
    app.sweep()

    assert download(restored["file"]["url"]) and download(restored["file"]["thumbnail_url"])
    assert len(backstage.blobs("served")) == 2
    assert len(backstage.blobs("originals")) == 1
    assert User(app).upload(photo())["status"] == "approved", "the later decision is the one remembered"


def test_evidence_is_removed_in_time_and_then_nothing_can_bring_the_file_back(
    app, moderator, owner, backstage
):
    upload = owner.upload(card(), "card.png")
    backstage.let_pass(days=29)
    app.sweep()
    assert download(moderator.read(upload)["review"]["url"]) == card()

    backstage.let_pass(days=1)
    app.sweep()

    assert backstage.blobs("originals") == []
    assert moderator.read(upload)["review"]["url"] is None
    restore = {"verdict": "approve", "version": upload["version"]}
    for refused in (moderator.post(f"/uploads/{upload['id']}/decision", restore), appeal(owner, upload)):
        assert problem(refused) == (409, "wrong_status")
        assert "was removed" in refused.json()["detail"]


@pytest.mark.parametrize("standing", ["rejected", "in review", "reported"])
def test_an_owner_cannot_delete_the_evidence(app, moderator, owner, member, space, backstage, standing):
    data = {"rejected": card(), "in review": card(severity=4), "reported": photo()}[standing]
    upload = owner.upload(data, space=space)
    if standing == "reported":
        body(report(member, upload), 204)

    body(owner.delete(f"/uploads/{upload['id']}"), 204)

    assert download(moderator.read(upload)["review"]["url"]) == data
    assert "review" not in owner.read(upload)
    assert (owner.quota_used(), backstage.blobs("served")) == (0, [])
    backstage.let_pass(days=30)
    app.sweep()
    assert backstage.blobs("originals") == []


@pytest.mark.tables("azurite")
def test_reports_count_once_each_and_the_owner_learns_nothing(
    app, moderator, owner, member, space, listen, backstage
):
    desk_hears, owner_hears = listen(moderator), listen(owner)
    upload = owner.upload(photo(), space=space)
    other = User(app, spaces=[space])

    for reporter, reason in ((member, "spam"), (member, "spam again"), (other, "rude")):
        body(report(reporter, upload, reason), 204)

    assert problem(report(User(app), upload)) == (404, "not_found")
    assert problem(report(Caller(app), upload)) == (401, "unauthorized")
    (listed,) = body(moderator.get("/reviews"))["items"]
    assert (listed["status"], listed["version"]) == ("approved", upload["version"])
    assert [entry["reason"] for entry in listed["review"]["reports"]] == ["spam", "rude"]
    desk_hears.hears(upload, audience="moderators")
    backstage.wait_until_told(upload)
    for secret in (member.sub, other.sub, "spam", "rude"):
        assert secret not in f"{owner.read(upload)} {owner_hears.events}"


def test_approving_dismisses_reports_for_good_and_keeps_the_urls(moderator, owner, member, space):
    upload = owner.upload(photo(), space=space)
    body(report(member, upload), 204)
    assert moderator.decide(upload, "approve")["review"]["reports"] == []
    body(report(member, upload), 204)
    assert body(moderator.get("/reviews"))["items"] == []
    assert download(upload["file"]["url"])


def test_an_owner_may_appeal_a_rejection_once(moderator, owner):
    assert problem(appeal(owner, owner.upload(photo()))) == (409, "wrong_status")
    upload = owner.upload(card(), "card.png")

    appealed = body(appeal(owner, upload))

    assert (appealed["status"], appealed["moderation"]["reason"]) == ("review", "appealed")
    (listed,) = body(moderator.get("/reviews"))["items"]
    assert listed["review"]["appeal"]["message"] == "It is a harmless picture."
    moderator.decide(upload, "reject")
    assert problem(appeal(owner, upload)) == (409, "wrong_status")
