"""PDQ, a perceptual hash of 256 bits that hash-sharing programmes use. Edited copies differ in few bits."""

import math

import numpy as np
from numpy.typing import NDArray

from shared.formats.pixels.picture import Size

Matrix = NDArray[np.float32]

# Below this quality, of 100, a picture is so plain that its hash is mostly noise.
LOWEST_QUALITY = 50
_CELLS, _FREQUENCIES = 64, 16
# The discrete cosine transform, less its constant term.
_DCT = np.cos(np.pi / _CELLS * np.outer(np.arange(1, _FREQUENCIES + 1), np.arange(_CELLS) + 0.5))


def orientations(luma: Matrix, size: Size) -> tuple[str, ...]:
    """Return the hashes of a picture's eight turned and mirrored forms, or none if it has too little detail.

    `luma` may have been decoded at a fraction of the picture's size.
    """
    width, height = size
    down, across = _blurs(height, luma.shape[0]), _blurs(width, luma.shape[1])
    # The cells of the picture as it is, and then of its three mirrored forms.
    grids = ((down @ luma)[:, None] @ across.mT).reshape(-1, _CELLS, _CELLS)
    if _quality(grids[0]) < LOWEST_QUALITY:
        return ()
    spectra = _DCT @ grids @ _DCT.T
    return _as_hex(np.concatenate([spectra, spectra.mT]))


def _blurs(length: int, decoded_length: int) -> Matrix:
    """Return each decoded pixel's weight in each cell: for the picture as it is, and then mirrored.

    PDQ passes a box filter over the full picture twice, and takes one pixel for each cell. That amounts to a
    triangle around the pixel, which lies one further on if the box's width is even. So the cells are off
    centre, and mirroring them would not give those of a mirrored picture.
    """
    box, scale = math.ceil(length / (2 * _CELLS)), round(length / decoded_length)
    peaks = np.floor((np.arange(_CELLS, dtype=np.float32) + 0.5) * length / _CELLS) + (box % 2 == 0)
    positions = (np.arange(decoded_length, dtype=np.float32) + 0.5) * scale - 0.5
    weights = np.maximum(0, box - np.abs(positions - np.stack([peaks, length - 1 - peaks])[..., None]))
    normalised: Matrix = weights / weights.sum(axis=-1, keepdims=True)
    return normalised


def _quality(cells: Matrix) -> int:
    steps = sum(int((np.abs(np.diff(cells, axis=axis)) * 100 / 255).astype(int).sum()) for axis in (0, 1))
    return min(100, steps // 90)


def _as_hex(spectra: NDArray[np.floating]) -> tuple[str, ...]:
    """Return a hash for each spectrum, with a bit for whether each frequency is above the median."""
    # The lowest frequency is the last bit of the text.
    values = spectra.reshape(len(spectra), -1)[:, ::-1]
    bits = values > np.median(values, axis=1, keepdims=True)
    return tuple(row.tobytes().hex() for row in np.packbits(bits, axis=1))
