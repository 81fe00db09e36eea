"""Telegram's stickers: Lottie in gzip, and transparent WebM."""

import gzip

import pytest
from PIL import Image, ImageSequence

from shared.formats.model import Coverage
from shared.formats.sandbox import pool
from shared.formats.stickers import lottie
from testkit.builders import PHRASE, SECRET, card, card_only_on, pasted, saved, scene
from testkit.office_files import zipped
from testkit.raw_files import dng
from testkit.stickers import SIDE, card_layer, layer, square, tgs
from tests.formats.examine import examine, opened
from tests.formats.recordings import VP8, VP9, ffmpeg, tone
from tests.support.users import User, download


def webm(frames, codec=VP9, options=""):
    raw = "-f rawvideo -pix_fmt rgba -s {}x{} -r 10".format(*frames[0].size)
    arguments = f"{raw} -i frames {options} {codec} -pix_fmt yuva420p -auto-alt-ref 0 out.webm"
    return ffmpeg(arguments, frames=b"".join(frame.tobytes() for frame in frames))


def sliding():
    red = Image.new("RGBA", (30, 30), (220, 30, 30, 255))
    return [pasted(Image.new("RGBA", (SIDE, SIDE)), red, (10 + 6 * n, 80)) for n in range(10)]


@pytest.mark.parametrize(
    "build",
    [lambda: tgs(square(), nm=SECRET.decode()), lambda: webm(sliding()), lambda: webm(sliding(), VP8)],
    ids=["tgs", "vp9", "vp8"],
)
def test_a_sticker_is_served_as_an_animation_that_keeps_its_transparency(build):
    found = examine(build())
    served = found.rendition
    assert (found.coverage, found.view_set.kind, served.content_type) == (
        Coverage.SAMPLED,
        "image",
        "image/webp",
    )
    assert served.is_animated and served.is_stripped and served.inline and SECRET not in served.content
    frames = [frame.convert("RGBA") for frame in ImageSequence.Iterator(opened(served.content))]
    assert sum(frame.info["duration"] for frame in frames) == pytest.approx(1000, abs=2)
    assert frames[0].getpixel((25, 95)) == pytest.approx((220, 30, 30, 255), abs=12)
    assert frames[-1].getpixel((80, 95)) == pytest.approx((220, 30, 30, 255), abs=12)
    assert frames[0].getpixel((80, 95))[3] < 8 and frames[-1].getpixel((25, 95))[3] < 8


def test_a_brief_card_in_a_tgs_is_caught(flagged):
    assert flagged(examine(tgs(card_layer(40, 42), square())).views) == [
        "frame 21 on white",
        "frame 21 on black",
    ]


@pytest.mark.parametrize("backdrop", ["white", "black"])
def test_a_card_that_only_a_webm_s_transparency_shows_is_caught(backdrop, flagged):
    hidden = card_only_on(backdrop)
    blank = Image.new("RGBA", hidden.size)
    assert flagged(examine(webm([blank, hidden, blank])).views) == [f"frame 2 on {backdrop}"]


def test_a_webm_with_sound_or_with_nothing_transparent_stays_a_video():
    for content in (webm([scene().convert("RGBA")] * 2), webm(sliding(), options=tone(1))):
        assert examine(content).rendition.content_type == "video/webm"


def test_a_member_is_judged_as_a_drawing_and_as_text(flagged):
    found = examine(zipped({"a.tgs": tgs(card_layer(0, 60), nm=PHRASE)}))
    assert {"frame" in label for label in flagged(found.views)} == {True, False}
    assert (found.coverage, found.rendition.content, found.rendition.is_stripped) == (
        Coverage.COMPLETE,
        None,
        True,
    )


def test_a_sticker_loads_no_file_and_runs_no_script(tmp_path, flagged):
    (tmp_path / "card.png").write_bytes(saved(card((SIDE, SIDE)), "PNG"))
    asset = {"id": "a", "w": SIDE, "h": SIDE, "u": f"{tmp_path}/", "p": "card.png", "e": 0}
    scripted = square()
    scripted["ks"]["p"]["x"] = "while (true) {}"
    found = examine(tgs({"ty": 2, "refId": "a", "ip": 0, "op": 60, "ks": {}}, scripted, assets=[asset]))
    assert (found.coverage, flagged(found.views)) == (Coverage.UNSCANNABLE, [])
    assert "a picture or a text inside" in found.view_set.cause


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (tgs(square(), op=60 * 36_000), "lasts 36,000 seconds, and the limit is 12"),
        (tgs(layer([])), "shows nothing"),
        (tgs(square(), nm=" " * 2 * lottie.MAX_JSON_BYTES), "unpacks past"),
    ],
    ids=["hours", "blank", "inflating"],
)
def test_a_sticker_past_a_limit_is_held_with_its_cause(content, cause):
    found = examine(content)
    assert found.coverage in (Coverage.UNSCANNABLE, Coverage.PARTLY_CHECKED) and cause in found.view_set.cause


def test_a_huge_canvas_is_drawn_small():
    served = examine(tgs(layer([(0, 0, 10**6, 10**5, (9, 9, 9))]), w=10**6, h=5 * 10**5, op=2)).rendition
    assert (served.width, served.height, served.is_animated) == (512, 256, False)


def test_json_that_only_begins_like_a_sticker_is_judged_as_text(flagged):
    found = examine(gzip.compress(f'{{"tgs": 1, "note": "{PHRASE}"}}'.encode()))
    assert found.view_set.kind == "archive" and flagged(found.views)


def test_stickers_and_raw_files_go_through_the_app_and_a_costly_one_is_stopped(start_app, monkeypatch):
    monkeypatch.setattr(pool, "CPU_SECONDS_FOR_ANY_JOB", 3)
    owner = User(app := start_app(CENTRIFUGO_API_URL=None))
    repeater = {"ty": "rp", "c": {"a": 0, "k": 30_000}, "o": {"a": 0, "k": 0}, "tr": {}}
    costly = owner.complete(owner.send(tgs(square(extra_shapes=[repeater] * 2)), "costly.tgs"))

    other = User(app)
    file = other.upload(tgs(square()), "wave.tgs")["file"]
    assert (file["kind"], file["content_type"], file["animated"]) == ("image", "image/webp", True)
    content = dng(scene())
    assert other.upload(content, "a.dng")["file"]["content_type"] == "image/jpeg"
    kept = other.upload(content, "a.dng", keep_metadata=True)["file"]
    assert (download(kept["url"]), kept["stripped"]) == (content, False)

    held = owner.outcome(costly)
    assert held["status"] == "review" and held["moderation"]["cause"].startswith("decoding it passed its")
