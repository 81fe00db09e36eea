"""Members only ever have a file's served copy, so a decision about the file holds for that copy too."""

import io

import pytest
from PIL import Image

from shared.pipeline.publish import Publisher
from testkit.builders import saved as encoded_as
from tests.support.users import User, body, card, download, photo, problem
from tests.support.waiting import wait_for

pytestmark = pytest.mark.tables("memory")

BLOCKED = ("rejected", "blocklist")


def with_exif(camera="A camera"):
    exif, encoded = Image.Exif(), io.BytesIO()
    exif[0x110] = camera
    Image.open(io.BytesIO(photo())).save(encoded, "JPEG", exif=exif)
    return encoded.getvalue()


def verdict(upload):
    return upload["status"], upload["moderation"]["reason"]


@pytest.mark.parametrize("blocked", ["the original", "the saved copy"])
@pytest.mark.parametrize(
    "make", [with_exif, lambda: encoded_as(Image.open(io.BytesIO(photo())), "HEIF")], ids=["jpeg", "heic"]
)
def test_a_block_of_either_takes_down_both_and_rejects_both(moderator, owner, member, make, blocked):
    first = owner.upload(original := make())
    second = member.upload(saved := download(first["file"]["url"]))
    assert saved != original
    target, other = (first, second) if blocked == "the original" else (second, first)

    moderator.decide(target, "reject", block=True)

    assert verdict(moderator.read(other)) == BLOCKED
    assert [verdict(member.upload(data)) for data in (saved, original)] == [BLOCKED] * 2
    (entry,) = body(moderator.get("/blocklist"))["items"]
    assert moderator.read(other)["review"]["block"] == entry
    restore = {"verdict": "approve", "version": moderator.read(other)["version"]}
    assert problem(moderator.post(f"/uploads/{other['id']}/decision", restore)) == (409, "blocklisted")

    body(moderator.delete(f"/blocklist/{entry['id']}"), 204)

    assert moderator.read(other)["review"]["block"] is None
    assert moderator.decide(other, "approve")["status"] == "approved"


def test_other_metadata_does_not_get_a_blocked_picture_back_in(moderator, owner):
    moderator.decide(owner.upload(with_exif()), "reject", block=True)
    assert verdict(owner.upload(with_exif("Another camera"))) == BLOCKED


def test_a_saved_copy_of_a_rejected_file_goes_to_review(moderator, owner, member):
    upload = owner.upload(with_exif())
    saved = download(upload["file"]["url"])
    moderator.decide(upload, "reject")
    assert verdict(member.upload(saved)) == ("review", "rejected_before")


def test_the_saved_copy_is_blocked_though_an_earlier_release_noted_no_hash_for_it(
    moderator, owner, backstage
):
    upload = owner.upload(with_exif())
    saved = download(upload["file"]["url"])
    backstage.store_as_format_2(upload)
    moderator.decide(upload, "reject", block=True)
    assert verdict(owner.upload(saved)) == BLOCKED


def test_a_copy_that_is_approved_while_the_block_spreads_is_taken_down_by_the_sweep(
    app, moderator, owner, backstage, gate
):
    known = User(app).upload(with_exif())
    worker = gate(Publisher, "write_blobs")
    racing = owner.complete(owner.send(with_exif("Another camera")))
    worker.wait_until_reached()
    moderator.decide(known, "reject", block=True)
    worker.open()
    owner.outcome(racing)

    backstage.let_pass(minutes=1)
    app.sweep()

    assert verdict(owner.wait_until(racing, "rejected")) == BLOCKED
    wait_for(lambda: backstage.blobs("served") == [])


def test_another_instance_sees_a_block_at_its_next_verdict(moderator, owner, backstage, other_instance):
    upload = owner.upload(with_exif())
    other = backstage.record(owner.upload(with_exif("Another camera")))
    assert other_instance.judging.lookup.facts_of(other).matches == []
    moderator.decide(upload, "reject", block=True)
    matches = other_instance.judging.lookup.facts_of(other).matches
    assert [each.match for each in matches if each.check == "blocklist"] == [upload["sha256"]]


@pytest.mark.parametrize(
    "data",
    [card("hate", 4), card("hate", 6), b"%!PS (A letter) show"],
    ids=["held", "rejected", "unscannable"],
)
def test_bytes_that_a_moderator_approved_are_approved_the_next_time(moderator, owner, member, data):
    moderator.decide(owner.upload(data), "approve")
    assert verdict(member.upload(data)) == ("approved", "approved_before")


def test_an_approval_does_not_cover_what_a_check_finds_later(app, moderator, owner, member, backstage):
    app.emulator.fail(503, times=1, retry_after=60)
    upload = owner.complete(owner.send(card("hate", 4)))
    wait_for(lambda: backstage.record(upload).work.setbacks)
    moderator.decide(upload, "approve")
    assert verdict(member.upload(card("hate", 4))) == ("review", "hate")
