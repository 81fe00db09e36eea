"""Finds the lines of text in a picture. A photo with none costs one look at a small copy."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from shared.formats.picture_text.networks import Network, Pixels

# The detector finds letters from about 8 px. So a quick look finds those of 2% of a photo's long side,
# a close one those of a phone's screenshot or a scan, and the closest the 12 px of a desktop's screenshot.
QUICK_LOOK_PIXELS, CLOSE_LOOK_PIXELS, CLOSEST_LOOK_PIXELS = 480 * 360, 400_000, 1_400_000
# That of a small letter such as x, with its edge.
_COMFORTABLE_HEIGHT = 9
_STRIDE = 32
# PaddleOCR's own values.
_LEAST_PROBABILITY, _LEAST_MEAN_PROBABILITY, _MARGIN = 0.3, 0.5, 1.6
# Bricks and leaves can look like one letter, but seldom like a row of them.
_SHAPE_OF_A_WORD = 3
# In a screenshot or a scan, most pixels are of the same few greys.
_GREYS_OF_A_BACKGROUND, _SHARE_OF_A_BACKGROUND = 12, 0.5
# Of 255, between neighbouring pixels. A gradient stays below the first. The ripples of a JPEG, which can join
# words to the frame around them, stay below the second.
_FAINT_EDGE, _SHARP_EDGE = 20, 90
_THINNEST_TEXT = 6


class Line(NamedTuple):
    centre: tuple[float, float]
    size: tuple[float, float]
    """Across and down, once it is turned by `angle`."""
    angle: float

    @property
    def corners(self) -> NDArray[np.float32]:
        """Clockwise from the top left."""
        return np.roll(np.asarray(cv2.boxPoints(self), np.float32), -1, axis=0)

    @property
    def shape(self) -> float:
        return max(self.size) / min(self.size)


def find_lines(detector: Network, pixels: Pixels) -> list[Line]:
    """Return the lines in the order in which they are read."""
    steps = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).astype(
        np.uint8, copy=False
    )
    if min(pixels.shape[:2]) < _THINNEST_TEXT or steps.max() <= _FAINT_EDGE:
        return []
    area = math.prod(pixels.shape[:2])
    if _has_plain_background(pixels) and (
        height := _height_of_small_marks(steps, _SHARP_EDGE) or _height_of_small_marks(steps, _FAINT_EDGE)
    ):
        return _in_reading_order(_look_at_the_marks(detector, pixels, steps, height))
    lines = _look(detector, pixels, QUICK_LOOK_PIXELS)
    if area > 2 * QUICK_LOOK_PIXELS and any(line.shape >= _SHAPE_OF_A_WORD for line in lines):
        closer = _look(detector, pixels, CLOSE_LOOK_PIXELS)
        # Very large letters are found only in the small copy.
        lines = closer + [line for line in lines if _share_covered(line, closer) < 0.3]
    return _in_reading_order(lines)


def _look_at_the_marks(detector: Network, pixels: Pixels, steps: Pixels, height: float) -> list[Line]:
    """Look without the blank margins, which take time, and in which the detector loses small words."""
    left, top, across, down = cv2.boundingRect(_edges(steps, _FAINT_EDGE))
    right, bottom = left + across + _STRIDE, top + down + _STRIDE
    left, top = max(0, left - _STRIDE), max(0, top - _STRIDE)
    marks = pixels[top:bottom, left:right]
    scale = max(_COMFORTABLE_HEIGHT / height, math.sqrt(CLOSE_LOOK_PIXELS / math.prod(pixels.shape[:2])))
    lines = _look(detector, marks, min(int(math.prod(marks.shape[:2]) * scale**2), CLOSEST_LOOK_PIXELS))
    return [line._replace(centre=(line.centre[0] + left, line.centre[1] + top)) for line in lines]


def _look(detector: Network, pixels: Pixels, most_pixels: int) -> list[Line]:
    height, width = pixels.shape[:2]
    scale = min(1, math.sqrt(most_pixels / (width * height)))
    small = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    padding = [(0, -side % _STRIDE) for side in small.shape[:2]]
    probabilities = detector.run(np.pad(small, [*padding, (0, 0)], "edge").astype(np.uint8, copy=False))[0]
    is_text = cv2.dilate((probabilities > _LEAST_PROBABILITY).astype(np.uint8), np.ones((2, 2), np.uint8))
    lines = []
    for outline in cv2.findContours(is_text, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        (x, y), (across, down), angle = cv2.minAreaRect(outline)
        left, top, box_width, box_height = cv2.boundingRect(outline)
        box = np.s_[top : top + box_height, left : left + box_width]
        if min(across, down) < 2 or probabilities[box][is_text[box] > 0].mean() < _LEAST_MEAN_PROBABILITY:
            continue
        # The detector marks only the core of a line.
        margin = _MARGIN * across * down / (across + down)
        size = (across + margin) / scale, (down + margin) / scale
        quarter_turns = round(angle / 90)
        upright = (size[1], size[0]) if quarter_turns % 2 else size
        lines.append(Line((x / scale, y / scale), upright, angle - 90 * quarter_turns))
    return lines


def _edges(steps: Pixels, least_step: int) -> NDArray[np.uint8]:
    """Mark the pixels that differ from a neighbour by more than this, in any colour."""
    return np.asarray(cv2.bitwise_not(cv2.inRange(steps, (0, 0, 0), (least_step,) * 3)), np.uint8)


def _height_of_small_marks(steps: Pixels, least_step: int) -> float | None:
    """Return the usual height of the marks that a quick look could miss, if they add up to a word."""
    edges = _edges(steps, least_step)
    sizes = cv2.connectedComponentsWithStats(edges)[2][:, cv2.CC_STAT_WIDTH : cv2.CC_STAT_AREA]
    thickest = 10 * math.sqrt(edges.size / QUICK_LOOK_PIXELS)
    small = sizes[(sizes.min(axis=1) >= _THINNEST_TEXT) & (sizes.min(axis=1) <= thickest)]
    is_a_word = (small.max(axis=1) / small.min(axis=1)).sum() >= _SHAPE_OF_A_WORD
    return float(np.median(small[:, 1])) if is_a_word else None


def _has_plain_background(pixels: Pixels) -> bool:
    counts = np.bincount(pixels[::8, ::8, 1].ravel())
    return bool(np.sort(counts)[-_GREYS_OF_A_BACKGROUND:].sum() > _SHARE_OF_A_BACKGROUND * counts.sum())


def _share_covered(line: Line, others: list[Line]) -> float:
    corners = line.corners
    covered = sum(cv2.intersectConvexConvex(corners, other.corners)[0] for other in others)
    return float(covered / math.prod(line.size))


def _in_reading_order(lines: list[Line]) -> list[Line]:
    """Sort lines into rows along the tilt of the page, and each row from the left."""
    tilt = math.radians(max(lines, key=lambda line: line.size[0]).angle) if lines else 0

    def depth(line: Line) -> float:
        return line.centre[1] * math.cos(tilt) - line.centre[0] * math.sin(tilt)

    rows: list[list[Line]] = []
    for line in sorted(lines, key=depth):
        if rows and depth(line) - depth(rows[-1][0]) < min(line.size) / 2:
            rows[-1].append(line)
        else:
            rows.append([line])
    return [line for row in rows for line in sorted(row)]
