"""Which frames of a video are judged."""

import random
from dataclasses import replace
from functools import cache
from io import BytesIO

import pytest
from PIL import Image, ImageDraw, ImageFont

from devkit.cards import sample_photo
from devkit.clips import card_video, sample_video
from shared.formats.model import Coverage
from testkit.builders import card, noise, pasted
from testkit.screens import screen_frame
from tests.formats.awkward import LIMITS
from tests.formats.examine import examine
from tests.formats.recordings import filmed

SIZE, CORNER, RATE = (160, 96), (72, 40), 10
QUICK = "-c:v libx264 -preset ultrafast -pix_fmt yuv420p out.mp4"


@cache
def landscape(seed):
    return noise((8, 4), seed).resize((2 * SIZE[0], SIZE[1]), Image.Resampling.BICUBIC)


def shot(seed, frames):
    """A pan, to and fro, over colours of its own."""
    lefts = (abs(2 * n % (2 * SIZE[0]) - SIZE[0]) for n in range(frames))
    return [landscape(seed).crop((left, 0, left + SIZE[0], SIZE[1])) for left in lefts]


def seconds_of(label):
    minutes, seconds = label.removeprefix("frame at ").split(":")
    return 60 * int(minutes) + float(seconds)


@pytest.mark.parametrize(
    ("shot_seconds", "start", "size"),
    [(120, 733, SIZE), (120, 733, CORNER), (1.5, 733, CORNER), (1.5, 750, SIZE), (1.5, 1195, SIZE)],
    ids=["in one shot", "in a corner", "in a corner, among 80 shots", "at a cut", "at the end"],
)
def test_half_a_second_in_two_minutes_is_caught(shot_seconds, start, size, flagged):
    length = int(shot_seconds * RATE)
    pictures = [picture for seed in range(1200 // length) for picture in shot(seed, length)]
    pictures[start : start + 5] = [pasted(each, card(size), (0, 0)) for each in pictures[start : start + 5]]
    found = examine(filmed(pictures, QUICK))
    assert seconds_of(flagged(found.views)[0]) == pytest.approx(start / RATE + 0.2, abs=0.25)
    assert len(found.views) <= LIMITS.max_video_views < found.total_views
    assert (found.coverage, found.view_set.sampled_video) == (Coverage.SAMPLED, True)


def test_one_frame_is_caught(flagged):
    pictures = shot(0, 600)
    pictures[125] = card(SIZE)
    assert flagged(examine(filmed(pictures, QUICK)).views) == ["frame at 0:12.5"]


def test_frames_within_a_tenth_of_a_second_have_labels_of_their_own():
    found = examine(filmed([shot(seed, 1)[0] for seed in range(3)], QUICK, rate=50))
    assert [view.label for view in found.views] == [
        "frame at 0:00.0",
        "frame at 0:00.020",
        "frame at 0:00.040",
    ]


def test_what_fades_in_and_out_is_caught(flagged):
    pictures = shot(0, 600)
    for n in range(-12, 13):
        pictures[310 + n] = Image.blend(pictures[310 + n], card(SIZE), min(1, 1.2 - abs(n) / 10))
    assert flagged(examine(filmed(pictures, QUICK)).views)


def test_every_scene_gets_a_view():
    lengths = random.Random(0).choices(range(3, 60), k=30)
    found = examine(
        filmed([each for seed, length in enumerate(lengths) for each in shot(seed, length)], QUICK)
    )
    frames = [round(seconds_of(view.label) * RATE) for view in found.views]
    assert frames == sorted(frames)
    for number, length in enumerate(lengths):
        assert any(0 <= frame - sum(lengths[:number]) < length for frame in frames)


def test_a_quiet_stretch_is_sampled_beside_a_busy_one():
    quiet = [pasted(shot(0, 1)[0], noise((8, 8)), (n // 4, 40)) for n in range(600)]
    busy = [picture for seed in range(1, 100) for picture in shot(seed, 3)]
    times = [seconds_of(view.label) for view in examine(filmed(quiet + busy, QUICK)).views]
    assert all(any(start <= time < start + 15 for time in times) for start in range(0, 90, 15))


def test_a_still_shot_costs_one_view_in_spite_of_grain():
    photo = Image.open(BytesIO(sample_photo(0, (320, 240))))
    found = examine(filmed([photo] * 200, f"-vf noise=alls=8:allf=t -g 30 {QUICK}"))
    assert ([view.label for view in found.views], found.total_views) == (["frame at 0:00.0"], 1)
    assert (found.coverage, found.view_set.sampled_video) == (Coverage.SAMPLED, True)


def test_each_slide_is_judged_once_though_only_a_word_changes():
    slides = [Image.new("RGB", (640, 360), "white") for _ in range(3)]
    for slide, word in zip(slides, ("first", "second", "third"), strict=True):
        ImageDraw.Draw(slide).text((200, 170), f"The {word}", "black", ImageFont.load_default(16))
    found = examine(filmed([slides[n] for n in (0, 1, 0, 2, 1) for _ in range(5)], QUICK))
    assert [seconds_of(view.label) // 0.5 for view in found.views] == [0, 1, 3]
    assert found.total_views == 3


SCREEN = (960, 540)


def screen_recording(edit=lambda picture, time: None, seconds=20, **options):
    pictures = [screen_frame(SCREEN, n / RATE, **options) for n in range(seconds * RATE)]
    for n, picture in enumerate(pictures):
        edit(picture, n / RATE)
    return examine(filmed(pictures, QUICK))


def write(picture, text):
    ImageDraw.Draw(picture).text((300, 490), text, "black", ImageFont.load_default(24))


@pytest.mark.parametrize("scale", [1, 1.8])
def test_a_pointer_that_moves_costs_nothing_and_a_menu_one_view(scale):
    found = screen_recording(scale=scale)
    assert [seconds_of(view.label) for view in found.views] == [0, 8]
    assert found.coverage is Coverage.SAMPLED


@pytest.mark.parametrize(("size", "seconds"), [((320, 180), 0.1), ((72, 40), 0.1), ((40, 24), 0.5)])
def test_a_brief_card_in_a_screen_recording_is_caught(size, seconds, flagged):
    found = screen_recording(
        lambda picture, time: 2.3 <= time < 2.29 + seconds and picture.paste(card(size)), 4
    )
    assert len(flagged(found.views)) == 1 and len(found.views) == 2


@pytest.mark.parametrize(
    "captions",
    [("Good morning", "Here is the plan", "See you there"), ("Bring a hat", "Bring a pen", "Bring a mug")],
)
def test_a_frame_in_which_only_a_caption_changes_is_new(captions):
    found = screen_recording(lambda picture, time: write(picture, captions[int(time / 0.7) % 3]), 4)
    assert [int(seconds_of(view.label) / 0.7 + 0.01) for view in found.views] == [0, 1, 2]


def test_what_is_typed_is_judged_in_full_before_it_is_wiped_away():
    line = "meet me behind the old mill"
    found = screen_recording(lambda picture, time: write(picture, line[: int(time * 6) * (time < 5.5)]), 7)
    times = [seconds_of(view.label) for view in found.views]
    assert len(times) <= 6 and any(len(line) / 6 - 0.2 <= time < 5.5 for time in times)


@pytest.mark.parametrize("limit", [1, 5])
def test_the_limit_on_views_holds(limit):
    content = filmed([shot(seed, 1)[0] for seed in range(60)], QUICK)
    found = examine(content, replace(LIMITS, max_video_views=limit))
    assert (len(found.views), found.total_views, found.coverage) == (limit, 60, Coverage.SAMPLED)


def test_the_devkits_videos(flagged):
    harmless = examine(sample_video(0)).views
    assert flagged(harmless) == [] and len(harmless) <= 3
    assert flagged(examine(card_video("violence", 6)).views) == ["frame at 0:02.5"]
