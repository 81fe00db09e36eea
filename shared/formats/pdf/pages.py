"""Renders a PDF's pages and reads its text, with PDFium."""

import ctypes
import math
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import Any

import pypdfium2 as pdfium  # type: ignore[import-untyped]
from pypdfium2 import raw

from shared.formats.model import Coverage, Extraction, Rendition, Source, Undecodable, View, ViewSet
from shared.formats.pdf import PDF
from shared.formats.pictures.picture import Picture
from shared.formats.pictures.previews import Preview
from shared.formats.pictures.views import ViewPlan
from shared.formats.text import passages

# No page is begun after this much work, so a slow document is still judged in part.
MAX_CPU_SECONDS = 60

_PAGE_BREADTH = 1080  # Pixels: about 130 to the inch on A4, where small print is legible.
_MOST_PAGE_PIXELS = 24_000_000
_BYTES_PER_PIXEL = 8
_LOCKED = (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
_NOT_ENCRYPTED = -1
_LINE_END_HYPHEN = "\ufffe"  # How PDFium marks a word that is broken over two lines.
# A reader can open or play these, but they are on no rendered page.
_EMBEDDING_ANNOTATIONS = {
    raw.FPDF_ANNOT_FILEATTACHMENT,
    raw.FPDF_ANNOT_SOUND,
    raw.FPDF_ANNOT_MOVIE,
    raw.FPDF_ANNOT_SCREEN,
    raw.FPDF_ANNOT_THREED,
    raw.FPDF_ANNOT_RICHMEDIA,
}


def extract(source: Source) -> Extraction:
    if not source.content:
        return Extraction.without_views(Coverage.PARTLY_CHECKED, PDF.content_type, PDF.extension)
    locked = Extraction.without_views(Coverage.UNSCANNABLE, PDF.content_type, PDF.extension)
    try:
        with closing(pdfium.PdfDocument(source.content)) as document:
            if raw.FPDF_GetSecurityHandlerRevision(document) != _NOT_ENCRYPTED:
                return locked
            return _extract_pages(document, source)
    except pdfium.PdfiumError as error:
        if error.err_code in _LOCKED:
            return locked
        raise Undecodable(str(error)) from error


def _extract_pages(document: pdfium.PdfDocument, source: Source) -> Extraction:
    limit, deadline = source.limits.max_document_views, time.thread_time() + MAX_CPU_SECONDS
    unseen = _holds_more_than_pages(document)
    if document.get_formtype() == raw.FORMTYPE_ACRO_FORM:
        document.init_forms()  # Or filled fields are not drawn.

    texts: list[str] = []
    pictures: list[View] = []
    preview, total = None, len(document)
    for index in range(min(len(document), limit)):
        begun_at = time.thread_time()
        if len(pictures) >= limit or begun_at > deadline:
            break
        with closing(document[index]) as page:
            with closing(page.get_textpage()) as text:
                texts.append(text.get_text_range().replace(_LINE_END_HYPHEN, ""))
            for subtype, note in _annotations(page):
                unseen |= subtype in _EMBEDDING_ANNOTATIONS
                texts.append(note)
            image_pixels = _largest_image(page)
            if image_pixels > source.limits.max_image_pixels:
                continue
            scale, page_pixels = _scale(*page.get_size())
            source.allowance.reserve_memory((image_pixels + page_pixels) * _BYTES_PER_PIXEL)
            with closing(page.render(scale=scale)) as bitmap:
                picture = Picture(bitmap.to_pil())
                plan = ViewPlan(picture, limit)
                pictures += islice(plan.views(f"page {index + 1}"), limit)
                total += len(plan) - 1
                preview = preview or Preview(picture)
                del picture, plan
        # A finished page gives its time back, so the deadline applies to each page.
        source.allowance.extend_deadline(time.thread_time() - begun_at)

    text_views = passages("\n".join(filter(None, texts)))
    total += len(text_views)
    # Past the limit, text and pages share it.
    views = text_views[: max(limit // 2, limit - len(pictures))]
    views = pictures[: limit - len(views)] + views
    coverage = Coverage.COMPLETE if len(views) == total and not unseen else Coverage.PARTLY_CHECKED
    rendition = Rendition(None, PDF.content_type, PDF.extension)
    return Extraction(
        ViewSet(views, total, coverage), lambda: preview.added_to(rendition) if preview else rendition
    )


def _holds_more_than_pages(document: pdfium.PdfDocument) -> bool:
    """Look for attached files, scripts and XFA forms, which can all show what no rendered page does."""
    return bool(
        document.count_attachments()
        or raw.FPDFDoc_GetJavaScriptActionCount(document) > 0
        or document.get_formtype() in (raw.FORMTYPE_XFA_FULL, raw.FORMTYPE_XFA_FOREGROUND)
    )


def _scale(width: float, height: float) -> tuple[float, int]:
    """Return the pixels to a point, and the number of the page's pixels at that scale."""
    if not (0 < width < math.inf and 0 < height < math.inf):
        raise Undecodable("a page has no size")
    scale = min(_PAGE_BREADTH / min(width, height), (_MOST_PAGE_PIXELS / (width * height)) ** 0.5)
    return scale, int(width * height * scale**2)


def _largest_image(page: pdfium.PdfPage) -> int:
    sizes = (image.get_px_size() for image in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE]))
    return max((width * height for width, height in sizes), default=0)


def _annotations(page: pdfium.PdfPage) -> Iterator[tuple[int, str]]:
    """Yield the subtype of each annotation, with the text of its comment or the value of its field."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        try:
            yield (
                raw.FPDFAnnot_GetSubtype(annotation),
                _string(annotation, b"Contents") + _string(annotation, b"V"),
            )
        finally:
            raw.FPDFPage_CloseAnnot(annotation)


def _string(annotation: Any, key: bytes) -> str:
    length = raw.FPDFAnnot_GetStringValue(annotation, key, None, 0)
    buffer = ctypes.create_string_buffer(length)
    raw.FPDFAnnot_GetStringValue(annotation, key, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), length)
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0")
