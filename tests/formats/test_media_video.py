"""The copy that is served of a video, as ffprobe and ffmpeg see it."""

import os
import subprocess
import sys
from io import BytesIO

import pytest
from PIL import Image

from shared.formats.model import Coverage
from testkit.builders import PHRASE, SECRET, card, saved, scene
from tests.formats import recordings as make
from tests.formats.examine import difference, examine, opened
from tests.formats.recordings import (
    H264,
    HEVC,
    TAGS,
    VP8,
    VP9,
    codecs_in,
    ffmpeg,
    filmed,
    frames_of,
    still,
    tone,
)
from tests.support import CHECKOUT

MP4, WEBM = "video/mp4", "video/webm"
GAP = r"setpts=PTS+gte(T\,1)*3600/TB"
# Players read untagged HD video as BT.709. Older FFmpeg does not convert to it for `-colorspace` alone.
AS_HD = "-vf scale=out_color_matrix=bt709"
FRAGMENTED = "-movflags frag_keyframe+empty_moov+default_base_moof -f mp4 -"


def assert_shows_scene(found, size=make.SIZE, seconds=2, tolerance=8):
    served = found.rendition
    assert (found.view_set.kind, served.inline) == ("video", True)
    # Whether the frames of a still shot are exactly alike depends on its encoder.
    assert found.coverage in (Coverage.COMPLETE, Coverage.SAMPLED) and found.total_views == len(found.views)
    assert (served.width, served.height) == size
    assert served.duration == pytest.approx(seconds, abs=0.15)
    assert served.duration == pytest.approx(float(make.probe(served.content)["format"]["duration"]), abs=0.03)
    assert served.placeholder.startswith("data:image/webp;base64,")
    for picture in (opened(found.views[0].content), opened(served.thumbnail), frames_of(served.content)[-1]):
        assert difference(picture, scene()) < tolerance
    assert make.tags_in(served.content) == set()
    assert SECRET not in served.content
    if served.content_type == MP4:
        assert make.boxes_in(served.content) == ["ftyp", "moov", "free", "mdat"]


def test_a_phones_video_keeps_its_streams_and_loses_all_else():
    original = make.phone_video()
    assert codecs_in(original) == ["h264", "aac", "data"] and make.boxes_in(original)[-1] == "moov"
    assert "location" in dict(make.tags_in(original))
    found = examine(original)
    assert_shows_scene(found)
    served = found.rendition
    assert (served.content_type, served.extension, served.converted) == (MP4, ".mp4", False)
    assert codecs_in(served.content) == ["h264", "aac"]
    for stream in "va":
        assert make.digest_of(served.content, stream) == make.digest_of(original, stream)
    assert found.view_set.has_sound and not found.view_set.sound


@pytest.mark.parametrize(
    ("build", "tolerance"),
    [
        (lambda: make.turned(f"{HEVC} -pix_fmt yuv420p", extension="mov"), 8),
        (lambda: make.hdr_video("arib-std-b67"), 16),
        (lambda: make.hdr_video("smpte2084"), 16),
    ],
    ids=["SDR", "HLG", "PQ"],
)
def test_an_iphones_video_becomes_h264_in_the_right_colours(build, tolerance):
    found = examine(build())
    assert_shows_scene(found, tolerance=tolerance)
    video, sound = make.probe(found.rendition.content)["streams"]
    assert (video["codec_name"], video["pix_fmt"], sound["codec_name"]) == ("h264", "yuv420p", "aac")
    assert (video["color_transfer"], video["color_primaries"], video["width"]) == ("bt709", "bt709", 240)
    assert found.rendition.converted


@pytest.mark.parametrize(
    ("arguments", "content_type", "codecs"),
    [
        (f"{VP8} -c:a libopus -f webm -", WEBM, ["vp8", "opus"]),
        (f"{VP9} -c:a libopus -f webm -", WEBM, ["vp9", "opus"]),
        (f"{VP8} -c:a libvorbis -f webm -", WEBM, ["vp8", "opus"]),
        (f"{H264} -c:a libopus -f matroska -", MP4, ["h264", "aac"]),
        (f"{H264} -bf 0 -c:a aac {FRAGMENTED}", MP4, ["h264", "aac"]),
        (f"{VP9} -c:a libopus {FRAGMENTED}", WEBM, ["vp9", "opus"]),
        (f"{H264} -c:a aac out.ts", MP4, ["h264", "aac"]),
        (f"{H264} -c:a aac out.flv", MP4, ["h264", "aac"]),
        (f"{H264} -output_ts_offset 5000 late.mkv", MP4, ["h264", "aac"]),
    ],
)
def test_a_stream_with_no_index_gets_one_and_a_duration(arguments, content_type, codecs):
    original = still(f"{tone()} {TAGS} {arguments}")
    found = examine(original)
    assert_shows_scene(found)
    assert (found.rendition.content_type, codecs_in(found.rendition.content)) == (content_type, codecs)
    assert make.digest_of(found.rendition.content, "v") == make.digest_of(original, "v")


