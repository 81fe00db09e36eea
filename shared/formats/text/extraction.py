"""Turns plain text, HTML and XML into passages, and the files that they embed into members."""

from shared.formats.members.collector import ViewCollector
from shared.formats.model import MAX_INSPECTED_BYTES, OPAQUE_TYPE, Coverage, Extraction, Rendition, Source
from shared.formats.text import (
    HTML,
    LEAST_TEXT_FOR_A_BROKEN_CHARACTER,
    MAX_MARKUP_BYTES,
    MEMORY_FOR_EACH_BYTE,
    PIECE_BYTES,
    TEXT,
    as_text,
    is_binary,
    longest_text,
)
from shared.formats.text.embedded import EmbeddedFiles, files_in_text, without_base64
from shared.formats.text.encoded import bare_files
from shared.formats.text.html import read_html
from shared.formats.text.long_text import is_read_in_pieces, pieces_of
from shared.formats.text.mail import with_readable_headers
from shared.formats.text.xml import XmlReader

# Parsing more takes too long for a page that is unlikely to fit the limit of views.
_LONGEST_MARKUP = 4_000_000
_NOT_TEXT = "it starts as text, and goes on as binary data"


def extract_text(source: Source) -> Extraction:
    if source.file_type != TEXT:
        return Extraction.without_views(Coverage.UNSCANNABLE, cause="it is PostScript, which is not drawn")
    collector = ViewCollector(source)
    collector.is_rewritten = True
    if is_read_in_pieces(source):
        _read_in_pieces(source, collector)
    elif cause := _read_whole(source, collector):
        return Extraction.without_views(Coverage.UNSCANNABLE, cause=cause)
    return Extraction(
        collector.view_set(Coverage.PARTLY_CHECKED), lambda: Rendition(None, TEXT.content_type, None)
    )


def _read_whole(source: Source, collector: ViewCollector) -> str | None:
    """Add a text and the files that it embeds. Return why there is nothing to judge, if so."""
    with collector.budget.holding_memory(min(source.size, MAX_MARKUP_BYTES) * MEMORY_FOR_EACH_BYTE):
        with source.open() as file:
            whole = as_text(content := file.read(MAX_MARKUP_BYTES))
        text = with_readable_headers(EmbeddedFiles(collector).take(files_in_text(whole), whole))
        collector.add_text(text)
    if len(content) < source.size:
        collector.leave_out(1, _too_long(len(content)))
    if not whole:
        return _NOT_TEXT
    return None if whole.strip() else "it holds nothing but white space"


def _read_in_pieces(source: Source, collector: ViewCollector) -> None:
    with collector.budget.holding_memory(PIECE_BYTES * MEMORY_FOR_EACH_BYTE):
        for piece in pieces_of(source):
            if is_binary(piece) or piece.count("\ufffd") * LEAST_TEXT_FOR_A_BROKEN_CHARACTER > len(piece):
                collector.leave_out(1, _NOT_TEXT)
                return
            collector.add_text(piece)
    if source.size > MAX_INSPECTED_BYTES:
        collector.leave_out(1, _too_long(MAX_INSPECTED_BYTES))


def extract_markup(source: Source) -> Extraction:
    """Judge both the text that a browser shows and the source that an editor shows."""
    collector = ViewCollector(source)
    collector.is_rewritten = True
    embedded = EmbeddedFiles(collector)
    with collector.budget.holding_memory(len(source.content) * MEMORY_FOR_EACH_BYTE):
        text = as_text(source.content)
        markup, longest = without_base64(text), max(longest_text(source.limits), _LONGEST_MARKUP)
        if len(markup) > longest:
            collector.leave_out(cause=f"it has over {longest:,} characters of markup")
            text = text[:longest]
        # XML that is not well formed is read as a browser would read it in a file named .html.
        if source.file_type == HTML or not XmlReader(collector, embedded).read([text]):
            read_html(text, collector, embedded)
        for file in bare_files(text, is_markup=True):
            embedded.add(file.content)
        collector.add_text(markup)
    if not text or len(source.content) < source.size:
        collector.leave_out(cause=_too_long(len(source.content)) if text else _NOT_TEXT)
    return Extraction(collector.view_set(Coverage.UNSCANNABLE), lambda: Rendition(None, OPAQUE_TYPE, None))


def _too_long(bytes_read: int) -> str:
    return f"it is longer than the {bytes_read:,} bytes that are read of such a text"
