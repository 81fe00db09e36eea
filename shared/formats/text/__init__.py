"""Text, Markdown, CSV, JSON, logs, source code, HTML, XML, e-mails, vCards and notebooks.

The text and any embedded files are judged, and it is served as a download. The lower limit is for HTML, XML
and texts that embed files.
"""

import codecs
import re
import unicodedata
from dataclasses import replace

import chardet

from shared.formats.members.budget import is_long_work
from shared.formats.model import MAX_INSPECTED_BYTES, MIB, FileType, Format, Limits, View
from shared.formats.signatures import Signatures
from shared.formats.text.noise import has_one_script, has_plain_words, is_noise, is_odd

PASSAGE_LENGTH = 10_000  # Content Safety's limit, in code points.
PASSAGE_OVERLAP = 500  # A few sentences, so that one cut by a boundary is whole in the next passage.
# Markup is parsed in memory. Only embedded pictures can make it this long and leave it few enough views.
MAX_MARKUP_BYTES = 32 * MIB
# A longer text is read piece by piece, unless it embeds files.
PIECE_BYTES = 4 * MIB
# A file is held as bytes, as text of up to four bytes a character, and as a parser's pieces.
MEMORY_FOR_EACH_BYTE = 16

TEXT = FileType("text/plain", "", "text")
HTML = FileType("text/html", ".html", "text")
XML = FileType("application/xml", "", "text")

_PROLOGUE = rb"(?>\s|<!--.*?-->|<\?.*?\?>)*+"
# Markdown may open with a comment, <div>, <p> or <img>, so only tags that open a whole page count.
_MARKUP = Signatures(
    (_PROLOGUE + rb"<(?:!doctype\s+html|html|head|body|title|meta|script|iframe|frameset)[\s>/]", HTML),
    (rb"\s*<\?xml\s|" + _PROLOGUE + rb"<(?:!doctype|(?:\w+:)?svg)[\s>/]", XML),
    flags=re.IGNORECASE,
)
# These are written as text, but show much more than it.
_NOT_TEXT = Signatures(
    (rb"%!PS", FileType("application/postscript", "", "other")),
    flags=re.IGNORECASE,
)
# An e-mail opens with headers, of which one is sure to be among these. A mailbox has a line before them.
MAIL_START = re.compile(
    r"(?:From .*\n)?(?:[!-9;-~]++:.*+\n(?:[ \t].*+\n)*+)*?(?:From|Received|MIME-Version|Content-Type):",
    re.IGNORECASE,
)
_CARD_OR_NOTEBOOK = re.compile(r'BEGIN:V(?:CARD|CALENDAR)|\{\s*"(?:cells|nbformat)"', re.IGNORECASE)
_LONGEST_CHARACTER_BYTES = 4
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_CONTROL_BYTES = bytes([*range(0x01, 0x09), *range(0x0E, 0x20)])
_RUN_OF_NULS = re.compile(rb"\0{8,}")

# NUL, and the control codes that neither IRC nor a terminal uses for styling. A log has a few runs of them,
# far apart. Binary data has one in every 25 bytes.
_STRAY = r"\x00\x05\x06\x10\x12-\x15\x17-\x19"
_STRAY_RUN = re.compile(f"[{_STRAY}]+")
_CLOSE_STRAY_RUNS = re.compile(f"[{_STRAY}](?:[^{_STRAY}]{{1,48}}+[{_STRAY}]++){{5}}")
_LEAST_TEXT_FOR_A_STRAY_RUN = 16
LEAST_TEXT_FOR_A_BROKEN_CHARACTER = 100
# chardet gives a short note 0.03 to 0.5. It gives most random bytes less, and a few up to 0.1.
_SHORT_BYTES, _LEAST_FIT, _SURE_FIT = 48, 0.03, 0.1
_CONTROL_CODE = re.compile(r"[\x00-\x08\x0e-\x1f]")
# Signs, and the characters of three bytes or more in UTF-8, apart from those for private use.
_NEVER_ODD = re.compile(r"[^\w\0-\x7f\ue000-\uf8fe]|[^\0-\u07ff\ue000-\uf8fe]")
_ASCII_AND_NULS = re.compile(rb"[\0\s -~]*")

_STYLING = re.compile(
    r"\x1b\[[0-9;?]*+[A-Za-z]|\x1b[()][0B]"  # A terminal's colours and movements.
    r"|\x03\d\d?(?:,\d\d?)?|\x04[0-9A-Fa-f]{6}"  # IRC's colours.
)
# What splits a word only for a machine: that, other codes, soft hyphens and zero-width spaces.
_INVISIBLE = re.compile(_STYLING.pattern + r"|[\x00-\x08\x0e-\x1b\x1d-\x1f\xad\u200b\u2060\ufeff]")
# Normalising sorts each run of combining marks, in quadratic time. No language needs more than 30 in a row
# (Unicode's Stream-Safe Text Format). `re` has no class for marks, so this matches symbols too.
_RUN_OF_MARKS = re.compile(r"([^\w\s\0-\x7f]{30})")


def recognise_markup(head: bytes) -> FileType | None:
    return _MARKUP.match(as_text(head).encode()) if b"<" in head else None


