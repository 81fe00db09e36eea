"""A picture that resembles a blocked one is held for a moderator."""

import io
import json

from PIL import Image

from shared.checks import block_index
from shared.checks.block_index import BlockIndex
from shared.formats.pixels.pdq import hash_picture
from shared.records.store import Store
from shared.timing import Clock
from shared.uploads.record import Upload
from testkit.edits import EDITS_TO_CATCH, detailed_photo, jpeg
from tests.formats.recordings import filmed
from tests.support.users import body

SIMILAR = ("review", "similar_to_blocked")
PHOTO = detailed_photo(0)


def verdict(upload):
    return upload["status"], upload["moderation"]["reason"]


def block(moderator, upload):
    moderator.decide(upload, "reject", block=True)
    return body(moderator.get("/blocklist"))["items"][0]


def test_edited_copies_are_held_until_the_block_is_lifted(owner, moderator):
    entry = block(moderator, owner.upload(jpeg(PHOTO)))
    copies = [owner.upload(edit(PHOTO)) for edit in EDITS_TO_CATCH.values()]

    assert list(map(verdict, copies)) == [SIMILAR] * len(copies)
    assert moderator.read(copies[0])["review"]["resembles"] == entry
    assert entry["id"] not in json.dumps(copies)
    assert owner.upload(jpeg(detailed_photo(1)))["status"] == "approved"

    body(moderator.delete(f"/blocklist/{entry['id']}"), 204)
    assert owner.upload(jpeg(PHOTO, 70))["status"] == "approved"
    assert moderator.read(copies[0])["review"]["resembles"] is None


def test_a_frame_of_an_animation_is_compared_too(owner, moderator):
    block(moderator, owner.upload(jpeg(PHOTO)))
    animation = io.BytesIO()
    detailed_photo(1).save(animation, "WEBP", save_all=True, append_images=[PHOTO], duration=500)
    held = owner.upload(animation.getvalue())
    assert (verdict(held), held["moderation"]["view"]) == (SIMILAR, "frame 2")


def test_a_video_is_held_for_a_blocked_picture_and_a_picture_for_a_blocked_video(owner, moderator):
    other = detailed_photo(1)
    block(moderator, owner.upload(jpeg(PHOTO)))
    video = owner.upload(
        filmed([other] * 10 + [PHOTO] * 10, "-pix_fmt yuv420p -s 320x240 out.mp4"), "clip.mp4"
    )
    assert verdict(video) == SIMILAR
    assert video["moderation"]["view"].startswith("frame at 0:01")

    block(moderator, video)
    assert verdict(owner.upload(jpeg(other))) == SIMILAR


def test_a_moderator_can_approve_a_lookalike_for_good(owner, moderator):
    block(moderator, owner.upload(jpeg(PHOTO)))
    assert moderator.decide(owner.upload(jpeg(PHOTO, 70)), "approve")["status"] == "approved"
    assert verdict(owner.upload(jpeg(PHOTO, 70))) == ("approved", "approved_before")


def test_a_blocked_blank_picture_matches_nothing(owner, moderator):
    blank = Image.new("RGB", (300, 200), "white")
    block(moderator, owner.upload(jpeg(blank)))
    assert owner.upload(jpeg(blank.reduce(2)))["status"] == "approved"


def test_a_file_that_was_stored_with_no_hashes_is_hashed_when_it_is_blocked(owner, moderator, backstage):
    upload = owner.upload(jpeg(PHOTO))
    record = backstage.record(upload)
    assert len(record.original.pdq) == 1
    Store(backstage.table, Upload, Clock()).update(record, lambda draft: setattr(draft.original, "pdq", None))

    block(moderator, upload)
    assert verdict(owner.upload(jpeg(PHOTO, 70))) == SIMILAR


def test_another_instance_sees_a_block_once_its_list_is_stale(owner, moderator, backstage, monkeypatch):
    assert block_index.FRESH_SECONDS <= 30
    monkeypatch.setattr(block_index, "FRESH_SECONDS", 0)
    other, copy = BlockIndex(backstage.table, Clock()), hash_picture("image", jpeg(PHOTO, 70))
    for seed in (1, 0):
        assert other.entry_resembling(copy) is None
        entry = block(moderator, owner.upload(jpeg(detailed_photo(seed))))
    assert other.entry_resembling(copy).id == entry["id"]
