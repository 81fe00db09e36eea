"""Reads a long table or log piece by piece, so that it is never in memory as a whole."""

import string
from collections.abc import Iterator
from functools import partial
from io import TextIOWrapper

from shared.formats.model import HEAD_BYTES, MIB, Source
from shared.formats.text import PIECE_BYTES, TEXT, encoding_of, recognise_text_with_files
from shared.formats.text.embedded import files_in_text

# Enough for the start of an embedded file, by which it is recognised, to be whole in one piece.
_OVERLAP = 2 * HEAD_BYTES
_OF_A_WORD, _LONGEST_WORD = string.ascii_letters + string.digits, 100


def is_read_in_pieces(source: Source) -> bool:
    """Tell whether a text is long and embeds no file, which could span several pieces."""
    if source.size <= PIECE_BYTES or source.file_type != TEXT:
        return False
    with source.open() as file:
        if recognise_text_with_files(file.read(HEAD_BYTES)):
            return False
    return not any(map(files_in_text, pieces_of(source)))


def pieces_of(source: Source) -> Iterator[str]:
    """Yield overlapping pieces of a text."""
    with source.open() as file:
        # ASCII is the same in nearly every encoding, so it says nothing about the rest.
        blocks = iter(partial(file.read, MIB), b"")
        sample = next((block for block in blocks if b"\0" in block or not block.isascii()), b"")
        file.seek(0)
        text, overlap = TextIOWrapper(file, encoding_of(sample), "replace", newline=""), ""
        while len(more := text.read(MIB)) == MIB:
            # A part of a word could be a listed word. The neighbouring piece has all of it.
            yield overlap + more[:-_LONGEST_WORD] + more[-_LONGEST_WORD:].rstrip(_OF_A_WORD)
            overlap = more[-_OVERLAP:][:_LONGEST_WORD].lstrip(_OF_A_WORD) + more[_LONGEST_WORD - _OVERLAP :]
        yield overlap + more
