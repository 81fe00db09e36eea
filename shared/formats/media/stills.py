"""Takes a few frames from a video that is held whatever they show, for its moderator to see."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import av

from shared.formats.media.appearance import Appearance
from shared.formats.media.demuxing import MAX_FRAME_PIXELS, open_media, open_stream, packets_of
from shared.formats.media.frames import FrameSampler
from shared.formats.media.recording import reserve_for_decoding
from shared.formats.media.survey import MAX_PACKETS, Unsupported, moving_pictures, track_to_play
from shared.formats.model import Source, Undecodable, View

# Each is a paid call, which may reject the file but cannot approve it.
MOST_STILLS = 4
_MOST_KEYFRAMES = 16


def stills_of(source: Source) -> list[View]:
    """Return some keyframes from all over the file, as far as it can be read."""
    sampler, time = None, 0.0
    with suppress(av.FFmpegError, Undecodable, Unsupported):
        with open_media(source) as media:
            track = track_to_play(moving_pictures(media))
        if track is None or track.pixels > MAX_FRAME_PIXELS:
            return []
        reserve_for_decoding(source, track.pixels, _MOST_KEYFRAMES)
        with open_stream(source, track.index) as stream:
            for frame in _keyframes(stream, source.size):
                time = max(time, float(((frame.pts or 0) - (stream.start_time or 0)) * stream.time_base))
                frame.time_base = stream.time_base
                sampler = sampler or FrameSampler(
                    Appearance.of(frame, stream.sample_aspect_ratio),
                    0,
                    min(MOST_STILLS, source.limits.max_video_views),
                )
                sampler.add(time, frame)
    return sampler.views(time) if sampler else []


def _keyframes(stream: Any, file_size: int) -> Iterator[av.VideoFrame]:
    """Decode the first keyframe in each part of the file. A damaged one is passed over."""
    due = read = 0.0
    for packet in islice(packets_of(stream), MAX_PACKETS):
        read += packet.size
        if packet.is_keyframe and read > due:
            due = read + file_size / _MOST_KEYFRAMES
            with suppress(av.FFmpegError):
                yield from [*stream.decode(packet), *stream.decode(None)][:1]
            stream.codec_context.flush_buffers()
