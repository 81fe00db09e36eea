"""Pictures as phones and older encoders write them: unfinished, cropped by a box, in HDR, or of 200 MP."""

import struct
import subprocess
import sys
from dataclasses import replace

import pytest
from PIL import Image, ImageSequence

from shared.formats.model import Coverage, ImageTooLarge
from testkit import builders as make
from testkit.builders import SECRET, card, pasted, saved, scene
from testkit.office_files import zipped
from tests.formats import heif_builders as heif
from tests.formats.awkward import LIMITS
from tests.formats.examine import difference, examine, opened
from tests.support.users import User, download

JPEG_KINDS = {
    "baseline": {},
    "progressive": {"progressive": True},
    "restart markers": {"restart_marker_rows": 1},
    "full colour": {"subsampling": "4:4:4", "quality": 98},
}
TRAILERS = {
    "nothing": b"",
    "half the marker": b"\xff",
    "padding": bytes(70_000),
    "Samsung's": b"\0\0\x01\x0a\x0e\0\0\0Image_UTC_Data" + SECRET + b"SEFH" + bytes(20) + b"SEFT",
    "a video": b"\0\0\0\x18ftypmp42" + SECRET + make.noise((99, 99)).tobytes(),
    "another JPEG": saved(card(), "JPEG"),
}


def photo(**options):
    return saved(Image.blend(scene((320, 240)), make.noise((320, 240)), 0.2), "JPEG", **options)


def colours_in(found):
    shown = (found.views[0].content, found.rendition.thumbnail, found.rendition.content)
    return [opened(content).convert("RGB").getpixel((30, 30)) for content in shown]


@pytest.mark.parametrize("trailer", TRAILERS)
@pytest.mark.parametrize("kind", JPEG_KINDS)
def test_a_jpeg_with_no_end_marker_is_served_as_if_it_had_one(kind, trailer):
    whole = photo(**JPEG_KINDS[kind])
    found = examine(whole[:-2] + TRAILERS[trailer])

    assert found.coverage == Coverage.COMPLETE
    assert found.rendition.content == whole
    assert difference(opened(found.views[0].content), opened(whole)) < 2


def test_a_card_in_the_last_rows_of_an_unclosed_jpeg_is_caught(flagged):
    content = saved(pasted(scene((3000, 2000)), card((300, 100)), (2700, 1900)), "JPEG")
    assert flagged(examine(content[:-2] + TRAILERS["Samsung's"]).views) == ["image"]


