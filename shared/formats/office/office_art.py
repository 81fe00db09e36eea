"""Finds the pictures and the shapes' words in OfficeArt, the drawing layer of DOC, XLS and PPT ([MS-ODRAW]).

Each of those formats points at its drawings in its own way. Here they are found by their headers instead, so
every picture is judged wherever it lies, and whether or not anything points at it.
"""

import re
import struct
import zlib

from shared.formats.images.parts import take, unpack
from shared.formats.model import Undecodable
from shared.formats.office.paths import file_name, is_on_a_network, without_folders
from shared.formats.office.strings import WIDE, addresses_in, shorten, text_of
from shared.formats.office.visitors import Visitor

PICT = "it is in the Macintosh PICT format, which cannot be drawn"

_FOUND = re.compile(
    # A picture's header gives its format, and then a type of record. An odd format has a second identifier.
    rb"(?P<picture>(?:[\x60\x70]\x21|[\x40\x50]\x3d|[\x20\x30]\x54|[\xa0\xb0]\x46|[\0\x10\x20\x30\x40\x50]\x6e"
    rb"|[\x80\x90]\x7a)(?:[\x18-\xff]\xf0|[\0-\x17]\xf1))"
    rb"|(?P<properties>[\x03\x13\x23\x33\x43\x53\x63\x73\x83\x93\xa3\xb3\xc3\xd3\xe3\xf3].(?:\x0b\xf0|[\x21\x22]\xf1))"
    rb"|(?P<package>PK\x03\x04)"
    # Older programs, and the previews of objects, store a drawing with no header before it.
    rb"|(?P<wmf>[\x01\x02]\0\x09\0\0[\x01\x03](?=.{10}\0\0))|(?P<emf>\x01\0\0\0(?=.{36} EMF))"
    rb"|(?P<stray>\xff\xd8\xff(?:\xe0..JFIF|\xe1..Exif|\xee..Adobe|\xdb\0[\x43\x84])|\x89PNG\r\n\x1a\n)",
    re.DOTALL,
)
_END_OF_A_ZIP = re.compile(rb"PK\x05\x06\0\0\0\0.{4}(.{4})(.{4})(..)", re.DOTALL)
_WMF, _EMF, _PICT, _DIB = 0x216, 0x3D4, 0x542, 0x7A8
_METAFILE_HEADER_BYTES, _DEFLATED = 34, 0

_IS_COMPLEX, _PROPERTY_ID = 0x8000, 0x3FFF
_WORD_ART, _NAME, _DESCRIPTION, _HYPERLINK, _TOOLTIP = 0xC0, 0x380, 0x381, 0x382, 0x38D
# The property that names the file of a picture, a fill or a line, and the one that stores it.
_SOURCES = {0x105: 0x104, 0x187: 0x186, 0x1C6: 0x1C5}
_ARRAYS = {0x145, 0x146, 0x151, 0x152, 0x155, 0x156, 0x157, 0x197, 0x1CF, 0x383}
_ARRAY_HEADER_BYTES, _HALF_POINTS = 6, 0xFFF0


def read_drawings(data: memoryview, visitor: Visitor) -> None:
    packages = _packages_in(data)
    read_up_to = 0
    for found in _FOUND.finditer(data):
        start, kind = found.start(), found.lastgroup
        rest = data[start:]
        if kind == "picture":
            length = _read_picture(rest, visitor)
        elif start < read_up_to:
            continue
        elif kind == "properties":
            length = _read_properties(rest, visitor)
        elif kind == "package" and (length := packages.get(start, 0)):
            name = visitor.next_name("shape or theme")
            visitor.overwrite(name, rest[:length], visitor.add_package(name, bytes(rest[:length])))
        elif kind in ("wmf", "emf"):
            length = _number(rest, 48) if kind == "emf" else 2 * _number(rest, 6)
            add_in_place(visitor.next_name("picture"), rest[:length], visitor)
        else:
            length = 0
            visitor.leave_out("it has a picture or an archive that is stored in a way that cannot be read")
        read_up_to = max(read_up_to, start + length)


def add_in_place(name: str, place: memoryview, visitor: Visitor) -> None:
    visitor.overwrite(name, place, visitor.add_file(name, bytes(place)))


def add_bitmap(name: str, place: memoryview, visitor: Visitor) -> None:
    """Add a DIB, which is a BMP file without its first header."""
    (size,) = unpack("<I", place)
    if size == 12:
        (depth,) = unpack("<H", place, 10)
        table = 3 << depth if depth <= 8 else 0
    else:
        depth, compression, colours = unpack("<HI12xI", place, 14)
        table = 4 * (colours or (1 << depth if depth <= 8 else 0)) + (
            12 if (size, compression) == (40, 3) else 0
        )
    header = struct.pack("<2sI4xI", b"BM", 14 + len(place), 14 + min(size + table, len(place)))
    visitor.overwrite(name, place, visitor.add_file(name, header + place)[len(header) :])


