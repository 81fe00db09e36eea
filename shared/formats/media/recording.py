"""An opened video or sound file, and what it would cost to work on."""

from contextlib import closing
from functools import cached_property

from shared.formats.media.appearance import Appearance
from shared.formats.media.decoding import SoundReader, VideoReader
from shared.formats.media.demuxing import MAX_FRAME_PIXELS, open_stream
from shared.formats.media.survey import Unsupported, survey
from shared.formats.model import MIB, Source

# The most of which every frame must be decoded, as for encoding: ten minutes of full HD at 60 a second.
MAX_TOTAL_PIXELS = 600 * 60 * 1920 * 1080
# However small a frame is, it takes about as long as one of this size.
_LEAST_PIXELS_COUNTED = 640 * 480
# These set the deadline. Each is several times what the slowest codec was seen to take.
_DECODED_PIXELS_A_SECOND, _ENCODED_PIXELS_A_SECOND, _SOUND_SECONDS_A_SECOND = 25_000_000, 5_000_000, 5
# A decoder holds earlier frames, of up to 3 bytes a pixel. The encoder works at full HD at most.
_DECODER_BYTES_PER_PIXEL, _MOST_DECODER_BYTES, _ENCODER_BYTES_PER_PIXEL = 60, 400 * MIB, 100
# The codecs' levels allow fewer earlier frames in 8K.
_LEAST_DECODER_BYTES_PER_PIXEL = 27


class Recording:
    def __init__(self, source: Source) -> None:
        found = survey(source)
        if found.video and found.video.pixels > MAX_FRAME_PIXELS:
            raise Unsupported(f"its frames have more than the limit of {MAX_FRAME_PIXELS:,} pixels")
        self.source, self.timeline, self.seconds = source, found.timeline, found.seconds
        self.drops_tracks = found.drops_tracks
        self.video = VideoReader(source, found.video, found.timeline) if found.video else None
        self.sound = SoundReader(source, found.sound, found.timeline, found.seconds) if found.sound else None

    @property
    def kind(self) -> str:
        return "video" if self.video else "audio"

    @property
    def has_too_many_pixels(self) -> bool:
        return self._total_pixels() > MAX_TOTAL_PIXELS

    @cached_property
    def appearance(self) -> Appearance:
        assert self.video
        reserve_for_decoding(self.source, self.video.track.pixels, 1)
        with open_stream(self.source, self.video.track.index) as stream:
            pixel_aspect = stream.sample_aspect_ratio
        with closing(self.video.frames()) as frames:
            return Appearance.of(next(frames)[1], pixel_aspect)

    def reserve_for_decoding(self) -> None:
        assert self.video
        reserve_for_decoding(self.source, self.video.track.pixels, self.video.track.packets)

    def reserve_for_encoding(self, pixels: int) -> None:
        """Reserve what it takes to decode the video, and encode it with frames of this size."""
        assert self.video
        memory = _decoder_bytes(self.video.track.pixels) + pixels * _ENCODER_BYTES_PER_PIXEL
        self.source.allowance.reserve_memory(memory)
        self.source.allowance.extend_deadline(
            self._total_pixels() / _DECODED_PIXELS_A_SECOND
            + self._total_pixels(pixels) / _ENCODED_PIXELS_A_SECOND
        )

    def reserve_for_sound(self) -> None:
        self.source.allowance.extend_deadline(self.seconds / _SOUND_SECONDS_A_SECOND)

    def _total_pixels(self, each: int = 0) -> int:
        if not self.video:
            return 0
        return self.video.track.packets * max(each or self.video.track.pixels, _LEAST_PIXELS_COUNTED)


def reserve_for_decoding(source: Source, pixels: int, frames: int) -> None:
    source.allowance.reserve_memory(_decoder_bytes(pixels))
    source.allowance.extend_deadline(frames * max(pixels, _LEAST_PIXELS_COUNTED) / _DECODED_PIXELS_A_SECOND)


def _decoder_bytes(pixels: int) -> int:
    most = max(_MOST_DECODER_BYTES, pixels * _LEAST_DECODER_BYTES_PER_PIXEL)
    return min(pixels * _DECODER_BYTES_PER_PIXEL, most)
