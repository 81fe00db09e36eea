"""A forwarded copy costs no bytes and no check, outlives its source, and escapes no takedown."""

import pytest

from devkit.clips import still_video
from shared.errors import Unavailable
from shared.gateways.blobs import Blobs
from shared.jobs import stages
from shared.jobs.runner import Jobs
from shared.pipeline.forwarded_copy import ForwardedCopyMaker
from shared.pipeline.forwarding import Forwarding
from shared.review import decisions
from shared.uploads import indexes, transitions
from tests.groups.helpers import GPS, listed, outcome, with_gps
from tests.support.users import User, body, download, http, problem
from tests.support.waiting import wait_for

pytestmark = [pytest.mark.usefixtures("unhurried_decisions"), pytest.mark.tables("memory")]


@pytest.mark.tables("azurite")
def test_a_copy_is_the_served_file_in_the_caller_s_name(
    app, owner, member, moderator, picture, space, elsewhere, listen
):
    source = owner.upload(
        with_gps(picture()), "Trip.jpeg", space=space, metadata={"post": 1}, variants=["avatar"]
    )
    served, paid = download(source["file"]["url"]), app.emulator.counts().paid
    neighbour = listen(User(app, spaces=[elsewhere]))

    copy = member.forward(source, space=elsewhere)
    body(owner.delete(f"/uploads/{source['id']}"), 204)

    assert (copy["status"], copy["owner"], copy["copied_from"]) == ("approved", member.sub, source["id"])
    assert (copy["name"], copy["metadata"], copy["progress"]["percent"]) == ("Trip.jpeg", None, 100)
    assert download(copy["file"]["url"]) == served and GPS not in download(
        moderator.read(copy)["review"]["url"]
    )
    assert download(copy["file"]["thumbnail_url"]) and download(copy["file"]["variants"]["avatar"]["url"])
    assert (member.quota_used(), app.emulator.counts().paid) == (len(served), paid)
    assert neighbour.hears(copy, audience="space")["data"]["file"]
    moderator.decide(copy, "reject")
    assert download(moderator.decide(copy, "approve")["file"]["url"]) == served


def test_a_forwarded_video_plays_and_can_be_reviewed(owner, member, moderator, space):
    copy = member.forward(owner.upload(still_video(1), "clip.mp4", space=space), space=space)
    body(owner.post(f"/uploads/{copy['id']}/reports", {"reason": "Dull"}), 204)
    review = moderator.read(copy)["review"]
    assert (
        copy["file"]["duration"]
        and review["content_type"] == "video/mp4"
        and download(review["views"][0]["url"])
    )


def test_a_repeat_makes_no_second_copy_and_a_stranger_s_space_is_refused(owner, member, picture, space):
    source = owner.upload(picture(), space=space)
    path, key = f"/uploads/{source['id']}/copies", {"Idempotency-Key": "k"}
    first = body(member.post(path, {"space": space}, headers=key), 201)
    assert problem(member.post(path, {}, headers=key)) == (409, "key_reused")
    assert problem(member.post(path, {"space": "theirs"})) == (403, "forbidden")
    assert body(member.post(path), 201)["visibility"] == "private"
    owner.share(source, visibility="private")
    assert body(member.post(path, {"space": space}, headers=key), 201)["id"] == first["id"]


@pytest.mark.parametrize("ancestors_in_a_key", [40, 2])
def test_a_takedown_reaches_copies_at_any_remove_and_nothing_else(
    app, owner, member, leader, moderator, admin, picture, space, elsewhere, monkeypatch, ancestors_in_a_key
):
    monkeypatch.setattr(indexes, "_ANCESTORS_IN_A_KEY", ancestors_in_a_key)
    root = owner.upload(picture(), visibility="public")
    parent = member.forward(root, visibility="public")
    chosen, sibling = (member.forward(parent, visibility="public") for _ in range(2))
    nephew, link = member.forward(sibling), (leaver := User(app)).forward(chosen, visibility="public")
    leader.set_policy(space, max_bytes=1)
    far, kept_back = member.forward(link, space=elsewhere), member.forward(link, space=space)
    body(admin.post("/erasures", {"owner": leaver.sub}), 202)

    moderator.decide(chosen, "reject")

    assert http.get(far["file"]["url"]).status_code == 404
    assert member.read(far)["moderation"]["by"] == "moderator"
    assert member.share(kept_back, space=elsewhere)["status"] == "rejected"
    assert {moderator.read(each)["status"] for each in (root, parent, sibling, nephew)} == {"approved"}


