"""JPEG, PNG, GIF, WebP, AVIF, HEIC, JPEG XL, TIFF, BMP and ICO.

The picture is judged as a viewer sees it. It is served in a form that browsers show, with a thumbnail.
"""

from shared.formats.model import MAX_INSPECTED_BYTES, FileType, Format, Limits
from shared.formats.signatures import Signatures

JPEG = FileType("image/jpeg", ".jpg", "image", inline=True)
PNG = FileType("image/png", ".png", "image", inline=True)
GIF = FileType("image/gif", ".gif", "image", inline=True)
WEBP = FileType("image/webp", ".webp", "image", inline=True)
AVIF = FileType("image/avif", ".avif", "image", inline=True)
BMP = FileType("image/bmp", ".bmp", "image", inline=True)
ICO = FileType("image/x-icon", ".ico", "image", inline=True)
HEIC = FileType("image/heic", ".heic", "image")
TIFF = FileType("image/tiff", ".tiff", "image")
JXL = FileType("image/jxl", ".jxl", "image")

# These choose a decoder, so they are spelt out here and are stricter than a general sniffer's.
_SIGNATURES = Signatures(
    (rb"\xff\xd8\xff", JPEG),
    (rb"\x89PNG\r\n\x1a\n", PNG),
    (rb"GIF8[79]a", GIF),
    (rb"RIFF....WEBP", WEBP),
    (rb"....ftyp(?:avi[fs]|(?:mif1|msf1)(?:....){1,8}?avi[fs])", AVIF),
    (rb"....ftyp(?:hei[cxms]|hev[cxms]|mif1|msf1)", HEIC),
    (rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0", BMP),
    (rb"II[*+]\0|MM\0[*+]", TIFF),
    (rb"\0\0\x01\0[^\0]\0...[\0\xff][\0\x01]\0", ICO),
    (rb"\xff\x0a|\0\0\0\x0cJXL \r\n\x87\n", JXL),
)


def bytes_needed(size: int, _: Limits) -> int:
    return min(size, MAX_INSPECTED_BYTES)


FORMAT = Format(
    _SIGNATURES.match_binary,
    bytes_needed,
    f"{__name__}.extraction:extract",
    cleaner=f"{__name__}.cleaning:clean",
)
