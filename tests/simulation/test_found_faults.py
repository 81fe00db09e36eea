"""The faults that the simulation has found in the app, each as its shortest story."""

from contextlib import suppress
from unittest.mock import Mock

import pytest

from shared import logs
from shared.errors import FaultCode, FileFault, Unavailable
from shared.gateways.blobs import BlobChanged
from shared.pipeline.seal import Sealer
from shared.records.lease import Lease
from shared.uploads import claims
from shared.uploads.cleanup import Cleanup
from tests.simulation.model.people import ADMIN, ANN, BOB, MODERATOR, PRIVATE, PUBLIC
from tests.support.in_memory import HIKING, SAMPLE


def test_approving_a_likeness_to_one_blocked_picture_does_not_settle_a_later_block(forum):
    forum.decide(forum.upload(BOB, "album"), "reject", block=True)
    photo = forum.upload(ANN, "resaved")
    assert photo["moderation"]["reason"] == "similar_to_blocked"
    forum.decide(photo, "approve")

    hashes = {"kind": "pdq", "hashes": SAMPLE["resaved"].picture_hashes}
    forum.ask(MODERATOR, "POST", f"/blocklist/{'a' * 64}/hashes", hashes)

    moved = forum.move(ANN, photo, PUBLIC)
    assert (moved["status"], moved["moderation"]["reason"]) == ("review", "similar_to_blocked")


def erase_the_file_of_a_document(forum):
    [link] = forum.put_document(ANN, ["recipe"], PRIVATE)["links"]
    forum.settle()
    moved = forum.move(ANN, {"id": link["upload_id"]}, HIKING)
    forum.ask(ADMIN, "POST", "/erasures", {"space": "hiking"})
    forum.catch_up()
    return moved


def test_an_erased_file_is_imported_again_while_the_webhook_is_down(forum):
    forum.memory.webhook.status = 503
    erased = erase_the_file_of_a_document(forum)

    put = forum.put_document(ANN, ["recipe"], PRIVATE)
    forum.catch_up()

    document, again = forum.ask(ANN, "GET", "/documents/post"), forum.latest(erased)
    assert document["version"] <= put["version"] + 1
    assert (document["status"], document["counts"]["approved"]) == ("completed", 1)
    assert (again["owner"], again["space"], again["status"]) == (ANN.id, None, "approved")
    # A back end ignores an event whose version is lower than that of the deletion.
    assert again["version"] > erased["version"] + 1


def test_an_erased_file_is_imported_again_above_its_old_version_once_its_record_has_gone(forum):
    erased = erase_the_file_of_a_document(forum)
    forum.settle(is_long=True)
    assert not [row for _, row in forum.memory.records.rows() if row.key == f"upload.{erased['id']}"]

    forum.put_document(ANN, ["recipe"], PRIVATE)
    forum.catch_up()

    assert forum.latest(erased)["version"] > erased["version"] + 1


def test_a_slow_second_erasure_leaves_a_file_that_was_imported_since(forum, monkeypatch):
    calls, erase = [], Cleanup.erase
    monkeypatch.setattr(Cleanup, "erase", lambda *call: calls.append(call) or erase(*call))
    erased = erase_the_file_of_a_document(forum)
    forum.put_document(ANN, ["recipe"], PRIVATE)
    forum.catch_up()
    before = forum.latest(erased)

    assert erase(*calls[0])
    forum.settle(is_long=True)

    after = forum.latest(erased)
    assert (after["status"], after["version"]) == ("approved", before["version"])
    assert forum.ask(MODERATOR, "GET", f"/uploads/{erased['id']}/history")["items"]


def test_approving_a_video_that_was_never_decoded_covers_its_served_copy_too(forum):
    first = forum.upload(BOB, "clip")
    forum.settle()
    forum.decide(first, "reject", block=True)
    blocked = forum.upload(ANN, "clip")
    forum.settle()
    forum.ask(MODERATOR, "DELETE", f"/blocklist/{SAMPLE['clip'].sha256}")

    assert forum.decide(blocked, "approve")["status"] == "processing"
    forum.settle()

    created = forum.upload(BOB, "stripped clip")
    forum.settle()
    assert forum.latest(created)["status"] == "approved"


