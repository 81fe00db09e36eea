"""A dependency that fails delays a file, and neither approves nor fails it."""

import json
from datetime import timedelta

import pytest

from devkit.stack.azurite import Azurite, create_resources
from shared.errors import Unavailable
from shared.gateways.tables import TableGateway
from shared.resources import Queue
from shared.timing import Breaker, Clock
from shared.uploads.claims import MAX_ATTEMPTS
from tests.support.backstage import Backstage
from tests.support.users import User, body, photo, problem
from tests.support.waiting import wait_for

FAULTS = {
    "429": lambda emulator: emulator.fail(429, times=1, retry_after=1),
    "500": lambda emulator: emulator.fail(500, times=1),
    "401": lambda emulator: emulator.fail(401, times=1),
    "403": lambda emulator: emulator.fail(403, times=1),
    "timeout": lambda emulator: emulator.hang(times=1),
    "{}": lambda emulator: emulator.reply_empty(times=1),
    "a category missing": lambda emulator: emulator.omit_category("sexual", times=1),
    "a severity missing": lambda emulator: emulator.omit_severity("hate", times=1),
}


def wake(app, backstage, upload):
    """Delivers the upload's current message without waiting for its delay."""
    app.host.run("moderate", json.dumps({"id": upload["id"], "wake": backstage.record(upload).work.wake}))


def test_each_failure_of_content_safety_only_delays_a_file(start_app, backstage):
    app = start_app(disable=["moderate", "blob_arrived"], CONTENT_SAFETY_TIMEOUT_SECONDS=2)
    user = User(app)
    for seed, (name, spoil) in enumerate(FAULTS.items()):
        upload = user.complete(user.send(photo(seed)))
        spoil(app.emulator)
        wake(app, backstage, upload)
        assert user.read(upload)["status"] == "processing", name
        assert backstage.blobs("served", upload) == [], name
        wake(app, backstage, upload)
        assert user.read(upload)["status"] == "approved", name


def test_a_throttled_file_comes_back_through_the_queue_by_itself(app):
    app.emulator.fail(429, times=1, retry_after=2)
    assert User(app).upload(photo())["status"] == "approved"
    throttled, paid = app.emulator.calls()
    assert paid.received_at - throttled.received_at >= 2


def test_retry_after_is_honoured_up_to_a_minute(start_app, backstage):
    app = start_app(disable=["moderate", "blob_arrived"])
    user = User(app)
    upload = user.complete(user.send(photo()))
    app.emulator.fail(429, retry_after=86_400)
    before = Clock().now()
    wake(app, backstage, upload)
    minute = timedelta(minutes=1)
    assert before + minute <= backstage.record(upload).work.not_before <= Clock().now() + minute


def test_a_long_outage_uses_no_attempts_and_ends_in_review_after_a_day(start_app, backstage):
    app = start_app(disable=["moderate", "blob_arrived"])
    user = User(app)
    upload = user.complete(user.send(photo()))
    app.emulator.fail(503, retry_after=60)
    for _ in range(2 * MAX_ATTEMPTS):
        wake(app, backstage, upload)
    assert user.read(upload)["status"] == "processing"
    assert app.emulator.counts().received == 3, "the breaker spares the service the rest"

    backstage.let_pass(hours=24)
    wake(app, backstage, upload)

    held = user.read(upload)
    assert (held["status"], held["moderation"]["reason"]) == ("review", "service_unavailable")


def test_the_breaker_closes_again_after_its_pause():
    breaker = Breaker("A service", Clock(), tolerated_failures=0, pause_seconds=0.01)

    def fail():
        raise Unavailable("A service", "down")

    with pytest.raises(Unavailable, match="down"):
        breaker.call(fail)

    def is_closed():
        try:
            return breaker.call(lambda: True)
        except Unavailable:
            return False

    assert wait_for(is_closed)


def test_a_short_storage_outage_neither_poisons_nor_fails(start_app, emulator, tmp_path, caplog):
    with Azurite(tmp_path) as azurite:
        create_resources(azurite.connection_string())
        backstage = Backstage(azurite.connection_string())
        app = start_app(AzureWebJobsStorage=azurite.connection_string())
        user = User(app)
        with emulator.holding():
            upload = user.complete(user.send(photo()))
            emulator.wait_for_held()
            azurite.stop()
        wait_for(lambda: "work.postponed" in caplog.text)
        refused = user.get(f"/uploads/{upload['id']}")
        assert problem(refused) == (503, "unavailable")
        assert int(refused.headers["retry-after"]) > 0
        azurite.start()

        def approved_once_the_lease_has_passed():
            backstage.let_pass(seconds=5)
            app.sweep()
            return user.read(upload)["status"] != "processing"

        wait_for(approved_once_the_lease_has_passed, timeout=60, interval=0.3)
        assert user.read(upload)["status"] == "approved"
        assert backstage.queue_length(Queue.MODERATION_POISON) == 0
        app.stop()


def test_a_write_whose_answer_is_lost_counts_once(app, backstage, monkeypatch):
    real = TableGateway.commit

    def commit_and_lose_the_answer(*arguments):
        real(*arguments)
        raise Unavailable("Storage", "timeout")

    monkeypatch.setattr(TableGateway, "commit", commit_and_lose_the_answer)
    user, data = User(app), photo()

    upload = user.upload(data)

    assert (upload["status"], upload["version"]) == ("approved", 3)
    assert user.quota_used() == len(data)
    assert len(body(user.get("/uploads"))["items"]) == 1
    assert app.emulator.counts().received == 1
