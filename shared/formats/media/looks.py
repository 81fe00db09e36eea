"""Reduces a frame to a few thousand numbers, and tells from them how much it differs from another."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import pairwise
from operator import itemgetter

import av
import numpy as np
from av.video.reformatter import Interpolation, VideoReformatter
from numpy.typing import NDArray
from PIL import Image

# A frame is read at 256 x 256 points. They are averaged into 64 x 64 cells of grey, and 16 x 16 of colour.
_POINTS, _CELLS, _SKETCH = 256, 64, 16
_POINTS_IN_A_CELL, _CELLS_IN_A_COLOUR = _POINTS // _CELLS, _CELLS // _SKETCH
# A cell has changed if it differs by more than this, of 255. Grain and compression stay under it.
_ALIKE = 12
# The distance between two sketches that differ all over by one level.
LEVEL = math.sqrt(3 * _SKETCH**2)

# A pointer is at most this many pixels wide, as far as that lies between these shares of the longer side.
_POINTER_PIXELS, _LEAST_POINTER_SHARE, _MOST_POINTER_SHARE, _POINTER_SHAPE = 28, 1 / 64, 1 / 28, 1.5
# Where the pointer was and where it is, a caret, and a digit of a clock.
_MOST_SPOTS, _MOST_CHANGED_CELLS = 4, 128
# In pointers. Two that lie close together make one spot of this length, and fill no more than this area.
_LONGEST_SMALL_SPOT, _LARGEST_SMALL_AREA = 3, 1.2


class Change(IntEnum):
    NOTHING_NEW = 0
    """At most a few spots differ, none of them larger than a pointer."""
    SMALL = 1
    """It may be a short word, or a pointer that has moved only a little."""
    LARGE = 2


@dataclass(frozen=True)
class Look:
    detail: NDArray[np.int16]
    """The cells of grey, and then those of colour."""
    sketch: bytes
    pointer: tuple[float, float]
    """Its height and its width, in points."""
    read_points: Callable[[], NDArray[np.uint8]]

    def change_from(self, other: "Look") -> Change:
        differs = np.abs(self.detail - other.detail) > _ALIKE
        if not (count := np.count_nonzero(differs)):
            return Change.NOTHING_NEW
        cells = differs[: _CELLS**2].reshape(_CELLS, _CELLS)
        if count > _MOST_CHANGED_CELLS or _differs_only_in_colour(differs[_CELLS**2 :], cells):
            return Change.LARGE
        places = self._changed_points(other, cells) / self.pointer
        if len(spots := _spot_lengths(places.tolist())) > _MOST_SPOTS:
            return Change.LARGE
        if max(spots) <= 1:
            return Change.NOTHING_NEW
        is_small = len(places) <= _LARGEST_SMALL_AREA * math.prod(self.pointer)
        return Change.SMALL if is_small and max(spots) <= _LONGEST_SMALL_SPOT else Change.LARGE

    @cached_property
    def _points(self) -> NDArray[np.uint8]:
        return self.read_points().reshape(_CELLS, _POINTS_IN_A_CELL, _CELLS, _POINTS_IN_A_CELL)

    def _changed_points(self, other: "Look", cells: NDArray[np.bool]) -> NDArray[np.intp]:
        """Return the row and the column of the points that differ most in each of these cells."""
        rows, columns = np.nonzero(cells)
        gaps = np.abs(self._points[rows, :, columns].astype(np.int16) - other._points[rows, :, columns])
        cell, down, across = np.nonzero(2 * gaps >= gaps.max(axis=(1, 2), keepdims=True))
        return np.stack(
            [rows[cell] * _POINTS_IN_A_CELL + down, columns[cell] * _POINTS_IN_A_CELL + across], 1
        )


class Looker:
    """Gives the look of each frame of one video."""

    def __init__(self) -> None:
        self._to_points, self._to_cells, self._to_grey = (VideoReformatter() for _ in range(3))

    def look_of(self, frame: av.VideoFrame) -> Look:
        points = self._to_points.reformat(
            frame, _POINTS, _POINTS, interpolation=Interpolation.POINT, threads=1
        )
        cells = image_of(
            self._to_cells.reformat(
                points, _CELLS, _CELLS, "rgb24", interpolation=Interpolation.AREA, threads=1
            )
        )
        sketch = cells.reduce(_CELLS_IN_A_COLOUR).tobytes()
        side = max(frame.width, frame.height)
        width = min(max(_POINTER_PIXELS, side * _LEAST_POINTER_SHARE), side * _MOST_POINTER_SHARE)
        return Look(
            np.frombuffer(cells.convert("L").tobytes() + sketch, np.uint8).astype(np.int16),
            sketch,
            (_POINTS * _POINTER_SHAPE * width / frame.height, _POINTS * width / frame.width),
            lambda: self._to_grey.reformat(points, format="gray", threads=1).to_ndarray().astype(np.uint8),
        )


def image_of(rgb: av.VideoFrame) -> Image.Image:
    plane = rgb.planes[0]
    upwards = plane.line_size < 0  # As `vflip` leaves it.
    size, stride = (rgb.width, rgb.height), abs(plane.line_size)
    return Image.frombytes("RGB", size, memoryview(plane), "raw", "RGB", stride, -1 if upwards else 1)


def _differs_only_in_colour(colours: NDArray[np.bool], cells: NDArray[np.bool]) -> bool:
    """Tell whether some colour has changed where no cell of grey has."""
    if not colours.any():
        return False
    in_grey = cells.reshape(_SKETCH, _CELLS_IN_A_COLOUR, _SKETCH, _CELLS_IN_A_COLOUR).any(axis=(1, 3))
    return bool((colours.reshape(_SKETCH, _SKETCH, 3).any(axis=2) & ~in_grey).any())


def _spot_lengths(places: list[list[float]]) -> list[float]:
    """Part the places wherever a gap of over 1 runs across or down, and return each spot's longer side."""
    length = 0.0
    for axis in (0, 1):
        places.sort(key=itemgetter(axis))
        cuts = [at for at in range(1, len(places)) if places[at][axis] - places[at - 1][axis] > 1]
        if cuts:
            parts = (places[start:end] for start, end in pairwise([0, *cuts, len(places)]))
            return [each for part in parts for each in _spot_lengths(part)]
        length = max(length, places[-1][axis] - places[0][axis])
    return [length]
