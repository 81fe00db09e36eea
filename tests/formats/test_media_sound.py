"""Voice notes, and the pieces of sound that a transcriber gets."""

from dataclasses import replace

import numpy as np
import pytest

from devkit.clips import sample_voice_note
from shared.formats.model import Coverage
from testkit.builders import SECRET, card, noise
from tests.formats import recordings as make
from tests.formats.awkward import LIMITS
from tests.formats.examine import examine
from tests.formats.recordings import H264, RATE, TAGS, codecs_in, ffmpeg, pitch_of, samples_of, still, tone

LISTENING = replace(LIMITS, wants_sound=True)
M4A, WEBM, MP3, WAV = "audio/mp4", "audio/webm", "audio/mpeg", "audio/wav"


def note(arguments):
    return lambda: ffmpeg(f"{tone()} {TAGS} {arguments}")


VOICE_NOTES = {
    **{brand: (note(f"-brand {brand} out.m4a"), M4A, "aac") for brand in ("isom", "mp42", "3gp4", "XAVC")},
    "m4a": (note("out.m4a"), M4A, "aac"),
    "m4a with a cover": (lambda: make.with_cover("out.m4a", card()), M4A, "aac"),
    "fragmented m4a": (note("-movflags frag_keyframe+empty_moov -f mp4 -"), M4A, "aac"),
    "lossless m4a": (note("-c:a alac out.m4a"), M4A, "aac"),
    "ogg opus": (note("-c:a libopus out.ogg"), WEBM, "opus"),
    "ogg vorbis": (note("-c:a libvorbis out.ogg"), M4A, "aac"),
    "webm opus": (note("-c:a libopus -f webm -"), WEBM, "opus"),
    "caf": (note("-c:a pcm_s16be out.caf"), M4A, "aac"),
    "mp3 with tags": (note("-write_id3v1 1 out.mp3"), MP3, "mp3"),
    "mp3 with a large cover": (lambda: make.with_cover("out.mp3", noise((800, 800))), MP3, "mp3"),
    "bare mp3": (note("-id3v2_version 0 -write_xing 0 -ar 22050 out.mp3"), MP3, "mp3"),
    "raw aac": (note("out.aac"), M4A, "aac"),
    "raw aac with tags": (note("-write_id3v2 1 out.aac"), M4A, "aac"),
    "wav": (note("out.wav"), WAV, "pcm_s16le"),
    "wav with no length": (note("-f wav -"), WAV, "pcm_s16le"),
    "telephone wav": (note("-ar 8000 -c:a pcm_mulaw out.wav"), M4A, "aac"),
    "surround wav": (note("-ac 6 out.wav"), M4A, "aac"),
    "flac": (note("out.flac"), "audio/flac", "flac"),
    "amr": (make.amr, M4A, "aac"),
    "amr in 3gp": (lambda: ffmpeg("-i amr -c copy out.3gp", amr=make.amr()), M4A, "aac"),
}


@pytest.mark.parametrize("name", VOICE_NOTES)
def test_a_voice_note_is_sound_whatever_its_file_format(name):
    build, content_type, codec = VOICE_NOTES[name]
    found = examine(build(), LISTENING)
    view_set, served = found.view_set, found.rendition
    assert (view_set.kind, view_set.has_sound, found.views, found.coverage) == (
        "audio",
        True,
        [],
        Coverage.COMPLETE,
    )
    assert (served.content_type, served.inline, served.width, served.thumbnail) == (
        content_type,
        True,
        None,
        None,
    )
    assert served.duration == pytest.approx(2, abs=0.1)
    assert codecs_in(served.content) == [codec]
    assert make.tags_in(served.content) == set() and SECRET not in served.content
    [piece] = view_set.sound
    for heard in map(samples_of, (served.content, piece.content)):
        assert len(heard) / RATE == pytest.approx(2, abs=0.1)
        assert "amr" in name or pitch_of(heard) == 440


