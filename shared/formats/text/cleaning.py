"""Puts the clean copy of each file that a text embeds in that file's place. No other byte changes."""

import codecs
import html
from pathlib import Path

from shared.formats.cleaning import UNCHANGED
from shared.formats.members.cleaner import MemberCleaner
from shared.formats.members.member import Member
from shared.formats.members.unseen import is_font
from shared.formats.model import MAX_INSPECTED_BYTES, Cleaned, Source, Undecodable
from shared.formats.text import MAX_MARKUP_BYTES, MEMORY_FOR_EACH_BYTE, TEXT, as_text, encoding_of
from shared.formats.text.embedded import files_in_text
from shared.formats.text.encoded import (
    EncodedFile,
    bare_files,
    base64_addresses,
    plain_addresses,
    without_overlaps,
)
from shared.formats.text.html import IGNORED_IN_ADDRESSES
from shared.formats.text.long_text import is_read_in_pieces

_CANNOT_BE_REPLACED = "an embedded file has metadata, and is written in a way that cannot be replaced"


def clean(source: Source) -> Cleaned:
    if source.size <= MAX_INSPECTED_BYTES and is_read_in_pieces(source):
        return Cleaned()
    if source.size > MAX_MARKUP_BYTES:
        return UNCHANGED
    content, members = source.content, MemberCleaner(source)
    with members.budget.holding_memory(len(content) * MEMORY_FOR_EACH_BYTE):
        if not (text := as_text(content)):
            return UNCHANGED
        copies = _Copies(members)
        files = files_in_text(text) if source.file_type == TEXT else _files_in_markup(text)
        replacements = [(file, copies.of(file)) for file in files]
        if source.file_type != TEXT and any(map(copies.of, _disguised_files(text, files))):
            raise Undecodable(_CANNOT_BE_REPLACED)
        is_changed = any(copy for _, copy in replacements)
        return members.result(_replaced(content, text, replacements) if is_changed else None)


class _Copies:
    """Cleans each distinct file once."""

    def __init__(self, members: MemberCleaner) -> None:
        self._members = members
        self._copies: dict[bytes, bytes | None] = {}

    def of(self, file: EncodedFile) -> bytes | None:
        """Return a file's clean copy, or None if nothing is removed from it."""
        if file.content not in self._copies:
            self._copies[file.content] = self._clean(file.content)
        return self._copies[file.content]

    def _clean(self, content: bytes) -> bytes | None:
        name = f"embedded file {len(self._copies) + 1}"
        if is_font(Member(name, len(content), [content])):
            return None
        with self._members.cleaned(name, len(content), [content]) as cleaned:
            return cleaned.content.read_bytes() if isinstance(cleaned.content, Path) else cleaned.content


def _files_in_markup(text: str) -> list[EncodedFile]:
    return without_overlaps(base64_addresses(text), plain_addresses(text), bare_files(text, is_markup=True))


def _disguised_files(markup: str, found: list[EncodedFile]) -> list[EncodedFile]:
    """Return the files that appear only once character references and line breaks are resolved."""
    starts, ends = [0, *(file.end for file in found)], [*(file.start for file in found), len(markup)]
    rest = "".join(markup[start:end] for start, end in zip(starts, ends, strict=True))
    return _files_in_markup(html.unescape(rest).translate(IGNORED_IN_ADDRESSES))


def _replaced(content: bytes, text: str, replacements: list[tuple[EncodedFile, bytes | None]]) -> bytes:
    """Find each file among the bytes, since not every text encodes back to the bytes that it came from."""
    codec = _codec_without_mark(content)
    pieces, copied, searched = [], 0, 0
    for file, copy in replacements:
        written = text[file.start : file.end].encode(codec, "replace")
        start = content.find(written, searched)
        if start < 0 and copy:
            raise Undecodable(_CANNOT_BE_REPLACED)
        if start >= 0:
            searched = start + len(written)
        if copy:
            pieces += [content[copied:start], file.encode(copy).encode(codec)]
            copied = searched
    return b"".join([*pieces, content[copied:]])


def _codec_without_mark(content: bytes) -> str:
    codec = codecs.lookup(encoding_of(content)).name.removesuffix("-sig")
    if codec in ("utf-16", "utf-32"):
        return codec + ("-le" if content.startswith(codecs.BOM_LE) else "-be")
    return codec
