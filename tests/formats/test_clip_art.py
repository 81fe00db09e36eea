"""The records of WMF and EMF that most clip art has, and that the converter alone would skip."""

import struct

import pytest
from PIL import Image

from shared.formats.model import Coverage
from testkit.builders import PHRASE, card, saved, scene
from testkit.office_files import zipped
from tests.formats.drawing_builders import emf, emf_record, emf_text, wmf, wmf_record
from tests.formats.examine import difference, examine, opened

PAPER, RED = Image.new("RGB", (240, 160), "white"), Image.new("RGB", (240, 160), "red")
COPY, PAINT, COMBINE = 0xCC0020, 0xF00021, 0x8800C6
WHOLE = struct.pack("<4h", 160, 240, 0, 0)
RED_BRUSH = wmf_record(0x2FC, struct.pack("<H4BH", 0, 255, 0, 0, 0, 0))


def select(handle):
    return wmf_record(0x12D, struct.pack("<H", handle))


def painted():
    return wmf_record(0x61D, struct.pack("<I", PAINT) + WHOLE)


def drawn(content):
    found = examine(content)
    assert found.coverage == Coverage.COMPLETE, found.view_set.cause
    return opened(found.rendition.content)


@pytest.mark.parametrize(
    ("kind", "start"),
    [
        (0x940, struct.pack("<I4x", COPY)),
        (0xB41, struct.pack("<I", COPY) + WHOLE),
        (0xB41, struct.pack("<I", COMBINE) + WHOLE),
        (0xD33, struct.pack("<4xH4x", 160)),
    ],
    ids=["copied", "stretched", "masked", "set"],
)
def test_each_record_that_holds_a_bitmap_is_drawn(kind, start):
    content = wmf(PAPER, wmf_record(kind, start + WHOLE + saved(scene(), "DIB")))
    assert difference(drawn(content), scene()) < 6


def test_a_palette_and_a_region_take_places_among_the_objects():
    objects = wmf_record(0xF7, bytes(4)), wmf_record(0x6FF, bytes(22)), RED_BRUSH
    assert difference(drawn(wmf(PAPER, *objects, select(2), select(1), painted())), RED) < 6


def test_what_is_drawn_once_a_clip_has_ended_is_seen():
    clip, end_of_clip = wmf_record(0x416, struct.pack("<4h", 1, 1, 0, 0)), wmf_record(0x12C, bytes(2))
    assert difference(drawn(wmf(PAPER, RED_BRUSH, select(0), clip, end_of_clip, painted())), RED) < 6


def test_a_drawing_whose_axis_points_up_is_not_turned_over():
    upwards = wmf_record(0x20B, struct.pack("<2h", 160, 0)), wmf_record(0x20C, struct.pack("<2h", -160, 240))
    lower_half = wmf_record(0x61D, struct.pack("<I4h", PAINT, 80, 240, 0, 0))
    image = drawn(wmf(PAPER, RED_BRUSH, select(0), *upwards, lower_half, placeable=False)).convert("RGB")
    assert (image.getpixel((99, 20)), image.getpixel((99, 140))) == ((255, 255, 255), (255, 0, 0))


def test_an_emf_paints_a_rectangle_by_a_copy_with_no_bitmap():
    brush = emf_record(39, struct.pack("<4I", 1, 0, 255, 0)), emf_record(37, struct.pack("<I", 1))
    assert (
        difference(drawn(emf(PAPER, *brush, emf_record(76, struct.pack("<24x3I56x", 240, 160, PAINT)))), RED)
        < 6
    )


def test_a_brushs_pattern_and_a_covered_bitmap_are_judged(flagged):
    patterned = wmf(PAPER, wmf_record(0x142, bytes(4) + saved(card(), "DIB")), select(0), painted())
    assert flagged(examine(patterned).views) == ["picture 2"]
    assert flagged(examine(wmf(card(), RED_BRUSH, select(0), painted())).views) == ["picture 1"]


def test_text_is_judged_in_a_drawing_that_is_blended_as_pixels(flagged):
    inverted = emf_record(76, struct.pack("<24x3I56x", 9, 9, 0x550009))
    assert flagged(examine(emf(PAPER, emf_text(PHRASE), inverted)).views) == ["passage 1"]


def test_a_member_needs_no_font_for_its_letters():
    content = emf(PAPER, emf_text("\u0f00\ua000\ue123"))
    assert examine(content).view_set.cause == "it has letters that no installed font has"
    assert examine(zipped({"a.emf": content})).coverage == Coverage.COMPLETE