def test_long_sound_is_cut_into_pieces_that_overlap():
    # The pitch tells the time: it rises from 200 Hz by 5 Hz a second.
    original = ffmpeg("-f lavfi -i aevalsrc=0.5*sin(2*PI*(200*t+2.5*t*t)):d=200:s=8000 out.wav")
    first, second = examine(original, LISTENING).view_set.sound
    assert (first.label, second.label[:-2]) == ("sound from 0:00.0", "sound from 2:54")
    for piece, start, end in ((first, 0, 180), (second, 175, 200)):
        found = make.probe(piece.content)
        [stream] = found["streams"]
        assert (found["format"]["format_name"], stream["codec_name"], stream["channels"]) == (
            "ogg",
            "opus",
            1,
        )
        assert len(piece.content) < 1_000_000
        heard = samples_of(piece.content)
        assert pitch_of(heard[: RATE // 2]) == pytest.approx(200 + 5 * start, abs=10)
        assert pitch_of(heard[-RATE // 2 :]) == pytest.approx(200 + 5 * end, abs=10)


def test_the_same_file_gives_the_same_bytes():
    assert sample_voice_note(1) == sample_voice_note(1) != sample_voice_note(2)
    for content in (sample_voice_note(1), make.phone_video()):
        once, again = (examine(content, LISTENING) for _ in range(2))
        assert len(once.view_set.sound) == 1 and once.view_set == again.view_set


def test_a_blip_is_padded_to_a_length_that_a_transcriber_takes():
    [piece] = examine(ffmpeg(f"{tone(0.02)} out.wav"), LISTENING).view_set.sound
    assert len(samples_of(piece.content)) == pytest.approx(RATE, rel=0.05)


def test_channels_that_cancel_are_still_heard():
    original = ffmpeg(f"{tone()} -af pan=stereo|c0=c0|c1=-1*c0 out.wav")
    assert abs(samples_of(original)).max() < 0.001
    [piece] = examine(original, LISTENING).view_set.sound
    assert abs(samples_of(piece.content)).max() > 0.1


def test_a_videos_track_of_silence_is_no_sound():
    view_set = examine(still(f"-f lavfi -i anullsrc=d=2 {H264} out.mp4"), LISTENING).view_set
    assert (view_set.has_sound, view_set.sound) == (False, ())


def test_sound_that_starts_late_stays_in_step():
    found = examine(still(f"-itsoffset 1 {tone(1)} {H264} -c:a libopus out.mkv"))
    loud = np.flatnonzero(abs(samples_of(found.rendition.content)) > 0.05) / RATE
    assert (loud[0], loud[-1]) == pytest.approx((1, 2), abs=0.05)


@pytest.mark.parametrize("name", ["out.mp3", "-f adts -", "-c:a libopus out.ogg"])
def test_joined_recordings_are_heard_to_the_end(name):
    parts = [ffmpeg(f"{tone(2, 440)} {TAGS} {name}"), ffmpeg(f"{tone(2, 880)} -ar 24000 {TAGS} {name}")]
    found = examine(b"".join(parts), LISTENING)
    assert SECRET not in found.rendition.content
    for heard in map(samples_of, (found.rendition.content, found.view_set.sound[0].content)):
        assert (pitch_of(heard[:RATE]), pitch_of(heard[-RATE:])) == (440, 880)


def test_an_mp3_with_a_torn_last_frame_is_served():
    found = examine(ffmpeg(f"{tone()} out.mp3")[:-100])
    assert found.coverage is Coverage.COMPLETE and found.rendition.duration == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("codec", ["pcm_s16be", "pcm_s24be", "pcm_s16le", "pcm_f32be", "pcm_s8"])
def test_an_aiff_is_served_as_browsers_play_it(codec):
    found = examine(make.ffmpeg(f"{make.tone()} {make.TAGS} -write_id3v2 1 -c:a {codec} out.aiff"))
    served = found.rendition
    assert (found.coverage, found.view_set.kind, served.inline) == (Coverage.COMPLETE, "audio", True)
    assert make.pitch_of(make.samples_of(served.content)) == 440 and make.tags_in(served.content) == set()
