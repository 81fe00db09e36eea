"""What becomes of each group of an RTF. anydoc reads the text that is left."""

import re
import struct
from collections.abc import Callable

from shared.formats.compound import objects
from shared.formats.images.parts import take, unpack
from shared.formats.model import MIB, Undecodable
from shared.formats.office import fields
from shared.formats.office.office_art import PICT, add_bitmap, read_drawings
from shared.formats.office.paths import file_name, is_on_a_network, without_folders
from shared.formats.office.shown import shown_by_field
from shared.formats.office.visitors import Visitor
from shared.formats.office.word_text import texts_in
from shared.formats.office.xml_edits import Edit
from shared.formats.rtf.groups import Group, edited, named_groups

# Each is removed unless a field shows it, under the name that a DOCX gives it.
_PROPERTIES = {
    **{b"author": "creator", b"operator": "lastmodifiedby", b"doccomm": "description"},
    **{name.encode(): name for name in ("subject", "keywords", "category", "manager", "company", "template")},
    **{b"printim": "lastprinted", b"userprops": "docproperty", b"docvar": "docvariable"},
}
# No page shows these: a base for links, a mail merge, subdocuments' paths, custom XML and remarks.
_HIDDEN = (b"hlinkbase", b"mailmerge", b"filetbl", b"datastore", b"nextfile", b"xform", b"comment")
# These are kept, and hold no words.
_WITHOUT_TEXT = (
    *(
        b"colorschememapping",
        b"datafield",
        b"latentstyles",
        b"rsidtbl",
        b"xmlnstbl",
        b"generator",
        b"blipuid",
    ),
    *(b"bkmkstart", b"bkmkend", b"panose", b"falt", b"fname", b"fontemb", b"passwordhash", b"objclass"),
)
_SOURCES, _WITH_PATHS = {"pibName", "fillBlipName", "lineFillBlipName"}, {"wzDescription", "wzName"}

_HAS_WORDS = re.compile(rb"[^-\d\s;,()]")
_CONTROL_WORD = re.compile(rb"\\[a-zA-Z]+-?\d* ?")
_NOT_HEX = bytes(set(range(256)) - set(b"0123456789abcdefABCDEF"))
_LINE_BYTES = 64
_UNDRAWN_PICTURE = re.compile(rb"\\(?:(macpict)|wbitmap|pmmetafile)")
_MARKUP = re.compile(
    r"\{\\\*[^{}]*\}|\\'([0-9a-fA-F]{2})|\\([\\{}])|\\[a-zA-Z]+-?\d* ?|\\.|[{}\r\n]", re.DOTALL
)
_TO_ESCAPE = re.compile(r"([\\{}])|[^ -~]")
_SHAPE_PROPERTY = re.compile(rb"\s*\{\\sn\s+(\w+)\s*\}\s*\{\\sv(?![a-z]) ?(.*)\}\s*", re.DOTALL)
_DRAWS_SHAPES = re.compile(rb"\\(?:shp|do|fontemb)(?![a-z])|\\clcbpat")
_EMBEDDED = 2
_MOST_TEXT_BYTES, _MEMORY_FOR_EACH_BYTE_OF_TEXT = 24 * MIB, 16

# anydoc passes over headers, comments, text boxes and more, but reads a footnote wherever it stands. So each
# of those becomes a footnote. A table's cells become lines, since it reads no table in a footnote.
_FOR_ANYDOC = re.compile(
    rb"\\[\\{}]|(?P<note>\\\*|\\(?:header[lrf]?|footer[lrf]?|a?ftn(?:sepc?|cn)|annotation|atn(?:id|author)|info"
    rb"|title|subject|author|operator|keywords|doccomm|object|result|shp(?:inst|txt|rslt)|nonshppict|background"
    rb"|sp|sn|sv|fldinst|listtext|pntext|leveltext|revtbl|template|userprops|docvar|defchp|defpap"
    rb"|list(?:override)?table|pgdsctbl|wgrffmtfilter|creatim|revtim|printim|xmlnstbl|latentstyles|rsidtbl"
    rb"|generator|datafield|bkmk(?:start|end)|panose|falt|blipuid|colorschememapping)(?![a-zA-Z]) ?)"
    rb"|(?P<line>\\(?:(?:nest)?(?:cell|row)(?![a-zA-Z]) ?|[\r\n]))"
    rb"|(?P<unread>\\(?:intbl|itap|trowd|cellx|mmath|field|ls|pnlvl[a-z]*|pndec)(?![a-zA-Z])-?\d* ?)"
    rb"|(?P<table>(?<=\{)\\(?:fonttbl|colortbl|stylesheet))|(?P<stray>\\(?:fonttbl|colortbl|stylesheet))"
)
_REPLACEMENTS = {"note": rb"\footnote ", "line": rb"\par ", "unread": rb"\noproof ", "stray": rb"\footnote "}


