"""What is served is what was judged, whenever the holder of the upload URL swaps the blob."""

import gzip
import hashlib

import pytest

from devkit.cards import card_phrase
from shared.checks.runner import CheckRunner
from shared.gateways.blobs import Blobs
from shared.pipeline import intake
from tests.support.users import User, download, http, put_blob

# Text is served unchanged, so the bytes can be compared. The two are equally long, to pass the size check.
HARMFUL = card_phrase("hate", 6).encode()
HARMLESS = b"good morning".ljust(len(HARMFUL), b"!")


@pytest.fixture
def user(start_app):
    return User(start_app(disable=["blob_arrived"]))


def assert_serves_the_harmless_bytes(upload):
    assert (upload["status"], upload["sha256"]) == ("approved", hashlib.sha256(HARMLESS).hexdigest())
    assert download(upload["file"]["url"]) == HARMLESS


def test_a_swap_before_moderation_is_what_gets_judged(user):
    created = user.send(HARMLESS, "note.txt")
    put_blob(created["target"], HARMFUL)
    assert user.complete(created, wait=True)["status"] == "rejected"


@pytest.mark.parametrize(("swapped", "outcome"), [(HARMFUL, "rejected"), (HARMFUL * 2, "failed")])
def test_a_swap_between_the_size_check_and_the_copy_restarts_the_read(
    user, gate, monkeypatch, swapped, outcome
):
    # Only a large file is copied. A small one is checked and read by one call.
    monkeypatch.setattr(intake, "IN_MEMORY_BYTES", 0)
    copying = gate(Blobs, "copy")
    created = user.send(HARMLESS, "note.txt")
    user.complete(created)
    copying.wait_until_reached()
    put_blob(created["target"], swapped)
    copying.open()
    assert user.outcome(created)["status"] == outcome


def test_a_swap_while_the_service_is_judging_changes_nothing(user, emulator):
    created = user.send(HARMLESS, "note.txt")
    with emulator.holding():
        user.complete(created)
        emulator.wait_for_held()
        put_blob(created["target"], HARMFUL)
    assert_serves_the_harmless_bytes(user.outcome(created))


def test_a_swap_between_two_attempts_changes_nothing(user, emulator, gate):
    emulator.fail(503, times=1)
    second_attempt = gate(CheckRunner, "check_views", when=lambda *_: emulator.counts().received == 1)
    created = user.send(HARMLESS, "note.txt")
    with emulator.holding():
        user.complete(created)
        emulator.wait_for_held()
        put_blob(created["target"], HARMFUL)
    second_attempt.wait_until_reached()
    put_blob(created["target"], HARMFUL)
    second_attempt.open()
    assert_serves_the_harmless_bytes(user.outcome(created))
    assert emulator.calls()[-1].text == HARMLESS.decode()


def test_a_swap_after_approval_changes_nothing(user):
    created = user.send(HARMLESS, "note.txt")
    approved = user.complete(created, wait=True)
    put_blob(created["target"], HARMFUL)
    user.app.host.run("blob_arrived", f"incoming/{created['id']}")
    again = user.complete(created, wait=True)
    assert again["version"] == approved["version"]
    assert_serves_the_harmless_bytes(again)


def test_a_moderator_approves_the_sealed_bytes_and_not_a_later_swap(user):
    held = card_phrase("hate", 4).encode()
    created = user.send(held, "note.txt")
    assert user.complete(created, wait=True)["status"] == "review"
    put_blob(created["target"], HARMFUL)
    approved = User(user.app, roles=["moderator"]).decide(created, "approve")
    assert download(approved["file"]["url"]) == held


def test_the_headers_that_an_uploader_sets_do_not_reach_a_reader(start_app):
    user, packed = User(start_app(UNSCANNABLE="approve")), gzip.compress(b"Bring a spade.")
    created = user.create(len(packed), "note.txt")
    chosen = {"x-ms-blob-content-encoding": "gzip", "x-ms-blob-content-type": "text/html", "x-ms-meta-a": "b"}
    put_blob(created["target"], packed, **chosen)

    upload = user.complete(created, wait=True)

    assert upload["sha256"] == hashlib.sha256(packed).hexdigest()
    served = http.get(upload["file"]["url"])
    assert served.content == packed
    assert "html" not in served.headers["content-type"]
    assert not {"content-encoding", "x-ms-meta-a"} & served.headers.keys()
