"""Finds the files that a text carries inside itself, and hands them over as members."""

import binascii
import re
from urllib.parse import unquote_to_bytes

from shared.formats.members.collector import ViewCollector
from shared.formats.members.unseen import is_font

# Anything shorter is a placeholder or an example, and too short for a picture of anything.
_SHORTEST_FILE = 48
_BASE64_ADDRESS = re.compile(r"data:[^,<>]{0,200};\s*base64\s*,([A-Za-z0-9+/%\s]*+)", re.IGNORECASE)
# Without base64, an address ends only with the attribute, or with the quotes of the style sheet's `url()`.
_PLAIN_ADDRESS = re.compile(
    r"""(?:^\s*|url\(\s*(?:(")|(')|()))data:(?![^,]{0,200}base64)[^,]{0,200},"""
    r"""((?(1)[^"]*|(?(2)[^']*|(?(3)[^)]*|.*))))""",
    re.IGNORECASE | re.DOTALL,
)
_NOT_A_DIGIT = re.compile(rb"[^A-Za-z0-9+/]")
# Writers break base64 into lines of 60 characters or more, and may escape some of them.
_ENCODED_RUN = re.compile(r"(?<![A-Za-z0-9+/%&#;])[A-Za-z0-9+/%&#;]{60,}\s*")


def without_base64(text: str) -> str:
    """Drop long runs of base64, which would cost many passages and say nothing."""
    return _ENCODED_RUN.sub(" ", text)


class EmbeddedFiles:
    def __init__(self, collector: ViewCollector) -> None:
        self._collector = collector
        self._count = 0

    def take_from(self, text: str) -> str:
        """Add the file in each base64 `data:` address, and return the text without them."""

        def take(address: re.Match[str]) -> str:
            self.add_base64(address[1])
            # Words after the address look like base64 too, and must stay in the text.
            return address[0].removesuffix(address[1]) + without_base64(address[1])

        return _BASE64_ADDRESS.sub(take, text)

    def take_from_attribute(self, value: str) -> str:
        """Do the same for an attribute or a style sheet, where an address need not be in base64."""
        for address in _PLAIN_ADDRESS.finditer(value):
            self.add(unquote_to_bytes(address[4]))
        return self.take_from(value)

    def add_base64(self, text: str) -> None:
        digits = _NOT_A_DIGIT.sub(b"", unquote_to_bytes(text))
        # Browsers ask for no padding. One digit on its own holds no byte.
        self.add(binascii.a2b_base64((digits[:-1] if len(digits) % 4 == 1 else digits) + b"=="))

    def add(self, content: bytes) -> None:
        if len(content) < _SHORTEST_FILE:
            return
        self._count += 1
        member = self._collector.open_member(f"embedded file {self._count}", len(content), [content])
        if member and not is_font(member):
            self._collector.add_member(member)
