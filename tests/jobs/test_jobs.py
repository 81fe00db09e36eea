"""The job mechanism, shown on erasures. The tests hand over each message themselves."""

import json
from datetime import UTC, datetime, timedelta
from unittest.mock import Mock

import pytest

from devkit.host.worker import FunctionError
from shared.admin.erasure import Eraser
from shared.errors import Code, Refusal, Unavailable
from shared.gateways.queues import WakeUp
from shared.imports.removal import Removal
from shared.jobs import runner, stages
from shared.jobs.record import GRACE, Job
from shared.records.keys import digest
from shared.records.store import Store
from shared.resources import Queue
from shared.timing import Clock
from shared.uploads.cleanup import Cleanup
from tests.imports.authors import Author
from tests.support.users import Caller, User, body, problem
from tests.support.waiting import wait_for


@pytest.fixture
def app(start_app):
    return start_app(disable=["run_job", "blob_arrived", "moderate", "moderate_heavy"])


class Erasure:
    """An erasure of an owner's uploads, which has been started and has not run yet."""

    def __init__(self, app, backstage, uploads, owner=None):
        self._app, self._backstage = app, backstage
        self.owner, self._admin = owner or User(app), User(app, roles=["admin"])
        self.upload_ids = {self.owner.create(1)["id"] for _ in range(uploads)}
        self.id = body(self._admin.post("/erasures", {"owner": self.owner.sub}), 202)["id"]

    def read(self):
        return body(self._admin.get(f"/jobs/{self.id}"))

    def record(self):
        return Store(self._backstage.table, Job, Clock()).get(self.id)

    def take_message(self):
        """Wait for this job's next message, and drop those of any other."""

        def own():
            return [each for each in self._backstage.take_messages(Queue.JOBS) if self.id in each]

        [message] = wait_for(own, "the job's message")
        return message

    def run(self, message=None):
        self._app.host.run("run_job", message or self.take_message())

    def sweep_after(self, **duration):
        self._backstage.let_pass(**duration)
        self._app.sweep()


@pytest.fixture
def erase(app, backstage):
    return lambda uploads=3: Erasure(app, backstage, uploads)


def test_a_job_says_how_far_it_has_come_to_moderators_and_admins_alone(app, erase, moderator, space):
    erasure = erase(uploads=22)
    started = {
        "id": erasure.id,
        "kind": "erasure",
        "status": "running",
        "seen": 0,
        "changed": 0,
        "sample": [],
    }
    assert erasure.read() == started

    erasure.run()

    job = erasure.read()
    assert job | {"sample": []} == started | {"status": "completed", "seen": 22, "changed": 22}
    assert len(set(job["sample"]) & erasure.upload_ids) == len(job["sample"]) == 20
    assert body(moderator.get(f"/jobs/{erasure.id}")) == job
    for other in (erasure.owner, User(app, roles=["importer"], spaces=[space], moderates=[space])):
        assert problem(other.get(f"/jobs/{erasure.id}")) == (404, "not_found")
    assert problem(Caller(app).get(f"/jobs/{erasure.id}")) == (401, "unauthorized")
    for unknown in ("f" * 32, "no-id"):
        assert problem(moderator.get(f"/jobs/{unknown}")) == (404, "not_found")


def test_a_completed_job_names_nobody_and_after_an_hour_no_file(erase, backstage):
    erasure = erase()
    assert digest(erasure.owner.sub) in erasure.record().model_dump_json()

    erasure.run()

    row = str(backstage.rows()[Job.row_key(erasure.id)])
    assert erasure.owner.sub not in row and digest(erasure.owner.sub) not in row
    erasure.sweep_after(minutes=61)
    row = str(backstage.rows()[Job.row_key(erasure.id)])
    assert [each for each in erasure.upload_ids if each in row] == []
    assert (erasure.read()["status"], erasure.read()["changed"]) == ("completed", 3)
    assert [key for key in backstage.rows() if erasure.id in key] == [Job.row_key(erasure.id)]


def test_a_run_that_dies_is_resumed_where_it_stopped_and_cannot_write_again(
    erase, backstage, gate, meanwhile, monkeypatch
):
    monkeypatch.setattr(stages, "KEYS_IN_ONE_ROUND", 2)
    erasure = erase(uploads=5)
    dead = gate(runner, "_do_round", when=lambda _, progress: progress.changed == 2)
    first_run = meanwhile(erasure.run)
    dead.wait_until_reached()
    assert (erasure.read()["status"], erasure.read()["seen"]) == ("running", 2)

    erasure.sweep_after(seconds=61)
    erasure.run()

    job = erasure.read()
    assert (job["status"], job["seen"], set(job["sample"])) == ("completed", 5, erasure.upload_ids)
    dead.open()
    first_run.result()
    assert erasure.read() == job


