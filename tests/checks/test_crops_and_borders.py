"""Which cropped and framed pictures the block index takes for a blocked one."""

from itertools import product

import pytest
from PIL import Image

from shared.checks.block_index import BlockIndex
from shared.checks.hash_records import HashRecord
from shared.formats.pixels.hashing import hash_picture
from shared.uploads.evidence import Extracts
from testkit import edits
from testkit.edits import BORDERS, CROPS, bordered, captioned, cropped, detailed_photo, jpeg
from tests.memory.calls import Calls
from tests.memory.clock import ManualClock
from tests.memory.tables import MemoryTable
from tests.support import reference

PHOTO = detailed_photo(0, (400, 300))
# Six different photographs, in formats that Pillow opens unaided.
CORPUS_PHOTOS = [
    "avif-sample-images/fox.profile1.8bpc.yuv444.avif",
    "avif-sample-images/hato.jpg",
    "avif-sample-images/kimono.avif",
    "exif-orientation-examples/Landscape_1.jpg",
    "pillow/flower.webp",
    "pillow/frozenpond.mpo",
]


def hashed(picture):
    return hash_picture("image", picture if isinstance(picture, bytes) else jpeg(picture))


class Blocks:
    def __init__(self):
        self.clock = ManualClock()
        self.index = BlockIndex(MemoryTable("records", Calls(), self.clock), self.clock)

    def add(self, number, *pictures):
        def block(draft, now):
            draft.blocked_at = now

        entry = self.index.entries.update(HashRecord(id=f"{number:064x}"), block).after
        self.index.add_pictures(entry, list(filter(None, pictures)))
        return entry

    def matching(self, picture):
        return [int(entry.id, 16) for entry in self.index.entries_resembling(picture)] if picture else []


@pytest.fixture
def blocks():
    return Blocks()


def test_each_edit_of_a_real_photo_matches_it_and_no_other(blocks):
    photos = [Image.open(reference(f"corpus/{name}")) for name in CORPUS_PHOTOS]
    for number, photo in enumerate(photos):
        photo.thumbnail((480, 480))
        blocks.add(number, hashed(photo))
    for (number, photo), (name, edit) in product(enumerate(photos), (CROPS | BORDERS).items()):
        assert blocks.matching(hashed(edit(photo))) == [number], name


def test_any_crop_of_up_to_a_tenth_on_each_side_matches(blocks):
    blocks.add(1, hashed(PHOTO))
    for shares in [*product((0, 0.1), repeat=4), *product((0.03, 0.08), repeat=4)]:
        assert blocks.matching(hashed(cropped(PHOTO, *shares))) == [1], shares


@pytest.mark.parametrize("turn", Image.Transpose, ids=lambda turn: turn.name)
def test_a_crop_matches_however_it_is_turned_or_mirrored(blocks, turn):
    blocks.add(1, hashed(PHOTO))
    assert blocks.matching(hashed(cropped(PHOTO, left=0.1, bottom=0.05).transpose(turn))) == [1]


def test_a_cropped_page_of_text_matches(blocks):
    pages = [edits.page_of_text(seed) for seed in (0, 1, 3, 4)]  # Page 2 is nearly blank.
    for number, page in enumerate(pages):
        blocks.add(number, hashed(page))
    for number, page in enumerate(pages):
        assert blocks.matching(hashed(cropped(page, left=0.1, top=0.1))) == [number]


def test_any_two_framings_of_a_picture_match_whichever_is_blocked(blocks):
    framings = [
        PHOTO,
        bordered(PHOTO, "yellow", *[0.02] * 4),
        bordered(PHOTO, "black", left=0.7, right=0.7),
        bordered(bordered(PHOTO, "white", 0.05, 0.05, 0.05, 0.3), "navy", *[0.1] * 4),
    ]
    for number, framed in enumerate(framings):
        blocks.add(number, hashed(framed))
    for framed in framings:
        assert sorted(blocks.matching(hashed(framed))) == [0, 1, 2, 3]


def test_a_block_of_a_captioned_picture_spares_the_picture_without_it(blocks):
    blocks.add(1, hashed(captioned(PHOTO)))
    assert blocks.matching(hashed(PHOTO)) == []
    assert blocks.matching(hashed(bordered(captioned(PHOTO), "black", *[0.1] * 4))) == [1]


@pytest.mark.parametrize(
    ("make", "count"), [(edits.page_of_text, 12), (edits.chat_screenshot, 30), (edits.flat_drawing, 200)]
)
def test_pictures_that_share_only_a_layout_do_not_match(blocks, make, count):
    pictures = [hashed(make(seed)) for seed in range(count)]
    for number, picture in enumerate(pictures):
        blocks.add(number, picture)
    for number, picture in enumerate(pictures):
        assert set(blocks.matching(picture)) <= {number}


def test_a_small_mark_on_a_blank_picture_blocks_nothing(blocks):
    mark = PHOTO.point(lambda grey: 128 + grey // 2)
    card = hashed(bordered(mark.reduce(8), "white", *[4] * 4))
    assert card.miniatures
    blocks.add(1, card)
    assert blocks.matching(hashed(mark)) == []


def test_pictures_that_were_stored_without_miniatures_match_by_pdq(blocks):
    stored = Extracts(pictures=[hashed(PHOTO)]).model_dump(mode="json")
    del stored["pictures"][0]["miniatures"], stored["pictures"][0]["main_part"]
    [older] = Extracts.model_validate(stored).pictures
    blocks.add(1, older)
    blocks.add(2, hashed(PHOTO))
    assert sorted(blocks.matching(older)) == sorted(blocks.matching(hashed(jpeg(PHOTO, 50)))) == [1, 2]
    assert blocks.matching(hashed(cropped(PHOTO, left=0.1))) == [2]


def test_many_near_frames_in_one_entry_hide_no_other_entry(blocks):
    blocks.add(1, *(hashed(cropped(PHOTO, left=step / 400)) for step in range(12)))
    blocks.add(2, hashed(cropped(PHOTO, top=0.02)))
    assert sorted(blocks.matching(hashed(cropped(PHOTO, *[0.06] * 4)))) == [1, 2]


def test_a_photo_keeps_one_miniature_and_its_block_two_hashes(blocks):
    picture = hashed(PHOTO)
    assert len(Extracts(pictures=[picture]).model_dump_json()) < 1500
    entry = blocks.add(1, picture)
    assert [len(blocks.index.hashes_of(entry, kind)) for kind in ("pdq", "centre")] == [1, 1]
