"""Telegram's `.tgs` stickers.

A sticker of up to 8 MiB is judged as an animation, and served as a WebP that keeps its transparency. A larger
one is treated as any gzip file.

A .tgs is a Lottie animation in gzip. The media format passes a transparent WebM on to this package.
"""

import re
import zlib

from shared.formats.archives import bytes_needed
from shared.formats.members.budget import is_long_work
from shared.formats.model import HEAD_BYTES, FileType, Format

TGS = FileType("application/x-tgsticker", ".tgs", "image")

# Telegram's own mark, or what a Lottie file begins with: its rate, its last frame, its size and its layers.
_MARK = re.compile(rb'"tgs"\s*:\s*"?1')
_LOTTIE_KEYS = [
    re.compile(pattern)
    for pattern in (
        *(rb'"%b"\s*:\s*\d' % key for key in (b"fr", b"op", b"w", b"h")),
        rb'"(?:layers|assets)"\s*:',
    )
]


def recognise(head: bytes) -> FileType | None:
    if not head.startswith(b"\x1f\x8b\x08"):
        return None
    try:
        start = zlib.decompressobj(16 + zlib.MAX_WBITS).decompress(head, HEAD_BYTES)
    except zlib.error:
        return None
    is_lottie = _MARK.search(start) or all(key.search(start) for key in _LOTTIE_KEYS)
    return TGS if is_lottie and start.lstrip().startswith(b"{") else None


FORMAT = Format(
    recognise,
    bytes_needed,
    f"{__name__}.tgs:extract",
    is_streamed=True,
    is_heavy=is_long_work,
    cleaner=f"{__name__}.tgs:clean",
    is_rare=True,
)
