"""No event is dropped in silence: each is tried for 30 days, shown meanwhile, and logged if given up."""

import json
import logging

import pytest

from shared.resources import Queue
from tests.simulation.model.people import ADMIN, ANN
from tests.support.in_memory import HIKING

DAY = 24 * 3600
NOTHING = {"webhooks": 0, "oldest_webhook_seconds": None, "pushes": 0, "oldest_push_seconds": None}


class Outage:
    """The webhook and Centrifugo both fail, until `end`."""

    def __init__(self, forum, caplog):
        self.forum, self._caplog, self.attempts = forum, caplog, {"webhook": 0, "centrifugo": 0}
        forum.memory.calls.hook = self._fail
        logging.disable(logging.NOTSET)
        caplog.set_level("INFO", "airlock")

    def _fail(self, call, phase):
        if call.gateway in self.attempts:
            self.attempts[call.gateway] += 1
            raise call.outage()

    def end(self):
        self.forum.memory.calls.hook = lambda call, phase: None

    def wait(self, times, **pause):
        for _ in range(times):
            self.forum.pass_time(**pause)
            self.forum.sweep()
            self.forum.catch_up()

    def undelivered(self):
        return self.forum.ask(ADMIN, "GET", "/stats")["undelivered"]

    def logged(self, event, level="INFO"):
        lines = [json.loads(each.message) for each in self._caplog.records if each.levelname == level]
        return [each for each in lines if each["event"] == event]

    def told(self):
        return [json.loads(each.body)["data"] for each in self.forum.memory.webhook.delivered]


@pytest.fixture
def outage(forum, caplog):
    return Outage(forum, caplog)


def test_a_takedown_is_told_after_four_weeks_of_rare_attempts_and_is_shown_meanwhile(forum, outage):
    forum.decide(upload := forum.upload(ANN, "beach"), "reject")
    outage.wait(14, hours=2)
    outage.attempts.update(webhook=0, centrifugo=0)
    outage.wait(48, hours=1)
    assert all(7 <= each <= 11 for each in outage.attempts.values()), outage.attempts
    assert not forum.memory.queues.messages[Queue.WEBHOOKS]
    outage.wait(5, days=5)

    shown = outage.undelivered()
    assert (shown["webhooks"], shown["pushes"]) == (1, 1)
    assert shown["oldest_webhook_seconds"] // DAY == shown["oldest_push_seconds"] // DAY == 28
    assert outage.logged("backlog")[-1]["undelivered"] == shown
    outage.end()
    outage.wait(1, hours=6)

    assert [(each["id"], each["status"]) for each in outage.told()] == [(upload["id"], "rejected")]
    assert forum.memory.centrifugo.published[-1].data["data"]["status"] == "rejected"
    assert outage.undelivered() == NOTHING and not outage.logged("event.abandoned", "ERROR")


def test_giving_up_is_an_error_that_names_the_upload_and_no_space(forum, outage):
    upload = forum.upload(ANN, "beach", HIKING)
    outage.wait(1, days=29)
    assert not outage.logged("event.abandoned", "ERROR")
    outage.wait(1, days=1)

    errors = outage.logged("event.abandoned", "ERROR")
    assert sorted(each["audience"] for each in errors) == ["owner", "service", "space"]
    assert {each["upload_id"] for each in errors} == {upload["id"]} and outage.undelivered() == NOTHING


def test_an_app_that_was_stopped_for_over_a_month_still_makes_one_attempt(forum, outage):
    forum.upload(ANN, "beach")
    forum.run_all_background_work()
    forum.memory.queues.messages[Queue.WEBHOOKS].clear()
    outage.end()
    outage.wait(1, days=40)

    assert len(outage.told()) == 1 and not outage.logged("event.abandoned", "ERROR")


def test_an_event_that_only_ever_reaches_the_poison_queue_is_given_up_aloud_too(forum, outage):
    forum.upload(ANN, "beach")
    forum.run_all_background_work()
    [message] = forum.memory.queues.messages[Queue.WEBHOOKS]
    for days, errors in ((29, 0), (2, 1)):
        forum.pass_time(days=days)
        forum.instance.handle_message(Queue.WEBHOOKS_POISON, message.body)
        assert len(outage.logged("event.abandoned", "ERROR")) == errors


def test_an_erasure_does_not_wait_for_events_and_what_stays_for_them_names_nobody(forum, outage):
    upload = forum.upload(ANN, "recipe", HIKING)
    assert forum.run_job(ADMIN, "POST", "/erasures", {"owner": ANN.id})["status"] == "completed"
    outage.wait(2, days=10)

    stored = str([row.values for _, row in forum.memory.records.rows()])
    assert ANN.id not in stored and "recipe" not in stored and not forum.memory.blobs.committed
    outage.end()
    outage.wait(2, hours=6)

    assert [(each["id"], each["status"]) for each in outage.told()] == [(upload["id"], "deleted")]
    assert not any(upload["id"] in row.key for _, row in forum.memory.records.rows())
