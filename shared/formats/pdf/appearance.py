"""Sums up what PDFium shows of a file, so that a copy can be compared with the original that was judged."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import pypdfium2 as pdfium  # type: ignore[import-untyped]
from pypdfium2 import raw

from shared.formats.members.budget import MemberBudget
from shared.formats.model import Source, Undecodable
from shared.formats.pdf import pages
from shared.formats.pdf.attachments import annotations_of, texts_of
from shared.formats.pdf.titles import outline_of, title_of

# Every pixel must match, and each is a blend of all that it covers, so a small picture is enough.
_LONGEST_SIDE = 256


@dataclass(frozen=True)
class Appearance:
    digest: bytes
    """That of the pages' pixels, text and comments, and of the titles."""
    attachments: list[bytes]
    """The SHA-256 of each."""


def appearance_of(source: Source, budget: MemberBudget) -> Appearance:
    digest, deadline = hashlib.sha256(), time.thread_time() + pages.MAX_CPU_SECONDS
    with closing(pdfium.PdfDocument(source.start)) as pdf:
        if pdf.get_formtype() == raw.FORMTYPE_ACRO_FORM:
            pdf.init_forms()
        digest.update(
            ascii((title_of(pdf, source), [*outline_of(pdf)], pages.has_scripts_or_xfa(pdf))).encode()
        )
        files = [_digest_of(raw.FPDFDoc_GetAttachment(pdf, n), pdf) for n in range(pdf.count_attachments())]
        for index in range(len(pdf)):
            if time.thread_time() > deadline or not budget.begin_step():
                raise Undecodable("its copy takes too long to compare with it")
            with closing(pdf[index]) as page:
                for piece in _shown_on(page, source, budget):
                    digest.update(piece)
                files += [
                    _digest_of(raw.FPDFAnnot_GetFileAttachment(annotation), pdf)
                    for annotation in annotations_of(page)
                    if raw.FPDFAnnot_GetSubtype(annotation) == raw.FPDF_ANNOT_FILEATTACHMENT
                ]
    return Appearance(digest.digest(), files)


def _shown_on(page: pdfium.PdfPage, source: Source, budget: MemberBudget) -> Iterator[bytes]:
    comments = [(raw.FPDFAnnot_GetSubtype(each), texts_of(each)) for each in annotations_of(page)]
    with closing(page.get_textpage()) as text:
        yield ascii((page.get_size(), text.get_text_range(), comments)).encode()
    # A page with a larger picture was not judged, and has held the file.
    if (pixels := pages.largest_image(page)) <= source.limits.max_image_pixels:
        budget.reserve_memory(pixels * pages.BYTES_PER_PIXEL)
        with closing(page.render(scale=_LONGEST_SIDE / max(*page.get_size(), 1))) as bitmap:
            yield bitmap.to_pil().tobytes()


def _digest_of(handle: Any, pdf: pdfium.PdfDocument) -> bytes:
    try:
        return hashlib.sha256(pdfium.PdfAttachment(handle, pdf).get_data()).digest() if handle else b""
    except pdfium.PdfiumError:
        return b""
