"""JPEG XL is judged like any other picture, and served in a format that every browser shows."""

from dataclasses import replace

import pylibjxl
import pytest
from PIL import Image

from shared.formats.model import Coverage, ImageTooLarge
from testkit import builders as make
from testkit.builders import SECRET, card, scene
from tests.formats import heif_builders as heif
from tests.formats.awkward import LIMITS, half
from tests.formats.examine import difference, examine, metadata_in, opened
from tests.formats.jxl_builders import jxl, tagged_jxl


@pytest.mark.parametrize("lossless", [True, False])
def test_a_card_is_caught_and_no_metadata_is_served(lossless, flagged):
    found = examine(jxl(card(), lossless=lossless, exif=make.camera_exif()[6:], xmp=make.XMP))

    assert flagged(found.views) == ["image"]
    assert (found.rendition.content_type, found.rendition.converted) == ("image/png", True)
    assert SECRET not in found.rendition.content
    assert not metadata_in(found.rendition.content)


def test_a_transparent_one_is_judged_on_both_backdrops(flagged):
    assert flagged(examine(jxl(make.card_only_on("black"))).views) == ["image on black"]


def test_a_photo_that_was_a_jpeg_is_turned_once():
    found = examine(pylibjxl.jpeg_to_jxl(make.turned(scene(), 6, "JPEG")))
    assert (found.rendition.width, found.rendition.height) == (240, 160)
    assert difference(opened(found.rendition.content), scene()) < 4


@pytest.mark.parametrize(
    ("build", "stored", "shown"),
    [
        (lambda image: tagged_jxl(image, heif.BT2020, heif.PQ), (127, 81, 63), (220, 30, 30)),
        (lambda image: tagged_jxl(image, heif.BT2020, heif.PQ, in_boxes=True), (127, 81, 63), (220, 30, 30)),
        (lambda image: tagged_jxl(image, 11, heif.SRGB), (200, 80, 60), (216, 69, 50)),
        (lambda image: tagged_jxl(image, heif.BT709, 8), (55, 55, 55), (128, 128, 128)),
        (lambda image: jxl(image, icc=make.display_p3()), (200, 80, 60), (216, 69, 50)),
    ],
    ids=["PQ", "PQ in boxes", "P3", "linear", "a profile"],
)
def test_its_colours_are_as_displayed(build, stored, shown):
    (view,) = examine(build(Image.new("RGB", (64, 64), stored))).views
    assert opened(view.content).getpixel((30, 30)) == pytest.approx(shown, abs=4)


def test_it_passes_the_same_gate_as_any_picture():
    content = jxl(make.noise((96, 96)))
    assert examine(half(content)).coverage == Coverage.UNDECODABLE
    with pytest.raises(ImageTooLarge):
        examine(content, replace(LIMITS, max_image_pixels=9000))
