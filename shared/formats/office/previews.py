"""The drawing that LibreOffice stores beside a chart, a formula or a table, in its own metafile format."""

import re
import struct

from shared.formats.members.member import Member
from shared.formats.model import MIB

_NAME = re.compile(r"(?:.*/)?ObjectReplacements/[^/]+|Pictures/TablePreview\d+\.svm")
_SIGNATURE = b"VCLMTF"
_LARGEST = 16 * MIB  # A chart of 100,000 points is smaller.
# The header and each record start with a version and a length. A record has its type before them.
_HEADER, _RECORD = struct.Struct("<6s2xI"), struct.Struct("<H2xI")
# Bitmaps and masks, wallpaper, PostScript, and a nested metafile.
_RECORDS_WITH_PICTURES = {*range(116, 125), 127, 143, 147}


def is_preview(member: Member) -> bool:
    return (
        bool(_NAME.fullmatch(member.name)) and member.head.startswith(_SIGNATURE) and member.size <= _LARGEST
    )


def holds_only_shapes(preview: Member) -> bool:
    """Tell whether a preview is drawn without any picture, as the chart or table that it stands for is."""
    content = b"".join(preview.chunks)
    try:
        offset = _HEADER.size + _HEADER.unpack_from(content)[1]
        while offset < len(content):
            record_type, length = _RECORD.unpack_from(content, offset)
            if record_type in _RECORDS_WITH_PICTURES:
                return False
            offset += _RECORD.size + length
    except struct.error:
        return False
    return bool(offset == len(content))
