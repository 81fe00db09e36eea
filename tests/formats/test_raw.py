"""A camera's raw file."""

from dataclasses import replace

import pytest
from PIL import Image

from shared.formats import raw
from shared.formats.model import Coverage
from shared.formats.registry import identify
from testkit.builders import SECRET, card, saved, scene
from testkit.office_files import zipped
from testkit.raw_files import dng
from tests.formats.awkward import LIMITS
from tests.formats.examine import difference, examine, upright

KEEPING = replace(LIMITS, keeps_metadata=True)


@pytest.mark.parametrize(("orientation", "turn"), [(1, 0), (6, -90), (8, 90), (3, 180)])
@pytest.mark.parametrize("preview", [None, scene((60, 40)), scene()], ids=["none", "small", "large"])
def test_it_is_served_upright_as_a_jpeg_without_metadata(preview, orientation, turn):
    found = examine(dng(scene(), preview, orientation=orientation))
    served, expected = found.rendition, scene().rotate(turn, expand=True)
    assert (found.coverage, served.content_type, served.extension) == (
        Coverage.COMPLETE,
        "image/jpeg",
        ".jpg",
    )
    assert served.is_stripped and served.converted and SECRET not in served.content
    assert (served.width, served.height) == expected.size
    # Developing chooses its own exposure and curve.
    assert all(difference(upright(each), expected) < 30 for each in (served.content, found.views[0].content))


def test_what_is_served_is_what_was_judged(flagged):
    assert flagged(examine(dng(card())).views) == flagged(examine(dng(scene(), card())).views) == ["image"]
    hidden = examine(dng(card(), scene()))
    assert flagged(hidden.views) == [] and difference(upright(hidden.rendition.content), scene()) < 5


@pytest.mark.parametrize(
    ("pictures", "tail", "label"),
    [
        ((card(), scene(), scene()), b"", "sensor"),
        ((scene(), card(), scene()), b"", "preview 1"),
        ((scene(), scene(), card()), b"", "preview 2"),
        ((scene(), scene(), scene()), saved(card(), "JPEG"), "preview 2"),
    ],
    ids=["sensor", "preview", "bitmap", "unlisted"],
)
def test_one_that_is_kept_as_it_is_has_all_its_pictures_judged(pictures, tail, label, flagged):
    found = examine(dng(*pictures) + tail, KEEPING)
    assert (found.coverage, flagged(found.views)) == (Coverage.COMPLETE, [label])
    assert (found.rendition.content, found.rendition.is_stripped, found.rendition.inline) == (
        None,
        False,
        False,
    )


@pytest.mark.parametrize("tail", [zipped({"a": b"b"}), saved(card(), "PNG")], ids=["zip", "png"])
def test_one_that_is_kept_with_another_file_inside_is_held(tail):
    assert examine(dng(scene()) + tail).coverage is Coverage.COMPLETE
    assert "another file" in examine(dng(scene()) + tail, KEEPING).view_set.cause


def test_inside_an_archive_it_is_approved_only_if_its_sender_keeps_the_metadata(flagged):
    archive = zipped({"a.dng": dng(card(), scene(), scene())})
    held = examine(archive)
    assert (held.coverage, held.rendition.is_stripped) == (Coverage.UNSCANNABLE, False)
    assert held.view_set.cause.startswith("a.dng: a camera's raw file cannot lose its position")
    assert flagged(examine(archive, KEEPING).views) == ["a.dng: sensor"]


@pytest.mark.parametrize(
    ("size", "cause"),
    [((12_000, 12_000), "the limit is 120,000,000"), ((9000, 9000), "cut short"), ((900, 600), "damaged")],
)
def test_one_that_declares_more_than_it_has_is_held_and_shows_its_previews(size, cause):
    found = examine(dng(scene(), Image.new("RGB", (90, 60), "red"), declared_size=size))
    assert found.coverage is Coverage.UNDECODABLE and cause in found.view_set.cause
    assert [view.label for view in found.views] == ["preview 1", "preview 2"]
    assert (found.rendition.content, found.rendition.is_stripped) == (None, False)


@pytest.mark.parametrize(
    "head", [b"II*\0\x10\0\0\0CR\x02\0", b"\0\0\0\x18ftypcrx \0\0\0\x01", b"IIU\0\x18\0\0\0"]
)
def test_a_maker_s_signature_is_known_and_what_follows_may_be_damaged(head):
    assert identify(head)[0] is raw.FORMAT
    assert examine(head + bytes(4000)).coverage is Coverage.UNDECODABLE
