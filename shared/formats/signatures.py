"""Matches a file's first bytes against a table of patterns."""

import re

from shared.formats.model import FileType

# The control characters that text does not hold. Logs and exports do use the others: bell, escape, Ctrl-Z...
BINARY_CHARACTER = re.compile(r"[\x00-\x06\x0e-\x19]")


class Signatures:
    def __init__(self, *rows: tuple[bytes, FileType], flags: int = 0) -> None:
        self._rows = [(re.compile(pattern, re.DOTALL | flags), file_type) for pattern, file_type in rows]

    def match(self, head: bytes) -> FileType | None:
        return next((file_type for pattern, file_type in self._rows if pattern.match(head)), None)

    def match_binary(self, head: bytes) -> FileType | None:
        """Match only among binary bytes, since a note may well start with "BM" or "GIF89a"."""
        return self.match(head) if BINARY_CHARACTER.search(head.decode("latin-1")) else None
