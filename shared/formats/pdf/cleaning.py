"""Makes a PDF's clean copy with pikepdf, and has PDFium confirm that it shows what the original does."""

import hashlib
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pikepdf
import pypdfium2 as pdfium  # type: ignore[import-untyped]
from pikepdf import Dictionary, Name, Object, Stream

from shared.formats.cleaning import SIGNED, UNCHANGED
from shared.formats.members.cleaner import MemberCleaner
from shared.formats.model import Cleaned, Source, Undecodable
from shared.formats.pdf import layout, metadata
from shared.formats.pdf.appearance import appearance_of
from shared.formats.pdf.pages import MEMORY_FOR_EACH_BYTE
from shared.formats.pdf.pictures import strip_inline_pictures, strip_picture
from shared.formats.pdf.titles import title_of
from shared.formats.pdf.writing import write

_UNCOMPRESSED = 1  # The type of an entry in the index.
_COPIES_OF_AN_ATTACHMENT = 3  # qpdf's, Python's and the clean one.


def clean(source: Source) -> Cleaned:
    try:
        with closing(pdfium.PdfDocument(source.start)) as judged:
            title = title_of(judged, source)
    except pdfium.PdfiumError:
        # It is damaged or needs a password, which has held it already.
        return UNCHANGED
    members = MemberCleaner(source)
    members.budget.begin_step()
    try:
        with members.budget.holding_memory(source.size * MEMORY_FOR_EACH_BYTE):
            return _clean(source, title, members)
    except (pikepdf.PikepdfError, pdfium.PdfiumError, RuntimeError, ValueError) as error:
        raise Undecodable("it is too damaged to be written afresh without its metadata") from error


def _clean(source: Source, title: str, members: MemberCleaner) -> Cleaned:
    with source.open() as file, pikepdf.open(file, inherit_page_attributes=False) as pdf:  # type: ignore[arg-type]
        if layout.may_be_signed(source.start) and _is_signed(pdf):
            return SIGNED
        document, copy = _Document(pdf, members), None
        if document.clean(source, title):
            write(pdf, output := members.open_copy())
            copy = output.path
    if copy or document.attachments:
        _compare(source, copy, document.attachments, members)
    return members.result(copy)


def _is_signed(pdf: pikepdf.Pdf) -> bool:
    return any("/ByteRange" in each and "/Contents" in each for each in metadata.dictionaries(pdf, set()))


def _compare(
    source: Source, copy: Path | None, attachments: dict[bytes, bytes], members: MemberCleaner
) -> None:
    """Fail unless PDFium, which judged the original, sees in the copy just what it saw there."""
    judged = appearance_of(source, members.budget)
    if attachments.keys() - set(judged.attachments):
        raise Undecodable("it has an attached file that is not listed with the others, and was not judged")
    expected = replace(judged, attachments=[attachments.get(each, each) for each in judged.attachments])
    if copy and appearance_of(replace(source, start=copy), members.budget) != expected:
        raise Undecodable("it can be read in two ways, so its copy would not show what was judged")


class _Document:
    def __init__(self, pdf: pikepdf.Pdf, members: MemberCleaner) -> None:
        self.attachments: dict[bytes, bytes] = {}
        """The SHA-256 of each attached file, and that of its copy."""
        self._pdf, self._members = pdf, members
        self._cleaned_files: set[metadata.ObjectNumber] = set()

    def clean(self, source: Source, title: str) -> bool:
        """Clean the objects in memory. Return whether the file has anything that a fresh copy would lack."""
        pdf = self._pdf
        stored = {each.objgen for each in pdf.objects if metadata.is_content(each)}
        count = sum(entry.type == _UNCOMPRESSED for entry in pdf.get_xref_table().values())
        is_changed = bool(pdf.get_warnings()) or not layout.holds_only_objects(source.start, count)
        is_changed |= metadata.clean_trailer(pdf, title) | metadata.clean_attachment_keys(pdf)
        # A picture that was deleted from a page often stays among its resources.
        pdf.remove_unreferenced_resources()
        reached: set[metadata.ObjectNumber] = set()
        for dictionary in metadata.dictionaries(pdf, reached):
            keys = set(dictionary.keys())
            is_changed |= metadata.clean_dictionary(dictionary, keys)
            if "/EF" in keys:
                is_changed |= self._clean_attachment(dictionary)
            if isinstance(dictionary, Stream) and dictionary.objgen not in self._cleaned_files:
                is_changed |= strip_picture(dictionary, pdf)
            is_changed |= strip_inline_pictures(dictionary, keys, pdf)
        return is_changed or not stored <= reached

    def _clean_attachment(self, specification: Object) -> bool:
        name = str(specification.get("/UF") or specification.get("/F") or "attachment")
        streams = specification.EF.items() if isinstance(specification.EF, Dictionary) else ()
        changes = [self._clean_file(name, stream) for _, stream in streams if isinstance(stream, Stream)]
        return any(changes)

    def _clean_file(self, name: str, stream: Object) -> bool:
        if stream.objgen in self._cleaned_files:
            return False
        self._cleaned_files.add(stream.objgen)
        budget, content = self._members.budget, stream.read_bytes(pikepdf.StreamDecodeLevel.specialized)
        if not budget.take_bytes(len(content), "an attached file"):
            raise Undecodable(budget.stop_cause)
        with (
            budget.holding_memory(len(content) * _COPIES_OF_AN_ATTACHMENT),
            self._members.cleaned(name, len(content), [content]) as cleaned,
        ):
            copy = cleaned.content.read_bytes() if isinstance(cleaned.content, Path) else cleaned.content
        if content:
            self.attachments[hashlib.sha256(content).digest()] = hashlib.sha256(copy or content).digest()
        if copy:
            budget.hold_memory(len(copy))
            stream.write(copy)
            if "/DL" in stream:
                stream.DL = len(copy)
            if isinstance(parameters := stream.get("/Params"), Dictionary):
                parameters.Size = len(copy)
                if Name.CheckSum in parameters:
                    del parameters.CheckSum
        return bool(copy)
