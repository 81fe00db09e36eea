"""Reads the characters of one line."""

import math

import numpy as np
from PIL import Image

from shared.formats.picture_text.networks import Networks
from shared.formats.picture_text.shapes import Rectangle

LINE_HEIGHT = 48
# The network's time and memory grow with the square of a line's length.
_LONGEST_LINE = 3200
# Below this, what is read is mostly the texture of a photo.
LEAST_CONFIDENCE = 0.7
_SURE = 0.9
_SHAPE_OF_A_COLUMN, _SHAPE_WORTH_TURNING = 1.5, 2.5


def cut_out(picture: Image.Image, line: Rectangle) -> Image.Image:
    """Return a line straightened, at the network's height. A column is laid on its side, as in training."""
    if line.height > _SHAPE_OF_A_COLUMN * line.width:
        line = Rectangle(line.x, line.y, line.height, line.width, line.angle + math.pi / 2)
    if (factor := int(line.height) // (2 * LINE_HEIGHT)) > 1:
        x, y, width, height = (each / factor for each in line[:4])
        picture, line = picture.reduce(factor), Rectangle(x, y, width, height, line.angle)
    (left, top), cos, sin = line.point(-0.5, -0.5), math.cos(line.angle), math.sin(line.angle)
    background = picture.getpixel((_within(left, picture.width), _within(top, picture.height)))
    # It is cut at its own size first, since a transform that shrinks skips pixels.
    size, matrix = (math.ceil(line.width), math.ceil(line.height)), (cos, -sin, left, sin, cos, top)
    straight = picture.transform(
        size, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR, fillcolor=background
    )
    length = min(max(round(LINE_HEIGHT * line.width / line.height), LINE_HEIGHT), _LONGEST_LINE)
    return straight.resize((length, LINE_HEIGHT), Image.Resampling.BICUBIC)


def recognise(networks: Networks, picture: Image.Image, line: Rectangle) -> str:
    """Return a line's text, or "" if the network stays unsure of it."""
    strip = cut_out(picture, line)
    confidence, text = _decode(networks, strip)
    if confidence < _SURE and line.shape >= _SHAPE_WORTH_TURNING:
        confidence, text = max((confidence, text), _decode(networks, strip.rotate(180)))
    if confidence < _SURE and len(text) > 2:
        # The network reads at most one letter in 8 px, and a condensed font has more.
        stretched = strip.resize((min(strip.width * 3 // 2, _LONGEST_LINE), LINE_HEIGHT))
        confidence, text = max((confidence, text), _decode(networks, stretched))
    return text if confidence >= LEAST_CONFIDENCE else ""


def _within(position: float, length: int) -> int:
    return min(max(0, int(position)), length - 1)


def _decode(networks: Networks, strip: Image.Image) -> tuple[float, str]:
    """Take the likeliest output of each step, less repeats and gaps. Return their mean probability too."""
    probabilities = networks.recogniser.run(np.asarray(strip))
    likeliest = probabilities.argmax(axis=1)
    steps = np.flatnonzero((np.diff(likeliest, prepend=0) != 0) & (likeliest != 0))
    text = "".join(networks.characters[each] for each in likeliest[steps]).strip()
    return (float(probabilities[steps, likeliest[steps]].mean()), text) if text else (0, "")