def inflated(content: memoryview, size: int, visitor: Visitor) -> bytes:
    """Inflate bytes that declare their size. Office does not always end the stream."""
    visitor.count(size)
    try:
        whole = zlib.decompressobj().decompress(content, size + 1)
    except zlib.error:
        raise Undecodable("it is damaged") from None
    if len(whole) > size:
        raise Undecodable("it unpacks to more than its declared size")
    return whole


def _number(data: memoryview, start: int) -> int:
    return int.from_bytes(data[start : start + 4], "little")


def _packages_in(data: memoryview) -> dict[int, int]:
    """Return the length of each ZIP by its start. Its last record tells how far back that is."""
    lengths = {}
    for end in _END_OF_A_ZIP.finditer(data):
        directory_size, directory_start, comment = (int.from_bytes(each, "little") for each in end.groups())
        start = end.start() - directory_size - directory_start
        lengths[start] = end.end() + comment - start
    return lengths


def _read_picture(record: memoryview, visitor: Visitor) -> int:
    """Return the record's length, or 0 if these bytes only look like a header."""
    instance, length = int.from_bytes(record[:2], "little") >> 4, _number(record, 4)
    format, identifiers = instance & ~1, 16 * (1 + instance % 2)
    if not identifiers + 1 < length <= len(record) - 8:
        return 0
    name, body = visitor.next_name("picture"), record[8 + identifiers : 8 + length]
    if format == _PICT:
        visitor.leave_out(f"{name}: {PICT}")
    elif format in (_WMF, _EMF):
        _read_metafile(name, body, visitor)
    else:
        (add_bitmap if format == _DIB else add_in_place)(name, body[1:], visitor)
    return 8 + length


def _read_metafile(name: str, body: memoryview, visitor: Visitor) -> None:
    size, compression = unpack("<I28xB", body)
    place = body[_METAFILE_HEADER_BYTES:]
    if compression != _DEFLATED:
        add_in_place(name, place, visitor)
        return
    content = b""
    with visitor.inside(name):
        # Some writers declare the size without the header that gives a WMF its place.
        content = inflated(place, size + 22, visitor)
    if (copy := visitor.add_file(name, content)) != content:
        packed = zlib.compress(copy, 9)
        visitor.overwrite(name, place, packed)
        body[:4], body[28:32] = struct.pack("<I", len(copy)), struct.pack("<I", len(packed))


def _read_properties(record: memoryview, visitor: Visitor) -> int:
    """Read a shape's table of properties, which their long values follow. Return the table's length."""
    table_bytes, length = 6 * (int.from_bytes(record[:2], "little") >> 4), _number(record, 4)
    if not table_bytes <= length <= len(record) - 8:
        return 0
    body, position = record[8 : 8 + length], table_bytes
    table = list(struct.iter_unpack("<HI", take(body, 0, table_bytes)))
    stored = {key & _PROPERTY_ID for key, value in table if value}
    for key, size in table:
        if not (key & _IS_COMPLEX and size):
            continue
        key, value = key & _PROPERTY_ID, body[position : position + size]
        if key in _ARRAYS and len(value) >= _ARRAY_HEADER_BYTES:
            count, _, each = struct.unpack_from("<3H", value)
            # Some writers leave an array's header out of its size.
            size += _ARRAY_HEADER_BYTES * (count * (4 if each == _HALF_POINTS else each) == size)
        elif key in (_WORD_ART, _NAME, _DESCRIPTION, _TOOLTIP, _HYPERLINK, *_SOURCES):
            visitor.count(len(value))
            _read_string(key, value, stored, visitor)
        position += size
    return 8 + table_bytes


def _read_string(key: int, value: memoryview, stored: set[int], visitor: Visitor) -> None:
    if key in _SOURCES:
        if is_on_a_network(text_of(value)):
            note = visitor.leave_to_cleaner if _SOURCES[key] in stored else visitor.leave_out
            note("it shows a picture from the network")
        shorten(value, WIDE, file_name)
    elif key == _HYPERLINK:
        visitor.add_text("\n".join(addresses_in(value)))
    else:
        if key != _NAME:
            visitor.add_text(text_of(value))
        # Office fills a picture's name and its alternative text with the path that it was inserted from.
        if key in (_NAME, _DESCRIPTION):
            shorten(value, WIDE, without_folders)