def draws_shapes(content: bytes) -> bool:
    return _DRAWS_SHAPES.search(content) is not None


class Document:
    def __init__(self, content: bytes, visitor: Visitor) -> None:
        self._content, self._visitor = content, visitor
        self._changes: list[Edit] = []
        self._not_text: list[Edit] = []
        self._properties: list[Group] = []
        self._shown: set[str] = set()

    def read_groups(self) -> None:
        readers: dict[bytes, Callable[[Group], object]] = {
            b"pict": self._read_picture,
            b"objdata": self._read_object,
            b"fldinst": self._read_field,
            b"sp": self._read_shape_property,
            **dict.fromkeys((b"themedata", b"svb"), self._read_package),
            **dict.fromkeys(_PROPERTIES, self._properties.append),
            **dict.fromkeys(_HIDDEN, self._drop),
            **dict.fromkeys(_WITHOUT_TEXT, self._pass_over),
        }
        for group in named_groups(self._content, readers):
            readers[group.name](group)
        if b"\\objocx" in self._content:
            self._visitor.leave_out("it has a control, which is a program")

    def read_text(self) -> None:
        text = edited(self._content, self._not_text)
        if len(text) > _MOST_TEXT_BYTES:
            self._visitor.leave_out(f"it has more than {_MOST_TEXT_BYTES // MIB} MiB of text and formatting")
        text = text[text.index(b"{") + len(rb"{\rt") : _MOST_TEXT_BYTES]
        self._visitor.budget.reserve_memory(len(text) * _MEMORY_FOR_EACH_BYTE_OF_TEXT)
        text = _FOR_ANYDOC.sub(lambda found: _REPLACEMENTS.get(found.lastgroup or "", found[0]), text)
        for each in texts_in(rb"{\rtf" + text.removeprefix(b"f"), "rtf"):
            self._visitor.add_text(each)

    def clean_copy(self) -> bytes:
        hidden = [group.removal for group in self._properties if _PROPERTIES[group.name] not in self._shown]
        return edited(self._content, [*self._changes, *hidden])

    def _pass_over(self, group: Group) -> None:
        # A reader that does not know a group shows its text, unless a star tells it not to.
        if b"\\*" in self._content[group.start : group.body]:
            self._not_text.append(group.removal)

    def _drop(self, group: Group) -> None:
        self._changes.append(group.removal)
        self._not_text.append(group.removal)

    def _read_picture(self, group: Group) -> None:
        name, (content, place) = self._visitor.next_name("picture"), self._data_of(group)
        words = b"".join(self._content[piece.start : min(piece.stop, place.start)] for piece in group.own)
        if undrawn := _UNDRAWN_PICTURE.search(words):
            self._visitor.leave_out(
                f"{name}: {PICT if undrawn[1] else 'it is in a format that cannot be drawn'}"
            )
        elif b"\\dibitmap" in words:
            add_bitmap(name, memoryview(copy := bytearray(content)), self._visitor)
            self._replace(place, content, bytes(copy))
        else:
            self._replace(place, content, self._visitor.add_file(name, content))

    def _read_package(self, group: Group) -> None:
        content, place = self._data_of(group)
        if not content.startswith(b"PK"):
            read_drawings(memoryview(bytearray(content)), self._visitor)
            return
        name = self._visitor.next_name("shape or theme")
        self._replace(place, content, self._visitor.add_package(name, content))

    def _read_object(self, group: Group) -> None:
        """An object names its program, its file and its part, and then has its data and a preview."""
        content, place = self._data_of(group)
        with self._visitor.inside(self._visitor.next_name("object")):
            data, position = memoryview(content), 8
            if unpack("<4xI", data)[0] != _EMBEDDED:
                self._visitor.leave_to_cleaner("it takes its content from another file")
                self._changes.append(group.removal)
                return
            strings = []
            for _ in range(4):
                strings.append(bytes(take(data, position + 4, unpack("<I", data, position)[0])))
                position += 4 + len(strings[-1])
            native, preview = objects.read_native(strings[3], self._visitor), bytearray(data[position:])
            read_drawings(memoryview(preview), self._visitor)
            counted = (struct.pack("<I", len(each)) + each for each in (strings[0], b"", b"", native))
            self._replace(place, content, b"".join([content[:8], *counted, preview]))

    def _read_field(self, group: Group) -> None:
        code = self._plain(slice(group.body, group.end - 1))
        self._shown.update(shown_by_field(code), code.lower().split()[:1])
        if objection := fields.objection_to(code):
            self._visitor.leave_out(f"it {objection}")
        elif fields.names_a_network(code):
            self._visitor.leave_to_cleaner(f"it {fields.LINKS_TO_A_NETWORK}")
        self._shorten(slice(group.body, group.end - 1), code, fields.without_address(code))

    def _read_shape_property(self, group: Group) -> None:
        if not (found := _SHAPE_PROPERTY.fullmatch(self._content, group.body, group.end - 1)):
            return
        name, place = found[1].decode(), slice(*found.span(2))
        # A shape has dozens of properties, most of which are numbers.
        has_words = _HAS_WORDS.search(self._content, place.start, place.stop)
        self._not_text.append(Edit(*found.span(1), b"") if has_words else group.removal)
        if name in _SOURCES | _WITH_PATHS and (value := self._plain(place)):
            if name in _SOURCES and is_on_a_network(value):
                self._visitor.leave_to_cleaner("it shows a picture from the network")
            self._shorten(place, value, file_name(value) if name in _SOURCES else without_folders(value))

    def _data_of(self, group: Group) -> tuple[bytes, slice]:
        """Return the bytes that a group holds in binary or in hex, and where they are written."""
        self._not_text.append(Edit(group.own[-1].start, group.end - 1, b""))
        self._not_text.append(Edit(group.start, group.body, b"{"))
        *earlier, last = group.own
        if group.binary:
            start = self._content.rindex(b"\\bin", 0, group.binary.start)
            content, place = self._content[group.binary], slice(start, group.binary.stop)
            earlier += [slice(last.start, start), slice(group.binary.stop, last.stop)]
        else:
            word = _CONTROL_WORD.match(self._content, self._content.rfind(b"\\", last.start, last.stop))
            place = slice(word.end() if word and word.start() >= last.start else last.start, last.stop)
            digits = self._content[place].translate(None, _NOT_HEX)
            content = bytes.fromhex(digits[: len(digits) // 2 * 2].decode())
            earlier.append(slice(last.start, place.start))
        if any(_CONTROL_WORD.sub(b"", self._content[piece]).strip() for piece in earlier):
            raise Undecodable("it has a picture or an object that is written in pieces")
        return content, place

    def _replace(self, place: slice, content: bytes, copy: bytes) -> None:
        if copy != content:
            self._changes.append(Edit(place.start, place.stop, b" " + copy.hex("\n", -_LINE_BYTES).encode()))

    def _plain(self, place: slice) -> str:
        """Return a field's code or a property's value without its formatting. Each byte is one character."""
        self._visitor.count(place.stop - place.start)
        written = self._content[place].decode("latin-1")
        return _MARKUP.sub(lambda found: chr(int(found[1], 16)) if found[1] else found[2] or "", written)

    def _shorten(self, place: slice, old: str, new: str) -> None:
        if new != old:
            escaped = _TO_ESCAPE.sub(lambda found: "\\" + (found[1] or f"'{ord(found[0]):02x}"), new)
            self._changes.append(Edit(place.start, place.stop, b" " + escaped.encode()))
