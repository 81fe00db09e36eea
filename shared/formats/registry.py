"""The formats that Airlock knows. A file's first bytes choose one, never its name or declared type.

`make docs` copies the first two paragraphs of each format's docstring to docs/reference/formats.md.
"""

from itertools import chain

from shared.formats import (
    archives,
    compound,
    images,
    media,
    metafiles,
    pdf,
    raw,
    rtf,
    stickers,
    svg,
    text,
    unscannable,
)
from shared.formats.archives import sequential
from shared.formats.model import HEAD_BYTES, FileType, Format

# The first that recognises a file takes it. Exact signatures come before text, which is a guess.
FORMATS: list[Format] = [
    unscannable.KNOWN_SIGNATURES,
    raw.FORMAT,
    images.FORMAT,
    media.FORMAT,
    archives.FORMAT,
    stickers.FORMAT,
    sequential.FORMAT,
    compound.FORMAT,
    rtf.FORMAT,
    pdf.FORMAT,
    metafiles.FORMAT,
    svg.FORMAT,
    *text.TEXT_FORMATS,
]


def common_extractors() -> list[str]:
    return [each.extractor for each in FORMATS if not each.is_rare]


def code_for(extractor: str) -> list[str]:
    """Return the names of what a job with this extractor will import."""
    names = [(each.cleaner, *each.also_needs) for each in FORMATS if each.extractor == extractor]
    return [extractor, *filter(None, chain(*names))]


def identify(content: bytes) -> tuple[Format, FileType]:
    """Return the format and the type of the file that starts with these bytes."""
    head = content[:HEAD_BYTES]
    for candidate in FORMATS:
        if file_type := candidate.recognise(head):
            return candidate, file_type
    return unscannable.ANYTHING_ELSE, unscannable.guess_type(head)
