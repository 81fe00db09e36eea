"""Adds a track to the served copy, copied or encoded afresh, and yields the packets to write to it."""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

import av
import numpy as np
from av.bitstream import BitStreamFilterContext
from av.container import OutputContainer
from av.stream import Stream
from av.video.frame import PictureType

from shared.formats.images.stripping.blanking import blank_jpeg
from shared.formats.media.appearance import BT709, Appearance, Converter
from shared.formats.media.decoding import USUAL_FRAME_SECONDS
from shared.formats.media.demuxing import packets_of
from shared.formats.media.sound import frame_of, resampled
from shared.formats.media.timeline import LONGEST_GAP_SECONDS
from shared.formats.pixels.picture import Size

Packets = Iterator["av.Packet[Any]"]

# Full HD at 60 frames a second is what every phone decodes. The margin lets uneven frames through.
_MAX_FRAME_PIXELS, _MAX_SIDE, _SHORTEST_FRAME_SECONDS = 1920 * 1080, 4096, 1 / 80
# Encoding must end within the function's timeout, so past five minutes of full HD the frames shrink.
_MAX_TOTAL_PIXELS = 300 * 30 * _MAX_FRAME_PIXELS
# The block list knows a served copy by its hash. Without the last option, x264's output varies between runs.
_X264_OPTIONS = {"preset": "veryfast", "crf": "23", "forced-idr": "1", "x264-params": "cpu-independent=1"}
_MAX_VIDEO_BIT_RATE = 12_000_000
# A player seeks by decoding from the keyframe before.
_KEYFRAME_SECONDS = 2
_TICK = Fraction(1, 90_000)
_LIMITED_RANGE = 1

_BIT_RATE_PER_CHANNEL, _SOUND_RATE = 64_000, 48_000
# Timestamps are rounded, so only a longer hole in the sound is filled with silence.
_SHORTEST_HOLE_SECONDS = 0.1

# Only slices and their parameters. The other units carry captions, device data and even positions.
_PICTURES_ONLY = {"h264": "filter_units=pass_types=1-5|7|8", "hevc": "filter_units=remove_types=39-61"}


def copied(output: OutputContainer, stream: Stream, start: float) -> Packets:
    """Copy a stream's packets, moved in time so that `start` becomes zero."""
    copy = output.add_stream_from_template(stream, opaque=True)
    packets = packets_of(stream)
    codec = stream.codec_context.name
    if codec in _PICTURES_ONLY:
        packets = _filtered(packets, BitStreamFilterContext(_PICTURES_ONLY[codec], stream, copy))
    elif codec == "mjpeg":
        packets = map(_without_exif, packets)
    if stream.container.format.name in ("mpegts", "flv"):
        copy.codec_context.codec_tag = "\0" * 4  # These number their codecs in a way of their own.
    if codec == "hevc" and output.format.name in ("mp4", "mov"):
        copy.codec_context.codec_tag = "hvc1"  # Apple's players take no other.
    assert stream.time_base
    return _moved(packets, copy, stream.time_base, start)


def _without_exif(packet: "av.Packet[Any]") -> "av.Packet[Any]":
    frame = bytearray(bytes(packet))
    if b"Exif\0\0" in frame:
        blank_jpeg(memoryview(frame))
        packet.update(bytes(frame))
    return packet


def _filtered(packets: Packets, bitstream_filter: BitStreamFilterContext) -> Packets:
    for packet in packets:
        yield from bitstream_filter.filter(packet)


def _moved(packets: Packets, stream: Stream, tick: Fraction, start: float) -> Packets:
    shift, longest = round(start / tick), round(LONGEST_GAP_SECONDS / tick)
    for packet in packets:
        # A new packet has no side data, where WebM keeps an alpha channel that was not judged.
        bare = av.Packet(bytes(packet)) if stream.type == "video" else packet
        bare.pts, bare.dts = (None if time is None else time - shift for time in (packet.pts, packet.dts))
        bare.duration, bare.is_keyframe = min(packet.duration or 0, longest), packet.is_keyframe
        bare.time_base, bare.stream = tick, stream
        yield bare


