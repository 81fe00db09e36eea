"""What becomes of an upload when its format fails in the sandbox."""

import logging
import os
import signal

import pytest

from devkit.cards import card_phrase
from tests.formats.toy import toy
from tests.support.users import User, download, photo, problem
from tests.support.waiting import wait_for_pid

pytestmark = pytest.mark.usefixtures("toy_format")


def verdict(upload):
    return upload["status"], upload["moderation"]["reason"]


@pytest.mark.parametrize("action", ["bug", "crash", "refuse"])
def test_a_failure_while_making_the_served_copy_keeps_a_rejection_and_approves_nothing(owner, action):
    assert verdict(owner.upload(toy(card_phrase("hate", 6), before_copy=action))) == ("rejected", "hate")
    assert verdict(owner.upload(toy("hello", before_copy=action))) == ("review", "undecodable")


@pytest.mark.parametrize(
    ("action", "level", "event", "cause"),
    [
        ("bug", logging.ERROR, "format.failed", "ZeroDivisionError"),
        ("refuse", logging.WARNING, "format.undecodable", "the toy is broken"),
        ("crash", logging.WARNING, "sandbox.stopped", "signal 11"),
    ],
)
def test_the_log_tells_our_own_bug_from_a_damaged_file(owner, caplog, action, level, event, cause):
    upload = owner.upload(toy("hello", before_views=action))

    assert verdict(upload) == ("review", "undecodable")
    [entry] = [record for record in caplog.records if event in record.message]
    assert entry.levelno == level
    assert cause in entry.message and upload["id"] in entry.message


def test_a_killed_child_costs_only_its_own_file(owner, tmp_path):
    victim, beside = (
        owner.complete(owner.send(toy(name, before_views="wait", argument=tmp_path / name)))
        for name in ("victim", "beside")
    )
    wait_for_pid(tmp_path / "beside")

    os.kill(wait_for_pid(tmp_path / "victim"), signal.SIGKILL)

    assert verdict(owner.outcome(victim)) == ("review", "undecodable")
    (tmp_path / "beside").unlink()
    assert owner.outcome(beside)["status"] == owner.upload(photo())["status"] == "approved"


def test_an_approval_never_serves_the_original_because_the_safe_copy_failed(app, owner, tmp_path):
    moderator, flag = User(app, roles=["moderator"]), tmp_path / "flag"
    held = owner.upload(toy(card_phrase("hate", 4), before_copy="bug if exists", argument=flag))
    flag.touch()

    refused = moderator.post(
        f"/uploads/{held['id']}/decision", {"verdict": "approve", "version": held["version"]}
    )

    assert problem(refused) == (503, "unavailable")
    assert owner.read(held)["status"] == "review"
    flag.unlink()
    assert download(moderator.decide(held, "approve")["file"]["url"]).startswith(
        card_phrase("hate", 4).upper().encode()
    )
