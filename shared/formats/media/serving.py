"""Writes the copy to serve: one video track and one sound track in a new file, with its index first."""

import heapq
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

import av
from av.container import OutputContainer

from shared.formats import media
from shared.formats.media import tracks
from shared.formats.media.decoding import Frames
from shared.formats.media.demuxing import open_stream
from shared.formats.media.recording import Recording
from shared.formats.media.survey import Track
from shared.formats.model import FileType, Rendition, Source, Undecodable
from shared.formats.pixels.picture import Size

# Encoding an hour of sound takes minutes, and at this bit rate it fits the room that any file gets.
MAX_ENCODED_SECONDS = 3600
# The rest is for the sound and the index.
_SHARE_OF_ROOM_FOR_VIDEO = 0.7
_INDEX_BYTES_PER_PACKET = 24
# Few devices play more than cinema 4K, or a 5K screen.
_MOST_PLAYED_PIXELS = 5120 * 2880

_COMMON_PROFILES = {
    "h264": ("Baseline", "Constrained Baseline", "Main", "High"),
    "aac": ("LC", "HE-AAC", "HE-AACv2"),
}


@dataclass(frozen=True)
class _Target:
    muxer: str
    file_type: FileType
    sound_codecs: tuple[str, ...] = ()
    """Those that current browsers play in it."""
    sound_encoder: str = "aac"
    options: dict[str, str] = field(default_factory=dict)


_INDEX_FIRST, _CUES_FIRST = {"movflags": "+faststart"}, {"cues_to_front": "1"}
_MP4 = _Target("mp4", media.MP4, ("aac",), options=_INDEX_FIRST)
_WEBM = _Target("webm", media.WEBM, ("opus",), "libopus", _CUES_FIRST)
_M4A = _Target("mp4", media.M4A, ("aac",), options=_INDEX_FIRST)
_FOR_VIDEO = {"h264": _MP4, "vp8": _WEBM, "vp9": _WEBM}
_FOR_SOUND = (
    _M4A,
    _Target("webm", media.WEBM_SOUND, ("opus",), options=_CUES_FIRST),
    _Target("mp3", media.MP3, ("mp3",), options={"id3v2_version": "0"}),
    _Target("wav", media.WAV, ("pcm_s16le",)),
    _Target("flac", media.FLAC, ("flac",)),
)
# These take any codec. They are for a file that browsers cannot play, and that is too long to encode.
_FOR_DOWNLOAD = {
    "video": _Target("matroska", media.MATROSKA),
    "audio": _Target("matroska", media.MATROSKA_SOUND),
}


@dataclass(frozen=True)
class _Plan:
    target: _Target
    encodes_video: bool = False
    encodes_sound: bool = False


def must_encode_video(recording: Recording) -> bool:
    """Return whether browsers cannot play the video as it is. Decoding it may yet show that they cannot."""
    return bool(recording.video and not _target_that_plays_video(recording, recording.video.track))


def write_copy(recording: Recording, frames: Frames | None = None) -> Rendition:
    """Write the copy. If its video is encoded, then from `frames`, or else from a decoding of its own."""
    source, plan = recording.source, _plan(recording)
    served = plan.target.file_type
    with _new_copy(source, plan.target.muxer, plan.target.options) as (output, inputs):
        _mux(_add_tracks(recording, plan, output, inputs, frames), output, source.room)
    width = height = None
    if recording.video:
        width, height = _encoded_size(recording) if plan.encodes_video else recording.appearance.size
    with source.open_copy("rb") as file, av.open(file, "r", plan.target.muxer) as copy:
        duration = round(copy.duration / av.time_base if copy.duration else recording.seconds, 3)
    converted = served.inline and (plan.encodes_video or plan.encodes_sound or not source.file_type.inline)
    return Rendition(
        source.copy, served.content_type, served.extension, served.inline, converted, width, height, duration
    )


def _plan(recording: Recording) -> _Plan:
    """Copy each track that already plays, and encode the others if that is not too much work."""
    sound = recording.sound and recording.sound.track
    sound_codec = sound.codec if sound and sound.channels <= 2 and _can_copy(recording, sound) else None
    if recording.video:
        as_it_is = _target_that_plays_video(recording, recording.video.track)
        target, encodes_video = as_it_is or _MP4, as_it_is is None
    else:
        target = next((each for each in _FOR_SOUND if sound_codec in each.sound_codecs), _M4A)
        encodes_video = False
    encodes_sound = sound is not None and sound_codec not in target.sound_codecs
    is_too_long = recording.seconds > max(MAX_ENCODED_SECONDS, recording.source.limits.max_video_seconds)
    if (encodes_video and recording.has_too_many_pixels) or (
        is_too_long and (encodes_video or encodes_sound)
    ):
        return _Plan(_FOR_DOWNLOAD[recording.kind])
    return _Plan(target, encodes_video, encodes_sound)


