"""How often one upload calls storage, counted by a proxy in front of Azurite."""

import re
from concurrent.futures import wait

import pytest

from benchmarks.harness.meter import Meter, storage_work
from shared import wiring
from shared.migration.job import JOB_ID
from shared.pipeline import express
from shared.records import keys, tallies
from shared.resources import Queue
from shared.timing import Clock
from shared.uploads import store
from shared.uploads.store import UploadStore
from tests.support.users import User, body, card, photo
from tests.support.waiting import wait_for

QUIET = ["moderate", "blob_arrived"]


@pytest.fixture
def meter():
    with Meter() as running:
        yield running


@pytest.fixture
def app(meter, start_app, storage, backstage):
    connection = re.sub(
        r"(\w+)Endpoint=http://127\.0\.0\.1:(\d+)",
        lambda found: f"{found[1]}Endpoint={meter.proxy(found[1].lower(), int(found[2]))}",
        storage,
    )
    started = start_app(disable=QUIET, AzureWebJobsStorage=connection)
    body(User(started, roles=["moderator"]).put("/words", {"words": ["rhubarb"]}))
    # The instance loads the block list and the words, and the account is found to need no migration.
    first = User(started).upload(photo(1))
    started.sweep()
    wait_for(lambda: body(User(started, roles=["admin"]).get(f"/jobs/{JOB_ID}"))["status"] == "completed")
    wait_for(lambda: backstage.queue_length(Queue.JOBS) == 0)
    backstage.wait_until_told(first)
    backstage.let_pass(days=8)
    started.sweep()
    return started


def test_the_app_makes_at_most_20_calls_for_a_photo_with_its_blob_event_and_last_clearing(
    app, meter, backstage
):
    user = User(app, spaces=["garden"])
    with meter.recording() as calls:
        upload = user.upload(photo(), space="garden")
        app.host.run("blob_arrived", f"incoming/{upload['id']}")
        backstage.wait_until_told(upload)
        wait_for(lambda: not backstage.blobs("incoming"))
    # Ten photos of one owner could share these calls.
    with meter.recording() as adding_up:
        tallies.add_to_sums(wiring.services().records, Clock())
    with meter.recording() as clearing:
        backstage.let_pass(hours=2)
        app.sweep()

    with meter.recording() as idle_sweep:
        app.sweep()

    by_the_app = [
        call
        for call in storage_work([*calls, *clearing])
        if not (call.method == "PUT" and "/incoming/" in call.path)
    ]
    assert len(by_the_app) - len(storage_work(idle_sweep)) <= 20
    assert len(storage_work(adding_up)) - len(keys.PARTITIONS) <= 4
    assert not [key for key in backstage.rows() if key.startswith("due.") and upload["id"] in key]


@pytest.mark.parametrize(("severity", "status"), [(4, "review"), (6, "rejected")])
def test_copies_that_were_written_early_are_gone_before_any_other_verdict(
    start_app, backstage, meanwhile, severity, status
):
    user = User(app := start_app(disable=QUIET))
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
    monkeypatch.setattr(store, "FIRST_POLL_SECONDS", store.FIRST_POLL_SECONDS / 10)
    monkeypatch.setattr(express, "LONGEST_WAIT_SECONDS", express.LONGEST_WAIT_SECONDS / 10)
    user, reads, get = User(app := start_app(disable=QUIET)), [], UploadStore.get
    first, second = user.send(photo(1)), user.send(photo(2))
    monkeypatch.setattr(UploadStore, "get", lambda self, read: reads.append(read) or get(self, read))

    with app.emulator.holding():
        wait([meanwhile(user.complete, first, wait=True)])
        assert user.complete(second, wait=True)["status"] == "processing"

    # One is the read that every `complete` makes.
    assert reads.count(second["id"]) <= 1 + 6
    assert backstage.queue_length(Queue.MODERATION) == 1


def test_the_sweep_acknowledges_the_events_of_an_upload_that_goes_no_further(start_app, backstage):
    app = start_app(disable=QUIET)
    created = User(app).create(1)
    backstage.let_pass(seconds=15)
    app.sweep()
    assert (backstage.record(created).outbox, backstage.record(created).version) == ({}, created["version"])
