"""A PPT ([MS-PPT]). It is a tree of records, to which each save may append a newer version of some.

The libraries for PPT return its slides' text. A reader also sees masters, footers, comments and WordArt.
"""

import re
import struct
import zlib
from collections.abc import Iterator

from shared.formats.compound.storage import Storage
from shared.formats.images.parts import take, unpack
from shared.formats.model import Undecodable
from shared.formats.office.office_art import add_in_place, inflated, read_drawings
from shared.formats.office.paths import without_folders
from shared.formats.office.strings import NARROW, WIDE, erase, shorten, text_of
from shared.formats.office.visitors import Visitor

MAIN_STREAM = "powerpoint document"
OWN_PARTS = re.compile(r"powerpoint document|current user|pictures")

_HEADER = struct.Struct("<HHI")
_CONTAINER, _TAG_DATA, _DEEPEST_RECORD = 0xF, 5003, 64
_CURRENT_USER, _EDIT, _DIRECTORY, _OBJECT = 4086, 4085, 6002, 4113
_ENCRYPTED, _POWERPOINT_97, _EDIT_BYTES = 0xF3D1C4DF, 0x03F4, 28
_TEXTS, _STRING, _SOUND, _ACTION, _CONTROL = {4000: WIDE, 4008: NARROW}, 4026, 2023, 4083, 4078
_RUNS_SOMETHING = (1, 2)
_COMMENT, _COMMENTER = 12000, 12004
# The strings in these are the paths of a sound, a movie, a linked object and a published web page.
_WITH_PATHS = {2022, 4101, 4109, 4112, 4046, 6013}
# The strings in these are the names of tags, and those of the programs that made objects.
_WITH_UNSEEN_NAMES = {5001, 5002, 4044}
# A routing slip, a broadcast and an e-mail's envelope name people.
_WITH_PEOPLE = {1030, 6014, 6021}


def read(storage: Storage, visitor: Visitor) -> set[str]:
    """Return the name of the property from which LibreOffice takes a deck's hyperlinks."""
    data, user = memoryview(storage.streams[MAIN_STREAM]), storage.streams.get("current user", bytearray())
    if len(user) < 28 or unpack("<22xH", memoryview(user))[0] != _POWERPOINT_97:
        raise Undecodable("it is damaged, or in the format of PowerPoint 95 or earlier")
    token, last_edit = unpack("<12xII", memoryview(user))
    edit = _body_at(data, last_edit, _EDIT)
    if token == _ENCRYPTED or any(edit[_EDIT_BYTES:]):
        raise Undecodable("it needs a password")
    # The stream is written afresh from the latest version of each record, so earlier ones are not served.
    copy, directory, commenters = bytearray(), bytearray(), _Commenters()
    spans = []
    for number, start in sorted(_latest_records(data, last_edit, visitor).items(), key=lambda each: each[1]):
        record = take(data, start, _HEADER.size + unpack("<4xI", data, start)[0])
        visitor.count(len(record))
        directory += struct.pack("<II", number | 1 << 20, len(copy))
        if _HEADER.unpack_from(record)[1] == _OBJECT:
            copy += _read_object(record, visitor)
        else:
            spans.append(slice(len(copy), len(copy) + len(record)))
            copy += record
    directory_start, edit_start = len(copy), len(copy) + _HEADER.size + len(directory)
    copy += _record(_DIRECTORY, directory)
    copy += _record(_EDIT, bytes(edit[:8]) + struct.pack("<II", 0, directory_start) + edit[16:_EDIT_BYTES])
    for span in spans:
        _read_tree(memoryview(copy)[span], commenters, visitor)
    commenters.erase_those_without_comments()
    read_drawings(memoryview(storage.streams.get("pictures", bytearray())), visitor)
    nobody = struct.pack("<3I2H2BHI", 20, token, edit_start, 0, _POWERPOINT_97, 3, 0, 0, 8)
    storage.streams |= {MAIN_STREAM: copy, "current user": bytearray(_record(_CURRENT_USER, nobody))}
    return {"_pid_hlinks"}


