"""Reads a file's packets without decoding them, to learn what it holds and how long it really is.

A header's duration is never used: a browser's recorder writes none, and anyone can write a false one.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from shared.formats.media.demuxing import DECODERS, open_media
from shared.formats.media.timeline import LONGEST_GAP_SECONDS, Timeline
from shared.formats.media.workload import Group
from shared.formats.model import Source, Undecodable

# Over three hours of video with sound. The index of the copy is built in memory, and grows with each.
MAX_PACKETS = 1_000_000
# An encoder's lead-in, which nearly every AAC track hides, is shorter than this.
_LONGEST_LEAD_IN_SECONDS = 0.15


class Unsupported(Exception):
    """The file may be sound, but Airlock can neither judge it nor copy it. The message is for people."""


@dataclass
class Track:
    index: int
    codec: str
    profile: str | None
    pixels: int
    """In each frame, as declared. Sound has none."""
    channels: int
    has_alpha: bool
    """Whether a WebM says that it has transparency."""
    packets: int = 0
    seconds: float = 0
    """The packets' durations together."""
    hidden_seconds: float = 0
    """How much of it an edit list hides."""
    is_regular: bool = True
    """Whether its packets could go into another file as they are."""
    groups: list[Group] = field(default_factory=list, repr=False)
    """A video's packets, from each keyframe to the next."""
    last_dts: float = field(default=-math.inf, repr=False)

    @property
    def has_hidden_part(self) -> bool:
        return self.hidden_seconds > (0 if self.pixels else _LONGEST_LEAD_IN_SECONDS)

    def count(self, packet: "av.Packet[Any]", duration: float) -> None:
        self.packets += 1
        self.seconds += duration
        if self.groups and not (packet.is_keyframe and self.groups[-1].is_long_enough):
            self.groups[-1].add(packet.size)
        elif self.pixels:
            self.groups.append(Group(packet.size))
        if packet.is_discard:
            self.hidden_seconds += duration
            if self.pixels or self.hidden_seconds > _LONGEST_LEAD_IN_SECONDS:
                self.is_regular = False
        if packet.dts is not None:
            self.is_regular &= packet.dts > self.last_dts
            self.last_dts = packet.dts
        if packet.pts is None or (self.pixels and packet.has_sidedata("new_extradata")):
            self.is_regular = False


@dataclass(frozen=True)
class Survey:
    """The one video track and the one sound track that are judged and served. All others are dropped."""

    video: Track | None
    sound: Track | None
    timeline: Timeline
    seconds: float
    drops_tracks: bool
    """Whether a player could show or play one of the others, or the video's transparency."""


def survey(source: Source) -> Survey:
    with open_media(source) as media:
        video, sound = track_to_play(moving_pictures(media)), track_to_play(media.streams.audio)
        tracks = {track.index: track for track in (video, sound) if track}
        for index in (media.streams[each].index_entries for each in tracks):
            if len(index) and index[-1].pos + index[-1].size > source.size:
                raise Undecodable("it is cut short: its index goes on past its end")
        # Further sound is a gap only where sound is judged at all.
        unseen = ("data",) if source.limits.wants_sound else ("data", "audio")
        drops_tracks = any(each.index not in tracks and each.type not in unseen for each in media.streams)
        drops_tracks |= bool(video and video.has_alpha)
        if video and media.format.name == "avi":  # It stores no times of presentation.
            video.is_regular = False
        declared_seconds = (media.duration or 0) / av.time_base
        start, end, last = math.inf, -math.inf, -math.inf
        busy_seconds: set[int] = set()
        for number, packet in enumerate(media.demux()):
            if number > MAX_PACKETS:
                raise Unsupported(f"it has more than the limit of {MAX_PACKETS:,} packets")
            if not (packet.size and (track := tracks.get(packet.stream_index))):
                continue
            tick = float(packet.time_base)
            duration = min(max(0, packet.duration or 0) * tick, LONGEST_GAP_SECONDS)
            track.count(packet, duration)
            timestamp = packet.dts if packet.pts is None else packet.pts
            if timestamp is not None and not packet.is_discard:
                time = timestamp * tick
                busy_seconds.add(math.floor(time))
                start = min(start, time)
                if time > last:
                    last, end = time, time + duration
    if not busy_seconds:
        raise Undecodable("it holds no video and no sound")
    # What comes just before zero is an encoder's lead-in, which players skip.
    timeline = Timeline(0 if -_LONGEST_LEAD_IN_SECONDS < start < 0 else start, busy_seconds)
    video, sound = (track if track and track.packets else None for track in (video, sound))
    # A FLAC stream states its own length, which a copy would keep even if it is missing or false.
    if sound and sound.codec == "flac":
        sound.is_regular &= math.isclose(sound.seconds, declared_seconds, abs_tol=0.1)
    seconds = max(timeline.time_of(last) + end - last, sound.seconds - sound.hidden_seconds if sound else 0)
    return Survey(video, sound, timeline, seconds, drops_tracks)


def moving_pictures(media: InputContainer) -> list[Stream]:
    """Return the video tracks, without cover art."""
    return [each for each in media.streams.video if not each.disposition & Disposition.attached_pic]


def track_to_play(streams: Sequence[Stream]) -> Track | None:
    """Choose the track that a player would, of those that can be decoded."""
    if not streams:
        return None
    known = [each for each in streams if each.codec_context and each.codec_context.name in DECODERS]
    if not known:
        part, decoder = "video" if streams[0].type == "video" else "sound", streams[0].codec_context
        codec = f"the codec {decoder.codec.canonical_name}" if decoder else "an unknown codec"
        raise Unsupported(f"its {part} is in {codec}, which Airlock does not decode")
    stream = max(known, key=lambda each: bool(each.disposition & Disposition.default))
    decoder = stream.codec_context
    return Track(
        stream.index,
        decoder.codec.canonical_name,
        stream.profile,
        pixels=max(1, decoder.width * decoder.height) if isinstance(decoder, av.VideoCodecContext) else 0,
        channels=decoder.channels if isinstance(decoder, av.AudioCodecContext) else 0,
        has_alpha="alpha_mode" in map(str.lower, stream.metadata),
    )
