"""Turns plain text, HTML and XML into passages, and the files that they embed into members."""

from shared.formats.members.collector import ViewCollector
from shared.formats.model import OPAQUE_TYPE, Coverage, Extraction, Rendition, Source
from shared.formats.text import HTML, MEMORY_FOR_EACH_BYTE, TEXT, as_text, longest_text, passages
from shared.formats.text.embedded import EmbeddedFiles, files_in_text, without_base64
from shared.formats.text.encoded import bare_files
from shared.formats.text.html import read_html
from shared.formats.text.mail import with_readable_headers
from shared.formats.text.xml import XmlReader

_NOT_TEXT = "it starts as text, and goes on as binary data"


def extract_text(source: Source) -> Extraction:
    if source.file_type != TEXT:
        return Extraction.without_views(
            Coverage.UNSCANNABLE, cause="it is RTF or PostScript, which is not drawn"
        )
    collector, content = ViewCollector(source), source.content
    collector.is_rewritten = True
    with collector.budget.holding_memory(len(content) * MEMORY_FOR_EACH_BYTE):
        whole = as_text(content)
        text = with_readable_headers(EmbeddedFiles(collector).take(files_in_text(whole), whole))
        collector.add_text(text)
    if len(content) < source.size:
        views = max(1, len(passages(text)) * (source.size - len(content)) // len(content))
        collector.leave_out(views, _too_long(source))
    view_set = collector.view_set(Coverage.PARTLY_CHECKED)
    if not view_set.views and not text.strip():
        cause = "it holds nothing but white space" if whole else _NOT_TEXT
        return Extraction.without_views(Coverage.UNSCANNABLE, cause=cause)
    return Extraction(view_set, lambda: Rendition(None, TEXT.content_type, None))


def extract_markup(source: Source) -> Extraction:
    """Judge both the text that a browser shows and the source that an editor shows."""
    collector = ViewCollector(source)
    collector.is_rewritten = True
    embedded = EmbeddedFiles(collector)
    with collector.budget.holding_memory(len(source.content) * MEMORY_FOR_EACH_BYTE):
        text = as_text(source.content)
        markup, longest = without_base64(text), longest_text(source.limits)
        if len(markup) > longest:
            # It cannot be judged in full, so the rest is not worth parsing.
            text = text[:longest]
        # XML that is not well formed is read as a browser would read it in a file named .html.
        if source.file_type == HTML or not XmlReader(collector, embedded).read([text]):
            read_html(text, collector, embedded)
        for file in bare_files(text, is_markup=True):
            embedded.add(file.content)
        collector.add_text(markup)
    if not text or len(source.content) < source.size:
        collector.leave_out(cause=_too_long(source) if text else _NOT_TEXT)
    return Extraction(collector.view_set(Coverage.UNSCANNABLE), lambda: Rendition(None, OPAQUE_TYPE, None))


def _too_long(source: Source) -> str:
    return f"it is longer than the {len(source.content):,} bytes that are read of such a text"
