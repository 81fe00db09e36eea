"""Reads the titles that a reader shows beside a PDF's pages: the document's and the outline's."""

import ctypes
from collections.abc import Iterator
from pkgutil import resolve_name

import pypdfium2 as pdfium  # type: ignore[import-untyped]
from pypdfium2 import raw

from shared.formats.model import Source
from shared.formats.pdf.attachments import utf_16
from shared.formats.pdf.layout import contains


def title_of(pdf: pdfium.PdfDocument, source: Source) -> str:
    title = utf_16(raw.FPDF_GetMetaText, pdf, b"Title")
    if not title and contains(source.start, b"/Metadata"):
        # PDFium does not read XMP. The name keeps pikepdf out of the children that never meet a PDF.
        title = resolve_name(f"{__package__}.metadata:title_in_xmp")(source)
    return title


def outline_of(pdf: pdfium.PdfDocument) -> Iterator[str]:
    """Yield each bookmark's title once, however deep it lies, and even if the outline has a loop."""
    waiting, seen = [raw.FPDFBookmark_GetFirstChild(pdf, None)], set()
    while waiting:
        bookmark = waiting.pop()
        if bookmark and (address := ctypes.addressof(bookmark.contents)) not in seen:
            seen.add(address)
            yield utf_16(raw.FPDFBookmark_GetTitle, bookmark)
            waiting.append(raw.FPDFBookmark_GetNextSibling(pdf, bookmark))
            waiting.append(raw.FPDFBookmark_GetFirstChild(pdf, bookmark))
