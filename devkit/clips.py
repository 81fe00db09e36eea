"""Short videos and voice notes to try Airlock with. The same arguments always give the same bytes."""

import io
import random

import av
import numpy as np
from PIL import Image

from devkit.cards import card_image, sample_photo

SIZE, FRAME_RATE, SECONDS = (640, 360), 20, 4
CARD_START, CARD_END = 2.5, 3.0
SAMPLE_RATE = 48_000
_PAN_PIXELS_PER_FRAME = 2
_SYLLABLE_SECONDS = 0.25
# Without this, a file holds a random serial number or its muxer's version.
_REPEATABLE = {"fflags": "+bitexact"}


def sample_video(seed: int) -> bytes:
    """Return a silent MP4 that pans over hills at dusk, different for each seed."""
    return mp4_of(_pan(seed))


def still_video(seed: int) -> bytes:
    """Return a short MP4 of one picture, which costs one paid call."""
    return mp4_of([Image.open(io.BytesIO(sample_photo(seed, SIZE)))] * 2)


def card_video(category: str, severity: int, seed: int = 0) -> bytes:
    """Return a sample video in which a test card shows for half a second, from `CARD_START`."""
    card = card_image(category, severity, SIZE)
    return mp4_of(
        [card if CARD_START <= n / FRAME_RATE < CARD_END else each for n, each in enumerate(_pan(seed))]
    )


def sample_voice_note(seed: int, seconds: float = 3) -> bytes:
    """Return an Ogg Opus file, as chat apps record. It hums a tune that is different for each seed."""
    chance = random.Random(seed)
    time = np.arange(round(_SYLLABLE_SECONDS * SAMPLE_RATE)) / SAMPLE_RATE
    swell = 0.2 * np.sin(np.pi * time / _SYLLABLE_SECONDS)
    output = io.BytesIO()
    with av.open(output, "w", "ogg", container_options=_REPEATABLE) as ogg:
        stream = ogg.add_stream("libopus", SAMPLE_RATE, layout="mono", bit_rate=24_000)
        for syllable in range(round(seconds / _SYLLABLE_SECONDS)):
            pitch = 160 * 2 ** (chance.randrange(12) / 12)
            voice = swell * sum(np.sin(2 * np.pi * n * pitch * time) / n for n in range(1, 6))
            frame = av.AudioFrame.from_ndarray(voice.astype(np.float32)[np.newaxis], "flt", "mono")
            frame.sample_rate, frame.pts = SAMPLE_RATE, syllable * len(time)
            ogg.mux(stream.encode(frame))
        ogg.mux(stream.encode(None))
    return output.getvalue()


def _pan(seed: int) -> list[Image.Image]:
    width, height = SIZE
    lefts = range(0, FRAME_RATE * SECONDS * _PAN_PIXELS_PER_FRAME, _PAN_PIXELS_PER_FRAME)
    hills = Image.open(io.BytesIO(sample_photo(seed, (width + lefts.stop, height))))
    return [hills.crop((left, 0, left + width, height)) for left in lefts]


def mp4_of(pictures: list[Image.Image]) -> bytes:
    output, (width, height) = io.BytesIO(), pictures[0].size
    with av.open(output, "w", "mp4", container_options=_REPEATABLE) as mp4:
        options = {"preset": "veryfast", "threads": "1"}
        stream = mp4.add_stream("libx264", FRAME_RATE, options, width=width, height=height)
        for picture in pictures:
            mp4.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(picture), "rgb24")))
        mp4.mux(stream.encode(None))
    return output.getvalue()
