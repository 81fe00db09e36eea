"""The shapes in a black and white picture. OpenCV would find them too, but adds 170 MB to the package."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Numbers = NDArray[np.intp]

# A quarter of a degree moves the end of the longest line by less than a letter's height.
_ANGLES = np.radians(np.arange(-45, 45, 0.25))
_DIRECTIONS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_NORMALS = np.stack([-np.sin(_ANGLES), np.cos(_ANGLES)])


class Rectangle(NamedTuple):
    x: float
    y: float
    """Of its centre."""
    width: float
    height: float
    angle: float
    """By which it is turned clockwise, in radians."""

    @classmethod
    def around(cls, points: NDArray[np.float64]) -> Self:
        """Return the smallest that holds these points."""
        along, across = points @ _DIRECTIONS, points @ _NORMALS
        widths, heights = np.ptp(along, axis=0), np.ptp(across, axis=0)
        best = int(np.argmin(widths * heights))
        middle = [(each[:, best].min() + each[:, best].max()) / 2 for each in (along, across)]
        x, y = middle[0] * _DIRECTIONS[:, best] + middle[1] * _NORMALS[:, best]
        return cls(float(x), float(y), float(widths[best]), float(heights[best]), float(_ANGLES[best]))

    @property
    def shape(self) -> float:
        return max(self.width, self.height) / min(self.width, self.height)

    @property
    def bounds(self) -> tuple[int, int, int, int]:
        xs, ys = zip(*(self.point(a, b) for a in (-0.5, 0.5) for b in (-0.5, 0.5)), strict=True)
        return math.floor(min(xs)), math.floor(min(ys)), math.ceil(max(xs)), math.ceil(max(ys))

    def point(self, widths: float, heights: float) -> tuple[float, float]:
        """Return the point that lies this far to the right of the centre, and this far below it."""
        along, across = widths * self.width, heights * self.height
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return self.x + along * cos - across * sin, self.y + along * sin + across * cos

    def has(self, point: tuple[float, float]) -> bool:
        x, y, cos, sin = point[0] - self.x, point[1] - self.y, math.cos(self.angle), math.sin(self.angle)
        return abs(x * cos + y * sin) <= self.width / 2 and abs(y * cos - x * sin) <= self.height / 2


@dataclass(frozen=True)
class Shapes:
    """The connected parts of a mask, as its horizontal runs. The runs of one shape follow each other."""

    rows: Numbers
    starts: Numbers
    ends: Numbers
    firsts: Numbers
    """The position of each shape's first run."""

    @classmethod
    def in_(cls, mask: Mask) -> Self:
        # The padding ends each row's last run, so the picture can be taken as one line.
        stride = mask.shape[1] + 2
        line = np.pad(mask, ((0, 0), (1, 1))).ravel()
        changes = np.flatnonzero(line[1:] != line[:-1])
        starts, ends = changes[::2], changes[1::2]
        labels = _labels(
            np.searchsorted(ends, starts - stride), np.searchsorted(starts, ends - stride, "right")
        )
        order = np.argsort(labels, kind="stable")
        starts, ends, firsts = starts[order], ends[order], np.flatnonzero(np.diff(labels[order], prepend=-1))
        return cls(starts // stride, starts % stride, ends % stride, firsts)

    def sizes(self) -> Numbers:
        """Return the width and the height of each shape."""
        lows = [np.minimum.reduceat(each, self.firsts) for each in (self.starts, self.rows)]
        highs = [np.maximum.reduceat(each, self.firsts) for each in (self.ends, self.rows + 1)]
        return np.stack(highs, axis=1) - np.stack(lows, axis=1)

    def rectangles(self, values: NDArray[np.float32], least_mean: float) -> Iterator[Rectangle]:
        """Yield the rectangle around the pixels' centres of each shape whose mean value reaches this."""
        sums = np.pad(np.cumsum(values, axis=1), ((0, 0), (1, 0)))
        for runs in np.split(np.arange(len(self.rows)), self.firsts)[1:]:
            rows, starts, ends = self.rows[runs], self.starts[runs], self.ends[runs]
            if (sums[rows, ends] - sums[rows, starts]).sum() >= least_mean * (ends - starts).sum():
                xs = np.concatenate([starts, ends - 1])
                yield Rectangle.around(np.stack([xs, np.tile(rows, 2)], axis=1).astype(float))


def _labels(first_above: Numbers, past_above: Numbers) -> Numbers:
    """Give connected runs the same number. Each touches a range of the runs in the row above."""
    counts = past_above - first_above
    below = np.repeat(np.arange(len(counts)), counts)
    above = np.arange(len(below)) - np.repeat(np.cumsum(counts) - past_above, counts)
    labels = np.arange(len(counts))
    while (differs := labels[below] != labels[above]).any():
        below, above = below[differs], above[differs]
        pairs = np.stack([labels[below], labels[above]])
        np.minimum.at(labels, pairs.max(axis=0), pairs.min(axis=0))
        while not np.array_equal(roots := labels[labels], labels):
            labels = roots
    return labels
