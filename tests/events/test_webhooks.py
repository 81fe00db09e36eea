"""The forum's back end hears of each outcome, signed, until it acknowledges."""

import base64
import json

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from shared.resources import Queue
from tests.support.receiver import Receiver
from tests.support.users import User, body, card, download, photo
from tests.support.waiting import wait_for

SECRET = "whsec_" + base64.b64encode(b"a secret for the tests' webhook.").decode()


@pytest.fixture
def forum():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture
def start(start_app, forum):
    return lambda **options: start_app(WEBHOOK_URL=f"{forum.url}/hook", WEBHOOK_SECRET=SECRET, **options)


def deliver(app, backstage, upload):
    """Delivers the current message without waiting for its delay."""
    wake = backstage.record(upload).outbox["service"].failures
    app.host.run("deliver_webhook", json.dumps({"id": upload["id"], "wake": wake}))


def test_each_outcome_is_delivered_and_the_standard_library_verifies_it(start, forum, backstage):
    app = start()
    user, moderator = User(app), User(app, roles=["moderator"])
    upload = user.upload(card(severity=4), "Ünïcode ✓.png", metadata={"post": 17})
    backstage.wait_until_told(upload)
    moderator.decide(upload, "approve")
    backstage.wait_until_told(upload)
    assert download(json.loads(forum.received[-1].body)["data"]["file"]["url"])
    body(user.patch(f"/uploads/{upload['id']}", {"visibility": "public"}))
    body(user.delete(f"/uploads/{upload['id']}"), 204)
    backstage.wait_until_told(upload)

    events = [Webhook(SECRET).verify(delivery.body, delivery.headers) for delivery in forum.received]

    assert [event["data"]["status"] for event in events] == ["review", "approved", "deleted"]
    assert {(event["type"], event["audience"]) for event in events} == {("upload.updated", "service")}
    assert (events[0]["data"]["name"], events[0]["data"]["metadata"]) == ("Ünïcode ✓.png", {"post": 17})
    assert len({delivery.headers["webhook-id"] for delivery in forum.received}) == 3
    with pytest.raises(WebhookVerificationError):
        Webhook(SECRET).verify(forum.received[0].body + b" ", forum.received[0].headers)


def test_a_failed_delivery_comes_again_under_the_same_id(start, forum):
    forum.status = 500
    assert User(start()).upload(photo())["status"] == "approved"
    wait_for(lambda: forum.received)
    forum.status = 200
    wait_for(lambda: forum.received[-1].status == 200)
    assert len({delivery.headers["webhook-id"] for delivery in forum.received}) == 1


def test_retries_back_off_and_end_after_a_day(start, forum, backstage):
    forum.status = 302
    app = start(disable=["deliver_webhook"])
    upload = User(app).upload(photo())
    due = []
    for _ in range(8):
        deliver(app, backstage, upload)
        due.append(backstage.record(upload).outbox["service"].due)
    assert (due[-1] - due[0]).total_seconds() > 180

    backstage.let_pass(hours=23)
    deliver(app, backstage, upload)
    backstage.let_pass(hours=1)
    deliver(app, backstage, upload)

    assert "service" not in backstage.record(upload).outbox
    assert len(forum.received) == 10


def test_a_lost_or_poisoned_message_is_queued_again_by_the_sweep(start, forum, backstage):
    app = start(disable=["deliver_webhook"])
    upload = User(app).upload(photo())
    app.host.run("webhook_poison", *wait_for(lambda: backstage.take_messages(Queue.WEBHOOKS)))
    backstage.let_pass(seconds=10)
    app.sweep()
    (message,) = backstage.take_messages(Queue.WEBHOOKS)
    for _ in range(2):
        app.host.run("deliver_webhook", message)
    assert [json.loads(delivery.body)["data"]["id"] for delivery in forum.received] == [upload["id"]]