@pytest.mark.parametrize("kind", JPEG_KINDS)
def test_a_jpeg_that_lacks_a_few_pixels_is_closed_and_one_that_lacks_many_is_held(kind):
    whole = photo(**JPEG_KINDS[kind])
    assert examine(whole[:-40]).rendition.content == whole[:-40].rstrip(b"\xff") + b"\xff\xd9"
    assert examine(whole[: len(whole) // 3]).coverage == Coverage.UNDECODABLE


def test_a_progressive_jpeg_needs_the_start_of_its_last_scan():
    whole = photo(progressive=True)
    last_scan = whole.rindex(b"\xff\xda")
    assert examine(whole[: last_scan + 99]).coverage == Coverage.COMPLETE
    assert examine(whole[:last_scan]).coverage == Coverage.UNDECODABLE


def test_a_jpeg_that_stops_just_where_a_restart_marker_is_due_is_held():
    whole = photo(restart_marker_rows=1)
    for number in range(8):
        cut = whole[: whole.index(bytes([0xFF, 0xD0 + number]), whole.index(b"\xff\xda"))]
        assert examine(cut).coverage == Coverage.UNDECODABLE


@pytest.mark.parametrize("trailer", [b"", SECRET])
def test_an_avif_whose_alpha_has_no_size_is_judged_like_any_other(trailer, flagged):
    modern = saved(make.card_only_on("black"), "AVIF")
    found = examine(heif.without_alpha_size(modern) + trailer)

    assert flagged(found.views) == ["image on black"]
    assert found.rendition == examine(modern).rendition


@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
@pytest.mark.parametrize("orientation", [1, 2, 6])
@pytest.mark.parametrize("format", ["AVIF", "HEIF"])
def test_what_a_crop_box_hides_is_neither_judged_nor_served(format, orientation, mode, flagged):
    stored = pasted(card((400, 300)), scene(), (140, 20)).convert(mode)
    content = saved(stored, format, exif=make.camera_exif(orientation))
    found = examine(heif.with_crop_box(content, stored.size, (140, 20, 380, 180)))
    turn = {2: Image.Transpose.FLIP_LEFT_RIGHT, 6: Image.Transpose.ROTATE_270}.get(orientation)
    expected = scene() if turn is None else scene().transpose(turn)

    assert not flagged(found.views)
    assert (found.rendition.width, found.rendition.height) == expected.size
    for shown in (found.views[0].content, found.rendition.content, found.rendition.thumbnail):
        assert opened(shown).size == expected.size
        assert difference(opened(shown), expected) < 5


def test_a_crop_box_that_lies_outside_the_picture_is_ignored():
    found = examine(heif.with_crop_box(saved(scene(), "AVIF"), (240, 160), (200, 0, 300, 100)))
    assert opened(found.rendition.content).size == (240, 160)


def test_every_frame_of_an_animation_is_cropped():
    shown = [scene(), scene().rotate(180)]
    frames = [pasted(card((400, 300)), frame, (140, 20)) for frame in shown]
    found = examine(heif.cropped_animation(frames, (140, 20, 380, 180)))
    served = [frame.copy() for frame in ImageSequence.Iterator(opened(found.rendition.content))]

    for images in (served, [opened(view.content) for view in found.views]):
        assert [image.size for image in images] == [(240, 160)] * 2
        assert max(map(difference, images, shown)) < 5


@pytest.mark.parametrize(
    ("primaries", "transfer", "stored", "shown"),
    [
        pytest.param(heif.BT2020, heif.PQ, (127, 81, 63), (220, 30, 30), id="PQ"),
        pytest.param(heif.BT2020, heif.HLG, (166, 66, 41), (220, 30, 30), id="HLG"),
        pytest.param(heif.BT2020, heif.PQ, (148, 148, 148), (240, 240, 240), id="PQ paper"),
        pytest.param(heif.BT2020, heif.HLG, (191, 191, 191), (240, 240, 240), id="HLG paper"),
        pytest.param(heif.BT2020, heif.PQ, (255, 255, 255), (255, 255, 255), id="PQ peak"),
        pytest.param(heif.DISPLAY_P3, heif.SRGB, (200, 80, 60), (216, 69, 50), id="P3"),
        pytest.param(heif.BT709, heif.SRGB, (200, 80, 60), (200, 80, 60), id="sRGB"),
    ],
)
@pytest.mark.parametrize("format", ["AVIF", "HEIF"])
def test_a_colour_tag_is_applied_to_all_that_is_shown(format, primaries, transfer, stored, shown):
    found = examine(heif.tagged(Image.new("RGB", (64, 64), stored), format, primaries, transfer))

    # In a strong red, one stored level is worth several of sRGB's green and blue.
    assert colours_in(found) == [pytest.approx(shown, abs=8)] * 3
    assert colours_in(examine(found.rendition.content)) == [pytest.approx(shown, abs=8)] * 3


@pytest.mark.parametrize("format", ["AVIF", "HEIF"])
def test_tone_mapping_keeps_transparency_and_orientation(format):
    stored = pasted(Image.new("RGBA", (128, 64), (127, 81, 63, 255)), Image.new("RGBA", (64, 64)), (64, 0))
    found = examine(heif.tagged(stored, format, heif.BT2020, heif.PQ, exif=make.camera_exif(6)))
    served = opened(found.rendition.content)

    assert served.getpixel((30, 30)) == pytest.approx((220, 30, 30, 255), abs=8)
    assert served.getpixel((30, 100))[3] == 0


def test_every_frame_of_an_hdr_animation_is_tone_mapped_once():
    red, paper = (Image.new("RGB", (64, 64), colour) for colour in ((127, 81, 63), (148, 148, 148)))
    found = examine(heif.tagged(red, "AVIF", heif.BT2020, heif.PQ, save_all=True, append_images=[paper]))
    served = [frame.copy() for frame in ImageSequence.Iterator(opened(found.rendition.content))]

    for images in (served, [opened(view.content) for view in found.views]):
        seen = [image.getpixel((30, 30)) for image in images]
        assert seen == [pytest.approx((220, 30, 30), abs=8), pytest.approx((240, 240, 240), abs=3)]


def tagged_png(picture, tag=(heif.BT2020, heif.PQ), **options):
    content = saved(picture, "PNG", **options)
    return content[:33] + make.png_chunk(b"cICP", bytes([*tag, 0, 1])) + content[33:]


@pytest.mark.parametrize(
    ("tag", "stored"),
    [
        ((heif.BT2020, heif.PQ), (127, 81, 63)),
        ((heif.BT2020, heif.HLG), (166, 66, 41)),
        ((heif.BT709, heif.SRGB), (220, 30, 30)),
    ],
)
@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_an_hdr_screenshot_is_tone_mapped(tag, stored, mode):
    found = examine(tagged_png(Image.new(mode, (64, 64), stored), tag))
    assert colours_in(found) == [pytest.approx((220, 30, 30), abs=8)] * 3
    assert (len(found.views), found.rendition.content_type) == (1, "image/png")
    assert b"cICP" not in found.rendition.content


def test_a_png_that_keeps_its_colour_tag_is_judged_with_and_without_it(flagged):
    faint = card().point(lambda level: 255 if level > 127 else 100)
    animation = examine(tagged_png(scene(), save_all=True, append_images=[faint]))
    assert "frame 2 without its colour tag" in flagged(animation.views) and len(animation.views) == 4
    assert b"cICP" in animation.rendition.content
    assert "a.png: image without its colour tag" in flagged(
        examine(zipped({"a.png": tagged_png(faint)})).views
    )


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP", "AVIF"])
def test_a_picture_that_moves_is_called_animated(format):
    assert not examine(saved(scene(), format)).rendition.is_animated
    assert examine(make.saved_together([scene(), scene().rotate(180)], format)).rendition.is_animated


def huge_photo(size=(16_320, 12_240)):
    """Each row of blocks stands alone between restart markers, so one row is repeated to fill the height."""
    strip = saved(scene((size[0], 32)), "JPEG", restart_marker_rows=1)
    start = strip.index(b"\xff\xda") + 14
    row = strip[start : strip.index(b"\xff\xd0", start)]
    head = strip[:start].replace(struct.pack(">HH", 32, size[0]), struct.pack(">HH", size[1], size[0]))
    rows = b"".join(row + bytes([0xFF, 0xD0 + number % 8]) for number in range(size[1] // 16))
    return head + rows[:-2] + b"\xff\xd9"


def test_a_200_mp_jpeg_gets_a_verdict_under_the_default_settings(start_app):
    user, content = User(start_app(disable=["blob_arrived"], CENTRIFUGO_API_URL=None)), huge_photo()
    upload = user.upload(content, "200mp.jpg")

    assert upload["status"] == "approved"
    assert (upload["file"]["width"], upload["file"]["height"]) == (16_320, 12_240)
    assert download(upload["file"]["url"]) == content


def test_a_limit_that_was_lowered_holds_for_a_jpeg_too(start_app):
    user = User(start_app(disable=["blob_arrived"], CENTRIFUGO_API_URL=None, MAX_IMAGE_PIXELS="119999999"))
    assert user.upload(huge_photo(), "200mp.jpg")["error"]["code"] == "image_too_large"


def test_only_a_jpeg_may_pass_the_common_limit():
    limits = replace(LIMITS, max_image_pixels=100, max_jpeg_pixels=240 * 160)
    assert examine(saved(scene(), "JPEG"), limits).coverage == Coverage.COMPLETE
    for content in (saved(scene(), "PNG"), saved(scene((241, 160)), "JPEG")):
        with pytest.raises(ImageTooLarge):
            examine(content, limits)


def test_a_warm_child_loads_no_library_that_only_rare_pictures_need():
    program = (
        "import pkgutil, sys; from shared.formats import registry\n"
        "for name in registry.common_extractors(): pkgutil.resolve_name(name)\n"
        "print({'numpy', 'pylibjxl', 'resvg_py', 'metafile_render', 'rawpy', 'av'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
