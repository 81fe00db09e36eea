"""Draws an SVG with resvg, which runs no script and knows no network."""

import math
from io import BytesIO
from typing import Any
from xml.etree.ElementTree import Element, tostring

from PIL import Image

from shared.formats.model import Source, decoder_errors
from shared.formats.pixels.picture import Size
from shared.formats.pixels.views import LONGEST_SIDE, scale_for_judging
from shared.formats.svg import fonts, markup

# A drawing that declares no size is often an icon of 24 units, which a page would enlarge.
_SHORTEST_UNSIZED_LENGTH = 1024
# A long drawing is judged in tiles. These allow 1,080 x 14,800 px, which takes fewer than 16.
_MOST_PIXELS, _LONGEST_DRAWN_SIDE = 16_000_000, 8 * LONGEST_SIDE
_BYTES_PER_PIXEL = 40  # The canvas, and a few layers for groups and filters.
_BYTES_PER_ELEMENT = 2000  # In our tree, and in the renderer's three.
_SLOWEST_PIXELS_A_SECOND = 500_000  # Sets the deadline, with room for a photo that fills the drawing.
_GENERIC_FAMILIES = ("font", "serif", "sans_serif", "cursive", "fantasy", "monospace")


def draw(root: Element, source: Source) -> Image.Image:
    """Draw markup that holds no outside reference."""
    import resvg_py  # Most children never meet a drawing.

    width, height = _fit_canvas(root, min(_MOST_PIXELS, source.limits.max_image_pixels))
    elements = sum(1 for _ in root.iter())
    source.allowance.reserve_memory(width * height * _BYTES_PER_PIXEL + elements * _BYTES_PER_ELEMENT)
    source.allowance.extend_deadline(width * height / _SLOWEST_PIXELS_A_SECOND)
    text, font_files = tostring(root, encoding="unicode"), fonts.font_files()
    families: dict[str, Any] = {f"{name}_family": fonts.DEFAULT_FAMILY for name in _GENERIC_FAMILIES}
    with decoder_errors():
        content = resvg_py.svg_to_bytes(
            text,
            width=width,
            height=height,
            dpi=markup.DPI,
            languages=["en"],
            skip_system_fonts=True,
            font_files=font_files,
            **families,
        )
        return Image.open(BytesIO(content), formats=["PNG"])


def _fit_canvas(root: Element, most_pixels: int) -> Size:
    """Choose the size to draw at, and have the drawing fill it."""
    declared, box = markup.declared_size(root), markup.view_box_size(root)
    width, height = declared or box or (1, 1)
    scale = 1 if declared else max(1, _SHORTEST_UNSIZED_LENGTH / max(width, height))
    scale *= scale_for_judging((math.ceil(width * scale), math.ceil(height * scale)))
    scale = min(scale, math.sqrt(most_pixels / (width * height)), _LONGEST_DRAWN_SIDE / max(width, height))
    size = max(1, round(width * scale)), max(1, round(height * scale))
    # With neither, the renderer measures the shapes, and fits them within the size.
    if declared or box:
        root.attrib |= {"width": str(size[0]), "height": str(size[1])}
    if declared and not box:
        root.attrib |= {"viewBox": f"0 0 {width} {height}", "preserveAspectRatio": "none"}
    return size
