"""PDQ, a perceptual hash of 256 bits that hash-sharing programmes use. Edited copies differ in few bits."""

from collections.abc import Iterator, Sequence
from io import BytesIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from shared.formats.model import PictureHash, View

Matrix = NDArray[np.float32]

# Below this quality, of 100, a picture is so plain that its hash is mostly noise.
LOWEST_QUALITY = 50
_CELLS, _FREQUENCIES = 64, 16
# A JPEG is decoded at a fraction of its size, but with enough pixels for each cell.
_SMALLEST_DECODED = (3 * _CELLS, 3 * _CELLS)
# The discrete cosine transform, less its constant term.
_DCT = np.cos(np.pi / _CELLS * np.outer(np.arange(1, _FREQUENCIES + 1), np.arange(_CELLS) + 0.5))
# Mirroring a picture negates its odd frequencies.
_MIRROR = (-1) ** np.arange(1, _FREQUENCIES + 1)


def hash_views(views: Sequence[View]) -> list[PictureHash]:
    """Hash each picture that has enough detail."""
    hashed = (hash_picture(view.label, view.content) for view in views if isinstance(view.content, bytes))
    return [each for each in hashed if each]


def hash_picture(label: str, content: bytes) -> PictureHash | None:
    with Image.open(BytesIO(content), formats=["JPEG", "PNG"]) as image:
        image.draft("L", _SMALLEST_DECODED)
        luma = np.asarray(image.convert("L"), np.float32)
    cells = _blur(luma.shape[0]) @ luma @ _blur(luma.shape[1]).T
    if _quality(cells) < LOWEST_QUALITY:
        return None
    return PictureHash(label, tuple(map(_bits, _orientations(_DCT @ cells @ _DCT.T))))


def _blur(length: int) -> Matrix:
    """Return each pixel's weight in each cell. PDQ's two box filters amount to this triangle."""
    centres = (np.arange(_CELLS, dtype=np.float32) + 0.5) * length / _CELLS
    distances = np.abs(np.arange(length, dtype=np.float32) + 0.5 - centres[:, None])
    weights = np.maximum(0, 1 - distances / max(1, length / (2 * _CELLS)))
    normalised: Matrix = weights / weights.sum(axis=1, keepdims=True)
    return normalised


def _quality(cells: Matrix) -> int:
    steps = sum(int((np.abs(np.diff(cells, axis=axis)) * 100 / 255).astype(int).sum()) for axis in (0, 1))
    return min(100, steps // 90)


def _orientations(spectrum: NDArray[np.float64]) -> Iterator[NDArray[np.float64]]:
    for turned in (spectrum, spectrum.T):
        for flipped in (turned, turned * _MIRROR[:, None]):
            yield flipped
            yield flipped * _MIRROR


def _bits(spectrum: NDArray[np.float64]) -> str:
    # The lowest frequency is the last bit of the text.
    return np.packbits(spectrum.ravel()[::-1] > np.median(spectrum)).tobytes().hex()
