"""Reads what a PDF holds beside its pages: attached files, comments and the values of a form."""

import ctypes
from collections.abc import Callable, Iterator
from typing import Any

import pypdfium2 as pdfium  # type: ignore[import-untyped]
from pypdfium2 import raw

from shared.formats.members.collector import ViewCollector

# A reader can play these, but they are on no rendered page, and PDFium does not hand them out.
_MEDIA_ANNOTATIONS = {
    raw.FPDF_ANNOT_SOUND,
    raw.FPDF_ANNOT_MOVIE,
    raw.FPDF_ANNOT_SCREEN,
    raw.FPDF_ANNOT_THREED,
    raw.FPDF_ANNOT_RICHMEDIA,
}
_COPIES_OF_AN_ATTACHMENT = 3  # PDFium's, the buffer that it fills, and the member's.


def read_attachments(pdf: pdfium.PdfDocument, collector: ViewCollector) -> None:
    for index in range(pdf.count_attachments()):
        _add_attachment(raw.FPDFDoc_GetAttachment(pdf, index), pdf, collector)


def read_annotations(page: pdfium.PdfPage, collector: ViewCollector) -> None:
    """Add the text of each comment, the value of each field, and each file that is pinned to the page."""
    for annotation in annotations_of(page):
        for text in texts_of(annotation):
            collector.add_text(text)
        subtype = raw.FPDFAnnot_GetSubtype(annotation)
        if subtype == raw.FPDF_ANNOT_FILEATTACHMENT:
            _add_attachment(raw.FPDFAnnot_GetFileAttachment(annotation), page.pdf, collector)
        elif subtype in _MEDIA_ANNOTATIONS:
            collector.leave_out(cause="a page has a sound, a video or a 3D model, which is not judged")


def annotations_of(page: pdfium.PdfPage) -> Iterator[Any]:
    """Yield the handle of each annotation. It is valid until the next is asked for."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        try:
            yield annotation
        finally:
            raw.FPDFPage_CloseAnnot(annotation)


def texts_of(annotation: Any) -> list[str]:
    return [utf_16(raw.FPDFAnnot_GetStringValue, annotation, key) for key in (b"Contents", b"V")]


def _add_attachment(handle: Any, pdf: pdfium.PdfDocument, collector: ViewCollector) -> None:
    # PDFium tells a file's size only by inflating it, so nothing more is tried once a limit is passed.
    size = ctypes.c_ulong()
    if collector.budget.is_stopped or not (handle and raw.FPDFAttachment_GetFile(handle, None, 0, size)):
        collector.leave_out(cause="an attached file is missing or cannot be read")
    elif collector.budget.take_bytes(size.value, "an attached file"):
        attachment = pdfium.PdfAttachment(handle, pdf)
        name = utf_16(raw.FPDFAttachment_GetName, handle)
        collector.add_text(name)
        with collector.budget.holding_memory(size.value * _COPIES_OF_AN_ATTACHMENT):
            if member := collector.open_member(
                name or "attachment", size.value, [bytes(attachment.get_data())]
            ):
                collector.add_member(member)


def utf_16(read: Callable[..., int], *arguments: Any) -> str:
    """Call one of PDFium's functions that write a string: first for its length, and then for the string."""
    length = read(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(length)
    read(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), length)
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0")
