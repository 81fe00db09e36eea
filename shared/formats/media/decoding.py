"""Decodes a track into frames, each with its time in the served copy. Times never run backwards."""

import math
from collections.abc import Generator, Iterable, Iterator
from itertools import chain, groupby, repeat
from operator import itemgetter

import av

from shared.formats.media.appearance import shape_of
from shared.formats.media.demuxing import ffmpeg_errors, open_stream, packets_of
from shared.formats.media.survey import Track
from shared.formats.media.timeline import Timeline, clock
from shared.formats.model import Source, Undecodable

Frames = Iterator[tuple[float, av.VideoFrame]]

# For a frame that has no usable timestamp.
USUAL_FRAME_SECONDS = 1 / 30
# An MP3 often has a torn last frame, or a stray tag where two were joined. Players skip those.
_FEW_BAD_PACKETS, _SHARE_OF_BAD_PACKETS = 2, 0.01
# Packets whose durations are false could hold hours of sound.
_MOST_UNDECLARED_SECONDS = 10


class VideoReader:
    def __init__(self, source: Source, track: Track, timeline: Timeline) -> None:
        self.track, self._source, self._timeline = track, source, timeline

    def frames(self, wanted: bytes | None = None) -> Generator[tuple[float, av.VideoFrame], None, None]:
        """Yield every frame, or those of the packets for which `wanted` has a 1.

        A track that decodes in any unusual way is marked as not regular.
        """
        time, count, first_shape = -math.inf, 0, None
        is_whole = wanted is None or all(wanted)
        with open_stream(self._source, self.track.index) as stream:
            for frame in _decoded(stream, repeat(1) if wanted is None else wanted):
                stated = 0 if frame.pts is None else self._timeline.time_of(frame.pts * stream.time_base)
                time = max(0, stated) if stated > time else time + USUAL_FRAME_SECONDS
                # Each decoder patches a damaged frame in its own way, so a viewer may see another. After
                # packets that were left out, though, a sound frame may lack one that it refers to.
                if frame.is_corrupt and is_whole:
                    raise Undecodable(f"the frame at {clock(time)} is damaged")
                first_shape = first_shape or shape_of(frame)
                self.track.is_regular &= shape_of(frame) == first_shape
                count += 1
                frame.time_base = stream.time_base
                yield time, frame
        if not count:
            raise Undecodable("no frame of its video can be decoded")
        # A packet that gave no frame here might give one in a browser.
        self.track.is_regular &= count == self.track.packets or not is_whole


def _decoded(stream: av.VideoStream, wanted: Iterable[int]) -> Iterator[av.VideoFrame]:
    with ffmpeg_errors("a frame of its video is damaged"):
        for is_wanted, run in groupby(zip(wanted, packets_of(stream), strict=False), itemgetter(0)):
            if is_wanted:
                for _, packet in run:
                    yield from stream.decode(packet)
                yield from stream.decode(None)
                stream.codec_context.flush_buffers()


class SoundReader:
    def __init__(self, source: Source, track: Track, timeline: Timeline, seconds: float) -> None:
        self.track, self._source, self._timeline, self._seconds = track, source, timeline, seconds

    def frames(self) -> Iterator[tuple[float, av.AudioFrame]]:
        """Yield all the sound. A track that skips a packet or changes its rate is marked as not regular."""
        end = heard = 0.0
        first_shape = None
        with open_stream(self._source, self.track.index) as stream:
            for frame in self._decoded(stream):
                stated = 0 if frame.pts is None else self._timeline.time_of(frame.pts * stream.time_base)
                time, duration = max(end, stated), frame.samples / frame.sample_rate
                end, heard = time + duration, heard + duration
                if heard > self._seconds + _MOST_UNDECLARED_SECONDS:
                    raise Undecodable("its sound is longer than its timestamps say")
                shape = frame.sample_rate, frame.layout.nb_channels
                first_shape = first_shape or shape
                self.track.is_regular &= shape == first_shape
                yield time, frame

    def _decoded(self, stream: av.AudioStream) -> Iterator[av.AudioFrame]:
        bad = 0
        for packet in chain(packets_of(stream), [None]):
            try:
                yield from stream.decode(packet)
            except av.FFmpegError:
                bad += 1
                self.track.is_regular = False
        if bad >= self.track.packets or bad > max(
            _FEW_BAD_PACKETS, self.track.packets * _SHARE_OF_BAD_PACKETS
        ):
            raise Undecodable(f"{bad} of the {self.track.packets} packets of its sound are damaged")