@pytest.mark.parametrize("interruption", ["takedown", "failure"])
def test_an_approval_that_was_interrupted_settles_no_rule_that_has_come_since(
    forum, monkeypatch, interruption
):
    forum.ask(MODERATOR, "PUT", "/policy?space=hiking", {"hold_all": True})
    video = forum.upload(ANN, "clip", HIKING)
    forum.settle()
    assert forum.decide(video, "approve")["status"] == "processing"
    if interruption == "takedown":
        takedown = forum.ask(MODERATOR, "POST", "/takedowns", {"owner": ANN.id, "reason": "scam"})
        resumption = MODERATOR, "DELETE", f"/takedowns/{takedown['id']}"
    else:
        with monkeypatch.context() as patch:
            patch.setattr(
                Sealer, "open", Mock(side_effect=FileFault(FaultCode.INVALID_BLOB, "It is unreadable."))
            )
            forum.settle(is_long=True)
        resumption = ADMIN, "POST", f"/uploads/{video['id']}/retry"
    assert forum.status_of(video) == [{"takedown": "rejected", "failure": "failed"}[interruption]]
    forum.ask(MODERATOR, "PUT", "/policy?space=hiking", {"hold_all": True, "max_bytes": 105})

    forum.ask(*resumption)
    forum.settle()

    latest = forum.latest(video)
    assert (latest["status"], latest["moderation"]["reason"]) == ("rejected", "space_policy")


def test_blocking_a_file_that_was_never_decoded_marks_its_served_copy_as_rejected(forum):
    sample, list_id = SAMPLE["boxing"], "a" * 64
    hashes = {"kind": "sha256", "hashes": [sample.sha256]}
    forum.ask(MODERATOR, "POST", f"/blocklist/{list_id}/hashes", hashes)
    undecoded = forum.upload(ANN, "boxing")
    forum.settle()
    forum.decide(undecoded, "reject", block=True)
    forum.settle()
    for entry in (list_id, sample.sha256):
        forum.ask(MODERATOR, "DELETE", f"/blocklist/{entry}")

    created = forum.upload(BOB, "stripped boxing")
    forum.settle()
    assert forum.latest(created)["moderation"]["reason"] == "rejected_before"


def test_a_blob_that_goes_during_an_outage_is_not_logged_as_a_fault(forum, monkeypatch):
    """The fault run found this one: the upload was deleted while its original was being read."""
    failures = []
    monkeypatch.setattr(logs, "exception", lambda event, **_: failures.append(event))

    def storage_fails(call, phase):
        raise call.outage()

    def blob_goes(*_):
        forum.memory.calls.hook, forum.has_fault = storage_fails, True
        raise BlobChanged

    monkeypatch.setattr(Sealer, "seal", blob_goes)
    with suppress(AssertionError):
        forum.upload(ANN, "beach")
    assert forum.memory.calls.hook is storage_fails and failures == []


def test_a_forwarded_long_text_that_waits_for_its_worker_is_stopped_by_a_suspension(forum):
    source = forum.upload(ANN, "ledger", PUBLIC)
    forum.ask(MODERATOR, "PUT", "/words", {"words": ["quince"]})
    copy = forum.forward(BOB, source, PUBLIC)
    assert copy["status"] == "processing"

    forum.ask(MODERATOR, "PUT", f"/suspension?owner={BOB.id}", {"reason": "spam"})
    forum.settle()

    assert forum.latest(copy)["error"]["code"] == "suspended"


def test_a_blocks_pass_brings_back_no_file_that_the_site_has_rejected(forum):
    first, second = forum.upload(ANN, "gore"), forum.upload(BOB, "gore")
    hashes = {"kind": "pdq", "hashes": SAMPLE["gore"].picture_hashes}
    forum.ask(MODERATOR, "POST", f"/blocklist/{'a' * 64}/hashes", hashes)
    forum.decide(second, "approve")

    forum.settle()

    assert forum.status_of(first, second) == ["rejected", "approved"]


def test_lifting_a_hold_does_not_start_the_users_hour_afresh(forum):
    forum.restart(checks_per_hour=1)
    forum.ask(ANN, "DELETE", f"/uploads/{forum.upload(ANN, 'beach')['id']}")
    forum.ask(ADMIN, "PUT", f"/hold?owner={ANN.id}", {"note": "A court has asked for it."})
    forum.ask(ADMIN, "DELETE", f"/hold?owner={ANN.id}")
    forum.settle()

    assert forum.refusal(ANN, "POST", "/uploads", {"name": "more", "size": 1}) == (429, "rate_limited")


def test_a_hand_over_whose_answer_is_lost_gives_its_first_call_back_once(forum, monkeypatch):
    write = Lease.write

    def lose_the_answer(lease, edit, *arguments):
        known = lease.record
        written = write(lease, edit, *arguments)
        if edit is not claims.hand_to_heavy_queue:
            return written
        lease.record = known
        raise Unavailable("Storage", "the answer was lost")

    monkeypatch.setattr(Lease, "write", lose_the_answer)
    video = forum.upload(ANN, "clip")
    forum.settle(is_long=True)

    days = forum.ask(ADMIN, "GET", "/usage?from=2030-01-01")["days"]
    paid = forum.memory.content_safety.paid_calls + forum.memory.transcription.paid_calls
    assert forum.status_of(video) == ["approved"]
    assert sum(sum(day["calls"].values()) for day in days) == len(paid)
