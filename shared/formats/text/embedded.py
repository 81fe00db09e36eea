"""Hands over, as members, the files that a text carries inside itself."""

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import unquote_to_bytes

from shared.formats.members.collector import ViewCollector
from shared.formats.members.unseen import is_font
from shared.formats.text.encoded import (
    SHORTEST_FILE,
    EncodedFile,
    bare_files,
    base64_addresses,
    decode_base64,
    has_signature,
    notebook_drawings,
    without_overlaps,
)
from shared.formats.text.mail import mail_parts

# Without base64, an address ends only with the attribute, or with the quotes of the style sheet's `url()`.
_PLAIN_ADDRESS = re.compile(
    r"""(?:^\s*|url\(\s*(?:(")|(')|()))data:(?![^,]{0,200}base64)[^,]{0,200},"""
    r"""((?(1)[^"]*|(?(2)[^']*|(?(3)[^)]*|.*))))""",
    re.IGNORECASE | re.DOTALL,
)
# Writers break base64 into lines of 60 characters or more, and may escape some of them.
_ENCODED_RUN = re.compile(r"(?<![A-Za-z0-9+/%&#;])[A-Za-z0-9+/%&#;]{60,}\s*")


def without_base64(text: str) -> str:
    """Drop long runs of base64, which would cost many passages and say nothing."""
    return _ENCODED_RUN.sub(" ", text)


def files_in_text(text: str) -> list[EncodedFile]:
    return without_overlaps(
        mail_parts(text), base64_addresses(text), bare_files(text), notebook_drawings(text)
    )


class EmbeddedFiles:
    def __init__(self, collector: ViewCollector) -> None:
        self._collector = collector
        self._digests: set[bytes] = set()

    def take(self, files: Iterable[EncodedFile], text: str) -> str:
        """Add these files of a text, and return the text without them."""
        pieces, position = [], 0
        for file in files:
            self._add(_as_declared(file))
            pieces.append(text[position : file.start])
            # Words in the file's place look like base64 too, and an editor shows them.
            if not file.charset:
                pieces.append(without_base64(text[file.start : file.end]))
            position = file.end
        return "".join([*pieces, text[position:]])

    def take_from(self, text: str) -> str:
        """Add the file in each base64 `data:` address, and return the text without them."""
        return self.take(base64_addresses(text), text)

    def take_from_attribute(self, value: str) -> str:
        """Do the same for an attribute or a style sheet, where an address need not be in base64."""
        for address in _PLAIN_ADDRESS.finditer(value):
            self.add(unquote_to_bytes(address[4]))
        return self.take_from(f'"{value}"')[1:-1]

    def add_base64(self, text: str) -> None:
        self.add(decode_base64(text))

    def add(self, content: bytes) -> None:
        if len(content) >= SHORTEST_FILE:
            self._add(content)

    def _add(self, content: bytes) -> None:
        if (digest := hashlib.sha256(content).digest()) in self._digests:
            return
        self._digests.add(digest)
        member = self._collector.open_member(f"embedded file {len(self._digests)}", len(content), [content])
        if member and not is_font(member):
            self._collector.add_member(member)


def _as_declared(file: EncodedFile) -> bytes:
    """Return a file's bytes. An e-mail's text is read in the encoding that a mail reader would use."""
    if file.charset and not has_signature(file.content):
        with suppress(LookupError, ValueError):
            return file.content.decode(file.charset).encode()
    return file.content