def test_a_job_that_is_out_of_time_goes_to_the_back_of_the_queue(erase, monkeypatch):
    erasure = erase()
    with monkeypatch.context() as patch:
        patch.setattr(runner, "SECONDS_FOR_ONE_RUN", 0)
        erasure.run(first := erasure.take_message())

    erasure.run(first)
    assert erasure.read()["status"] == "running", "A repeat of the old message must be dropped"
    erasure.run()
    assert erasure.read()["status"] == "completed"


@pytest.mark.parametrize("poisoned", [False, True], ids=["lost", "poisoned"])
def test_the_sweep_replaces_a_message(app, erase, backstage, poisoned):
    erasure = erase()
    message = erasure.take_message()
    if poisoned:
        app.host.run("job_poison", message)
    app.sweep()
    assert erasure.id not in str(backstage.take_messages(Queue.JOBS)), "It is not overdue yet"

    erasure.sweep_after(seconds=GRACE.total_seconds() + 1)
    erasure.run()

    assert (erasure.read()["status"], erasure.owner.quota_used()) == ("completed", 0)


def test_a_failing_stage_backs_off_and_goes_on_once_it_works(erase, backstage, monkeypatch):
    def outage(*_):
        raise Unavailable("Storage", "timeout")

    erasure, delays = erase(), []
    message = json.loads(erasure.take_message())
    with monkeypatch.context() as patch:
        patch.setattr(Cleanup, "erase", outage)
        for wake in range(6):
            erasure.run(json.dumps(message | {"wake": wake}))
            delays.append(erasure.record().due_at - GRACE - datetime.now(UTC))

    assert delays[0] < timedelta(seconds=3) and delays[-1] > timedelta(seconds=10)
    assert 6 not in {json.loads(each)["wake"] for each in backstage.take_messages(Queue.JOBS)}
    assert erasure.read()["status"] == "running"
    erasure.run(json.dumps(message | {"wake": 6}))
    assert (erasure.read()["status"], erasure.owner.quota_used()) == ("completed", 0)


def test_a_bug_in_a_stage_reaches_the_host_and_the_alert_and_the_job_is_tried_again(
    erase, monkeypatch, caplog
):
    monkeypatch.setattr(runner, "FAILURES_BEFORE_AN_ALERT", 0)
    erasure = erase()
    with monkeypatch.context() as patch, pytest.raises(FunctionError):
        patch.setattr(Eraser, "_erase", lambda *_: 1 / 0)
        erasure.run()
    assert '"event": "poison", "queue": "jobs"' in caplog.text

    erasure.run()

    assert erasure.read()["status"] == "completed"


def test_a_second_erasure_of_one_owner_may_remove_a_document_that_the_first_has_read(
    app, backstage, gate, meanwhile
):
    author = Author(app)
    author.start("A post with no links.")
    first, second = (Erasure(app, backstage, uploads=0, owner=author) for _ in range(2))
    slow = gate(Removal, "_erase")
    first_run = meanwhile(first.run, WakeUp(kind=Job.kind, id=first.id, wake=0).model_dump_json())
    slow.wait_until_reached()

    second.run()
    slow.open()

    first_run.result()
    assert [each.read()["status"] for each in (first, second)] == ["completed", "completed"]
    assert (first.read()["changed"], second.read()["changed"]) == (0, 1)


def test_a_pass_over_every_record_skips_one_that_has_gone_since_its_round_was_read(erase, backstage):
    store, job = Store(backstage.table, Job, Clock()), erase(uploads=0).record()
    stage = stages.Selection.of_all(store, lambda each: store.update(each, Job.complete).written)
    assert job.id in stage.select(job.id[:-1])

    store.remove(job)

    assert stage.apply_to(job.id) is False


def test_a_record_that_is_still_there_is_not_skipped_when_something_else_is_missing():
    stage = stages.Selection(list, Mock(side_effect=Refusal(Code.NOT_FOUND, "There is no such account.")))

    with pytest.raises(Refusal, match="no such account"):
        stage.apply_to("a" * 32)