def recognise_text_with_files(head: bytes) -> FileType | None:
    """Recognise an e-mail, a vCard or a notebook, whose files need more room than a note does."""
    start = head.removeprefix(codecs.BOM_UTF8).decode("latin-1")
    return recognise(head) if MAIL_START.match(start) or _CARD_OR_NOTEBOOK.match(start) else None


def recognise(head: bytes) -> FileType | None:
    text = as_text(head)
    return (_NOT_TEXT.match(text.encode()) or TEXT) if text else None


def longest_text(limits: Limits) -> int:
    """Return how many bytes or characters are sure to fill every view, and so are worth reading."""
    return (limits.max_total_views + 1) * PASSAGE_LENGTH * _LONGEST_CHARACTER_BYTES


def encoding_of(content: bytes) -> str:
    return _detected(content)[0]


def _detected(content: bytes) -> tuple[str, float]:
    """Return the likeliest encoding, and how well the text then fits a language."""
    # chardet names no encoding for bytes with many control codes, so it is not shown those of a log. Where
    # NULs are scattered, as in UTF-16, such bytes are halves of characters and must stay.
    log = _RUN_OF_NULS.sub(b"", content).translate(None, _CONTROL_BYTES)
    sample = content if b"\0" in log or log.startswith(_BYTE_ORDER_MARKS) else log
    found = chardet.detect(sample, max_bytes=len(sample) + 1, encoding_era=chardet.EncodingEra.MODERN_WEB)
    # It names none for a note that starts like a signature, such as "GIF89a".
    return found["encoding"] or "utf-8", found["confidence"]


def as_text(content: bytes) -> str:
    """Decode text, which may end in half a character. Return "" if the bytes are not text."""
    encoding, confidence = _detected(content)
    codec = codecs.lookup(encoding)
    text = codec.incrementaldecoder("replace").decode(content)
    broken = len(text) - len(codec.incrementaldecoder("ignore").decode(content)) if "\ufffd" in text else 0
    if broken * LEAST_TEXT_FOR_A_BROKEN_CHARACTER > len(text) or is_binary(text):
        return ""
    return text if text.isascii() or _is_writing(text, content, codec.name, confidence) else ""


def _is_writing(text: str, content: bytes, encoding: str, fit: float) -> bool:
    """The fewer the bytes, and the more an encoding accepts, the more the text must look like writing."""
    is_short = len(content) < _SHORT_BYTES
    gaps = text.count(" ") + text.count("\n")
    if encoding == "utf-8" or content.startswith(_BYTE_ORDER_MARKS):
        return not is_short or gaps > 1 or not is_noise(_NEVER_ODD.sub(" ", _STYLING.sub("", text)))
    if is_noise(_STRAY_RUN.sub("\0", text)):
        return False
    if encoding.startswith("utf"):
        # Nearly any two bytes are a character of UTF-16, and any two letters of ASCII are a Chinese one.
        is_one_line = gaps == 1 and has_one_script(text) and not is_odd(text)
        return gaps > 1 or (is_one_line and not _ASCII_AND_NULS.fullmatch(content))
    if not is_short or fit > _SURE_FIT:
        return True
    return (fit >= _LEAST_FIT and not is_odd(text)) or (gaps > 1 and has_plain_words(text))


def is_binary(text: str) -> bool:
    if _CLOSE_STRAY_RUNS.search(text):
        return True
    rest, stray_runs = _STRAY_RUN.subn("", text)
    rest, codes = _CONTROL_CODE.subn("", rest)
    return len(rest) < stray_runs * _LEAST_TEXT_FOR_A_STRAY_RUN + codes


def without_invisibles(text: str) -> str:
    return _INVISIBLE.sub("", text)


def normalised(text: str) -> str:
    """Normalise white space and accents, so that the way a text was saved cannot change its verdict."""
    text = "\n".join(" ".join(line.split()) for line in text.splitlines())
    runs = [text] if text.isascii() else _RUN_OF_MARKS.split(text)
    return "".join(unicodedata.normalize("NFC", run) for run in runs).strip()


def passages(text: str) -> list[View]:
    """Split text into overlapping passages."""
    text = normalised(without_invisibles(text))
    starts = range(0, max(len(text) - PASSAGE_OVERLAP, 1), PASSAGE_LENGTH - PASSAGE_OVERLAP)
    pieces = filter(str.strip, (text[start : start + PASSAGE_LENGTH] for start in starts))
    return [View(f"passage {number}", piece) for number, piece in enumerate(pieces, 1)]


_CLEANER = f"{__name__}.cleaning:clean"
MARKUP_FORMAT = Format(
    recognise_markup,
    lambda size, _: min(size, MAX_MARKUP_BYTES),
    f"{__name__}.extraction:extract_markup",
    is_streamed=True,
    is_heavy=is_long_work,
    cleaner=_CLEANER,
)
# It is not streamed, so that a note never waits for room on the disk.
FORMAT = Format(
    recognise,
    lambda size, _: size if size <= MAX_INSPECTED_BYTES else PIECE_BYTES,
    f"{__name__}.extraction:extract_text",
    is_heavy=lambda size: size > PIECE_BYTES,
    cleaner=_CLEANER,
)
WITH_FILES_FORMAT = replace(MARKUP_FORMAT, recognise=recognise_text_with_files, extractor=FORMAT.extractor)
TEXT_FORMATS = (MARKUP_FORMAT, WITH_FILES_FORMAT, FORMAT)
