"""A forwarded copy costs no bytes and no check, outlives its source, and escapes no takedown."""

import pytest
from shared.pipeline.copying import Copier
from shared.review.forwarded_copies import ForwardedCopies

from devkit.clips import still_video
from shared.errors import Unavailable
from shared.gateways.blobs import Blobs
from shared.pipeline.forwarding import Forwarding
from shared.pipeline.publish import Publisher
from shared.uploads import indexes
from tests.groups.helpers import GPS, outcome, with_gps
from tests.support.users import User, body, download, http, problem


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
    "step", [(Forwarding, "_new_copy"), (Copier, "copy"), (Publisher, "record")], ids=lambda step: step[1]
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

    with monkeypatch.context() as slow:
        slow.setattr(ForwardedCopies, "take_down", lambda *_: False)
        moderator.decide(source, "reject")
    backstage.let_pass(seconds=11)
    app.sweep()
    assert member.read(copy)["status"] == "rejected"
