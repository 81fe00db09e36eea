"""Builds up the frames of a GIF or an APNG as a browser does.

Pillow's own playback paints what no frame covers and squares the alpha of blended frames. Either would
let a drawing show in a browser and not in its views.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from PIL import Image

from shared.formats.model import Undecodable
from shared.formats.pixels.picture import Box, Size, size_of

# What becomes of a layer's area before the next is drawn.
Cleanup = Literal["keep", "clear", "restore"]


@dataclass(frozen=True)
class Layer:
    box: Box
    draw: Callable[[], Image.Image]
    disposal: Cleanup
    blend: bool = True
    """Drawn over what is there, and not in its place."""


def composite(size: Size, layers: Iterable[Layer]) -> Iterator[Image.Image]:
    """Yield one canvas again and again, with a further layer on it each time."""
    canvas = Image.new("RGBA", size)
    for layer in layers:
        # Only the canvas's size was checked against the limits.
        if layer.box[2] > size[0] or layer.box[3] > size[1]:
            raise Undecodable("a frame lies outside the canvas")
        covered = canvas.crop(layer.box) if layer.disposal == "restore" else None
        if min(size_of(layer.box)):
            _draw(canvas, layer)
        yield canvas
        if layer.disposal != "keep":
            canvas.paste(covered or 0, layer.box)


def _draw(canvas: Image.Image, layer: Layer) -> None:
    drawing = layer.draw()
    if layer.blend and drawing.has_transparency_data:
        canvas.alpha_composite(drawing.convert("RGBA"), layer.box[:2])
    else:
        canvas.paste(drawing.convert("RGBA"), layer.box)
