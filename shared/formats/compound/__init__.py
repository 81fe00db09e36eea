"""DOC, XLS, PPT and Outlook's MSG.

Their text, pictures, objects and attachments are judged. A clean copy is served as a download.

Each is a compound file, which is a small file system. So is an embedded object.
"""

from shared.formats.members.budget import is_long_work
from shared.formats.model import MIB, OPAQUE_TYPE, FileType, Format, Limits
from shared.formats.signatures import Signatures

# Only the streams inside tell a document from an installer.
COMPOUND = FileType(OPAQUE_TYPE, "", "office")
# It is edited in memory, where it is held several times over.
MAX_BYTES, MEMORY_FOR_EACH_BYTE = 64 * MIB, 6
TOO_LARGE = f"it is larger than the limit of {MAX_BYTES // MIB} MiB for its format"

_SIGNATURES = Signatures((rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", COMPOUND))


def bytes_needed(size: int, _: Limits) -> int:
    return size if size <= MAX_BYTES else 0


FORMAT = Format(
    _SIGNATURES.match,
    bytes_needed,
    f"{__name__}.extraction:extract",
    is_streamed=True,
    is_heavy=is_long_work,
    cleaner=f"{__name__}.extraction:clean",
    is_rare=True,
)
