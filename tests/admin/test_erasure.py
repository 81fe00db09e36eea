"""Erasure leaves no name or content of one user, and touches nobody else."""

import hashlib

import pytest

from shared.errors import Unavailable
from shared.records.keys import digest
from shared.resources import Container, Queue
from shared.uploads.history import History
from shared.uploads.views import ViewStore
from tests.support.users import User, body, card, download, http, photo, problem, put_part
from tests.support.waiting import wait_for

NAME = "Private diary.png"
METADATA = {"caption": "a private caption"}


def is_completed(admin, erasure):
    return body(admin.get(f"/erasures/{erasure['id']}"))["status"] == "completed"


def test_nothing_of_the_user_is_left(app, admin, moderator, owner, member, space, backstage, listen):
    heard = listen(member)
    kept = member.upload(photo(9), space=space)
    fields = {"name": NAME, "metadata": METADATA, "space": space}
    shared, deleted = owner.upload(photo(), **fields), owner.upload(photo(1), **fields)
    held, rejected = owner.upload(card(severity=4), **fields), owner.upload(card(), **fields)
    unfinished = owner.create(10_000_000, sha256=hashlib.sha256(b"private").hexdigest(), **fields)
    put_part(unfinished["target"], 0, b"the start of it")
    body(owner.delete(f"/uploads/{deleted['id']}"), 204)
    body(owner.post(f"/uploads/{rejected['id']}/appeal", {"message": "a private plea"}))
    body(member.post(f"/uploads/{shared['id']}/reports", {"reason": "a private complaint"}), 204)
    wait_for(lambda: backstage.record(shared).original.has_views, "the reported file's views")
    uploads = [shared, deleted, held, rejected, unfinished]

    erasure = body(admin.post("/erasures", {"owner": owner.sub}), 202)
    wait_for(lambda: is_completed(admin, erasure))

    stored = str(backstage.rows())
    for trace in (owner.sub, "rivate", unfinished["sha256"] or "rivate"):
        assert trace not in stored
    assert all(name.startswith(kept["id"]) for place in Container for name in backstage.blobs(place))
    assert http.get(shared["file"]["url"]).status_code == 404
    for upload in uploads:
        assert problem(moderator.get(f"/uploads/{upload['id']}")) == (404, "not_found")
        assert problem(moderator.get(f"/uploads/{upload['id']}/history")) == (404, "not_found")
    assert body(moderator.get("/reviews"))["items"] == []
    assert [item["id"] for item in body(member.get("/uploads", space=space))["items"]] == [kept["id"]]
    assert download(kept["file"]["url"])
    heard.hears(shared, type="upload.withdrawn")
    assert problem(owner.post("/uploads", {"name": NAME, "size": 1})) == (403, "suspended")

    for _ in range(2):
        backstage.let_pass(hours=1)
        app.sweep()
        backstage.wait_for_jobs()
    stored = str(backstage.rows())
    assert [upload["id"] for upload in uploads if upload["id"] in stored] == []

    # All that is left by then is the bar on old tokens.
    backstage.let_pass(days=31)
    wait_for(lambda: app.sweep() or digest(owner.sub) not in str(backstage.rows()))
    assert owner.quota_used() == 0
    assert owner.upload(photo(2))["status"] == "approved"


def test_an_erasure_that_is_cut_short_is_resumed_by_the_sweep(start_app, backstage, caplog):
    app = start_app(disable=["run_job"])
    admin, owner = User(app, roles=["admin"]), User(app)
    uploads = [owner.upload(photo(seed), NAME) for seed in range(3)]

    def outage(*_):
        raise Unavailable("Storage", "timeout")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(History, "erase", outage)
        erasure = body(admin.post("/erasures", {"owner": owner.sub}), 202)
        app.host.run("run_job", *backstage.take_messages(Queue.JOBS))
    assert "work.postponed" in caplog.text
    assert not is_completed(admin, erasure)
    backstage.queue(Queue.JOBS).clear_messages()

    backstage.let_pass(minutes=1)
    app.sweep()
    for message in backstage.take_messages(Queue.JOBS):
        app.host.run("run_job", message)

    assert is_completed(admin, erasure)
    assert owner.sub not in str(backstage.rows())
    assert {owner.get(f"/uploads/{upload['id']}").status_code for upload in uploads} == {404}


def test_a_file_that_is_being_judged_is_erased_too(app, admin, owner, backstage, caplog):
    caplog.set_level("INFO", "airlock")
    with app.emulator.holding():
        owner.complete(owner.send(photo(), NAME))
        app.emulator.wait_for_held()
        erasure = body(admin.post("/erasures", {"owner": owner.sub}), 202)
        wait_for(lambda: is_completed(admin, erasure))
    wait_for(lambda: "work.superseded" in caplog.text)
    wait_for(lambda: not any(backstage.blobs(place) for place in Container))
    assert owner.sub not in str(backstage.rows())


def test_views_that_are_written_after_the_erasure_are_removed_by_their_worker(
    admin, owner, member, space, backstage, gate
):
    upload = owner.upload(photo(), space=space)
    slow = gate(ViewStore, "write")
    body(member.post(f"/uploads/{upload['id']}/reports", {"reason": "Off topic"}), 204)
    slow.wait_until_reached()
    erasure = body(admin.post("/erasures", {"owner": owner.sub}), 202)
    wait_for(lambda: is_completed(admin, erasure))

    slow.open()

    wait_for(lambda: backstage.queue_length(Queue.MODERATION) == 0, "the worker to end")
    assert [name for place in Container for name in backstage.blobs(place)] == []


def test_erasing_someone_unknown_completes(app, admin):
    erasure = body(admin.post("/erasures", {"owner": User(app).sub}), 202)
    wait_for(lambda: is_completed(admin, erasure))
    assert problem(admin.get(f"/erasures/{'0' * 32}")) == (404, "not_found")
