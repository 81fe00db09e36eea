"""Renders a PDF's pages and reads its text, with PDFium."""

import math
import time
from contextlib import closing
from itertools import islice

import pypdfium2 as pdfium  # type: ignore[import-untyped]
from pypdfium2 import raw

from shared.formats.members.contents import Contents
from shared.formats.model import Coverage, Extraction, Rendition, Source, Undecodable
from shared.formats.pdf import PDF, bytes_needed
from shared.formats.pdf.attachments import read_annotations, read_attachments
from shared.formats.pdf.sheets import Sheets
from shared.formats.pixels.picture import Picture
from shared.formats.pixels.previews import Preview
from shared.formats.pixels.views import ViewPlan

# No page is begun after this much work, so a slow document is still judged in part.
MAX_CPU_SECONDS = 60
# Up to this many pages, a view for each costs under a cent, and shows a moderator the page at full size.
MOST_PAGES_WITHOUT_SHEETS = 10

_PAGE_BREADTH = 1080  # Pixels: about 130 to the inch on A4, where small print is legible.
_MOST_PAGE_PIXELS = 24_000_000
_BYTES_PER_PIXEL = 8
# PDFium keeps each stream that it has read, and a second copy of the one that it is decoding.
_MEMORY_FOR_EACH_BYTE = 3
_LOCKED = (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
_LINE_END_HYPHEN = "\ufffe"  # How PDFium marks a word that is broken over two lines.


def extract(source: Source) -> Extraction:
    if not bytes_needed(source.size, source.limits):
        return Extraction.without_views(Coverage.PARTLY_CHECKED, PDF.content_type, PDF.extension)
    contents = Contents(source)
    try:
        with (
            contents.budget.holding_memory(source.size * _MEMORY_FOR_EACH_BYTE),
            closing(pdfium.PdfDocument(source.start)) as document,
        ):
            if _has_scripts_or_xfa(document):
                contents.leave_out()
            preview = _read_pages(document, source, contents)
            read_attachments(document, contents)
    except pdfium.PdfiumError as error:
        if error.err_code in _LOCKED:
            return Extraction.without_views(Coverage.UNSCANNABLE, PDF.content_type, PDF.extension)
        raise Undecodable(str(error)) from error
    rendition = Rendition(None, PDF.content_type, PDF.extension)
    return Extraction(
        contents.view_set(Coverage.PARTLY_CHECKED),
        lambda: preview.added_to(rendition) if preview else rendition,
    )


def _read_pages(document: pdfium.PdfDocument, source: Source, contents: Contents) -> Preview | None:
    """Add each page's picture, text and annotations to the contents. Return the preview of the first."""
    deadline = time.thread_time() + MAX_CPU_SECONDS
    if document.get_formtype() == raw.FORMTYPE_ACRO_FORM:
        document.init_forms()  # Or filled fields are not drawn.
    # A member has no thumbnail, and must leave views for the other members.
    is_member = contents.depth > 0
    uses_sheets = len(document) > (1 if is_member else MOST_PAGES_WITHOUT_SHEETS)
    sheets, preview = Sheets(contents), None
    for index in range(len(document)):
        if not (contents.views_left and time.thread_time() <= deadline and contents.budget.begin_step()):
            contents.leave_out(len(document) - index)
            break
        with closing(document[index]) as page:
            with closing(page.get_textpage()) as text:
                contents.add_text(text.get_text_range().replace(_LINE_END_HYPHEN, ""))
            read_annotations(page, contents)
            image_pixels = _largest_image(page)
            if image_pixels > source.limits.max_image_pixels:
                contents.leave_out(1)
                continue
            scale, page_pixels = _scale(*page.get_size())
            contents.budget.reserve_memory((image_pixels + page_pixels) * _BYTES_PER_PIXEL)
            if uses_sheets and sheets.suits(page) and (preview or is_member):
                sheets.add(page, index + 1)
                continue
            with closing(page.render(scale=scale)) as bitmap:
                picture = Picture(bitmap.to_pil())
                _add_picture(picture, f"page {index + 1}", contents)
                preview = preview or Preview(picture)
                del picture
    sheets.finish()
    return preview


def _add_picture(picture: Picture, name: str, contents: Contents) -> None:
    room = contents.views_left
    plan = ViewPlan(picture, room)
    contents.add_views(islice(plan.views(name), room))
    if len(plan) > room:
        contents.leave_out(len(plan) - room)


def _has_scripts_or_xfa(document: pdfium.PdfDocument) -> bool:
    """Look for scripts and XFA forms, which can show what no rendered page does."""
    has_xfa = document.get_formtype() in (raw.FORMTYPE_XFA_FULL, raw.FORMTYPE_XFA_FOREGROUND)
    return bool(has_xfa or raw.FPDFDoc_GetJavaScriptActionCount(document) > 0)


def _scale(width: float, height: float) -> tuple[float, int]:
    """Return the pixels to a point, and the number of the page's pixels at that scale."""
    if not (0 < width < math.inf and 0 < height < math.inf):
        raise Undecodable("a page has no size")
    scale = min(_PAGE_BREADTH / min(width, height), (_MOST_PAGE_PIXELS / (width * height)) ** 0.5)
    return scale, int(width * height * scale**2)


def _largest_image(page: pdfium.PdfPage) -> int:
    sizes = (image.get_px_size() for image in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE]))
    return max((width * height for width, height in sizes), default=0)
