"""Reads what a PDF holds beside its pages: attached files, comments and the values of a form."""

import ctypes
from collections.abc import Callable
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
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        try:
            for key in (b"Contents", b"V"):
                collector.add_text(_utf_16(raw.FPDFAnnot_GetStringValue, annotation, key))
            subtype = raw.FPDFAnnot_GetSubtype(annotation)
            if subtype == raw.FPDF_ANNOT_FILEATTACHMENT:
                _add_attachment(raw.FPDFAnnot_GetFileAttachment(annotation), page.pdf, collector)
            elif subtype in _MEDIA_ANNOTATIONS:
                collector.leave_out()
        finally:
            raw.FPDFPage_CloseAnnot(annotation)


def _add_attachment(handle: Any, pdf: pdfium.PdfDocument, collector: ViewCollector) -> None:
    # PDFium tells a file's size only by inflating it, so nothing more is tried once a limit is passed.
    size = ctypes.c_ulong()
    if collector.budget.is_stopped or not (handle and raw.FPDFAttachment_GetFile(handle, None, 0, size)):
        collector.leave_out()
    elif collector.budget.take_bytes(size.value):
        attachment = pdfium.PdfAttachment(handle, pdf)
        name = _utf_16(raw.FPDFAttachment_GetName, handle)
        collector.add_text(name)
        with collector.budget.holding_memory(size.value * _COPIES_OF_AN_ATTACHMENT):
            if member := collector.open_member(
                name or "attachment", size.value, [bytes(attachment.get_data())]
            ):
                collector.add_member(member)


def _utf_16(read: Callable[..., int], *arguments: Any) -> str:
    """Call one of PDFium's functions that write a string: first for its length, and then for the string."""
    length = read(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(length)
    read(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), length)
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0")
