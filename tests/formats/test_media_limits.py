"""Video and sound that is damaged, too long, or not what it seems."""

import random
import subprocess
import sys
from dataclasses import replace

import pytest

from shared.formats import media
from shared.formats.media import extraction, recording, tracks, workload
from shared.formats.media.frames import FrameSampler
from shared.formats.model import Coverage, Source, Undecodable
from shared.formats.registry import identify
from shared.formats.sandbox.messages import Job
from shared.formats.sandbox.pool import Sandbox
from testkit.builders import SECRET, card, noise, pasted, saved, scene
from tests.formats import recordings as make
from tests.formats.awkward import LIMITS, half
from tests.formats.examine import difference, examine, opened
from tests.formats.recordings import H264, HEVC, TAGS, VP8, codecs_in, ffmpeg, filmed, still, tone

ONE_SECOND = replace(LIMITS, max_video_seconds=1)


def busy(arguments):
    return filmed([noise((64, 64), seed) for seed in range(20)], f"{H264} {arguments}")


def scrambled(content):
    middle, length = len(content) // 2, len(content) // 8
    return content[:middle] + random.Random(0).randbytes(length) + content[middle + length :]


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: half(busy("out.mp4")), "its index is damaged or missing"),
        (lambda: half(busy("-movflags faststart out.mp4")), "cut short"),
        (lambda: scrambled(busy("out.mp4")), "frame .* is damaged"),
        (lambda: scrambled(ffmpeg(f"{tone(10)} out.m4a")), "packets of its sound are damaged"),
        (lambda: ffmpeg(f"{tone()} -t 0 out.wav"), "no video and no sound"),
        (lambda: b"\0\0\0\x18ftypmp42" + bytes(64), "its header"),
    ],
)
def test_a_damaged_file_is_undecodable_with_its_cause(build, cause):
    content = build()
    with pytest.raises(Undecodable, match=cause):
        media.extract(Source(content, identify(content)[1], len(content), LIMITS))


@pytest.mark.parametrize(
    "arguments",
    [
        *(f"{H264} out.mp4", f"{VP8} -c:a libopus out.webm", "-vn out.ogg", "-c:v mpeg4 out.avi"),
        f"{H264} out.ts",
    ],
)
def test_no_damage_is_taken_for_a_fault_of_ours(arguments):
    original, chance = still(f"{tone()} {arguments}", (64, 48)), random.Random(0)
    for _ in range(20):
        content = bytearray(original)
        for _ in range(chance.choice([1, 5, 25])):
            content[chance.randrange(16, len(content))] = chance.randrange(256)
        found = examine(bytes(content), replace(LIMITS, wants_sound=True))
        assert found.coverage in (Coverage.UNDECODABLE, Coverage.UNSCANNABLE) or found.rendition.inline


@pytest.mark.parametrize("codec", [H264, HEVC])
def test_a_long_video_is_not_judged_but_its_copy_is_clean(codec):
    found = examine(make.turned(codec), replace(ONE_SECOND, wants_sound=True))
    assert (found.coverage, found.view_set.kind, len(found.views)) == (Coverage.UNSCANNABLE, "video", 1)
    assert found.view_set.has_sound and not found.view_set.sound
    served = found.rendition
    assert (served.inline, served.width, served.height, round(served.duration)) == (True, 240, 160, 2)
    assert codecs_in(served.content) == ["h264", "aac"] and make.tags_in(served.content) == set()
    assert difference(opened(served.thumbnail), scene()) < 8


def test_length_is_measured_and_not_read_from_a_header():
    assert examine(ffmpeg(f"{tone()} -c:a libopus -f webm -"), ONE_SECOND).coverage is Coverage.UNSCANNABLE
    assert examine(ffmpeg(f"{tone(1)} out.mp3"), ONE_SECOND).coverage is Coverage.COMPLETE


def test_what_is_too_much_to_encode_is_a_download_without_metadata(monkeypatch):
    monkeypatch.setattr(recording, "MAX_TOTAL_PIXELS", 1_000_000)
    found = examine(still(f"{tone()} {HEVC} {TAGS} out.mov"))
    served = found.rendition
    assert (found.coverage, served.content_type, served.inline) == (
        Coverage.UNSCANNABLE,
        "video/x-matroska",
        False,
    )
    assert codecs_in(served.content) == ["hevc", "aac"]
    assert make.tags_in(served.content) == set() and SECRET not in served.content


def test_8k_is_judged_and_served_in_full_hd(flagged):
    arguments = "-i card -vf scale=7680:4320:flags=neighbor -pix_fmt yuv420p -preset ultrafast out.mp4"
    found = examine(ffmpeg(arguments, card=saved(card(), "PNG")))
    assert (found.coverage, flagged(found.views)) == (Coverage.COMPLETE, ["frame at 0:00.0"])
    assert (found.rendition.width, found.rendition.height, found.rendition.inline) == (1920, 1080, True)


@pytest.mark.parametrize(
    "arguments",
    [
        "-f lavfi -i color=s=8192x4608 -frames:v 1 -preset ultrafast out.mp4",
        "-f lavfi -i color=d=1 -c:v ffv1 out.mkv",
    ],
)
def test_larger_frames_and_an_unlisted_codec_are_downloads_without_metadata(arguments):
    found = examine(ffmpeg(arguments.replace(" out.", f" {TAGS} out.")))
    assert SECRET not in found.rendition.content
    assert "limit of 35,389,440 pixels" in found.view_set.cause or "the codec ffv1" in found.view_set.cause
    assert (found.coverage, found.rendition.is_stripped, found.rendition.inline) == (
        Coverage.UNSCANNABLE,
        True,
        False,
    )


