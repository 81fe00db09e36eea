"""Test sounds: tunes that spell a text, which the emulator hears as if it had been spoken.

Each tone is a digit in base four. They come by turns from two ranges, so that no tone follows itself. Only
their pitch is read, so a sound may be encoded again, made quieter or put into a video.
"""

import io
import re
import wave
from itertools import groupby

import av
import numpy as np

RATE = 16_000
# A tone spans several windows, and its pitch falls on one of a window's frequencies.
_WINDOW, _WINDOWS_IN_A_TONE, _LEAST_WINDOWS = 320, 4, 2
_LOWEST_HERTZ, _STEP_HERTZ, _BASE = 400, 200, 4
_LOUDNESS = 8000
# They have the bytes 255 and 254, which UTF-8 never does.
_OPENING, _CLOSING = "333301233333", "3332"
_MESSAGE = re.compile(f"{_OPENING}((?:[0-3]{{4}})+?){_CLOSING}")


def sound_saying(text: str) -> bytes:
    """Return a WAV file, which lasts 0.32 s for each byte of the text."""
    digits = _OPENING + "".join(np.base_repr(byte, _BASE).zfill(4) for byte in text.encode()) + _CLOSING
    tones = np.array([int(digit) + _BASE * (place % 2) for place, digit in enumerate(digits)])
    time = np.arange(_WINDOW * _WINDOWS_IN_A_TONE) / RATE
    samples = _LOUDNESS * np.sin(2 * np.pi * np.outer(_LOWEST_HERTZ + _STEP_HERTZ * tones, time))
    saved = io.BytesIO()
    with wave.open(saved, "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(np.pad(samples.ravel(), RATE // 4).astype("<i2").tobytes())
    return saved.getvalue()


def samples_of(sound: bytes) -> np.ndarray:
    """Decode a file's sound to one channel at `RATE`, or raise `av.FFmpegError` or `IndexError`."""
    resampler = av.AudioResampler("s16", "mono", RATE)
    with av.open(io.BytesIO(sound), "r") as file:
        frames = [each for frame in file.decode(audio=0) for each in resampler.resample(frame)]
    return np.concatenate([np.zeros(0, np.int16), *(frame.to_ndarray()[0] for frame in frames)])


def texts_in(samples: np.ndarray) -> list[str]:
    windows = samples[: len(samples) // _WINDOW * _WINDOW].reshape(-1, _WINDOW)
    hertz = np.abs(np.fft.rfft(windows * np.hanning(_WINDOW))).argmax(axis=1) * RATE / _WINDOW
    pitches = np.rint((hertz - _LOWEST_HERTZ) / _STEP_HERTZ).astype(int).tolist()
    tones = [tone for tone, run in groupby(pitches) if len(list(run)) >= _LEAST_WINDOWS]
    digits = "".join(str(tone % _BASE) for tone, _ in groupby(tones) if 0 <= tone < 2 * _BASE)
    return [
        int(found, _BASE).to_bytes(len(found) // 4).decode(errors="replace")
        for found in _MESSAGE.findall(digits)
    ]
