"""Decodes a short, silent WebM with its transparency."""

from collections.abc import Iterator
from itertools import chain, islice

import av
from PIL import Image

from shared.formats.media.demuxing import DECODER_OPTIONS, open_stream, packets_of
from shared.formats.media.recording import Recording
from shared.formats.model import Extraction
from shared.formats.stickers.animation import MAX_FRAMES, MAX_TOTAL_PIXELS, as_animation, collected

# FFmpeg's own decoders leave the alpha out.
_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}
# Browsers slow a WebP's frame down if it lasts 10 ms or less.
_SHORTEST_FRAME_SECONDS = 0.012
# Alpha is compressed with loss, so what is opaque comes back a few levels short of 255.
_NEARLY_OPAQUE = 240


def extract_sticker(recording: Recording) -> Extraction | None:
    """Return None for any other recording. A browser's recorder declares alpha even where all is opaque."""
    source, track = recording.source, recording.video and recording.video.track
    if not (track and track.has_alpha and track.codec in _DECODERS and source.is_served) or recording.sound:
        return None
    if track.packets > MAX_FRAMES or track.packets * track.pixels > MAX_TOTAL_PIXELS:
        return None
    times: list[float] = []

    def play() -> Iterator[Image.Image]:
        with open_stream(source, track.index) as stream:
            width, height = stream.codec_context.width, stream.codec_context.height
            decoder = av.CodecContext.create(_DECODERS[track.codec], "r")
            assert isinstance(decoder, av.VideoCodecContext)
            decoder.options, decoder.thread_count = dict(DECODER_OPTIONS), 1
            for frame in chain.from_iterable(map(decoder.decode, packets_of(stream))):
                time = recording.timeline.time_of((frame.pts or 0) * stream.time_base)
                if not times or time - times[-1] >= _SHORTEST_FRAME_SECONDS:
                    times.append(time)
                    rgba = frame.reformat(width, height, "rgba", threads=1)
                    yield Image.frombytes("RGBA", (width, height), rgba.to_ndarray().tobytes())

    frames = collected(islice(play(), track.packets), track.packets * track.pixels, source)
    if not any(any(frame.getchannel("A").histogram()[:_NEARLY_OPAQUE]) for frame in frames):
        return None
    return as_animation(frames, [*times, max(recording.seconds, times[-1] + _SHORTEST_FRAME_SECONDS)], source)
