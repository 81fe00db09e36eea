"""Listens to a track, and cuts it into pieces for a transcriber."""

from collections.abc import Iterable, Iterator
from io import BytesIO

import av
import numpy as np
from numpy.typing import NDArray

from shared.formats.media.timeline import clock
from shared.formats.model import View

Samples = NDArray[np.float32]

# A transcriber takes 25 MB, and a piece is about 0.5. The length is set by the newer models, which stop
# writing after a few minutes of speech.
PIECE_SECONDS = 180
# A phrase that is cut at the end of one piece is whole in the next.
OVERLAP_SECONDS = 5
_SHORTEST_PIECE_SECONDS = 1  # A transcriber refuses less than 0.1.
_RATE, _BIT_RATE = 16_000, 24_000  # Speech models work at this rate.
_SILENCE = 1e-4  # Of full scale: the last two bits of a 16-bit sample.
# Channels of opposite sign cancel when they are added, though a listener hears both.
_CANCELLING_RATIO = 4


def resampled(
    frames: Iterable[tuple[float, av.AudioFrame]], rate: int, layout: str
) -> Iterator[tuple[float, Samples]]:
    """Yield the sound at one rate and layout, a row for each channel, even if the track's own change."""
    resampler: av.AudioResampler | None = None
    shape, time = None, 0.0

    def output(frame: av.AudioFrame | None) -> Iterator[tuple[float, Samples]]:
        for each in resampler.resample(frame) if resampler else ():
            # A file of floats can hold anything, and an encoder refuses what is not a number.
            yield time, np.nan_to_num(each.to_ndarray().astype(np.float32), copy=False).clip(-1, 1)

    for time, frame in frames:  # noqa: B007
        if (own := (frame.format.name, frame.layout.name, frame.sample_rate)) != shape:
            yield from output(None)
            resampler, shape = av.AudioResampler("fltp", layout, rate), own
        frame.pts = None
        yield from output(frame)
    yield from output(None)


def frame_of(samples: Samples, rate: int, start: int) -> av.AudioFrame:
    layout = "mono" if len(samples) == 1 else "stereo"
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), "fltp", layout)
    frame.sample_rate, frame.pts = rate, start
    return frame


def listen(frames: Iterable[tuple[float, av.AudioFrame]], wants_pieces: bool) -> tuple[bool, list[View]]:
    """Return whether anything can be heard and, if they are wanted, the pieces."""
    is_audible, cutter = False, _Cutter()
    for time, stereo in resampled(frames, _RATE, "stereo"):
        is_audible = is_audible or bool(np.abs(stereo).max() > _SILENCE)
        if wants_pieces:
            cutter.add(time, _mono(stereo))
    return is_audible, cutter.finish()


def _mono(stereo: Samples) -> Samples:
    added, subtracted = (stereo[0] + stereo[1]) / 2, (stereo[0] - stereo[1]) / 2
    mono: Samples = (
        subtracted if np.square(subtracted).sum() > _CANCELLING_RATIO * np.square(added).sum() else added
    )
    return mono


class _Cutter:
    def __init__(self) -> None:
        self._pieces: list[View] = []
        self._blocks: list[tuple[float, Samples]] = []
        self._length = 0

    def add(self, time: float, block: Samples) -> None:
        if self._blocks and self._length + len(block) > PIECE_SECONDS * _RATE:
            self._cut()
            while self._length - len(self._blocks[0][1]) >= OVERLAP_SECONDS * _RATE:
                self._length -= len(self._blocks.pop(0)[1])
        self._blocks.append((time, block))
        self._length += len(block)

    def finish(self) -> list[View]:
        if self._blocks:
            self._cut()
        return self._pieces

    def _cut(self) -> None:
        padding = np.zeros(max(0, _SHORTEST_PIECE_SECONDS * _RATE - self._length), np.float32)
        samples = np.concatenate([*(block for _, block in self._blocks), padding])
        label = f"sound from {clock(self._blocks[0][0])}"
        self._pieces.append(View(label, _ogg_opus(samples), seconds=len(samples) / _RATE))


def _ogg_opus(samples: Samples) -> bytes:
    output = BytesIO()
    # Without `bitexact`, each Ogg stream gets a random serial number.
    with av.open(output, "w", "ogg", container_options={"fflags": "+bitexact"}) as ogg:
        options = {"application": "voip", "compression_level": "3", "flags": "+bitexact"}
        stream = ogg.add_stream("libopus", _RATE, options, layout="mono", format="flt", bit_rate=_BIT_RATE)
        for start in range(0, len(samples), _RATE):
            ogg.mux(stream.encode(frame_of(samples[np.newaxis, start : start + _RATE], _RATE, start)))
        ogg.mux(stream.encode(None))
    return output.getvalue()
