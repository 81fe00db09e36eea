"""A killed child or a full disk delays a file, and every file still gets an outcome."""

import logging

import pytest

from shared.formats.sandbox.failures import ChildKilled, DiskFull
from shared.pipeline import extract
from shared.uploads.claims import MAX_ATTEMPTS
from tests.simulation.model.people import ANN


def failing(forum, gateway, method, failure, times):
    """Have the first calls of one method fail, and return the list of all its calls."""
    calls, earlier_hook = [], forum.memory.calls.hook

    def hook(call, phase):
        earlier_hook(call, phase)
        if (call.gateway, call.method, phase) == (gateway, method, "before"):
            calls.append(call)
            if len(calls) <= times:
                raise failure

    forum.memory.calls.hook = hook
    return calls


def outcome(forum):
    upload = forum.upload(ANN, "beach")
    forum.settle(is_long=True)
    return forum.latest(upload)


@pytest.mark.parametrize(("gateway", "method"), [("sandbox", "run"), ("reading", "read")])
def test_a_child_that_something_else_killed_only_delays_its_file(forum, gateway, method):
    failing(forum, gateway, method, ChildKilled("signal 9"), MAX_ATTEMPTS - 1)
    upload = outcome(forum)
    assert (upload["status"], upload["moderation"]["unchecked"]) == ("approved", [])


def test_a_file_whose_child_is_always_killed_is_held_and_can_be_approved(forum):
    calls = failing(forum, "sandbox", "run", ChildKilled("signal 9"), 1000)
    held = outcome(forum)
    assert (held["status"], held["moderation"]["reason"]) == ("review", "undecodable")
    assert (held["moderation"]["cause"], len(calls)) == (
        "its decoder was killed again and again",
        MAX_ATTEMPTS,
    )
    assert forum.decide(held, "approve")["status"] == "approved"


def test_a_picture_whose_reader_is_always_killed_gets_a_verdict_that_says_so(forum):
    failing(forum, "reading", "read", ChildKilled("signal 9"), 1000)
    moderation = outcome(forum)["moderation"]
    assert moderation["unchecked"] == ["picture_text"] and "stopped again" in moderation["cause"]


def test_a_full_disk_uses_up_no_attempt(forum):
    failing(forum, "sandbox", "run", DiskFull(), MAX_ATTEMPTS + 1)
    assert outcome(forum)["status"] == "approved"


def test_the_log_says_once_what_the_kernel_lacks(forum, caplog):
    logging.disable(logging.NOTSET)
    extract._log_confinement.cache_clear()
    for label in ("beach", "beach"):
        forum.upload(ANN, label)
    [entry] = [record for record in caplog.records if "confined" in record.message]
    assert entry.levelno == logging.WARNING
    assert entry.message == '{"event": "sandbox.not_confined", "seccomp": false, "landlock": false}'