@pytest.mark.parametrize(
    "arguments",
    [
        "-c:v mpeg4 -q:v 2 -c:a libmp3lame out.avi",
        f"{H264} out.avi",
        "-c:v mjpeg -c:a pcm_s16le out.mov",
        "-c:v prores -c:a pcm_s24le out.mov",
        "-c:v mpeg4 -q:v 2 -c:a aac out.3gp",
        "-c:v wmv2 -q:v 2 -c:a wmav2 out.wmv",
        "-c:v flv -q:v 2 -c:a libmp3lame out.flv",
        "-c:v mpeg2video -q:v 2 -r 25 -c:a mp2 out.mpg",
        "-c:v mpeg2video -q:v 2 -r 25 -c:a ac3 out.m2ts",
        "-c:v libx264 -pix_fmt yuv444p out.mp4",
        "-c:v libx264 -pix_fmt yuv420p10le out.mp4",
        "-c:v libaom-av1 -cpu-used 8 -pix_fmt yuv420p out.webm",
    ],
)
def test_what_some_browser_cannot_play_is_encoded(arguments):
    found = examine(still(f"{tone()} {arguments}"))
    assert_shows_scene(found)
    video, sound = make.probe(found.rendition.content)["streams"]
    assert (video["codec_name"], video["pix_fmt"], sound["codec_name"]) == ("h264", "yuv420p", "aac")


@pytest.mark.parametrize(
    ("turn", "stored"),
    [
        (make.Turn(90), Image.Transpose.ROTATE_270),
        (make.Turn(180), Image.Transpose.ROTATE_180),
        (make.Turn(hflip=True), Image.Transpose.FLIP_LEFT_RIGHT),
        (make.Turn(vflip=True), Image.Transpose.FLIP_TOP_BOTTOM),
        (make.Turn(90, hflip=True), Image.Transpose.TRANSVERSE),
        (make.Turn(90, vflip=True), Image.Transpose.TRANSPOSE),
    ],
)
def test_every_turn_is_shown_upright(turn, stored):
    found = examine(make.turned(H264, turn, stored))
    assert_shows_scene(found)
    assert found.rendition.converted == (turn.hflip or turn.vflip)


@pytest.mark.parametrize(
    ("build", "size", "seconds"),
    [
        (lambda: still(f"{H264} silent.mp4"), (240, 160), 2),
        (lambda: still(f"{VP9} odd.webm", (241, 161)), (241, 161), 2),
        (lambda: still("-c:v libx264 odd.mp4", (241, 161)), (240, 160), 2),
        (lambda: still(f"-frames:v 1 {H264} one-frame.mp4"), (240, 160), 0.1),
        (lambda: still(f"-frames:v 1 {HEVC} one-frame.mp4"), (240, 160), 0.1),
        (lambda: still(f"-vf setsar=2 {H264} wide-pixels.mp4", (120, 160)), (240, 160), 2),
        (lambda: still(f"-vf setsar=2 {HEVC} wide-pixels.mp4", (120, 160)), (240, 160), 2),
        (lambda: still(f"-frames:v 2 {AS_HD} -c:v mpeg4 big.mp4", (2560, 1440)), (1920, 1080), 0.2),
    ],
)
def test_an_awkward_clip_gets_a_verdict(build, size, seconds):
    found = examine(build())
    assert_shows_scene(found, size, seconds)
    assert not found.view_set.has_sound


@pytest.mark.parametrize("codec", [H264, HEVC])
def test_a_variable_frame_rate_keeps_its_timing(codec, flagged):
    pictures = [*[scene()] * 10, card(), *[scene()] * 9]
    found = examine(filmed(pictures, f"-vf setpts=N*(N+1) -fps_mode passthrough {codec} out.mp4"))
    assert flagged(found.views) == ["frame at 0:11.0"]
    assert make.frame_times(found.rendition.content) == pytest.approx([n * (n + 1) / 10 for n in range(20)])


