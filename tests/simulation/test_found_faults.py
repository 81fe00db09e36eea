"""The faults that the simulation has found in the app, each as its shortest story."""

from contextlib import suppress

import pytest

from shared import logs
from shared.gateways.blobs import BlobChanged
from shared.pipeline.seal import Sealer
from tests.simulation import app
from tests.simulation.journal import Journal
from tests.simulation.model.people import ADMIN, ANN, BOB, MODERATOR, PRIVATE, PUBLIC, Place
from tests.simulation.model.samples import SAMPLES
from tests.simulation.world import World, link_to

HIKING = Place("space", "hiking")
SAMPLE = {sample.label: sample for sample in reversed(SAMPLES.values())}
SAMPLE |= {f"stripped {label}": sample.served for label, sample in SAMPLE.items()}


class Forum(World):
    def ask(self, person, method, path, body=None):
        answer = self.request(person, method, path, body)
        assert answer.is_success, answer
        return answer.body

    def upload(self, owner, label, place=PRIVATE):
        content = SAMPLE[label].content
        created = self.ask(
            owner, "POST", "/uploads", {"name": label, "size": len(content), **place._asdict()}
        )
        headers = {"x-ms-blob-type": "BlockBlob"}
        self.memory.signer.put(created["target"]["url"], content=content, headers=headers)
        return self.ask(owner, "POST", f"/uploads/{created['id']}/complete?wait=true")

    def latest(self, upload):
        return self.ask(ADMIN, "GET", f"/uploads/{upload['id']}")

    def decide(self, upload, verdict, moderator=MODERATOR, **options):
        body = {"verdict": verdict, "version": self.latest(upload)["version"], **options}
        return self.ask(moderator, "POST", f"/uploads/{upload['id']}/decision", body)

    def move(self, owner, upload, place):
        return self.ask(owner, "PATCH", f"/uploads/{upload['id']}", place._asdict())

    def put_document(self, owner, labels, place):
        markdown = " ".join(f"[file]({link_to(SAMPLE[label])})" for label in labels)
        return self.ask(owner, "PUT", "/documents/post", {"markdown": markdown, **place._asdict()})


@pytest.fixture
def forum():
    journal = Journal()
    forum = Forum(journal, quota=5000)
    with app.installed(forum.memory, seed=1):
        yield forum
    journal.raise_first_breach()


def test_approving_a_likeness_to_one_blocked_picture_does_not_settle_a_later_block(forum):
    forum.decide(forum.upload(BOB, "album"), "reject", block=True)
    photo = forum.upload(ANN, "resaved")
    assert photo["moderation"]["reason"] == "similar_to_blocked"
    forum.decide(photo, "approve")

    hashes = {"kind": "pdq", "hashes": SAMPLE["resaved"].picture_hashes}
    forum.ask(MODERATOR, "POST", f"/blocklist/{'a' * 64}/hashes", hashes)

    moved = forum.move(ANN, photo, PUBLIC)
    assert (moved["status"], moved["moderation"]["reason"]) == ("review", "similar_to_blocked")


def test_a_document_waits_for_the_id_of_an_erased_file_without_spinning(forum):
    [link] = forum.put_document(ANN, ["recipe"], PRIVATE)["links"]
    forum.settle()
    forum.move(ANN, {"id": link["upload_id"]}, HIKING)
    forum.ask(ADMIN, "POST", "/erasures", {"space": "hiking"})
    forum.catch_up()

    put = forum.put_document(ANN, ["recipe"], PRIVATE)
    forum.catch_up()
    assert forum.ask(ANN, "GET", "/documents/post")["version"] <= put["version"] + 1

    forum.settle(is_long=True)
    document = forum.ask(ANN, "GET", "/documents/post")
    assert (document["status"], document["counts"]["approved"]) == ("completed", 1)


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