@pytest.mark.tables("azurite")
def test_no_copy_can_be_read_once_a_takedown_returns_and_its_job_then_kills_their_urls(
    app, owner, member, moderator, picture, space, monkeypatch, gate
):
    monkeypatch.setattr(decisions, "SECONDS_FOR_THE_JOB", 0)
    monkeypatch.setattr(stages, "KEYS_IN_ONE_ROUND", 2)
    source = owner.upload(picture(), space=space)
    copies = [member.forward(source, space=space, visibility="public") for _ in range(3)]
    copies += [member.forward(copies[-1], space=space, visibility="public") for _ in range(7)]
    job = gate(Jobs, "handle", every_thread=True)

    moderator.decide(source, "reject")

    def with_live_urls():
        return [copy for copy in copies if http.get(copy["file"]["url"]).is_success]

    # Each way in gets a copy of its own, since the first to read a copy takes it down.
    read, linked, listed_by_id, forwarded, shared, completed, *unread = with_live_urls()
    assert problem(owner.get(f"/uploads/{read['id']}")) == (404, "not_found")
    assert http.get(linked["preview_url"]).status_code == 404
    assert listed(owner, "/uploads", ids=listed_by_id["id"]) == []
    assert problem(member.post(f"/uploads/{forwarded['id']}/copies")) == (409, "wrong_status")
    assert member.share(shared, visibility="space")["file"] is None
    assert member.complete(completed)["file"] is None
    assert with_live_urls() == unread != []

    job.open()

    wait_for(lambda: with_live_urls() == [])
    assert {member.read(copy)["status"] for copy in copies} == {"rejected"}


def test_a_space_s_takedown_spares_the_copies_and_a_block_takes_the_source(
    owner, member, leader, moderator, picture, space, elsewhere
):
    source = owner.upload(content := with_gps(picture()), space=elsewhere)
    inside = member.forward(source, space=space)
    onward = member.forward(inside, space=elsewhere)
    leader.decide(inside, "reject")
    assert member.read(onward)["status"] == "approved"

    moderator.decide(onward, "reject", block=True)
    assert outcome(owner.read(source)) == outcome(owner.upload(content)) == ("rejected", "blocklist")


@pytest.mark.parametrize("block", [False, True], ids=["reject", "block"])
@pytest.mark.parametrize(
    "step",
    [(Forwarding, "_new_copy"), (ForwardedCopyMaker, "make"), (transitions, "conclude")],
    ids=lambda step: step[1],
)
def test_a_takedown_that_races_a_forward_leaves_no_live_copy(
    owner, member, moderator, picture, space, gate, meanwhile, backstage, step, block
):
    source = owner.upload(picture(), space=space)
    between, held = member.forward(source, space=space), gate(*step)
    answer = meanwhile(member.forward, between, space=space)
    held.wait_until_reached()
    moderator.decide(source, "reject", block=block)
    held.open()

    copy = answer.result()
    assert (copy["status"], copy["error"]["code"]) == ("failed", "source_withdrawn")
    assert backstage.blobs("served", copy) == [] and member.quota_used() == 0


def test_the_sweep_finishes_a_takedown_and_a_worker_a_forward(
    app, owner, member, moderator, picture, space, monkeypatch, backstage
):
    source = owner.upload(picture(), space=space)

    def fail(*_):
        raise Unavailable("Storage", "a test")

    with monkeypatch.context() as outage:
        outage.setattr(Blobs, "copy", fail)
        copy = member.forward(source, space=space)
        assert copy["status"] == "processing"
    assert member.outcome(copy)["status"] == "approved"

    url = member.read(copy)["file"]["url"]
    with monkeypatch.context() as crash:
        crash.setattr(Jobs, "run_now", lambda *_: None)
        moderator.decide(source, "reject")
    backstage.let_pass(seconds=31)
    app.sweep()
    wait_for(lambda: http.get(url).status_code == 404)
    assert member.read(copy)["status"] == "rejected"
