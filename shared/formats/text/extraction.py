"""Turns plain text, HTML and XML into passages, and the files that they embed into members."""

from shared.formats.members.collector import ViewCollector
from shared.formats.model import OPAQUE_TYPE, Coverage, Extraction, Rendition, Source
from shared.formats.text import HTML, TEXT, as_text, longest_text, passages
from shared.formats.text.embedded import EmbeddedFiles, without_base64
from shared.formats.text.html import read_html
from shared.formats.text.xml import XmlReader

# Markup is held as bytes, as text of up to four bytes a character, and as the parser's pieces.
_MEMORY_FOR_EACH_BYTE_OF_MARKUP = 16


def extract_text(source: Source) -> Extraction:
    collector, content = ViewCollector(source), source.content
    text = EmbeddedFiles(collector).take_from(as_text(content) if source.file_type == TEXT else "")
    collector.add_text(text)
    if len(content) < source.size:
        collector.leave_out(max(1, len(passages(text)) * (source.size - len(content)) // len(content)))
    view_set = collector.view_set(Coverage.PARTLY_CHECKED)
    if not view_set.views and not text.strip():
        return Extraction.without_views(Coverage.UNSCANNABLE)
    return Extraction(view_set, lambda: Rendition(None, TEXT.content_type, None))


def extract_markup(source: Source) -> Extraction:
    """Judge both the text that a browser shows and the source that an editor shows."""
    collector = ViewCollector(source)
    embedded = EmbeddedFiles(collector)
    with collector.budget.holding_memory(len(source.content) * _MEMORY_FOR_EACH_BYTE_OF_MARKUP):
        text = as_text(source.content)
        markup, longest = without_base64(text), longest_text(source.limits)
        if len(markup) > longest:
            # It cannot be judged in full, so the rest is not worth parsing.
            text = text[:longest]
        # XML that is not well formed is read as a browser would read it in a file named .html.
        if source.file_type == HTML or not XmlReader(collector, embedded).read([text]):
            read_html(text, collector, embedded)
        collector.add_text(markup)
    if not text or len(source.content) < source.size:
        collector.leave_out()
    return Extraction(collector.view_set(Coverage.UNSCANNABLE), lambda: Rendition(None, OPAQUE_TYPE, None))
