"""Renders a PDF's pages and reads its text, with PDFium."""

import math
import time
from contextlib import closing
from dataclasses import replace
from itertools import islice

import pypdfium2 as pdfium  # type: ignore[import-untyped]
from pypdfium2 import raw

from shared.formats.members.collector import ViewCollector
from shared.formats.model import (
    MAX_INSPECTED_BYTES,
    MIB,
    Coverage,
    Extraction,
    Rendition,
    Source,
    Undecodable,
    View,
)
from shared.formats.pdf import PDF, bytes_needed
from shared.formats.pdf.attachments import read_annotations, read_attachments
from shared.formats.pdf.layout import may_be_signed
from shared.formats.pdf.sheets import Sheets, shows_only_text
from shared.formats.pdf.titles import outline_of, title_of
from shared.formats.pdf.unread_text import has_text_layer, pictures_to_read
from shared.formats.pixels.picture import Picture
from shared.formats.pixels.previews import Preview
from shared.formats.pixels.views import ViewPlan

# No page is begun after this much work, so a slow PDF is still judged in part.
MAX_CPU_SECONDS = 60
# Up to this many pages, a view for each costs under a cent, and shows a moderator the page at full size.
MOST_PAGES_WITHOUT_SHEETS = 10

_PAGE_BREADTH = 1080  # Pixels: about 130 to the inch on A4, where small print is legible.
_MOST_PAGE_PIXELS = 24_000_000
BYTES_PER_PIXEL = 8
# PDFium keeps each stream that it has read, and a second copy of the one that it is decoding.
MEMORY_FOR_EACH_BYTE = 3
_LOCKED = (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
_TOO_LARGE = f"it is larger than the limit of {MAX_INSPECTED_BYTES // MIB} MiB"
_LINE_END_HYPHEN = "\ufffe"  # How PDFium marks a word that is broken over two lines.


def extract(source: Source) -> Extraction:
    if not bytes_needed(source.size, source.limits):
        return Extraction.without_views(Coverage.PARTLY_CHECKED, PDF.content_type, PDF.extension, _TOO_LARGE)
    collector = ViewCollector(source)
    collector.is_rewritten = not may_be_signed(source.start)
    if source.limits.keeps_metadata or not collector.is_rewritten:
        # It keeps any earlier revision, thumbnail or unlisted attachment, which PDFium does not hand out.
        collector.note_unchecked("hidden_parts")
    try:
        with (
            collector.budget.holding_memory(source.size * MEMORY_FOR_EACH_BYTE),
            closing(pdfium.PdfDocument(source.start)) as pdf,
        ):
            if has_scripts_or_xfa(pdf):
                collector.leave_out(cause="it has scripts or an XFA form, which can show what no page does")
            for title in (title_of(pdf, source), *outline_of(pdf)):
                collector.add_text(title)
            preview = _read_pages(pdf, source, collector)
            read_attachments(pdf, collector)
    except pdfium.PdfiumError as error:
        if error.err_code in _LOCKED:
            return Extraction.without_views(
                Coverage.UNSCANNABLE, PDF.content_type, PDF.extension, "it needs a password"
            )
        raise Undecodable("it is damaged, and cannot be opened as a PDF") from error
    rendition = Rendition(None, PDF.content_type, PDF.extension)
    return Extraction(
        collector.view_set(Coverage.PARTLY_CHECKED),
        lambda: preview.added_to(rendition) if preview else rendition,
    )


def _read_pages(pdf: pdfium.PdfDocument, source: Source, collector: ViewCollector) -> Preview | None:
    """Add each page's picture, text and annotations to the collector. Return the preview of the first."""
    deadline = time.thread_time() + MAX_CPU_SECONDS
    if pdf.get_formtype() == raw.FORMTYPE_ACRO_FORM:
        pdf.init_forms()  # Or filled fields are not drawn.
    # A member has no thumbnail, and must leave views for the other members.
    is_member = collector.depth > 0
    uses_sheets = len(pdf) > (1 if is_member else MOST_PAGES_WITHOUT_SHEETS)
    sheets, preview = Sheets(collector), None
    for index in range(len(pdf)):
        if not (collector.views_left and time.thread_time() <= deadline and collector.budget.begin_step()):
            limit = "time" if collector.views_left else "views"
            collector.leave_out(len(pdf) - index, f"page {index + 1} lies past the upload's limit of {limit}")
            break
        with closing(pdf[index]) as page:
            with closing(page.get_textpage()) as text:
                collector.add_text(text.get_text_range().replace(_LINE_END_HYPHEN, ""))
                has_text, has_layer = text.count_chars() > 0, has_text_layer(text)
            read_annotations(page, collector)
            image_pixels = largest_image(page)
            if image_pixels > source.limits.max_image_pixels:
                collector.leave_out(1, f"page {index + 1} has a picture with more pixels than the limit")
                continue
            scale, page_pixels = _scale(*page.get_size())
            collector.budget.reserve_memory((image_pixels + page_pixels) * BYTES_PER_PIXEL)
            if uses_sheets and sheets.suits(page) and (preview or is_member):
                # Its graphics have been read on an earlier page.
                is_read = has_layer or not has_text
                sheets.add(
                    page, index + 1, [] if is_read else pictures_to_read(page, scale, without_text=False)
                )
                continue
            with closing(page.render(scale=scale)) as bitmap:
                picture = Picture(bitmap.to_pil())
                views = _views_of(picture, f"page {index + 1}", collector)
                preview = preview or Preview(picture)
                del picture
            if has_layer:
                to_read = [] if shows_only_text(page) else pictures_to_read(page, scale, without_text=True)
                views = [replace(view, to_read=[] if at else to_read) for at, view in enumerate(views)]
            collector.add_views(views)
    sheets.finish()
    return preview


def _views_of(picture: Picture, name: str, collector: ViewCollector) -> list[View]:
    room = collector.views_left
    plan = ViewPlan(picture, room)
    if len(plan) > room:
        collector.leave_out(len(plan) - room, f"{name} goes past the upload's limit of views")
    return list(islice(plan.views(name), room))


def has_scripts_or_xfa(pdf: pdfium.PdfDocument) -> bool:
    """Look for scripts and XFA forms, which can show what no rendered page does."""
    has_xfa = pdf.get_formtype() in (raw.FORMTYPE_XFA_FULL, raw.FORMTYPE_XFA_FOREGROUND)
    return bool(has_xfa or raw.FPDFDoc_GetJavaScriptActionCount(pdf) > 0)


def _scale(width: float, height: float) -> tuple[float, int]:
    """Return the pixels to a point, and the number of the page's pixels at that scale."""
    if not (0 < width < math.inf and 0 < height < math.inf):
        raise Undecodable("a page has no size")
    scale = min(_PAGE_BREADTH / min(width, height), (_MOST_PAGE_PIXELS / (width * height)) ** 0.5)
    return scale, int(width * height * scale**2)


def largest_image(page: pdfium.PdfPage) -> int:
    sizes = (image.get_px_size() for image in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE]))
    return max((width * height for width, height in sizes), default=0)
