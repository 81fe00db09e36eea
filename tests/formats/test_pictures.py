"""What the table of awkward files cannot say: exact colours, coverage of tiles, and what a copy holds."""

import random
import struct
from dataclasses import replace
from io import BytesIO
from itertools import pairwise

import pytest
from PIL import Image, ImageCms, ImageSequence

from shared.formats import images
from shared.formats.images import animations
from shared.formats.model import Coverage, ImageTooLarge
from testkit import builders as make
from testkit.builders import card, pasted, saved, saved_together, scene
from tests.formats.awkward import ANIMATED, LIMITS, deep_grey, hidden_by_gamma
from tests.formats.examine import difference, examine, opened


def colour_at(content, place):
    return opened(content).convert("RGB").getpixel(place)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF"])
def test_display_p3_looks_right_everywhere_and_costs_one_call(format):
    found = examine(saved(Image.new("RGB", (64, 64), (200, 80, 60)), format, icc_profile=make.display_p3()))
    served = opened(found.rendition.content)
    shown = ImageCms.profileToProfile(
        served, BytesIO(served.info["icc_profile"]), ImageCms.createProfile("sRGB")
    )

    (view,) = found.views
    for image in (opened(view.content), opened(found.rendition.thumbnail), shown):
        assert image.getpixel((30, 30)) == pytest.approx((216, 69, 50), abs=4)


def test_16_bit_grey_is_scaled_and_not_clipped():
    found = examine(deep_grey())
    for content in (found.views[0].content, found.rendition.thumbnail):
        assert [colour_at(content, (x, 9))[0] for x in (0, 16, 32, 63)] == pytest.approx(
            [0, 64, 128, 251], abs=3
        )