def test_a_long_video_is_encoded_with_smaller_frames(monkeypatch):
    monkeypatch.setattr(tracks, "_MAX_TOTAL_PIXELS", 20 * 120 * 80)
    served = examine(still(f"{HEVC} out.mp4")).rendition
    assert (served.width, served.height) == make.frames_of(served.content)[0].size == (120, 80)


def test_a_file_past_the_limit_of_size_still_loses_its_position(monkeypatch):
    monkeypatch.setattr(extraction, "MAX_JUDGED_BYTES", 1000)
    found = examine(make.phone_video())
    assert (found.coverage, found.rendition.is_stripped) == (Coverage.UNSCANNABLE, True)
    assert "larger than the limit" in found.view_set.cause and len(found.views) == 1
    assert SECRET not in found.rendition.content and b"48.8583" not in found.rendition.content


@pytest.mark.parametrize("groups", ["", ":open-gop=1"])
def test_past_the_limit_of_work_the_keyframes_and_the_largest_changes_are_decoded(
    groups, monkeypatch, flagged
):
    pictures = [pasted(scene(), noise((8, 8)), (n // 2, 140)) for n in range(400)]
    pictures[213:218] = [pasted(each, card((120, 80)), (0, 0)) for each in pictures[213:218]]
    content = filmed(pictures, f"{H264} -x264-params keyint=20:scenecut=0{groups} out.mp4")
    compared = []
    add = FrameSampler.add
    monkeypatch.setattr(FrameSampler, "add", lambda *given: compared.append(given[1]) or add(*given))
    monkeypatch.setattr(workload, "MAX_DECODING_SECONDS", 0.07)
    monkeypatch.setattr(recording, "MAX_TOTAL_PIXELS", 1)
    found = examine(content)

    assert 40 < len(compared) < 100 and compared[-1] >= 38
    assert (found.coverage, flagged(found.views)) == (Coverage.SAMPLED, ["frame at 0:21.3"])
    assert make.digest_of(found.rendition.content, "v") == make.digest_of(content, "v")


def test_a_damaged_video_shows_the_frames_that_can_be_read(flagged):
    pictures = [card((64, 64)), *(noise((64, 64), seed) for seed in range(59))]
    found = examine(half(filmed(pictures, f"{H264} -g 3 -movflags faststart out.mp4")))
    assert (found.coverage, len(found.views), flagged(found.views)) == (
        Coverage.UNDECODABLE,
        4,
        ["frame at 0:00.0"],
    )
    assert "cut short" in found.view_set.cause


def test_a_copy_stays_within_its_room(tmp_path):
    def render(content):
        return media.extract(
            Source(content, media.MP4, len(content), LIMITS, folder=tmp_path, room=30_000)
        ).render()

    grain = [noise((128, 128), seed) for seed in range(50)]
    assert render(filmed(grain, "-c:v mpeg4 -q:v 2 out.mp4")).size <= 30_000
    with pytest.raises(Undecodable, match="more than 30,000 bytes"):
        render(filmed(grain, f"{H264} out.mp4"))


@pytest.mark.parametrize(
    "script",
    [
        "ffconcat version 1.0\nfile other.mp4\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nother.mp4\n#EXT-X-ENDLIST\n",
    ],
)
@pytest.mark.parametrize("prefix", [b"", b"ID3\x04\0\0\0\0\0\x10" + bytes(16)], ids=["plain", "after a tag"])
def test_a_playlist_is_never_followed(script, prefix, tmp_path):
    content = prefix + script.encode()
    assert (identify(content)[0] is media.FORMAT) == bool(prefix)
    (tmp_path / "other.mp4").write_bytes(make.phone_video())
    (tmp_path / "playlist.mp4").write_bytes(content)
    with pytest.raises(Undecodable):
        media.extract(Source(tmp_path / "playlist.mp4", media.MP4, len(content), LIMITS))


@pytest.mark.parametrize(
    "head", [b"\0\0\0\x18ftypcrx \0\0\0\x01", "Notes".encode("utf-16"), b"ID3 tags are", b"The mdat box"]
)
def test_a_lookalike_is_not_taken_for_media(head):
    assert identify(head)[0] is not media.FORMAT


def test_a_video_goes_through_the_sandbox(tmp_path):
    path = tmp_path / "original"
    path.write_bytes(make.phone_video())
    sandbox, view_sets = Sandbox(), []
    job = Job(media.FORMAT.extractor, path, media.MP4, path.stat().st_size, LIMITS, tmp_path)
    try:
        served = sandbox.run(job, "owner", view_sets.append, lambda: None)
    finally:
        sandbox.close()
    assert len(view_sets[0].views) == 1 and codecs_in(served.content.read_bytes()) == ["h264", "aac"]


def test_ffmpeg_is_loaded_only_when_a_file_needs_it():
    program = "import sys, shared.formats.media; print({'av', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def test_a_format_that_is_not_decoded_is_named_in_the_cause():
    cause = examine(saved(card(), "JPEG2000")).view_set.cause
    assert cause.startswith("it seems to be a picture in a format that Airlock does not decode (image/")
