"""Voice notes that spell a number in beeps, which survive any re-encoding."""

import io
import wave

import numpy as np

from devkit.sounds import RATE, samples_of

_PITCH, _LOUDNESS = 440, 12_000
_BITS, _SAMPLES_FOR_A_BIT = 16, 1600


def voice_note_of(number: int) -> bytes:
    """Return a WAV file with a beep for each bit that is set, and a last one that marks the end."""
    bits = [number >> place & 1 for place in range(_BITS)] + [1]
    beep = _LOUDNESS * np.sin(2 * np.pi * _PITCH / RATE * np.arange(_SAMPLES_FOR_A_BIT))
    saved = io.BytesIO()
    with wave.open(saved, "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(np.outer(bits, beep).astype("<i2").tobytes())
    return saved.getvalue()


def is_sound(data: bytes) -> bool:
    return data.startswith(b"OggS") or data[8:12] == b"WAVE"


def number_in(sound: bytes) -> int:
    samples = samples_of(sound)[: _BITS * _SAMPLES_FOR_A_BIT]
    levels = np.abs(samples.astype(float)).reshape(_BITS, -1).mean(axis=1)
    return sum(1 << place for place, level in enumerate(levels) if level > _LOUDNESS / 4)