@pytest.mark.parametrize(
    ("arguments", "name"), [(H264, "out.mp4"), (f"{tone()} -af a{GAP} {VP8}", "out.webm")]
)
def test_an_hours_gap_is_closed(arguments, name, flagged):
    original = filmed([*[scene()] * 15, *[card()] * 5], f"{arguments} -vf {GAP} -fps_mode passthrough {name}")
    assert make.frame_times(original)[-1] > 3600
    found = examine(original)
    assert found.total_views == len(found.views) and len(flagged(found.views)) == 1
    assert 2 <= found.rendition.duration < 3.2
    assert len(frames_of(found.rendition.content)) == 20


def test_a_video_that_changes_shape_gets_bars(flagged):
    parts = [filmed([picture] * 10, f"{H264} -bf 0 -f h264 -") for picture in (scene(), card((160, 240)))]
    found = examine(ffmpeg("-r 10 -i joined -c copy out.mkv", joined=b"".join(parts)))
    assert flagged(found.views) == ["frame at 0:01.0"]
    last = frames_of(found.rendition.content)[-1]
    assert last.size == (240, 160) and max(last.getpixel((10, 80))) < 10


def test_a_poster_is_the_first_view_that_is_not_blank():
    found = examine(filmed([*[Image.new("RGB", make.SIZE)] * 5, *[scene()] * 5], f"{H264} out.mp4"))
    assert difference(opened(found.rendition.thumbnail), scene()) < 8


@pytest.mark.parametrize(
    "arguments",
    [
        "-map 0 -map 1 -map 2 -map 3 -map 4 -c:s mov_text out.mp4",
        "-map 0 -map 1 -map 2 -map 3 -map 4 -attach cover -metadata:s:t mimetype=text/plain out.mkv",
        "-map 0 -map 1 -map 5 -c:v:1 copy -disposition:v:1 attached_pic out.mp4",
    ],
)
def test_further_tracks_are_not_served(arguments):
    files = {
        "second": filmed([card()] * 20, f"{H264} -f h264 -"),
        "subtitles": f"1\n00:00:00,000 --> 00:00:02,000\n{PHRASE}\n".encode(),
        "cover": saved(card(), "PNG"),
    }
    inputs = f"{tone()} -i second {tone(pitch=880)} -i subtitles -i cover"
    found = examine(still(f"{inputs} {H264} {arguments}", **files))
    assert_shows_scene(found)
    served = found.rendition.content
    assert codecs_in(served) == ["h264", "aac"] and make.pitch_of(make.samples_of(served)) == 440
    assert PHRASE.encode() not in served and files["cover"] not in served


def test_what_an_edit_list_hides_is_not_served(flagged):
    pictures = [*[card()] * 10, *[scene()] * 20]
    sound = "-f lavfi -i aevalsrc=sin(2*PI*t*if(lt(t\\,0.9)\\,880\\,440))*if(lt(t\\,0.9)\\,0.9\\,0.1):d=3"
    whole = filmed(pictures, f"{sound} {H264} -sc_threshold 0 out.mp4")
    trimmed = ffmpeg("-ss 1 -i whole -c copy out.mp4", whole=whole)
    assert difference(frames_of(trimmed, "-ignore_editlist 1")[0], card()) < 8
    found = examine(trimmed)
    assert_shows_scene(found)
    assert flagged(found.views) == []
    served = found.rendition.content
    assert all(difference(frame, scene()) < 8 for frame in frames_of(served, "-ignore_editlist 1"))
    assert abs(make.samples_of(served, "-ignore_editlist 1")).max() < 0.3


def test_a_picture_drawn_in_a_video_s_transparency_is_not_served():
    picture = scene()
    picture.putalpha(card().convert("L"))
    original = ffmpeg(f"-i picture {tone()} {VP9} -pix_fmt yuva420p out.webm", picture=saved(picture, "PNG"))

    def least_alpha(content):
        png = ffmpeg("-c:v libvpx-vp9 -i file -frames:v 1 -pix_fmt rgba out.png", file=content)
        return Image.open(BytesIO(png)).getchannel("A").getextrema()[0]

    assert least_alpha(original) < 50
    assert least_alpha(examine(original).rendition.content) == 255


def test_an_encoded_copy_is_the_same_whatever_the_memory_held_before(tmp_path):
    (tmp_path / "clip").write_bytes(still(f"{HEVC} out.mp4", size=(158, 158)))
    program = """
import hashlib, pathlib, sys
from tests.formats.examine import examine
print(hashlib.sha256(examine(pathlib.Path(sys.argv[1]).read_bytes()).rendition.content).hexdigest())
"""
    command = [sys.executable, "-c", program, tmp_path / "clip"]
    # glibc fills new memory with this byte.
    first, second = (
        subprocess.check_output(command, cwd=CHECKOUT, env=os.environ | {"MALLOC_PERTURB_": byte})
        for byte in ("77", "200")
    )
    assert first == second
