"""Finds the lines of text in a picture. A photo with none costs one look at a small copy."""

import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from shared.formats.picture_text.networks import Network
from shared.formats.picture_text.shapes import Mask, Rectangle, Shapes

# The detector finds letters from about 8 px. So a quick look finds those of 2% of a photo's long side,
# a close one those of a phone's screenshot or a scan, and the closest the 12 px of a desktop's screenshot.
QUICK_LOOK_PIXELS, CLOSE_LOOK_PIXELS, CLOSEST_LOOK_PIXELS = 480 * 360, 400_000, 1_400_000
# That of a small letter such as x, with its edge.
_COMFORTABLE_HEIGHT = 9
_STRIDE = 32
# PaddleOCR's own values.
_LEAST_PROBABILITY, _LEAST_MEAN_PROBABILITY, _MARGIN = 0.3, 0.5, 1.6
# Bricks and leaves can look like one letter, but seldom like a row of them.
_SHAPE_OF_A_WORD, _MOST_STRAY_MARKS = 3, 4
# In a screenshot or a scan, most pixels are of the same few greys.
_GREYS_OF_A_BACKGROUND, _SHARE_OF_A_BACKGROUND = 12, 0.5
# Of 255, between neighbouring pixels. A gradient stays below the first. The ripples of a JPEG, which can join
# words to the frame around them, stay below the second.
_FAINT_EDGE, _SHARP_EDGE = 20, 90
_THINNEST_TEXT = 6


class NeedsCloseLook(Exception):
    pass


def find_lines(detector: Network, picture: Image.Image, *, is_quick: bool = False) -> list[Rectangle]:
    """Return the lines in the order in which they are read. A quick search finds only a few stray marks."""
    if min(picture.size) < _THINNEST_TEXT:
        return []
    if _has_plain_background(picture):
        steps = _steps(picture)
        if not (edges := steps > _FAINT_EDGE).any():
            return []
        if height := _height_of_small_marks(steps > _SHARP_EDGE) or _height_of_small_marks(edges):
            if is_quick:
                raise NeedsCloseLook
            return _in_reading_order(_look_at_the_marks(detector, picture, edges, height))
    lines = _look(detector, picture, QUICK_LOOK_PIXELS)
    has_words = any(line.shape >= _SHAPE_OF_A_WORD for line in lines)
    if is_quick and (has_words or len(lines) > _MOST_STRAY_MARKS):
        raise NeedsCloseLook
    if has_words and _area(picture) > 2 * QUICK_LOOK_PIXELS:
        closer = _look(detector, picture, CLOSE_LOOK_PIXELS)
        # Very large letters are found only in the small copy.
        lines = closer + [line for line in lines if not _is_covered(line, closer)]
    return _in_reading_order(lines)


def _look_at_the_marks(
    detector: Network, picture: Image.Image, edges: Mask, height: float
) -> list[Rectangle]:
    """Look without the blank margins, which take time, and in which the detector loses small words."""
    columns, rows = np.flatnonzero(edges.any(axis=0)), np.flatnonzero(edges.any(axis=1))
    left, top = max(0, int(columns[0]) - _STRIDE), max(0, int(rows[0]) - _STRIDE)
    right, bottom = (
        min(picture.width, int(columns[-1]) + _STRIDE),
        min(picture.height, int(rows[-1]) + _STRIDE),
    )
    marks = picture.crop((left, top, right, bottom))
    scale = max(_COMFORTABLE_HEIGHT / height, math.sqrt(CLOSE_LOOK_PIXELS / _area(picture)))
    lines = _look(detector, marks, min(_area(marks) * scale**2, CLOSEST_LOOK_PIXELS))
    return [line._replace(x=line.x + left, y=line.y + top) for line in lines]


def _look(detector: Network, picture: Image.Image, most_pixels: float) -> list[Rectangle]:
    scale = min(1, math.sqrt(most_pixels / _area(picture)))
    size = math.ceil(picture.width * scale), math.ceil(picture.height * scale)
    small = np.asarray(picture.resize(size, Image.Resampling.HAMMING))
    probabilities = detector.run(
        np.pad(small, [*((0, -side % _STRIDE) for side in size[::-1]), (0, 0)], "edge")
    )[0]
    is_text = probabilities > _LEAST_PROBABILITY
    is_text[1:] |= is_text[:-1]
    is_text[:, 1:] |= is_text[:, :-1]
    across, down, lines = picture.width / size[0], picture.height / size[1], []
    for core in Shapes.in_(is_text).rectangles(probabilities, _LEAST_MEAN_PROBABILITY):
        if min(core.width, core.height) >= 2:
            # The detector marks only the core of a line.
            margin = _MARGIN * core.width * core.height / (core.width + core.height)
            width, height = (core.width + margin) * across, (core.height + margin) * down
            lines.append(Rectangle(core.x * across, core.y * down, width, height, core.angle))
    return lines


def _area(picture: Image.Image) -> int:
    return picture.width * picture.height


def _has_plain_background(picture: Image.Image) -> bool:
    sample = picture.resize((picture.width // 8 + 1, picture.height // 8 + 1), Image.Resampling.NEAREST)
    counts = sorted(sample.getchannel("G").histogram())
    return sum(counts[-_GREYS_OF_A_BACKGROUND:]) > _SHARE_OF_A_BACKGROUND * sum(counts)


def _steps(picture: Image.Image) -> NDArray[np.uint8]:
    """Return by how much the pixels around each one differ, in the colour in which they differ most."""
    steps = np.zeros((picture.height - 2, picture.width - 2), np.uint8)
    for channel in map(np.asarray, picture.split()):
        np.maximum(steps, _around(np.maximum, channel) - _around(np.minimum, channel), out=steps)
    return np.pad(steps, 1)


def _around(extreme: np.ufunc, pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    rows = extreme(extreme(pixels[:-2], pixels[1:-1]), pixels[2:])
    return np.asarray(extreme(extreme(rows[:, :-2], rows[:, 1:-1]), rows[:, 2:]))


def _height_of_small_marks(edges: Mask) -> float | None:
    """Return the usual height of the marks that a quick look could miss, if they add up to a word."""
    sizes, thickest = Shapes.in_(edges).sizes(), 10 * math.sqrt(edges.size / QUICK_LOOK_PIXELS)
    small = sizes[(sizes.min(axis=1) >= _THINNEST_TEXT) & (sizes.min(axis=1) <= thickest)]
    is_a_word = (small.max(axis=1) / small.min(axis=1)).sum() >= _SHAPE_OF_A_WORD
    return float(np.median(small[:, 1])) if is_a_word else None


def _is_covered(line: Rectangle, others: list[Rectangle]) -> bool:
    points = [line.point(along / 5, across / 3) for along in range(-2, 3) for across in range(-1, 2)]
    return sum(any(other.has(point) for other in others) for point in points) >= len(points) / 3


def _in_reading_order(lines: list[Rectangle]) -> list[Rectangle]:
    """Sort lines into rows along the tilt of the page, and each row from the left."""
    tilt = max(lines, key=lambda line: line.width).angle if lines else 0

    def depth(line: Rectangle) -> float:
        return line.y * math.cos(tilt) - line.x * math.sin(tilt)

    rows: list[list[Rectangle]] = []
    for line in sorted(lines, key=depth):
        if rows and depth(line) - depth(rows[-1][0]) < min(line.width, line.height) / 2:
            rows[-1].append(line)
        else:
            rows.append([line])
    return [line for row in rows for line in sorted(row)]
