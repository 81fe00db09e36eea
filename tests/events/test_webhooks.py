"""The forum's back end hears of each outcome, signed, until it acknowledges."""

import base64
import json
import re

import pytest
from standardwebhooks import Webhook, WebhookVerificationError
from typer.testing import CliRunner

from airlock_cli import cli
from airlock_client import Backend, WebhookError
from shared.resources import Queue
from tests.support.receiver import Receiver
from tests.support.users import User, body, card, download, photo
from tests.support.waiting import wait_for

SECRET = "whsec_" + base64.b64encode(b"a secret for the tests' webhook.").decode()
OLD_SECRET = base64.b64encode(b"the secret that it had before").decode()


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


def test_a_redirect_is_a_failure_and_the_stats_show_it_until_it_is_delivered(start, forum, backstage):
    forum.status = 302
    app = start(disable=["deliver_webhook"])
    upload, address = User(app).upload(photo()), ["--url", app.api_url, "--token", app.token(roles=["admin"])]
    deliver(app, backstage, upload)
    backstage.let_pass(days=2)

    shown = CliRunner().invoke(cli.app, ["stats", *address]).stdout
    assert re.search(r"Undelivered webhooks: +1, the oldest for 2 days", shown), shown
    forum.status = 200
    deliver(app, backstage, upload)
    assert re.search(r"Undelivered webhooks: +none", CliRunner().invoke(cli.app, ["stats", *address]).stdout)


def test_while_the_secret_is_changed_a_receiver_with_either_one_accepts_the_event(start, forum):
    app = start(WEBHOOK_SECRET_PREVIOUS=OLD_SECRET)
    User(app).upload(b"A note")
    [sent] = wait_for(lambda: forum.received)

    def verify(headers, **secrets):
        environment = {"AIRLOCK_URL": app.api_url, "AUTH_JWT_SECRET": "s" * 32, **secrets}
        return Backend.from_environment(environment).verify_webhook(sent.body, headers)["data"]["status"]

    assert [verify(sent.headers, WEBHOOK_SECRET=each) for each in (SECRET, OLD_SECRET)] == ["approved"] * 2
    # As an instance signs that does not have the new secret yet.
    old = sent.headers | {"webhook-signature": sent.headers["webhook-signature"].split()[1]}
    assert verify(old, WEBHOOK_SECRET=SECRET, WEBHOOK_SECRET_PREVIOUS=OLD_SECRET) == "approved"
    with pytest.raises(WebhookError):
        verify(old, WEBHOOK_SECRET=SECRET, WEBHOOK_SECRET_PREVIOUS="")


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
