"""The one gate by which FFmpeg reads a file: listed demuxers, listed codecs, and no other file."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import av
from av.container import InputContainer
from av.stream import Discard, Stream

from shared.formats.model import Source, Undecodable

# Cinema 8K. A decoder holds half a dozen such frames, and larger ones would fill an instance.
MAX_FRAME_PIXELS = 8192 * 4320
# A decoder counts the padding around a frame too.
DECODER_OPTIONS = {"max_pixels": str(MAX_FRAME_PIXELS * 9 // 8)}

# FFmpeg knows hundreds of each, among them playlists and scripts, which name other files to read.
_DEMUXERS = (
    *("mov", "matroska", "avi", "flv", "asf", "mpeg", "mpegts"),
    *("ogg", "mp3", "aac", "wav", "flac", "amr", "caf", "aiff"),
)
DECODERS = (
    *("h264", "hevc", "vp8", "vp9", "libdav1d", "mpeg4", "h263", "mjpeg", "prores", "theora"),
    *("mpeg1video", "mpeg2video", "flv", "msmpeg4v2", "msmpeg4", "wmv1", "wmv2", "wmv3", "vc1"),
    *("mp2", "mp2float", "wmav1", "wmav2", "wmapro", "wmalossless"),
    *("aac", "mp3float", "opus", "vorbis", "flac", "alac", "ac3", "eac3", "amrnb", "amrwb", "gsm_ms"),
    *("pcm_u8", "pcm_s16le", "pcm_s16be", "pcm_s24le", "pcm_s24be", "pcm_s32le", "pcm_f32le", "pcm_f64le"),
    *("pcm_s8", "pcm_s32be", "pcm_f32be", "pcm_f64be"),
    *("pcm_alaw", "pcm_mulaw", "adpcm_ima_wav", "adpcm_ima_qt", "adpcm_ms"),
)
_OPTIONS = {
    "format_whitelist": ",".join(_DEMUXERS),
    "codec_whitelist": ",".join(DECODERS),
    # The file comes as an object, so no protocol is needed: not even `file`.
    "protocol_whitelist": "none",
}


@contextmanager
def ffmpeg_errors(cause: str) -> Iterator[None]:
    """Turn FFmpeg's errors into `Undecodable`. They have their own class, so our faults pass through."""
    try:
        yield
    except av.FFmpegError as error:
        damage = Undecodable(cause)
        damage.detail = error.strerror
        raise damage from error


@contextmanager
def open_media(source: Source) -> Iterator[InputContainer]:
    with source.open() as file:
        with ffmpeg_errors("its header or its index is damaged or missing"):
            # Tags come in any encoding, and none is used.
            media = av.open(
                file, "r", options=DECODER_OPTIONS, container_options=_OPTIONS, metadata_errors="ignore"
            )
        with media:
            yield media


@contextmanager
def open_stream(source: Source, index: int) -> Iterator[Any]:
    """Open the file afresh, to read one of its streams from the start."""
    with open_media(source) as media:
        for other in media.streams:
            other.discard = Discard.default if other.index == index else Discard.all
        stream = media.streams[index]
        if stream.codec_context is None:
            raise Undecodable("one of its tracks has an unknown codec")
        stream.codec_context.options = dict(DECODER_OPTIONS)
        # More threads cost more CPU and memory in all, and an instance has one core.
        stream.codec_context.thread_count = 1
        yield stream


def packets_of(stream: Stream) -> Iterator["av.Packet[Any]"]:
    """Yield a stream's packets, without the empty one by which PyAV marks their end."""
    assert isinstance(stream.container, InputContainer)
    return (packet for packet in stream.container.demux(stream) if packet.size)
