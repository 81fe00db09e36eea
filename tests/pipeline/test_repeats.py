"""Any request, blob event or message may arrive twice, late, or make no sense."""

import json

import pytest

from shared.resources import Queue
from tests.support.users import User, body, photo

HANDLERS = ["moderate", "moderate_poison", "blob_poison", "deliver_webhook", "webhook_poison"]


@pytest.fixture
def app(start_app):
    """Only the test delivers events and messages."""
    return start_app(disable=["blob_arrived", *HANDLERS])


def test_duplicates_of_everything_make_one_paid_call_and_one_outcome(app, backstage, meanwhile, listen):
    user = User(app)
    heard = listen(user)
    created = user.send(photo())
    event = ("blob_arrived", f"incoming/{created['id']}")

    racing = [meanwhile(app.host.run, *event) for _ in range(4)]
    racing += [meanwhile(user.complete, created) for _ in range(4)]
    for call in racing:
        call.result()
    (message,) = backstage.take_messages(Queue.MODERATION)
    racing = [meanwhile(app.host.run, "moderate", message) for _ in range(4)]
    racing += [meanwhile(user.complete, created, wait=True) for _ in range(4)]
    for call in racing:
        call.result()
    user.outcome(created)
    for late in (event, ("moderate", message), ("moderate_poison", message)):
        app.host.run(*late)

    history = body(User(app, roles=["moderator"]).get(f"/uploads/{created['id']}/history"))["items"]
    assert [entry["status"] for entry in history] == ["pending", "processing", "approved"]
    assert app.emulator.counts().received == 1
    assert len(backstage.blobs("originals")) == 1
    assert len(backstage.blobs("served")) == 2
    heard.hears(created, status="approved")
    backstage.wait_until_told(created)
    assert len(heard.about(created, status="approved")) == 1


def test_a_message_from_before_a_back_off_is_dropped(app, backstage):
    user = User(app)
    user.complete(user.send(photo()))
    (first,) = backstage.take_messages(Queue.MODERATION)
    app.emulator.fail(503, times=1)
    for _ in range(3):
        app.host.run("moderate", first)
    assert app.emulator.counts().received == 1
    assert backstage.queue_length(Queue.MODERATION) == 1


def test_a_blob_event_that_comes_before_its_blob_is_ignored(app):
    user = User(app)
    created = user.create(5)
    app.host.run("blob_arrived", f"incoming/{created['id']}")
    assert user.read(created)["status"] == "pending"


def test_garbage_messages_are_dropped(app, backstage):
    user = User(app)
    created = user.create(5)
    garbage = ["", "not json", "[]", "{}", '{"id": 7}', '{"ContainerName": "incoming", "BlobName": ""}']
    garbage += [json.dumps({"id": wrong, "wake": 1}) for wrong in ("a/b#c", "0" * 32, created["id"])]
    garbage += [json.dumps({"kind": "comet", "id": created["id"], "wake": 0})]
    for handler in HANDLERS:
        for text in garbage:
            app.host.run(handler, text)
    assert user.read(created)["version"] == 1
    assert [backstage.queue_length(queue) for queue in Queue] == [0] * len(Queue)


def test_a_stray_blob_is_removed(app, backstage):
    for name in ("0" * 32, "some/where else ü.png"):
        backstage.blob("incoming", name).upload_blob(b"stray")
        app.host.run("blob_arrived", f"incoming/{name}")
    assert backstage.blobs("incoming") == []
