"""The frames of a screen recording, in which a pointer wanders over a page of text and a menu opens."""

import math
from functools import cache

from PIL import Image, ImageDraw, ImageFont

_ARROW = ((0, 0), (0, 17), (4, 13), (7, 19), (10, 18), (7, 12), (12, 12))
_MENU = ("New", "Open", "Save", "Export", "Print", "Close")
_SENTENCE = "Water the beans early, and thin the carrots once they have two true leaves"
_WORDS = _SENTENCE.split()


@cache
def desktop(size, page=0, has_menu=False):
    picture = Image.new("RGB", size, "white")
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(16)
    draw.rectangle((0, 0, size[0], 30), (225, 228, 232))
    draw.text((12, 6), "File    Edit    View    Help", "black", font)
    for line, top in enumerate(range(60, size[1] // 2, 28)):
        start = (line + page) * 5 % len(_WORDS)
        draw.text(
            (200, top), f"{page + 1}.{line + 1} " + " ".join(_WORDS[start:] + _WORDS[:start]), "black", font
        )
    if has_menu:
        draw.rectangle((8, 30, 168, 36 + 28 * len(_MENU)), (245, 245, 245), (160, 160, 160))
        for row, name in enumerate(_MENU):
            draw.text((20, 38 + 28 * row), name, "black", font)
    return picture


def with_pointer(picture, time, scale=1):
    """The pointer moves for one second in every two, at changing speeds."""
    whole, part = divmod(time, 2)
    way = whole + (1 - math.cos(math.pi * min(part, 1))) / 2
    left = picture.width * (0.45 + 0.4 * math.sin(1.3 * way))
    top = picture.height * (0.45 + 0.4 * math.sin(0.9 * way + 1))
    picture = picture.copy()
    ImageDraw.Draw(picture).polygon(
        [(left + x * scale, top + y * scale) for x, y in _ARROW], "black", "white"
    )
    return picture


def screen_frame(size, time, page=0, scale=1):
    """The menu is open from the 8th second to the 12th."""
    return with_pointer(desktop(size, page, 8 <= time < 12), time, scale)
