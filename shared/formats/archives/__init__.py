"""ZIP, DOCX, XLSX, XLSB, PPTX, OpenDocument, EPUB, Pages, Numbers and Keynote.

All the text is judged, and each member by its own format. A clean copy is served as a download.

Each of these is stored as a ZIP. `sequential` has the other kinds of archive.
"""

from shared.formats.members.budget import is_long_work
from shared.formats.model import MAX_STREAMED_BYTES, MIB, FileType, Format, Limits
from shared.formats.signatures import Signatures

# Only the directory, which is at the end, tells an office file from any other ZIP.
ZIP = FileType("application/zip", "", "archive")
TOO_LARGE = f"it is larger than {MAX_STREAMED_BYTES // MIB} MiB"

_SIGNATURES = Signatures((rb"PK\x03\x04|PK\x05\x06", ZIP))


def bytes_needed(size: int, _: Limits) -> int:
    return size if size <= MAX_STREAMED_BYTES else 0


FORMAT = Format(
    _SIGNATURES.match_binary,
    bytes_needed,
    f"{__name__}.extraction:extract",
    is_streamed=True,
    is_heavy=is_long_work,
    cleaner=f"{__name__}.cleaning:clean",
)
