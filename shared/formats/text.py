"""Text, Markdown and CSV, which are judged in overlapping passages and served unchanged."""

import re
import unicodedata

import chardet

from shared.formats.model import (
    Coverage,
    Extraction,
    FileType,
    Format,
    Limits,
    Rendition,
    Source,
    View,
    ViewSet,
)
from shared.formats.signatures import BINARY_CHARACTER, Signatures

PASSAGE_LENGTH = 10_000  # Content Safety's limit, in code points.
PASSAGE_OVERLAP = 500  # A few sentences, so that one cut by a boundary is whole in the next passage.

TEXT = FileType("text/plain", "", "text")
# Markup shows more than its text, so it is recognised here and then left unjudged.
HTML = FileType("text/html", ".html", "other")
XML = FileType("application/xml", "", "other")

_PROLOGUE = rb"(?>\s|<!--.*?-->|<\?.*?\?>)*+"
# Markdown may open with a comment, <div>, <p> or <img>, so only tags that open a whole page count.
_MARKUP = Signatures(
    (_PROLOGUE + rb"<(?:!doctype\s+svg|(?:\w+:)?svg)[\s>/]", FileType("image/svg+xml", ".svg", "other")),
    (_PROLOGUE + rb"<(?:!doctype\s+html|html|head|body|title|meta|script|iframe|frameset)[\s>/]", HTML),
    (rb"\s*<\?xml\s", XML),
    (rb"\{\\rtf", FileType("application/rtf", "", "other")),
    (rb"%!PS", FileType("application/postscript", "", "other")),
    flags=re.IGNORECASE,
)
_LONGEST_CHARACTER_BYTES = 4
# Left open, the choice takes in DOS code pages, and escape schemes that would change what plain ASCII says.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "cp932", "cp949", "cp1251", "cp1252"),
)
# Soft hyphens, zero-width spaces and a terminal's colour codes, which split a word only for a machine.
_INVISIBLE = re.compile(r"[\xad\u200b\u2060\ufeff]|\x1b\[[0-9;]*m")
# Normalising sorts each run of combining marks, in quadratic time. No language needs more than 30 in a row
# (Unicode's Stream-Safe Text Format). `re` has no class for marks, so this matches symbols too.
_RUN_OF_MARKS = re.compile(r"([^\w\s\0-\x7f]{30})")


def recognise(head: bytes) -> FileType | None:
    text = as_text(head)
    return (_MARKUP.match(text.encode()) or TEXT) if text else None


def bytes_needed(size: int, limits: Limits) -> int:
    return min(size, (limits.max_document_views + 1) * PASSAGE_LENGTH * _LONGEST_CHARACTER_BYTES)


def extract(source: Source) -> Extraction:
    content, max_views = source.content, source.limits.max_document_views
    views = passages(as_text(content)) if source.file_type == TEXT else []
    if not views:
        return Extraction.without_views(Coverage.UNSCANNABLE)
    is_whole = len(content) >= source.size
    total = len(views) if is_whole else max(len(views) * source.size // len(content), max_views + 1)
    coverage = Coverage.COMPLETE if total <= max_views else Coverage.PARTLY_CHECKED
    return Extraction(
        ViewSet(views[:max_views], total, coverage), lambda: Rendition(None, "text/plain", None)
    )


def as_text(content: bytes) -> str:
    """Decode text, which may end in half a character. Return "" if the bytes are not text."""
    encoding = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)["encoding"]
    text = content.decode(encoding or "utf-8", "replace")
    return "" if BINARY_CHARACTER.search(text) else text


def passages(text: str) -> list[View]:
    """Split text into overlapping passages.

    White space and accents are normalised first, so that the way a text was saved cannot change its verdict.
    """
    lines = (" ".join(line.split()) for line in _INVISIBLE.sub("", text).splitlines())
    runs = _RUN_OF_MARKS.split("\n".join(lines))
    text = "".join(unicodedata.normalize("NFC", run) for run in runs).strip()
    starts = range(0, max(len(text) - PASSAGE_OVERLAP, 1), PASSAGE_LENGTH - PASSAGE_OVERLAP)
    pieces = filter(str.strip, (text[start : start + PASSAGE_LENGTH] for start in starts))
    return [View(f"passage {number}", piece) for number, piece in enumerate(pieces, 1)]


FORMAT = Format(recognise, bytes_needed, f"{__name__}:extract")
