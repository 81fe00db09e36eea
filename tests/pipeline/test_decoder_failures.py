"""What becomes of an upload when its format fails in the sandbox."""

import logging
import os
import signal
from pathlib import Path

import pytest

from devkit.cards import card_phrase
from shared.formats.model import MIB
from shared.formats.sandbox.pool import sandbox
from shared.gateways.storage import CHUNK_BYTES
from shared.pipeline import seal
from tests.formats.toy import toy
from tests.support.users import User, download, photo, problem
from tests.support.waiting import wait_for, wait_for_pid

pytestmark = [pytest.mark.usefixtures("toy_format"), pytest.mark.tables("memory")]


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


def test_a_file_whose_child_is_killed_is_tried_again(owner):
    def pid_files():
        return list(sandbox().disk.folder.glob("*/victim"))

    victim = owner.complete(owner.send(toy("hello", before_views="wait", argument="victim")))
    [first] = wait_for(pid_files)

    os.kill(wait_for_pid(first), signal.SIGKILL)

    [second] = wait_for(lambda: set(pid_files()) - {first})
    wait_for_pid(second)
    second.unlink()
    assert owner.outcome(victim)["status"] == "approved"


def test_a_file_waits_while_its_child_finds_the_disk_full(owner, tmp_path):
    (flag := tmp_path / "full").touch()
    upload = owner.complete(
        owner.send(toy("hello", before_copy="find the disk full if exists", argument=flag))
    )
    wait_for(lambda: owner.read(upload)["delayed"] == "service_unavailable")
    flag.unlink()
    assert owner.outcome(upload)["status"] == "approved"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="This needs Linux's /dev/full.")
def test_a_file_waits_while_the_host_finds_the_disk_full(owner, monkeypatch):
    write_start = seal._write_start
    with monkeypatch.context() as full:
        full.setattr(seal, "_write_start", lambda _, *others: write_start(Path("/dev/full"), *others))
        upload = owner.complete(owner.send(photo() + bytes(CHUNK_BYTES)))
        wait_for(lambda: owner.read(upload)["delayed"] == "service_unavailable")
    assert owner.outcome(upload)["status"] == "approved"


def test_a_file_that_the_disk_could_never_hold_is_held_with_that_limit(owner, monkeypatch):
    monkeypatch.setattr(sandbox().disk, "for_one_job", MIB)
    assert owner.upload(toy("a short one"))["status"] == "approved"
    held = owner.upload(toy("a long one " * 50_000))
    assert (held["status"], held["moderation"]["cause"]) == (
        "review",
        "it and its copy need more than the 1 MiB of an instance's disk",
    )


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
