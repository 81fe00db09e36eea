"""Cameras' raw files: DNG, CR2, CR3, NEF, ARW, PEF, RAF, ORF and RW2.

The camera's preview, or else the developed picture, is judged and served as a JPEG.
"""

from shared.formats.images import bytes_needed
from shared.formats.model import FileType, Format
from shared.formats.signatures import Signatures

# DNG, NEF, ARW and PEF begin as any TIFF does. The images format passes those on once it sees their tags.
_SIGNATURES = Signatures(
    (rb"II\*\0....CR\x02", FileType("image/x-canon-cr2", ".cr2", "image")),
    (rb"....ftypcrx ", FileType("image/x-canon-cr3", ".cr3", "image")),
    (rb"FUJIFILMCCD-RAW", FileType("image/x-fuji-raf", ".raf", "image")),
    (rb"(?:IIR[OS]|MMOR)(?:\x08\0\0\0|\0\0\0\x08)", FileType("image/x-olympus-orf", ".orf", "image")),
    (rb"IIU\0[\x08\x18]\0\0\0", FileType("image/x-panasonic-rw2", ".rw2", "image")),
)

FORMAT = Format(
    _SIGNATURES.match_binary,
    bytes_needed,
    f"{__name__}.extraction:extract",
    is_rare=True,
)
