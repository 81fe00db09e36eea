"""RTF.

It is judged and served as a DOC is.
"""

from shared.formats.compound import bytes_needed
from shared.formats.members.budget import is_long_work
from shared.formats.model import FileType, Format
from shared.formats.signatures import Signatures

RTF = FileType("application/rtf", ".rtf", "office")

# Word asks for no more of the signature than this.
_SIGNATURES = Signatures((rb"(?:\xef\xbb\xbf)?\s*\{\\[rR][tT]", RTF))

FORMAT = Format(
    _SIGNATURES.match,
    bytes_needed,
    f"{__name__}.extraction:extract",
    is_streamed=True,
    is_heavy=is_long_work,
    cleaner=f"{__name__}.extraction:clean",
    is_rare=True,
)