def _can_copy(recording: Recording, track: Track) -> bool:
    is_common = track.codec not in _COMMON_PROFILES or track.profile in _COMMON_PROFILES[track.codec]
    return is_common and track.is_regular and not recording.timeline.has_gaps


def _target_that_plays_video(recording: Recording, track: Track) -> _Target | None:
    appearance, target = recording.appearance, _FOR_VIDEO.get(track.codec)
    # Only MP4's rotation is honoured everywhere.
    is_upright = appearance.is_only_rotated if target is _MP4 else not appearance.is_turned
    plays = is_upright and appearance.has_common_colours and track.pixels <= _MOST_PLAYED_PIXELS
    return target if plays and _can_copy(recording, track) else None


@contextmanager
def _new_copy(
    source: Source, muxer: str, options: dict[str, str]
) -> Iterator[tuple[OutputContainer, ExitStack]]:
    """Begin the copy afresh. What is put on the stack is closed only once the copy is finished."""
    with (
        ExitStack() as inputs,
        source.open_copy("w+b") as file,
        av.open(
            file,
            "w",
            muxer,
            # `bitexact` leaves out the muxer's name and the date.
            container_options=options | {"fflags": "+bitexact"},
            # To put the index first, the muxer reads what it has written.
            io_open=lambda *_: inputs.enter_context(source.open_copy("rb")),
        ) as output,
    ):
        yield output, inputs


def write_tracks_as_they_are(source: Source, indexes: Sequence[int], muxer: str) -> bool:
    """Copy these tracks, and nothing else, into a new file. Return whether they had any packets."""
    with _new_copy(source, muxer, {"id3v2_version": "0", **_INDEX_FIRST}) as (output, inputs):
        streams = [inputs.enter_context(open_stream(source, index)) for index in indexes]
        copied = [tracks.copied(output, stream, 0) for stream in streams]
        if muxer in ("mp4", "mov", "3gp"):
            # The muxer then measures it, so that the copy of a copy is the same file.
            for copy in output.streams:
                copy.codec_context.bit_rate = 0
        return _mux(copied, output, source.room) > 0


def _mux(added: Iterable[tracks.Packets], output: OutputContainer, room: int) -> int:
    """Write the tracks' packets in order of time, and return how many bytes they take."""
    written = 0
    for packet in heapq.merge(*added, key=_decoding_time):
        written += packet.size + _INDEX_BYTES_PER_PACKET
        if written > room:
            raise Undecodable(f"its copy would take more than {room:,} bytes")
        output.mux(packet)
    return written


def _add_tracks(
    recording: Recording, plan: _Plan, output: OutputContainer, inputs: ExitStack, frames: Frames | None
) -> list[tracks.Packets]:
    def copied(track: Track) -> tracks.Packets:
        stream = inputs.enter_context(open_stream(recording.source, track.index))
        return tracks.copied(output, stream, recording.timeline.start)

    added = []
    if (video := recording.video) and plan.encodes_video:
        added.append(_encoded_video(recording, video.track, frames or video.frames(), output))
    elif video:
        added.append(copied(video.track))
    if (sound := recording.sound) and plan.encodes_sound:
        recording.reserve_for_sound()
        added.append(
            tracks.encoded_sound(output, sound.frames(), plan.target.sound_encoder, sound.track.channels)
        )
    elif sound:
        added.append(copied(sound.track))
    return added


def _encoded_size(recording: Recording) -> Size:
    assert recording.video
    return tracks.encoded_size(recording.appearance, recording.video.track.packets)


def _encoded_video(
    recording: Recording, track: Track, frames: Frames, output: OutputContainer
) -> tracks.Packets:
    size = _encoded_size(recording)
    recording.reserve_for_encoding(math.prod(size))
    frame_rate = track.packets / (recording.seconds or 1)
    bit_rate = 8 * recording.source.room * _SHARE_OF_ROOM_FOR_VIDEO / max(1, recording.seconds)
    return tracks.encoded_video(output, frames, recording.appearance, size, frame_rate, bit_rate)


def _decoding_time(packet: "av.Packet[av.stream.Stream]") -> float:
    return float((packet.dts or 0) * packet.time_base)