class _Commenters:
    def __init__(self) -> None:
        self.shown: set[str] = set()
        self.listed: list[memoryview] = []

    def erase_those_without_comments(self) -> None:
        for name in self.listed:
            if text_of(name) not in self.shown:
                erase(name, WIDE)


def _record(kind: int, body: bytes | bytearray, instance: int = 0) -> bytes:
    return _HEADER.pack(instance << 4, kind, len(body)) + body


def _body_at(data: memoryview, start: int, expected: int) -> memoryview:
    _, kind, length = unpack(_HEADER.format, data, start)
    if kind != expected:
        raise Undecodable("its list of slides is damaged")
    return take(data, start + _HEADER.size, length)


def _latest_records(data: memoryview, edit_start: int, visitor: Visitor) -> dict[int, int]:
    """Return where each numbered record starts. Each save lists those that it wrote, and the save before."""
    starts: dict[int, int] = {}
    while edit_start:
        earlier, directory_start = unpack("<8xII8x", _body_at(data, edit_start, _EDIT))
        directory, position = _body_at(data, directory_start, _DIRECTORY), 0
        visitor.count(len(directory))
        while position < len(directory):
            count, first = divmod(unpack("<I", directory, position)[0], 1 << 20)
            for number, start in enumerate(unpack(f"<{count}I", directory, position + 4), first):
                starts.setdefault(number % (1 << 20), start)
            position += 4 + 4 * count
        if earlier >= edit_start:
            raise Undecodable("its list of slides is damaged")
        edit_start = earlier
    return starts


def _read_object(record: memoryview, visitor: Visitor) -> bytes:
    """Add an embedded object, or the project of a macro. Each is a compound file."""
    name, body, content = visitor.next_name("object"), record[_HEADER.size :], b""
    with visitor.inside(name):
        is_packed = _HEADER.unpack_from(record)[0] >> 4
        content = inflated(body[4:], unpack("<I", body)[0], visitor) if is_packed else bytes(body)
    if (copy := visitor.add_file(name, content)) == content:
        return bytes(record)
    return _record(_OBJECT, struct.pack("<I", len(copy)) + zlib.compress(copy), instance=1)


def _read_tree(tree: memoryview, commenters: _Commenters, visitor: Visitor) -> None:
    for parent, kind, body in _atoms(tree, 0, 0):
        if kind in _TEXTS:
            visitor.add_text(text_of(body, _TEXTS[kind]))
        elif kind == _STRING and parent == _COMMENTER:
            commenters.listed.append(body)
        elif kind == _STRING and parent in _WITH_PATHS:
            shorten(body, WIDE, without_folders)
        elif kind == _STRING and parent not in _WITH_UNSEEN_NAMES:
            visitor.add_text(text_of(body))
            commenters.shown.update([text_of(body)] if parent == _COMMENT else ())
        elif kind == _SOUND:
            add_in_place(visitor.next_name("sound"), body, visitor)
        elif parent == _CONTROL or (kind == _ACTION and int.from_bytes(body[8:9]) in _RUNS_SOMETHING):
            visitor.leave_out("it has a control or a button that runs a program")
        if _WITH_PEOPLE & {parent, kind}:
            visitor.note_irremovable("it lists the people who reviewed or received it")
    read_drawings(tree, visitor)


def _atoms(data: memoryview, parent: int, depth: int) -> Iterator[tuple[int, int, memoryview]]:
    """Yield the type of each record that holds no others, after that of its parent, and its body."""
    if depth > _DEEPEST_RECORD:
        raise Undecodable("its shapes are nested too deeply")
    position = 0
    while position + _HEADER.size <= len(data):
        flags, kind, length = _HEADER.unpack_from(data, position)
        body = data[position + _HEADER.size :][:length]
        # Readers look for text in a shape's text box, whatever its flags say.
        if kind not in (*_TEXTS, _STRING) and (flags & 0xF == _CONTAINER or kind in (_TAG_DATA, 0xF00D)):
            yield from _atoms(body, kind, depth + 1)
        else:
            yield parent, kind, body
        position += _HEADER.size + length
