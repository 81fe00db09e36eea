"""EMF and WMF drawings.

Each is drawn, judged with its text and bitmaps, and served as a PNG.
"""

from shared.formats.model import FileType, Format
from shared.formats.signatures import Signatures
from shared.formats.svg import bytes_needed

EMF = FileType("image/emf", ".emf", "image")
WMF = FileType("image/wmf", ".wmf", "image")

_SIGNATURES = Signatures(
    (rb"\x01\0\0\0.{36} EMF", EMF),
    (rb"(?:\xd7\xcd\xc6\x9a.{18})?[\x01\x02]\0\x09\0\0[\x01\x03]", WMF),
)

FORMAT = Format(
    _SIGNATURES.match_binary,
    bytes_needed,
    f"{__name__}.extraction:extract",
    cleaner=f"{__name__}.cleaning:clean",
    is_rare=True,
)
