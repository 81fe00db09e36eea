"""Lays pages that hold only text side by side, so that many of them cost one picture view.

Their words are judged as passages. The sheet is for whatever else their glyphs and rules may be made to show.
"""

import ctypes
import hashlib
import math
from collections.abc import Hashable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import islice

import pypdfium2 as pdfium  # type: ignore[import-untyped]
from PIL import Image
from pypdfium2 import raw

from shared.formats.members.collector import ViewCollector
from shared.formats.pixels.picture import Picture
from shared.formats.pixels.views import LONGEST_SIDE, ViewPlan

# At 16 to a sheet, 200 pages leave 86 of 100 views for their text, which is 4,000 characters a page.
PAGES_ACROSS = 4

_CELL = LONGEST_SIDE // PAGES_ACROSS
_LONGEST_SHAPE = 2  # A longer page would shrink to a sliver.
# In points. The squares of a QR code can be as thin as a rule, but are short.
_THICKEST_HAIRLINE, _THICKEST_RULE, _SHORTEST_RULE = 1, 3, 30
_MOST_SEGMENTS_OF_A_BOX = 5
_DARKEST_SHADING = 200  # Of 255. Paper and the shading of a table's rows are lighter.
_MOST_GRAPHICS = 50  # More than any letterhead has.
_GRAPHICS = (raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_SHADING)


class Sheets:
    def __init__(self, collector: ViewCollector) -> None:
        self._collector = collector
        self._pages: dict[int, Image.Image] = {}
        self._to_read: list[bytes] = []
        self._graphics_seen: set[Hashable] = set()

    def suits(self, page: pdfium.PdfPage) -> bool:
        """Tell whether a page holds only text, rules, and graphics that an earlier page had, such as a logo.

        A page that does not suit is taken to get a view of its own, in which its graphics are judged.
        """
        size = page.get_size()
        graphics = list(islice(_graphics(page), _MOST_GRAPHICS + 1))
        is_plain = len(graphics) <= _MOST_GRAPHICS and self._graphics_seen.issuperset(graphics)
        self._graphics_seen.update(graphics)
        return is_plain and max(size) <= _LONGEST_SHAPE * min(size) and _has_only_links(page)

    def add(self, page: pdfium.PdfPage, number: int, to_read: Sequence[bytes]) -> None:
        self._to_read += to_read
        # The size is rounded up, and must not pass the cell's.
        with closing(page.render(scale=(_CELL - 1) / max(page.get_size()))) as bitmap:
            self._pages[number] = bitmap.to_pil().copy()
        if len(self._pages) == PAGES_ACROSS**2:
            self.finish()

    def finish(self) -> None:
        """Add the sheet that has been begun to the collector."""
        if not self._pages:
            return
        pages, first, last = self._pages.values(), min(self._pages), max(self._pages)
        across = math.ceil(math.sqrt(len(pages)))
        width, height = max(page.width for page in pages), max(page.height for page in pages)
        sheet = Image.new("RGB", (across * width, math.ceil(len(pages) / across) * height), "white")
        for place, page in enumerate(pages):
            sheet.paste(page, (place % across * width, place // across * height))
        name = f"page {first}" if first == last else f"pages {first} to {last}"
        views = ViewPlan(Picture(sheet), 1).views(name)
        self._collector.add_views(replace(view, to_read=self._to_read) for view in views)
        self._pages, self._to_read = {}, []


def shows_only_text(page: pdfium.PdfPage) -> bool:
    return next(_graphics(page), None) is None and _has_only_links(page)


def _graphics(page: pdfium.PdfPage) -> Iterator[Hashable]:
    """Yield, for each picture and each shape but a rule or a pale box, what tells it from any other."""
    for item in page.get_objects(filter=_GRAPHICS):
        left, bottom, right, top = bounds = item.get_bounds()
        if item.type == raw.FPDF_PAGEOBJ_IMAGE:
            yield bounds, hashlib.sha256(item.get_data()).digest()
        elif item.type == raw.FPDF_PAGEOBJ_SHADING:
            yield object()
        elif not _is_rule(*sorted((right - left, top - bottom))):
            segments, fill = raw.FPDFPath_CountSegments(item), _fill(item)
            if segments > _MOST_SEGMENTS_OF_A_BOX or min(fill) < _DARKEST_SHADING:
                yield bounds, segments, fill


def _is_rule(thickness: float, length: float) -> bool:
    return thickness <= (_THICKEST_RULE if length >= _SHORTEST_RULE else _THICKEST_HAIRLINE)


def _fill(path: pdfium.PdfObject) -> tuple[int, ...]:
    """Return the red, green and blue that a shape is filled with. An outline counts as white."""
    mode, is_stroked = ctypes.c_int(), ctypes.c_int()
    raw.FPDFPath_GetDrawMode(path, mode, is_stroked)
    if mode.value == raw.FPDF_FILLMODE_NONE:
        return 255, 255, 255
    channels = [ctypes.c_uint() for _ in "RGBA"]
    raw.FPDFPageObj_GetFillColor(path, *channels)
    return tuple(channel.value for channel in channels[:3])


def _has_only_links(page: pdfium.PdfPage) -> bool:
    """Tell whether every annotation is a link. A stamp or a field may be a picture."""
    subtypes = set()
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        subtypes.add(raw.FPDFAnnot_GetSubtype(annotation))
        raw.FPDFPage_CloseAnnot(annotation)
    return subtypes <= {raw.FPDF_ANNOT_LINK}