@pytest.mark.parametrize(
    ("depth", "row", "key"), [(2, b"\x5a", 1), (4, b"\x5a", 5), (16, b"\x55\x55\xaa\xaa", 0x5555)]
)
def test_a_grey_level_that_means_transparent(depth, row, key):
    size = (len(row) * 8 // depth, 1)
    found = examine(make.raw_png(size, depth, 0, [row], make.png_chunk(b"tRNS", key.to_bytes(2))))
    assert [colour_at(view.content, (5, 5))[0] for view in found.views] == pytest.approx([255, 0], abs=3)


def test_gamma_is_not_served_so_nobody_sees_more_than_was_judged():
    assert b"gAMA" in hidden_by_gamma()
    assert b"gAMA" not in examine(hidden_by_gamma()).rendition.content


def test_a_webp_is_served_upright_since_browsers_ignore_its_orientation():
    served = opened(examine(make.turned(scene(), 6, "WEBP", lossless=True)).rendition.content)
    assert not served.getexif()
    assert served.tobytes() == scene().tobytes()


def test_a_heic_is_judged_by_its_picture_and_not_its_thumbnail():
    found = examine(saved(scene((600, 400)), "HEIF", thumbnails=[256]))
    assert opened(found.views[0].content).size == opened(found.rendition.content).size == (600, 400)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_tiles_are_upright_and_in_order(orientation, flagged):
    picture = pasted(scene((150, 4000)), card((120, 80)), (10, 3900))
    found = examine(make.turned(picture, orientation, "PNG"))

    assert [view.label for view in found.views] == ["image", "tile 1", "tile 2", "tile 3"]
    assert difference(opened(found.views[1].content), picture.crop((0, 0, 150, 2048))) < 4
    assert [label for label in flagged(found.views) if label != "image"] == ["tile 3"]


@pytest.mark.parametrize("length", [2049, 3900, 9000, 20_000])
def test_tiles_overlap_and_cover_everything_at_full_size(length):
    # Each row's colour spells its position.
    rows = bytes(level for y in range(length) for level in (y * 255 // length,) * 3)
    ruler = Image.frombytes("RGB", (1, length), rows).resize((60, length), Image.Resampling.NEAREST)
    tiles = [opened(view.content) for view in examine(saved(ruler, "PNG")).views[1:]]
    spans = [(tile.getpixel((30, 0))[0], tile.getpixel((30, 2047))[0]) for tile in tiles]

    assert {tile.size for tile in tiles} == {(60, 2048)}
    assert (spans[0][0], spans[-1][1]) == pytest.approx((0, 254), abs=1)
    assert all(start < end for (_, end), (start, _) in pairwise(spans))


def test_only_tiles_with_transparency_are_judged_twice():
    rounded = pasted(scene((100, 3600)).convert("RGBA"), Image.new("RGBA", (4, 4)), (0, 0))
    labels = [view.label for view in examine(saved(rounded, "PNG")).views]
    assert labels == ["image on white", "image on black", "tile 1 on white", "tile 1 on black", "tile 2"]


def test_the_thumbnail_of_a_long_screenshot_is_its_top():
    picture = pasted(make.screenshot((540, 6000)), scene((540, 1080)), (0, 0))
    thumbnail = opened(examine(saved(picture, "PNG")).rendition.thumbnail)
    assert thumbnail.size == (256, 512)
    assert difference(thumbnail, scene()) < 4


def test_the_densest_picture_fits_the_service():
    dense = make.noise((2048, 2048)).point(lambda level: 255 * (level > 127))
    (view,) = examine(saved(dense, "BMP")).views
    assert len(view.content) <= 4_000_000
    assert opened(view.content).size == (2048, 2048)


def test_the_limit_of_pixels_is_exact():
    content = saved(scene((100, 100)), "TIFF")
    assert examine(content, replace(LIMITS, max_image_pixels=10_000)).coverage == Coverage.COMPLETE
    with pytest.raises(ImageTooLarge):
        examine(content, replace(LIMITS, max_image_pixels=9999))


def test_a_photo_followed_by_more_than_is_ever_read_still_gets_a_verdict(monkeypatch):
    monkeypatch.setattr(images, "MAX_INSPECTED_BYTES", 20_000)
    photo = saved(scene(), "JPEG")
    assert examine(photo + bytes(50_000)).rendition.content == photo


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(
            lambda jpeg: jpeg[:-2] + jpeg[jpeg.rindex(b"\xff\xda") : -2] * 200 + b"\xff\xd9", id="scans"
        ),
        pytest.param(lambda jpeg: jpeg[:2] + b"\xff\xfe\0\x02" * 200_001 + jpeg[2:], id="segments"),
        pytest.param(lambda _: make.icon(saved(Image.new("1", (2048, 2048)), "PNG")), id="icon"),
        pytest.param(lambda _: make.raw_png((1, 50_000_000), 8, 0, []), id="rows"),
    ],
)
def test_a_small_file_that_asks_for_endless_work_is_not_decoded(content):
    assert examine(content(saved(scene(), "JPEG", progressive=True))).coverage == Coverage.UNDECODABLE


@pytest.mark.parametrize("format", ANIMATED)
def test_an_animation_keeps_its_timing(format):
    content = saved_together(make.moving_frames(3), format, duration=[40, 500, 70])
    frames = ImageSequence.Iterator(opened(examine(content).rendition.content))
    assert [(frame.load(), frame.info["duration"])[1] for frame in frames] == [40, 500, 70]


def test_one_odd_frame_is_caught_among_more_scenes_than_views(flagged):
    scenes = [make.noise((4, 3), seed).resize((120, 90)).convert("L").convert("RGB") for seed in range(30)]
    frames = [pasted(each, scene((4, 4)), (step, 0)) for each in scenes for step in range(10)]
    frames[284] = pasted(frames[284], card((48, 32)), (40, 30))
    found = examine(saved_together(frames, "PNG"))

    assert (found.coverage, len(found.views), found.total_views) == (Coverage.SAMPLED, 16, 300)
    assert flagged(found.views) == ["frame 285"]


def test_an_animation_with_as_many_frames_as_views_is_complete():
    found = examine(saved_together(make.moving_frames(16), "PNG"))
    assert (found.coverage, len(found.views)) == (Coverage.COMPLETE, 16)


@pytest.mark.parametrize("format", ANIMATED)
def test_an_animation_of_too_many_pixels_is_judged_by_one_frame_and_held(format, monkeypatch):
    monkeypatch.setattr(animations, "MAX_TOTAL_PIXELS", 120 * 90 * 4)
    found = examine(saved_together(make.moving_frames(5), format))
    assert (found.coverage, len(found.views), found.total_views) == (Coverage.PARTLY_CHECKED, 1, 5)
    assert found.rendition.thumbnail


def test_what_a_gif_leaves_unpainted_is_clear_as_in_a_browser():
    # Black pixels on a canvas whose background colour is black too.
    found = examine(make.gif((2, 1), (0, 0, 2), (1, 0, 1)))
    on_white = [view.content for view in found.views if view.label.endswith("on white")]
    seen = [[colour_at(content, (x, 20))[0] for x in (20, 80)] for content in on_white]
    assert seen == [[0, 255], [255, 0]]


def test_apng_frames_blend_as_in_a_browser():
    veil = Image.new("RGBA", (60, 60), (255, 255, 255, 100))
    frames = [
        Image.new("RGBA", (60, 60), "red"),
        Image.new("RGBA", (60, 60)),
        veil,
        Image.new("RGBA", (60, 60), (255, 0, 255, 100)),
    ]
    found = examine(saved_together(frames, "PNG", default_image=True, blend=1))
    seen = {view.label: colour_at(view.content, (9, 9))[2] for view in found.views}
    on_black = [seen[f"frame {number} on black"] for number in (2, 3, 4)]
    assert on_black == pytest.approx([0, 100, 161], abs=2)


def test_a_gif_frame_outside_the_canvas_widens_it_for_every_viewer():
    rendition = examine(make.gif((1, 1), (0, 0, 1), (5, 2, 1))).rendition
    assert struct.unpack_from("<HH", rendition.content, 6) == (rendition.width, rendition.height) == (6, 3)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "GIF", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "ICO"])
