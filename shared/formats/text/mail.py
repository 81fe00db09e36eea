"""Finds the encoded parts of a saved e-mail, a mailbox or a web archive.

The `email` package does not tell where a part lies, which a copy that changes no other byte must know.
"""

import binascii
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from email.errors import HeaderParseError
from email.header import decode_header, make_header
from email.parser import HeaderParser
from functools import partial

from shared.formats.text import MAIL_START
from shared.formats.text.encoded import EncodedFile, base64_file

_HEADERS = re.compile(r"^(?:[!-9;-~]++:.*+\n(?:[ \t].*+\n)*+)++", re.MULTILINE)
_BLANK_LINE = re.compile(r"\r?\n")
_POSSIBLE_END = re.compile(r"\r?\n(?:--(.*)|From \S+ +\w{3} \w{3} )")
_UP_TO_PADDING = re.compile(r"[^=]*+=?\s?=?")
_ENCODED_WORDS = re.compile(r"(?:=\?[\w*-]{1,40}\?[BbQq]\?[^?\s]{0,998}\?=\s*){1,50}")


def mail_parts(text: str) -> Iterator[EncodedFile]:
    """Yield each body and attachment that is in base64 or quoted-printable."""
    if not MAIL_START.match(text):
        return
    boundaries: set[str] = set()
    position = 0
    while block := _HEADERS.search(text, position):
        position = block.end()
        if "content-t" not in block[0].lower() or not (blank := _BLANK_LINE.match(text, position)):
            continue
        headers = HeaderParser().parsestr(block[0])
        if boundary := headers.get_boundary():
            boundaries |= {boundary, f"{boundary}--"}
        encoding = str(headers.get("Content-Transfer-Encoding", "")).strip().lower()
        # No reader is shown a signature's bytes, and a multipart body is read part by part.
        if boundary or headers.get_content_subtype().endswith("pkcs7-signature"):
            continue
        if encoding.startswith(("base64", "quoted-printable")):
            start, position = blank.end(), _end_of_part(text, blank.end(), boundaries)
            if encoding.startswith("base64"):
                digits = _UP_TO_PADDING.match(text, start, position)
                part = base64_file(text, start, start + len(digits[0].rstrip() if digits else ""))
            else:
                content = binascii.a2b_qp(text[start:position].encode(errors="replace"))
                part = EncodedFile(start, position, content, partial(_as_quoted_printable, blank[0]))
            yield replace(part, charset=headers.get_content_charset())


def with_readable_headers(text: str) -> str:
    """Decode the subject and the names of an e-mail."""

    def decoded(words: re.Match[str]) -> str:
        with suppress(HeaderParseError, LookupError, ValueError):
            return f"{make_header(decode_header(words[0]))}\n"
        return words[0]

    return _ENCODED_WORDS.sub(decoded, text) if MAIL_START.match(text) else text


def _end_of_part(text: str, start: int, boundaries: set[str]) -> int:
    for line in _POSSIBLE_END.finditer(text, start - 1):
        if line[1] is None or line[1].rstrip() in boundaries:
            return max(start, line.start())
    return len(text)


def _as_quoted_printable(line_end: str, content: bytes) -> str:
    # A hyphen at the start of a line could be taken for a boundary.
    encoded = binascii.b2a_qp(content, istext=False).decode().replace("\r\n", "\n")
    return encoded.replace("\n-", "\n=2D").replace("\n", line_end)
