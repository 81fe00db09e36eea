"""Finds a picture within plain borders, of any colours and widths."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from shared.formats.pixels.picture import Box

# A row or a column is plain if its greys differ by no more than this, which allows for JPEG's noise.
_PLAIN_RANGE = 12
# Taking the sides off a border shows its top to be plain, and a border can lie within another.
_ROUNDS = 4
_LEAST_SHARE_OF_MAIN_PART = 0.6

# Chooses a stretch from the positions of the rows or columns that are not plain.
_Choice = Callable[[NDArray[np.intp]], NDArray[np.intp]]


def without_borders(luma: NDArray[np.uint8]) -> Box | None:
    """Return what is left once the plain rows and columns at the edges are gone, if anything is."""
    return _trimmed(luma, lambda detailed: detailed)


def main_part(luma: NDArray[np.uint8]) -> Box | None:
    """Like `without_borders`, but also leave out a little that stands apart, such as a caption or a clock."""
    return _trimmed(luma, _main_run)


def _main_run(detailed: NDArray[np.intp]) -> NDArray[np.intp]:
    longest = max(np.split(detailed, np.flatnonzero(np.diff(detailed) > 1) + 1), key=len)
    return longest if len(longest) >= _LEAST_SHARE_OF_MAIN_PART * len(detailed) else detailed


def _trimmed(luma: NDArray[np.uint8], choose: _Choice) -> Box | None:
    box = [0, 0, luma.shape[1], luma.shape[0]]
    for _ in range(_ROUNDS):
        before = box.copy()
        for axis in (1, 0):
            part = luma[box[1] : box[3], box[0] : box[2]]
            detailed = np.flatnonzero(np.ptp(part, axis=axis) > _PLAIN_RANGE)
            if not len(detailed):
                return None
            kept = box[axis] + choose(detailed)
            box[axis], box[axis + 2] = int(kept[0]), int(kept[-1]) + 1
        if box == before:
            break
    return box[0], box[1], box[2], box[3]
