"""Decodes the pictures and the sound in a request."""

import base64
from io import BytesIO
from typing import BinaryIO

import av
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

Samples = NDArray[np.float32]

# Whisper's.
SAMPLE_RATE = 16_000
# An hour of samples takes 230 MB.
LONGEST_SOUND_SECONDS = 3600
# Far above a view's 4 MP, and 150 MB once decoded.
MOST_PIXELS = 50_000_000
# None of these can name another file or an address, as a playlist can.
_SOUND_FORMATS = "ogg,wav,mp3,flac,mov,matroska"


class BadInput(Exception):
    """The text says what is wrong with the request."""


def picture_in(url: str) -> Image.Image:
    header, _, encoded = url.partition(",")
    if not (header.startswith("data:") and header.endswith(";base64")):
        raise BadInput("A picture must be a base64 data URL. This server fetches nothing.")
    try:
        image = Image.open(BytesIO(base64.b64decode(encoded)), formats=["JPEG", "PNG", "WEBP", "GIF"])
        if image.width * image.height <= MOST_PIXELS:
            return ImageOps.exif_transpose(image).convert("RGB")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        pass
    raise BadInput(f"A picture must be a whole JPEG, PNG, WebP or GIF of at most {MOST_PIXELS:,} pixels.")


def sound_in(file: BinaryIO) -> Samples:
    resampler, pieces, count = av.AudioResampler("flt", "mono", SAMPLE_RATE), [], 0
    try:
        with av.open(file, "r", container_options={"format_whitelist": _SOUND_FORMATS}) as container:
            for frame in container.decode(audio=0):
                for piece in resampler.resample(frame):
                    pieces.append(piece.to_ndarray()[0])
                    count += piece.samples
                if count > LONGEST_SOUND_SECONDS * SAMPLE_RATE:
                    raise BadInput(f"The sound is longer than {LONGEST_SOUND_SECONDS} seconds.")
        return np.concatenate(pieces, dtype=np.float32)
    except (av.FFmpegError, IndexError, ValueError):
        raise BadInput("The file must have sound, as Ogg, WAV, MP3, FLAC, MP4 or WebM.") from None
