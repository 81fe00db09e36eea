"""SVG.

It is drawn without scripts or outside references, judged with its text and pictures, and served as a PNG.
"""

import re

from shared.formats.model import MIB, FileType, Format, Limits
from shared.formats.text import as_text

SVG = FileType("image/svg+xml", ".svg", "image")

# The markup is held as text, as a tree and as the renderer's tree, which a job's memory must cover.
MAX_SVG_BYTES = 32 * MIB

_START = re.compile(
    r"(?>[\s\ufeff]|<!--.*?-->|<\?.*?\?>)*+<(?:!doctype\s+svg|(?:\w+:)?svg)[\s>/\[]",
    re.DOTALL | re.IGNORECASE,
)


def recognise(head: bytes) -> FileType | None:
    # The first test spares most files the cost of detecting an encoding.
    return SVG if b"svg" in head.replace(b"\0", b"").lower() and _START.match(as_text(head)) else None


def bytes_needed(size: int, _: Limits) -> int:
    return size if size <= MAX_SVG_BYTES else 0


FORMAT = Format(
    recognise, bytes_needed, f"{__name__}.extraction:extract", cleaner=f"{__name__}.cleaning:clean"
)
