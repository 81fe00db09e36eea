"""What a person has decided about some bytes holds for every copy of them."""

import hashlib

import pytest

from shared.checks.cache import Cache
from shared.errors import Unavailable
from shared.gateways.blobs import Blobs
from shared.gateways.queues import Queues
from shared.pipeline.publish import Publisher
from shared.pipeline.seal import Sealer
from shared.review.blocking import BlockList
from tests.support.users import User, body, card, http, photo, problem
from tests.support.waiting import wait_for

pytestmark = pytest.mark.tables("memory")


def verdict(upload):
    return upload["status"], upload["moderation"]["by"], upload["moderation"]["reason"]


def test_a_block_takes_down_every_copy_and_rejects_new_ones_unpaid(app, moderator, backstage):
    owners = [User(app) for _ in range(4)]
    copies = [owner.upload(photo()) for owner in owners]
    bystander = owners[0].upload(photo(1))

    moderator.decide(copies[0], "reject", block=True, note="Known spam.")

    for owner, copy in list(zip(owners, copies, strict=True))[1:]:
        assert verdict(owner.read(copy)) == ("rejected", "blocklist", "blocklist")
    assert [http.get(upload["file"]["url"]).status_code for upload in copies] == [404] * 4
    assert http.get(bystander["file"]["url"]).is_success
    (entry,) = body(moderator.get("/blocklist"))["items"]
    assert (entry["sha256"], entry["note"]) == (hashlib.sha256(photo()).hexdigest(), "Known spam.")

    backstage.let_pass(days=8)
    app.sweep()
    calls = app.emulator.counts().received
    assert verdict(User(app).upload(photo())) == ("rejected", "blocklist", "blocklist")
    assert app.emulator.counts().received == calls


@pytest.mark.parametrize(
    "moment",
    [(Sealer, "seal"), (Cache, "open"), (Publisher, "write_blobs")],
    ids=["before its hash row", "before it reads the list", "after it has read the list"],
)
def test_a_block_cannot_slip_past_a_copy_that_is_being_judged(app, moderator, owner, backstage, gate, moment):
    known = User(app).upload(photo())
    worker = gate(*moment)
    racing = owner.complete(owner.send(photo()))
    worker.wait_until_reached()

    moderator.decide(known, "reject", block=True)
    worker.open()

    assert verdict(owner.outcome(racing)) == ("rejected", "blocklist", "blocklist")
    wait_for(lambda: backstage.blobs("served") == [])


def test_a_block_cannot_slip_past_a_copy_whose_seal_is_not_recorded_yet(
    app, moderator, owner, backstage, gate, meanwhile
):
    known = User(app).upload(photo())
    sealing = gate(Blobs, "write", when=lambda _, path, *__: path.container == "originals")
    racing = owner.send(photo())
    meanwhile(owner.complete, racing, wait=True)
    sealing.wait_until_reached()

    moderator.decide(known, "reject", block=True)
    sealing.open()

    assert verdict(owner.outcome(racing)) == ("rejected", "blocklist", "blocklist")
    wait_for(lambda: backstage.blobs("served") == [] and len(backstage.blobs("originals", racing)) == 1)


@pytest.mark.parametrize("rejected_by", ["the rules", "a moderator"])
def test_a_block_cannot_slip_past_a_restore(app, moderator, owner, backstage, gate, meanwhile, rejected_by):
    restored, known = owner.upload(card(), "card.png"), User(app).upload(card(), "card.png")
    if rejected_by == "a moderator":
        restored = moderator.decide(restored, "reject")
    copying = gate(Publisher, "write_blobs")
    restore = {"verdict": "approve", "version": restored["version"]}
    answer = meanwhile(moderator.post, f"/uploads/{restored['id']}/decision", restore)
    copying.wait_until_reached()

    moderator.decide(known, "reject", block=True)
    copying.open()

    assert answer.result().status_code == 409
    assert (owner.read(restored)["status"], backstage.blobs("served")) == ("rejected", [])


def test_a_block_whose_request_dies_is_finished_by_the_sweep(app, moderator, owner, backstage):
    known, copy = User(app).upload(photo()), owner.upload(photo())

    def outage(*_, **__):
        raise Unavailable("Storage", "timeout")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(BlockList, "add_file", outage)
        patch.setattr(Queues, "send", outage)
        block = {"verdict": "reject", "block": True, "version": known["version"]}
        assert moderator.post(f"/uploads/{known['id']}/decision", block).status_code == 503
    backstage.let_pass(seconds=31)
    app.sweep()

    owner.wait_until(copy, "rejected")
    wait_for(lambda: backstage.blobs("served") == [])


def test_an_entry_must_be_removed_before_its_bytes_are_approved(app, moderator, owner):
    upload = moderator.decide(owner.upload(photo()), "reject", block=True)
    restore = {"verdict": "approve", "version": upload["version"]}
    assert problem(moderator.post(f"/uploads/{upload['id']}/decision", restore)) == (409, "blocklisted")

    (entry,) = body(moderator.get("/blocklist"))["items"]
    body(moderator.delete(f"/blocklist/{entry['id']}"), 204)

    assert problem(moderator.delete(f"/blocklist/{entry['id']}")) == (404, "not_found")
    assert body(moderator.get("/blocklist"))["items"] == []
    assert verdict(owner.upload(photo())) == ("review", "policy", "rejected_before")
    assert moderator.decide(upload, "approve")["status"] == "approved"
    assert owner.upload(photo())["status"] == "approved"


def test_bytes_that_a_person_rejected_go_to_review_and_other_copies_stay(app, moderator, owner):
    earlier = owner.upload(photo())
    moderator.decide(User(app).upload(photo()), "reject")
    assert verdict(owner.upload(photo())) == ("review", "policy", "rejected_before")
    assert owner.read(earlier)["status"] == "approved"
