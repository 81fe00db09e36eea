"""The shapes that the reader of pictures finds, against OpenCV's."""

import math

import cv2
import numpy as np
import pytest

from shared.formats.picture_text.shapes import Rectangle, Shapes


@pytest.mark.parametrize("share", [0, 0.1, 0.4, 0.6, 1])
def test_the_connected_parts_are_those_that_opencv_finds(share):
    mask = np.random.default_rng(1).random((90, 120)) < share
    expected = cv2.connectedComponentsWithStats(mask.astype(np.uint8))[2][1:, 2:4]
    assert sorted(Shapes.in_(mask).sizes().tolist()) == sorted(expected.tolist())


@pytest.mark.parametrize("degrees", [-40, -3, 0, 12])
def test_a_tilted_bar_gives_its_rectangle_if_its_values_are_high_enough(degrees):
    bar, mask = Rectangle(150, 120, 200, 20, math.radians(degrees)), np.zeros((240, 300), np.uint8)
    corners = [
        bar.point(along, across) for along, across in ((-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5))
    ]
    cv2.fillPoly(mask, [np.round(corners).astype(np.int32)], 1)
    shapes, values = Shapes.in_(mask > 0), mask * np.float32(0.75)
    (found,) = shapes.rectangles(values, 0.74)
    assert not list(shapes.rectangles(values, 0.76))
    assert found[:4] == pytest.approx(bar[:4], abs=2) and found.angle == pytest.approx(bar.angle, abs=0.01)
    assert found.has((150, 120)) and not found.has(bar.point(0, 0.7))