def encoded_size(appearance: Appearance, frames: int) -> Size:
    return appearance.size_within(min(_MAX_FRAME_PIXELS, _MAX_TOTAL_PIXELS // frames), _MAX_SIDE)


def encoded_video(
    output: OutputContainer,
    frames: Iterable[tuple[float, av.VideoFrame]],
    appearance: Appearance,
    size: Size,
    frame_rate: float,
    most_bit_rate: float,
) -> Packets:
    """Encode frames as upright H.264 in BT.709, each at its own time."""
    limit = str(int(min(most_bit_rate, _MAX_VIDEO_BIT_RATE)))
    rate = Fraction(min(max(frame_rate, 1), 60)).limit_denominator(1001)
    stream = output.add_stream(
        "libx264", rate, _X264_OPTIONS | {"maxrate": limit, "bufsize": limit}, time_base=_TICK
    )
    assert isinstance(stream, av.VideoStream)
    encoder = stream.codec_context
    encoder.width, encoder.height = size
    encoder.colorspace = encoder.color_primaries = encoder.color_trc = BT709
    encoder.color_range, encoder.thread_count = _LIMITED_RANGE, 1
    return _encode_frames(stream, frames, Converter(appearance, size, "yuv420p"))


def _encode_frames(
    stream: av.VideoStream, frames: Iterable[tuple[float, av.VideoFrame]], converter: Converter
) -> Packets:
    shown = keyframe = -math.inf
    for time, original in frames:
        if time - shown < _SHORTEST_FRAME_SECONDS:
            continue
        seconds = float(original.duration * original.time_base) if original.time_base else 0
        # A new frame has no side data, from which the encoder would copy captions.
        frame = av.VideoFrame.from_numpy_buffer(converter.convert(original).to_ndarray(), "yuv420p")
        frame.time_base, frame.pts, shown = _TICK, round(time / _TICK), time
        frame.duration = round(
            (seconds if 0 < seconds <= LONGEST_GAP_SECONDS else USUAL_FRAME_SECONDS) / _TICK
        )
        if time - keyframe >= _KEYFRAME_SECONDS:
            frame.pict_type, keyframe = PictureType.I, time
        yield from stream.encode(frame)
    yield from stream.encode(None)


def encoded_sound(
    output: OutputContainer, frames: Iterable[tuple[float, av.AudioFrame]], encoder: str, channels: int
) -> Packets:
    """Encode sound in mono or stereo, with silence wherever the track has a hole."""
    layout, bit_rate = "mono" if channels == 1 else "stereo", _BIT_RATE_PER_CHANNEL * min(channels, 2)
    stream = output.add_stream(encoder, _SOUND_RATE, layout=layout, bit_rate=bit_rate)
    assert isinstance(stream, av.AudioStream)
    stream.codec_context.flags |= av.codec.context.Flags.bitexact  # Or it writes its name into the sound.
    return _encode_samples(stream, frames)


def _encode_samples(stream: av.AudioStream, frames: Iterable[tuple[float, av.AudioFrame]]) -> Packets:
    written = 0
    for time, samples in resampled(frames, _SOUND_RATE, stream.layout.name):
        if (hole := round(time * _SOUND_RATE) - written) > _SHORTEST_HOLE_SECONDS * _SOUND_RATE:
            for done in range(0, hole, _SOUND_RATE):
                silence = np.zeros((len(samples), min(hole - done, _SOUND_RATE)), np.float32)
                yield from stream.encode(frame_of(silence, _SOUND_RATE, written + done))
            written += hole
        yield from stream.encode(frame_of(samples, _SOUND_RATE, written))
        written += samples.shape[1]
    yield from stream.encode(None)
