"""The clean copy of video and sound that is a member of another file, or that is damaged."""

from io import BytesIO
from tempfile import NamedTemporaryFile

import av
import numpy as np
import pytest

from shared.formats.media.blanking import blank_movie
from shared.formats.model import Coverage
from testkit.builders import SECRET, noise, pasted, scene
from testkit.office_files import parts_of, zipped
from tests.formats.examine import examine
from tests.formats.test_picture_cleaning import KEEPING, TAIL

POSITION = "+48.8583+002.2945/"
PICTURES = [noise((64, 64), seed) for seed in range(8)]
_QUIET = {"libx265": {"x265-params": "log-level=none:pools=1", "preset": "ultrafast"}, "libx264": {"qp": "0"}}


def recorded(muxer, video=None, sound=None, pictures=PICTURES, video_tracks=1, **options):
    with NamedTemporaryFile() as output:
        with av.open(output.name, "w", muxer, container_options=options) as file:
            record(file, video, sound, pictures, video_tracks)
        return output.read()


def record(file, video, sound, pictures, video_tracks):
    file.metadata.update(title=SECRET.decode(), location=POSITION)
    cameras = [file.add_stream(video, 10, _QUIET.get(video)) for _ in range(video_tracks if video else 0)]
    microphone = sound and file.add_stream(sound, 48_000, layout="mono")
    for camera in cameras:
        camera.width, camera.height = pictures[0].size
        camera.set_display_rotation(90)
    for camera in cameras:
        for picture in [*map(av.VideoFrame.from_image, pictures), None]:
            file.mux(camera.encode(picture))
    if microphone:
        tone = av.AudioFrame.from_ndarray(np.sin(np.arange(24_000, dtype="f")[None] / 9), "flt", "mono")
        tone.sample_rate, tone.pts = 48_000, 0
        file.mux([*microphone.encode(tone), *microphone.encode(None)])


def played(content):
    """The first video track's frames, each with its rotation, and the codecs."""
    with av.open(BytesIO(content)) as file:
        frames = file.decode(video=0) if file.streams.video else []
        shown = [(frame.to_ndarray().tobytes(), frame.rotation) for frame in frames]
        return file.format.name, shown, [stream.codec_context.name for stream in file.streams]


def played_video(content):
    with av.open(BytesIO(content)) as file:
        return [frame.to_ndarray().tobytes() for frame in file.decode(video=0)]


def has_metadata(content):
    return any(each in content for each in (SECRET, POSITION.encode(), b"loci", b"x264 - core"))


@pytest.mark.parametrize(
    "kind",
    [
        *(
            ("mp4", "libx264", "aac"),
            ("mov", "libx265", "aac"),
            ("webm", "libvpx", "libopus"),
            ("avi", "mpeg4"),
        ),
        *(("mp3", None, "mp3"), ("ogg", None, "libopus"), ("flac", None, "flac"), ("wav", None, "pcm_s16le")),
    ],
    ids=lambda kind: kind[0],
)
def test_a_member_keeps_its_container_and_its_frames_and_loses_its_metadata(kind):
    content = recorded(*kind)
    served = examine(zipped({"a": content})).rendition
    copy = parts_of(served.content)["a"]
    assert served.is_stripped and has_metadata(content) and not has_metadata(copy)
    assert played(copy) == played(content)
    # A WebM's copy does not state how long its last frame lasts, so a copy of that has another duration.
    assert examine(served.content).rendition.content is None or kind[0] == "webm"


@pytest.mark.parametrize(("tracks", "tail"), [(2, b""), (1, TAIL)], ids=["track", "archive"])
def test_a_further_part_is_dropped_or_holds_the_container(tracks, tail):
    archive = zipped({"a": recorded("mp4", "libx264", video_tracks=tracks) + tail})
    copy = parts_of(examine(archive).rendition.content)["a"]
    assert played(copy)[2] == ["h264"] and not copy.endswith(TAIL)
    assert examine(archive, KEEPING).coverage == Coverage.UNSCANNABLE


def test_a_movie_that_is_cut_short_loses_its_position_and_its_timed_track():
    whole = recorded("mov", "libx264", "pcm_s16le", movflags="+faststart")
    with av.open(BytesIO(whole)) as file:
        samples = bytes(next(file.demux(audio=0)))[:64]
    content = whole.replace(b"mhlrsoun", b"mhlrmeta")[:-100]
    found = examine(content)
    copy = found.rendition.content
    assert (found.coverage, found.rendition.is_stripped) == (Coverage.UNDECODABLE, True)
    assert samples in content and samples not in copy and not has_metadata(copy)
    with av.open(BytesIO(copy)) as file:
        assert len(file.streams) == 1
        assert next(file.decode(video=0)).to_ndarray().tobytes() == played(whole)[1][0][0]


def test_a_movie_that_is_cut_short_keeps_its_sound():
    whole = recorded("mov", "libx264", "pcm_s16le", movflags="+faststart")
    with av.open(BytesIO(whole)) as file:
        samples = [bytes(packet) for packet in file.demux(audio=0)]
    copy = examine(whole[:-100]).rendition.content
    assert all(each in copy for each in samples if each in whole[:-100])


@pytest.mark.parametrize("flags", ["", "+default_base_moof", "+omit_tfhd_offset", "+separate_moof"])
@pytest.mark.parametrize("start", ["+empty_moov", ""])
def test_a_fragmented_movie_that_is_held_loses_its_position_and_its_timed_track(flags, start):
    whole = recorded(
        "mov", "libx264", "pcm_s16le", movflags=f"+frag_keyframe{start}{flags}", frag_size="9000"
    )
    with av.open(BytesIO(whole)) as file:
        samples = [bytes(packet)[:64] for packet in file.demux(audio=0) if packet.size]
    content = whole.replace(b"mhlrsoun", b"mhlrmeta")
    copy = BytesIO(content)
    assert content.count(b"moof") > 1 and blank_movie(copy, len(content))
    assert not has_metadata(copy.getvalue()) and not any(each in copy.getvalue() for each in samples)
    assert played_video(copy.getvalue()) == played_video(whole)
    last = content.rindex(b"moof")
    for length in (last + 20, content.index(b"mdat", last) + 20):
        assert blank_movie(BytesIO(content[:length]), length)


def test_a_movie_whose_index_is_cut_short_is_blanked_but_not_called_stripped():
    served = examine(recorded("mov", "mpeg4").replace(b"stsz", b"stsZ")[:-2]).rendition
    assert not served.is_stripped and not has_metadata(served.content)


def test_an_unlisted_codec_is_copied_without_its_metadata():
    content = recorded("matroska", "ffv1")
    found = examine(content)
    assert (found.coverage, found.rendition.is_stripped) == (Coverage.UNSCANNABLE, True)
    assert not has_metadata(found.rendition.content) and played(found.rendition.content) == played(content)


@pytest.mark.parametrize(("last", "coverage"), [(0, Coverage.COMPLETE), (1, Coverage.SAMPLED)])
def test_a_video_is_sampled_unless_every_frame_is_one_that_was_judged(last, coverage):
    still = scene((512, 512))
    marked = pasted(still, still.crop((9, 9, 10, 10)).point(lambda level: level + 20 * last), (9, 9))
    found = examine(recorded("mp4", "libx264", pictures=[still, still, marked]))
    assert (len(found.views), found.coverage, found.view_set.sampled_video) == (1, coverage, bool(last))
