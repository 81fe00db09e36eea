"""A fault of our own ends in the poison queue and `failed`, with the bytes kept for a retry."""

import json

import pytest

from shared.pipeline.intake import FromIncoming
from shared.resources import Queue
from shared.uploads.claims import MAX_ATTEMPTS
from shared.verdicts import applying
from tests.support.users import User, body, download, problem
from tests.support.waiting import wait_for

pytestmark = pytest.mark.tables("memory")

NO_PAUSE = {"extensions": {"queues": {"visibilityTimeout": "00:00:00", "maxPollingInterval": "00:00:00.1"}}}
TEXT = b"A note that meets a bug."


@pytest.mark.parametrize(
    ("broken", "wait"),
    [((applying, "decide"), False), ((FromIncoming, "take"), True)],
    ids=["sealed, by the queue", "not yet sealed, by the express path"],
)
def test_an_unexpected_exception_fails_the_upload_until_it_is_retried(
    start_app, backstage, listen, broken, wait
):
    app = start_app(host_json=NO_PAUSE)
    user, admin, attempts = User(app), User(app, roles=["admin"]), []
    heard = listen(user)

    def bug(*_, **__):
        attempts.append(1)
        raise ZeroDivisionError

    with pytest.MonkeyPatch.context() as patch, pytest.MonkeyPatch.context() as impatient:
        patch.setattr(*broken, bug)
        impatient.setattr("shared.pipeline.express.LONGEST_WAIT_SECONDS", 0.5)
        upload = user.complete(user.send(TEXT, "note.txt"), wait=wait)
        wait_for(lambda: backstage.queue_length(Queue.MODERATION_POISON))
        assert body(admin.get("/stats"))["poison"]["moderation"] == 1
        app.host.run("moderate_poison", *backstage.take_messages(Queue.MODERATION_POISON))

    assert heard.hears(upload, status="failed")["data"]["error"]["code"] == "processing_failed"
    assert len(attempts) == MAX_ATTEMPTS
    assert user.quota_used() == len(TEXT)
    assert body(admin.get("/stats"))["retryable"] == [upload["id"]]
    backstage.let_pass(days=10)
    app.sweep()

    assert body(admin.post(f"/uploads/{upload['id']}/retry"))["status"] == "processing"

    assert download(user.wait_until(upload, "approved")["file"]["url"]) == TEXT
    assert problem(admin.post(f"/uploads/{upload['id']}/retry")) == (409, "wrong_status")
    assert body(admin.get("/stats"))["retryable"] == []


@pytest.mark.tables("azurite")
def test_a_poison_message_for_an_upload_with_attempts_left_makes_it_due(start_app, backstage):
    app = start_app(disable=["moderate", "blob_arrived"])
    user = User(app)
    upload = user.complete(user.send(TEXT, "note.txt"))
    app.host.run("moderate_poison", *backstage.take_messages(Queue.MODERATION))
    app.host.run("moderate", *backstage.take_messages(Queue.MODERATION))
    assert user.read(upload)["status"] == "approved"


def test_a_poison_message_leaves_a_claimed_upload_alone(app, backstage):
    user = User(app)
    with app.emulator.holding():
        upload = user.complete(user.send(TEXT, "note.txt"))
        app.emulator.wait_for_held()
        claim = backstage.record(upload).claim
        app.host.run("moderate_poison", json.dumps({"id": upload["id"], "wake": 1}))
        assert backstage.record(upload).claim.token == claim.token
    assert user.outcome(upload)["status"] == "approved"


@pytest.mark.tables("azurite")
def test_a_poisoned_blob_event_still_submits(start_app, backstage):
    user = User(start_app(enable=["blob_poison"], disable=["blob_arrived"]))
    created = user.send(TEXT, "note.txt")
    poisoned = {"Type": "BlobTrigger", "ContainerName": "incoming", "BlobName": created["id"], "ETag": "x"}
    backstage.send_message(Queue.BLOB_POISON, poisoned)
    assert user.outcome(created)["status"] == "approved"
