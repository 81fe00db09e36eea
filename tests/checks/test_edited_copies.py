"""A picture that resembles a blocked one is held for a moderator."""

import io
import json

import pytest
from PIL import Image

from testkit.edits import EDITS_TO_CATCH, bordered, cropped, detailed_photo, jpeg
from tests.formats.recordings import filmed
from tests.support.users import body
from tests.support.waiting import wait_for

pytestmark = pytest.mark.tables("memory")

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


def test_cropped_and_framed_copies_are_held_after_the_blocked_file_is_erased(
    owner, member, moderator, admin, backstage
):
    upload = owner.upload(jpeg(PHOTO))
    [picture] = backstage.record(upload).evidence.extracts.pictures
    assert picture.miniatures[0] in str(backstage.rows())
    entry = block(moderator, upload)
    erasure = body(admin.post("/erasures", {"owner": owner.sub}), 202)
    wait_for(lambda: body(admin.get(f"/erasures/{erasure['id']}"))["status"] == "completed")

    assert picture.miniatures[0] not in str(backstage.rows())
    listed = body(moderator.get(f"/blocklist/{entry['id']}/hashes", kind="pdq"))["hashes"]
    assert listed == [picture.orientations[0]]
    for copy in (cropped(PHOTO, *[0.1] * 4), bordered(PHOTO, "white", top=0.3, left=0.05)):
        held = member.upload(jpeg(copy))
        assert verdict(held) == SIMILAR
        assert moderator.read(held)["review"]["resembles"]["id"] == entry["id"]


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
    assert len(backstage.record(upload).evidence.extracts.pictures) == 1
    backstage.store_as_format_2(upload)

    entry = block(moderator, upload)

    wait_for(lambda: body(moderator.get(f"/blocklist/{entry['id']}/hashes", kind="pdq"))["hashes"])
    assert verdict(owner.upload(jpeg(PHOTO, 70))) == SIMILAR


def test_another_instance_sees_a_block_at_its_next_verdict(owner, moderator, backstage, other_instance):
    lookup, copy = other_instance.judging.lookup, backstage.record(owner.upload(jpeg(PHOTO, 70)))
    for seed in (1, 0):
        assert lookup.facts_of(copy).matches == []
        entry = block(moderator, owner.upload(jpeg(detailed_photo(seed))))
    assert [each.match for each in lookup.facts_of(copy).matches] == [entry["id"]]
