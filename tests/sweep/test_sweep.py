"""A duty that keeps failing holds up no other, and its rows go to the back."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from shared.errors import Unavailable
from shared.gateways.blobs import Blobs
from shared.gateways.tables import MOST_ROWS_IN_TRANSACTION, Write
from shared.records import keys
from shared.records.record import FORMAT, Duty, due_key
from shared.resources import Container, Queue
from shared.sweep import PAUSE_AFTER_FAILURE
from shared.uploads.record import Upload
from tests.memory.test_one_thread import Instance, memory  # noqa: F401
from tests.support.users import User

# Over a page of a query, and over a duty's share.
FAILING_ROWS_IN_A_PARTITION = 1100


def test_thousands_of_failing_rows_of_one_duty_keep_no_lost_message_from_being_sent_again(memory):  # noqa: F811
    app, failures = Instance(memory), []
    for partition in keys.PARTITIONS:
        ids = [f"{partition}{number:031x}" for number in range(FAILING_ROWS_IN_A_PARTITION)]
        rows = [due_key(memory.clock.now(), Upload.kind, Duty.CLEARING, each) for each in ids]
        for start in range(0, len(rows), MOST_ROWS_IN_TRANSACTION):
            some = rows[start : start + MOST_ROWS_IN_TRANSACTION]
            memory.records.commit(partition, [Write("create", key, {"format": FORMAT}) for key in some])
    upload = app.request("POST", f"{app.send_photo()}/complete").json()
    memory.queues.drop(memory.queues.receive(Queue.MODERATION))

    def time_out(call, _):
        if (call.gateway, call.method) == ("blobs", "delete"):
            failures.append(call.arguments[0])
            memory.clock.sleep(1)
            raise call.outage()

    memory.calls.hook = time_out
    memory.clock.advance(timedelta(minutes=1))
    app.services.sweep.run()

    assert [json.loads(each.body)["id"] for each in memory.queues.visible(Queue.MODERATION)] == [upload["id"]]
    tried_first, failures[:] = set(failures), []
    app.services.sweep.run()
    assert tried_first and failures and tried_first.isdisjoint(failures)


def due_times(backstage, duty):
    due = [key.split(".") for key in backstage.rows() if key.startswith("due.") and f".{duty}." in key]
    return [keys.moment_of(stamp) for _, stamp, *_ in due]


@pytest.mark.parametrize(
    ("duty", "container"), [(Duty.RETIRED, Container.SERVED), (Duty.CLEARING, Container.INCOMING)]
)
def test_a_failing_row_is_moved_back_and_done_later(start_app, backstage, monkeypatch, duty, container):
    app = start_app(disable=["run_job", "blob_arrived"], CENTRIFUGO_API_URL=None)
    owner, delete, failures = User(app), Blobs.delete, []
    upload = owner.upload(b"A note", visibility="public")
    owner.share(upload, visibility="private")
    backstage.let_pass(hours=2)

    def fail_in_the_container(blobs, path):
        if path.container is container:
            failures.append(path)
            raise Unavailable("Storage", "timeout")
        delete(blobs, path)

    with monkeypatch.context() as patch:
        patch.setattr(Blobs, "delete", fail_in_the_container)
        started = datetime.now(UTC)
        app.sweep()
        [due_at], tried = due_times(backstage, duty), len(failures)
        assert tried and due_at >= started + PAUSE_AFTER_FAILURE
        app.sweep()
        assert len(failures) == tried

    assert owner.read(upload)["status"] == "approved"
    backstage.let_pass(minutes=2)
    app.sweep()
    assert due_times(backstage, duty) == []
