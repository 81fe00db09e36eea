"""Embedded objects that are no documents themselves ([MS-OLEDS]): packaged files, pictures and equations."""

import re
import struct
from io import BytesIO

from PIL import Image

from shared.formats.compound.properties import SET_NAMES
from shared.formats.compound.storage import Storage
from shared.formats.images.parts import take, unpack
from shared.formats.members.member import label_of
from shared.formats.model import Undecodable
from shared.formats.office.office_art import add_bitmap, read_drawings
from shared.formats.office.paths import file_name
from shared.formats.office.strings import NARROW, WIDE, text_of
from shared.formats.office.visitors import Visitor

# Any object may have these: the name of its program, its link, and the previews that its container shows.
COMMON_STREAMS = re.compile(r"\x01(?:compobj|ole|ole10itemname)|\x02olepres\d+|\x03\w+")

_NATIVE, _EQUATION, _PHOTO_SETTINGS = "\x01ole10native", "equation native", "contentsv30"
# Office, LibreOffice and Acrobat keep a whole file in one of these.
_WHOLE_FILES = {"package", "package_stream", "contents"}
_SETTINGS = {"properties_stream", _PHOTO_SETTINGS, *SET_NAMES}
_NO_LINK = struct.pack("<I16x", 0x02000001)
_PREVIEW_OF_A_BITMAP = b"\xff\xff\xff\xff\x08\0\0\0"
_PROGRAM = re.compile(rb".{32}([ -~]{3,80})\0", re.DOTALL)

_PACKAGE = re.compile(rb"\x02\0([^\0]*)\0([^\0]*)\0..\x03\0....([^\0]*)\0(....)", re.DOTALL)
# A double click opens a packaged file by its name, which would run a script that was judged as a text.
_NEVER_RUN = re.compile(
    r"(?s).*\.(?:txt|csv|tsv|log|md|xml|json|html?|pdf|rtf|docx?|xls[xb]?|pptx?|od[tspg]|msg|eml|zip|7z|rar|t?gz"
    r"|jpe?g|png|gif|bmp|tiff?|webp|heic|[ew]mf|svg|mp[34]|m4a|mov|wav)",
    re.IGNORECASE,
)
# A character's record has a tag, options in later versions, a typeface, and its code.
_CHARACTER_OF_AN_EQUATION = re.compile(rb"[\x02\x12\x22\x32][\0-\x3f]?[\x70-\x9f](.[\0-\xd7])", re.DOTALL)
_PALETTE, _PIXELS_AT = slice(18, 786), 822


def read_previews(storage: Storage, visitor: Visitor) -> None:
    for name, stream in storage.streams.items():
        data = memoryview(stream)
        if name == "\x01ole":
            if int.from_bytes(data[4:5]) & 1:
                visitor.leave_to_cleaner("it has an object that takes its content from another file")
            storage.streams[name] = bytearray(_NO_LINK)
        elif name.startswith("\x02olepres") and stream.startswith(_PREVIEW_OF_A_BITMAP):
            if bitmap := data[36 + unpack("<8xI", data)[0] :]:
                add_bitmap(visitor.next_name("picture"), bitmap, visitor)
        elif COMMON_STREAMS.fullmatch(name):
            read_drawings(data, visitor)


def read(storage: Storage, visitor: Visitor) -> None:
    own = {name for name in storage.names if not COMMON_STREAMS.fullmatch(name)} - _SETTINGS
    if storage.storages or not own <= {_NATIVE, _EQUATION, *_WHOLE_FILES}:
        found = _PROGRAM.match(storage.streams.get("\x01compobj", b""))
        kind = f"the kind {found[1].decode()!r}" if found else "a kind"
        raise Undecodable(f"it is a program, or of {kind} that cannot be judged")
    for name in sorted(own):
        content = bytes(storage.streams[name])
        if name == _EQUATION:
            visitor.add_text(text_of(b"".join(_CHARACTER_OF_AN_EQUATION.findall(content, 28))))
        elif name == _NATIVE:
            copy = read_native(content[4:], visitor)
            storage.streams[name] = bytearray(struct.pack("<I", len(copy)) + copy)
        elif name == "contents" and _PHOTO_SETTINGS in storage.streams:
            visitor.add_file("picture", _from_photo_editor(content))
        else:
            storage.streams[name] = bytearray(visitor.add_file("contents", content))


def read_native(content: bytes, visitor: Visitor) -> bytes:
    """Add the data of an object from before compound files: a packaged file, or a picture from Paint."""
    if not (package := _PACKAGE.match(content)):
        return visitor.add_file("contents", content)
    rest = memoryview(content)[package.end() :]
    file = take(rest, 0, int.from_bytes(package[4], "little"))
    label, *paths = (text_of(each, NARROW) for each in package.group(1, 2, 3))
    names = [file_name(each) for each in paths]
    # Later versions give the path in the temporary folder, the label and the first path again, in Unicode.
    rest = rest[len(file) :]
    wide: list[str] = []
    while len(wide) < 3 and len(rest) >= 4 and (length := 2 * unpack("<I", rest)[0]):
        wide.append(file_name(text_of(take(rest, 4, length))))
        rest = rest[4 + length :]
    visitor.add_text("\n".join([label, *wide[1:2]]))
    if not all(map(_NEVER_RUN.fullmatch, [*names, *wide[::2]])):
        visitor.leave_out(f"{label_of(names[0])} is a packaged program, or of a kind that cannot be judged")
    copy = visitor.add_file(label_of(wide[0] if wide else names[0]), bytes(file))
    label_bytes, source, temporary = (each.encode(NARROW) + b"\0" for each in (file_name(label), *names))
    start = b"\x02\0" + label_bytes + source + b"\0\0\x03\0" + _counted(temporary) + _counted(copy)
    return start + b"".join(_counted(each.encode(WIDE, "replace"), 2) for each in wide)


def _counted(content: bytes, unit: int = 1) -> bytes:
    return struct.pack("<I", len(content) // unit) + content


def _from_photo_editor(content: bytes) -> bytes:
    """Return, as a PNG, a picture of 256 colours from Microsoft Photo Editor."""
    width, height = unpack("<2x2H", content)
    pixels = content[_PIXELS_AT:]
    if not (pixels and len(pixels) in (width * height, (width + -width % 4) * height)):
        raise Undecodable("it is a picture from Photo Editor in a form that cannot be decoded")
    picture, output = (
        Image.frombytes("P", (width, height), pixels, "raw", "P", len(pixels) // height),
        BytesIO(),
    )
    picture.putpalette(content[_PALETTE])
    picture.save(output, "PNG", compress_level=1)
    return output.getvalue()