@pytest.mark.filterwarnings("ignore:::PIL")
def test_damage_never_raises_and_never_breaks_the_copy(format):
    frames = [make.card_only_on("black").resize((32, 32)).rotate(turn) for turn in (0, 90)]
    if format == "JPEG":
        frames = [frame.convert("RGB") for frame in frames]
    more = {"save_all": True, "append_images": frames[1:]} if format in ANIMATED else {}
    sound, chance = make.with_metadata(frames[0], format, **more), random.Random(0)
    for _ in range(40):
        damaged = bytearray(sound)
        damaged[chance.randrange(16, len(sound))] = chance.randrange(256)
        try:
            found = examine(bytes(damaged), replace(LIMITS, max_image_pixels=100_000))
        except ImageTooLarge:
            continue
        assert bool(found.views) == found.rendition.inline
        if found.views:
            assert examine(found.rendition.content).views


def test_an_upright_srgb_jpeg_is_its_own_view_once_stripped():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    found = examine(saved(scene((2048, 1536)), "JPEG", exif=make.camera_exif(), icc_profile=srgb))

    assert [view.content for view in found.views] == [found.rendition.content]
    assert make.SECRET not in found.rendition.content
    assert opened(found.rendition.thumbnail).size == (512, 384)


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(lambda: make.turned(scene(), 6, "JPEG"), id="turned"),
        pytest.param(lambda: saved(scene(), "JPEG", icc_profile=make.display_p3()), id="wide gamut"),
        pytest.param(lambda: saved(scene().convert("CMYK"), "JPEG"), id="CMYK"),
        pytest.param(lambda: saved(scene((49, 200)), "JPEG"), id="too small"),
        pytest.param(lambda: saved(scene((2049, 1600)), "JPEG"), id="too large"),
        pytest.param(lambda: saved(make.noise((2000, 2000)), "JPEG", quality=100), id="too heavy"),
    ],
)
def test_any_other_jpeg_gets_a_view_that_is_encoded_afresh(content):
    found = examine(content())
    (view,) = found.views
    assert view.content != found.rendition.content
    assert (opened(view.content).mode, opened(view.content).info.get("icc_profile")) == ("RGB", None)


@pytest.mark.parametrize("missing", [1, 12])
def test_a_png_that_lacks_only_its_end_is_judged_and_served_whole(missing):
    whole = saved(scene(), "PNG")
    found = examine(whole[:-missing])
    assert (found.coverage, found.rendition.content) == (Coverage.COMPLETE, examine(whole).rendition.content)
