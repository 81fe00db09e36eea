"""How often one upload calls storage, counted by a proxy in front of Azurite."""

import re
from concurrent.futures import wait

import pytest
from shared.pipeline.placement import Placer

from benchmarks.harness.meter import Meter, storage_work
from shared.checks.cache import Cache
from shared.events import dispatcher
from shared.events.dispatcher import Dispatcher
from shared.pipeline import express
from shared.records import lease
from shared.resources import Queue
from shared.uploads.store import UploadStore
from tests.support.users import User, card, photo
from tests.support.waiting import wait_for

QUIET = ["moderate", "blob_arrived"]


@pytest.fixture
def meter():
    with Meter() as running:
        yield running


@pytest.fixture
def app(meter, start_app, storage, monkeypatch):
    # Each adds a write for an upload that is slow, which on a busy machine any upload can be.
    monkeypatch.setattr(lease, "TICK_SECONDS", 60)
    monkeypatch.setattr(dispatcher, "LATE_ACKNOWLEDGEMENT_SECONDS", 60)
    connection = re.sub(
        r"(\w+)Endpoint=http://127\.0\.0\.1:(\d+)",
        lambda found: f"{found[1]}Endpoint={meter.proxy(found[1].lower(), int(found[2]))}",
        storage,
    )
    started = start_app(disable=QUIET, AzureWebJobsStorage=connection)
    # An instance's first sweep also looks whether the indexes are up to date.
    started.sweep()
    return started


def test_a_small_photo_takes_at_most_17_calls_with_its_blob_event_and_last_clearing(app, meter, backstage):
    user = User(app, spaces=["garden"])
    with meter.recording() as calls:
        upload = user.upload(photo(), space="garden")
        app.host.run("blob_arrived", f"incoming/{upload['id']}")
        backstage.wait_until_told(upload)
        wait_for(lambda: not backstage.blobs("incoming"))
        backstage.let_pass(hours=2)
        app.sweep()

    with meter.recording() as idle_sweep:
        app.sweep()

    assert len(storage_work(calls)) - len(storage_work(idle_sweep)) <= 17
    assert not [key for key in backstage.rows() if key.startswith("due.") and upload["id"] in key]


def test_a_small_photo_waits_for_at_most_7_calls_in_sequence(app, meter, backstage, meanwhile, gate):
    user = User(app, spaces=["garden"])
    cache, policy = gate(Cache, "open"), gate(Placer, "rules_in")
    verdict = gate(Dispatcher, "send_new", when=lambda _, change: change.after.status == "approved")

    with meter.recording() as calls:
        with app.emulator.holding():
            answer = meanwhile(user.upload, photo(), space="garden")
            # The check does not wait for the space's policy, so reading that is no step.
            policy.wait_until_reached(), cache.wait_until_reached()
            cache.open()
            # These three are written while the paid call is out, so they are no step.
            wait_for(lambda: (len(backstage.blobs("originals")), len(backstage.blobs("served"))) == (1, 2))
            policy.open()
        verdict.wait_until_reached()
    verdict.open()

    assert answer.result()["status"] == "approved"
    assert len(storage_work(calls)) - 1 - 3 <= 7, [f"{call.method} {call.path}" for call in calls]


@pytest.mark.parametrize(("severity", "status"), [(4, "review"), (6, "rejected")])
def test_copies_that_were_written_early_are_gone_before_any_other_verdict(
    app, backstage, meanwhile, severity, status
):
    user = User(app)
    with app.emulator.holding():
        answer = meanwhile(user.upload, card("hate", severity), "card.png")
        wait_for(lambda: len(backstage.blobs("served")) == 2)

    assert answer.result()["status"] == status
    assert backstage.blobs("served") == []


def test_a_request_that_finds_no_free_slot_reads_the_record_a_few_times(
    start_app, monkeypatch, backstage, meanwhile
):
    monkeypatch.setattr(express, "SLOTS", 1)
    # A tenth of the times, which leaves the number of reads as it is.
    monkeypatch.setattr(express, "FIRST_POLL_SECONDS", express.FIRST_POLL_SECONDS / 10)
    monkeypatch.setattr(express, "LONGEST_WAIT_SECONDS", express.LONGEST_WAIT_SECONDS / 10)
    user, reads, get = User(app := start_app(disable=QUIET)), [], UploadStore.get
    first, second = user.send(photo(1)), user.send(photo(2))
    monkeypatch.setattr(UploadStore, "get", lambda store, read: reads.append(read) or get(store, read))

    with app.emulator.holding():
        wait([meanwhile(user.complete, first, wait=True)])
        assert user.complete(second, wait=True)["status"] == "processing"

    # One is the read that every `complete` makes.
    assert reads.count(second["id"]) <= 1 + 6
    assert backstage.queue_length(Queue.MODERATION) == 1


def test_the_events_of_an_upload_that_goes_no_further_are_acknowledged_without_the_sweep(
    start_app, backstage, monkeypatch
):
    monkeypatch.setattr(dispatcher, "LATE_ACKNOWLEDGEMENT_SECONDS", 0)
    created = User(start_app(disable=QUIET)).create(1)
    backstage.wait_until_told(created)
    assert backstage.record(created).version == created["version"]
