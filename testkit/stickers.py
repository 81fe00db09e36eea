"""Telegram's .tgs stickers, drawn from rectangles."""

import gzip
import json

from devkit.cards import BARS, card_image

SIDE = 128


def _fixed(value):
    return {"a": 0, "k": value}


def layer(rectangles, start=0, end=60, moves_by=0, extra_shapes=()):
    """Each rectangle is its left, its top, its width, its height and its colour."""
    groups = [
        {
            "ty": "gr",
            "it": [
                {"ty": "rc", "p": _fixed([x + w / 2, y + h / 2]), "s": _fixed([w, h]), "r": _fixed(0)},
                {"ty": "fl", "c": _fixed([level / 255 for level in colour]), "o": _fixed(100)},
                {"ty": "tr", "o": _fixed(100)},
            ],
        }
        for x, y, w, h, colour in rectangles
    ]
    evenly = {"i": {"x": 1, "y": 1}, "o": {"x": 0, "y": 0}}
    position = {"a": 1, "k": [{"t": start, "s": [0, 0], **evenly}, {"t": end, "s": [moves_by, 0]}]}
    shapes = [*groups, *extra_shapes]
    return {"ty": 4, "ip": start, "op": end, "st": 0, "ks": {"p": position}, "shapes": shapes}


def square(**options):
    """A red square that slides to the right."""
    return layer([(10, 80, 30, 30, (220, 30, 30))], moves_by=60, **options)


def card_layer(start, end):
    row = card_image("violence", 6, (BARS, BARS))
    return layer([(4 + 20 * n, 4, 20, 60, row.getpixel((n, 0))) for n in range(BARS)], start, end)


def tgs(*layers, **fields):
    animation = {"tgs": 1, "v": "5.5.2", "fr": 60, "ip": 0, "op": 60, "w": SIDE, "h": SIDE, "layers": layers}
    return gzip.compress(json.dumps(animation | fields).encode(), mtime=0)
