"""Reads the characters of one line."""

import cv2
import numpy as np

from shared.formats.picture_text.detection import Line
from shared.formats.picture_text.networks import Networks, Pixels

LINE_HEIGHT = 48
# The network's time and memory grow with the square of a line's length.
_LONGEST_LINE = 3200
# Below this, what is read is mostly the texture of a photo.
LEAST_CONFIDENCE = 0.7
_SURE = 0.9
_SHAPE_OF_A_COLUMN, _SHAPE_WORTH_TURNING = 1.5, 2.5


def cut_out(pixels: Pixels, line: Line) -> Pixels:
    """Return a line straightened, at the network's height. A column is laid on its side, as in training."""
    corners, (across, down) = line.corners, line.size
    if down > _SHAPE_OF_A_COLUMN * across:
        corners, across, down = np.roll(corners, -1, axis=0), down, across
    # It is cut at its own size first, since a warp that shrinks skips pixels.
    width, height = max(1, round(across)), max(1, round(down))
    target = np.array([(0, 0), (width, 0), (width, height)], np.float32)
    straight = cv2.warpAffine(
        pixels, cv2.getAffineTransform(corners[:3], target), (width, height), borderMode=cv2.BORDER_REPLICATE
    )
    length = min(max(round(LINE_HEIGHT * across / down), LINE_HEIGHT), _LONGEST_LINE)
    method = cv2.INTER_AREA if height > LINE_HEIGHT else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(straight, (length, LINE_HEIGHT), interpolation=method), np.uint8)


def recognise(networks: Networks, pixels: Pixels, line: Line) -> str:
    """Return a line's text, or "" if the network stays unsure of it."""
    strip = cut_out(pixels, line)
    confidence, text = _decode(networks, strip)
    if confidence < _SURE and line.shape >= _SHAPE_WORTH_TURNING:
        confidence, text = max((confidence, text), _decode(networks, strip[::-1, ::-1]))
    if confidence < _SURE and len(text) > 2:
        # The network reads at most one letter in 8 px, and a condensed font has more.
        stretched = np.asarray(cv2.resize(strip, None, fx=1.5, fy=1), np.uint8)
        confidence, text = max((confidence, text), _decode(networks, stretched))
    return text if confidence >= LEAST_CONFIDENCE else ""


def _decode(networks: Networks, strip: Pixels) -> tuple[float, str]:
    """Take the likeliest output of each step, less repeats and gaps. Return their mean probability too."""
    probabilities = networks.recogniser.run(strip)
    likeliest = probabilities.argmax(axis=1)
    steps = np.flatnonzero((np.diff(likeliest, prepend=0) != 0) & (likeliest != 0))
    text = "".join(networks.characters[each] for each in likeliest[steps]).strip()
    return (float(probabilities[steps, likeliest[steps]].mean()), text) if text else (0, "")
