"""The sweep makes good whatever was lost, and a worker that was given up on can do no harm."""

import pytest

from shared.migration import job as migration
from shared.pipeline.publish import Publisher
from shared.pipeline.seal import Sealer
from shared.records.store import Store
from shared.resources import Queue
from shared.timing import Clock
from shared.uploads.claims import MAX_ATTEMPTS
from shared.uploads.cleanup import Cleanup
from shared.uploads.record import Upload
from tests.support.users import User, body, download, http, photo
from tests.support.waiting import wait_for

pytestmark = pytest.mark.tables("memory")


@pytest.fixture
def app(start_app):
    return start_app(enable=["moderate_poison"], disable=["moderate", "blob_arrived"])


def work_off_the_queue(app, backstage):
    for message in backstage.take_messages(Queue.MODERATION):
        app.host.run("moderate", message)


def served_names(upload):
    urls = upload["file"]["url"], upload["file"]["thumbnail_url"]
    return [url.partition("/served/")[2].partition("?")[0] for url in urls]


def test_a_lost_message_is_sent_again_at_growing_intervals(app, backstage):
    user = User(app)
    upload = user.complete(user.send(photo()))

    def messages_after(seconds):
        backstage.let_pass(seconds=seconds)
        app.sweep()
        return backstage.take_messages(Queue.MODERATION)

    assert [len(messages_after(seconds)) for seconds in (0, 0, 46, 46)] == [1, 0, 1, 0]
    app.host.run("moderate", *messages_after(46))
    assert user.read(upload)["status"] == "approved"


def test_a_message_that_only_waits_behind_a_backlog_is_not_sent_again(app, backstage):
    user = User(app)
    uploads = [user.complete(user.send(photo(seed))) for seed in range(3)]

    def make_overdue(draft, now):
        # Not `let_pass`, which cannot age the messages too.
        draft.work.overdue_at = now

    for upload in uploads:
        Store(backstage.table, Upload, Clock()).update(backstage.record(upload), make_overdue)
    app.sweep()

    assert backstage.queue_length(Queue.MODERATION) == 3
    assert all(backstage.record(upload).work.overdue_at > Clock().now() for upload in uploads)


@pytest.mark.tables("azurite")
def test_a_blob_whose_event_was_lost_is_submitted(app, backstage):
    user = User(app)
    created = user.send(photo())
    backstage.let_pass(minutes=1)
    app.sweep()
    work_off_the_queue(app, backstage)
    assert user.read(created)["status"] == "approved"


@pytest.mark.parametrize("cleans_up", [True, False], ids=["it goes on", "it dies after writing"])
@pytest.mark.tables("azurite")
def test_a_stalled_worker_is_replaced_and_neither_leaves_nor_removes_a_served_blob(
    app, backstage, gate, meanwhile, monkeypatch, cleans_up
):
    user = User(app)
    stalled = gate(Publisher, "write_blobs")
    upload = user.complete(user.send(photo()))
    first_worker = meanwhile(work_off_the_queue, app, backstage)
    stalled.wait_until_reached()

    backstage.let_pass(seconds=61)
    app.sweep()
    work_off_the_queue(app, backstage)
    approved = user.read(upload)
    assert approved["status"] == "approved"
    # The first removal of the stalled worker's generation, which finds nothing yet.
    app.sweep()

    if not cleans_up:
        monkeypatch.setattr(Cleanup, "abandon", lambda *_: None)
    stalled.open()
    first_worker.result()
    if not cleans_up:
        assert len(backstage.blobs("served")) == 4
        backstage.let_pass(minutes=31)
        app.sweep()

    assert backstage.blobs("served") == served_names(approved)
    assert len(backstage.blobs("originals")) == 1
    assert user.read(upload)["version"] == approved["version"]
    assert download(approved["file"]["url"])
    assert app.emulator.counts().paid == 1


def test_a_file_that_kills_every_worker_does_not_loop_for_ever(app, backstage, gate, meanwhile):
    user = User(app)
    upload = user.complete(user.send(photo()))
    for _ in range(MAX_ATTEMPTS):
        never_returns = gate(Sealer, "seal", when=lambda *_: True)
        meanwhile(work_off_the_queue, app, backstage)
        never_returns.wait_until_reached()
        backstage.let_pass(seconds=61)
        app.sweep()
    work_off_the_queue(app, backstage)
    assert user.outcome(upload)["error"]["code"] == "processing_failed"


def test_a_dead_centrifugo_delays_no_verdict_and_its_events_are_sent_later(
    start_app, private_centrifugo, backstage, listen, caplog
):
    app = start_app(**private_centrifugo.settings)
    user = User(app, spaces=["garden"])
    private_centrifugo.stop()
    upload = user.upload(photo(), space="garden")
    assert upload["status"] == "approved"
    wait_for(lambda: caplog.text.count("event.postponed") >= 4)

    private_centrifugo.start()
    owner, member = listen(user), listen(User(app, spaces=["garden"]))

    def delivered():
        backstage.let_pass(minutes=5)
        app.sweep()
        return not backstage.record(upload).outbox

    wait_for(delivered, interval=0.3)
    assert owner.hears(upload, audience="owner", status="approved")["data"]["version"] == upload["version"]
    assert http.get(member.hears(upload, status="approved")["data"]["file"]["url"]).is_success


def test_events_are_given_up_after_30_days_and_a_settled_upload_leaves_the_sweep_nothing(
    start_app, private_centrifugo, backstage
):
    app = start_app(**private_centrifugo.settings)
    private_centrifugo.stop()
    user = User(app)
    upload = user.upload(photo())
    backstage.let_pass(days=29)
    app.sweep()
    assert backstage.record(upload).outbox
    backstage.let_pass(days=8)
    app.sweep()
    assert [key for key in backstage.rows() if key.startswith("due.") and migration.JOB_ID not in key] == []
    wait_for(lambda: not any(key.startswith("due.") for key in backstage.rows()), "the migration's end")
    assert body(user.get("/uploads"))["items"][0]["status"] == "approved"
