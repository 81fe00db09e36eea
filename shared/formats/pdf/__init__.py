"""PDF.

Its text, pages and attachments are judged. A clean copy is served as a download, with a thumbnail.
"""

import re

from shared.formats.members.budget import is_long_work
from shared.formats.model import MAX_INSPECTED_BYTES, FileType, Format, Limits
from shared.formats.signatures import Signatures

PDF = FileType("application/pdf", ".pdf", "pdf")

_SIGNATURE = Signatures((rb"%PDF-", PDF))
# Readers accept a PDF whose header comes late. Prose that only quotes the header has no object after it.
_HEADER = re.compile(rb"%PDF-\d\.\d *[\r\n]|[^\0]{0,1024}?%PDF-\d\.\d.*?\d\s+obj\s*<<", re.DOTALL)


def recognise(head: bytes) -> FileType | None:
    return PDF if _HEADER.match(head) else _SIGNATURE.match_binary(head)


def bytes_needed(size: int, _: Limits) -> int:
    # A PDF's index is at its end, so its start alone is of no use.
    return size if size <= MAX_INSPECTED_BYTES else 0


FORMAT = Format(
    recognise,
    bytes_needed,
    f"{__name__}.pages:extract",
    is_streamed=True,
    is_heavy=is_long_work,
    cleaner=f"{__name__}.cleaning:clean",
)
