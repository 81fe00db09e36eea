"""Reads an office file part by part: XML for its text, and everything else as a member.

Every part is read, whether or not another part refers to it. So no list of headers, notes, comments, sheets
and text boxes has to be complete.
"""

import re
from functools import partial

from shared.formats.archives.reader import Entry, ZipReader
from shared.formats.members.collector import ViewCollector
from shared.formats.members.member import Member
from shared.formats.members.unseen import is_font, is_system_file
from shared.formats.model import MIB, FileType
from shared.formats.office import binary_workbook, fields, file_types, previews
from shared.formats.office.drawn_content import DrawnContent
from shared.formats.office.paths import is_on_a_network
from shared.formats.office.relationships import SIDE_PICTURES, Relationship, Uses
from shared.formats.office.xml_edits import XmlPart
from shared.formats.text import HTML, MAX_MARKUP_BYTES, TEXT, XML, as_text
from shared.formats.text.embedded import EmbeddedFiles
from shared.formats.text.html import read_html
from shared.formats.text.xml import Attributes, XmlReader

BOOK_MANIFEST = "meta-inf/container.xml"
TEXT_TYPES = (XML, TEXT, HTML)

_MIMETYPE, _CONTENT_TYPES = "mimetype", "[content_types].xml"
_MANIFESTS = {_CONTENT_TYPES, "meta-inf/manifest.xml", BOOK_MANIFEST}

# Macros and controls. Most are binary, and so unscannable in any case, but some are XML or source code.
_PROGRAM_PART = re.compile(r"(?:^|/)(?:vbaProject|macrosheets/|activeX/)|^Scripts/", re.IGNORECASE)
_PROGRAM_ELEMENTS = ("module", "ddeLink", "dde-source", "applet")
# An `aFChunk` is a text in another format, which Word converts as it opens the file.
_UNJUDGED_RELATIONSHIPS = {"vbaProject", "xlMacrosheet", "xlIntlMacrosheet", "control", "aFChunk"}
# A reader fetches these by itself, and shows or runs them. A hyperlink waits for a click.
_FETCHED_RELATIONSHIPS = {"image", "oleObject", "attachedTemplate", "frame", "subDocument"}


def is_package(archive: ZipReader) -> bool:
    return any(entry.name.lower() in _MANIFESTS for entry in archive.entries)


class Package:
    def __init__(self, archive: ZipReader, collector: ViewCollector, place: str = "") -> None:
        """`place` names the package in causes, if it shares its collector with the file around it."""
        self._archive, self._collector, self._place = archive, collector, place
        self._file_type: FileType | None = None
        self._label = ""
        """That of the part that is being read."""
        self._uses, self._drawn = Uses(), DrawnContent(collector)
        self._has_chart_link = False
        self._entries = {entry.name: entry for entry in archive.entries}
        self._embedded = EmbeddedFiles(collector)
        self._xml = XmlReader(collector, self._embedded)
        self._xml.watchers |= {
            **self._drawn.watchers(),
            "Default": self._note_content_type,
            "Override": self._note_content_type,
            "image": self._note_picture,
            **dict.fromkeys(_PROGRAM_ELEMENTS, lambda _: self._leave_out("has a macro or starts a program")),
        }

    def read(self) -> FileType | None:
        """Add every part to the collector. Return the file's true type, if it declares one that is known."""
        for part in self._archive.members(sorted(self._archive.entries, key=_reading_order), self._collector):
            self._label = self._place + part.label
            self._read_part(part)
        if self._has_chart_link:
            self._collector.leave_to_cleaner("a chart takes its values from the network")
        return self._file_type

    def _leave_out(self, what_it_does: str) -> None:
        self._collector.leave_out(cause=f"{self._label} {what_it_does}")

    def _read_part(self, part: Member) -> None:
        name, collector = part.name.lower(), self._collector
        is_book = self._file_type is not None and self._file_type.extension == ".epub"
        if _PROGRAM_PART.search(part.name):
            self._leave_out("is a macro or a control")
        if name == _MIMETYPE and (declared := file_types.declared_by(part.head.decode("latin-1").strip())):
            self._set_type(declared)
        elif is_system_file(part) and not self._uses.of(name):
            collector.add_archive_member(part)
        elif binary_workbook.holds_records(part, self._uses.of(name)):
            binary_workbook.read(part, collector)
        elif part.file_type not in (XML, HTML) and self._uses.is_unseen(part, is_book=is_book):
            self._read_unseen(part, is_book=is_book)
        elif part.file_type in TEXT_TYPES:
            # A file that is written into a part's text may get no clean copy.
            with collector.serving_members_unchanged():
                self._read_text(part)
            self._check_fields(XmlPart(part.head, partial(self._archive.chunks, self._entries[part.name])))
        elif not previews.is_preview(part):
            collector.add_member(part)
        elif not previews.holds_only_shapes(part):
            self._leave_out("is a drawing with a picture that cannot be decoded")

    def _read_unseen(self, part: Member, *, is_book: bool) -> None:
        uses = self._uses.of(part.name)
        # Printer settings are mostly strings, and can pass for text.
        is_judged = part.file_type.kind not in ("other", "text") and self._collector.add_optional_member(part)
        if uses & SIDE_PICTURES and not is_judged:
            self._collector.leave_to_cleaner(f"{part.label} is a picture that is not judged")
        # A font's glyphs can be any drawing.
        if "font" in uses or is_font(part) or (is_book and part.file_type.kind == "other"):
            self._drawn.note()

    def _read_text(self, part: Member) -> None:
        name = part.name.lower()
        is_xml = part.file_type == XML or (part.file_type == TEXT and name.endswith((".xml", ".rels")))
        # Excel writes its comments' shapes as VML that is not always well formed.
        if is_xml and not name.endswith(".vml"):
            self._xml.watchers["Relationship"] = partial(self._note_relationship, name)
            self._drawn.begin_part(name)
            if not (part.is_blank or self._xml.read(part.chunks)):
                self._leave_out_text("is damaged")
        elif not (text := self._whole_text(part)):
            self._leave_out_text(f"is not text, or is larger than {MAX_MARKUP_BYTES // MIB} MiB")
        elif part.file_type == TEXT and not text.lstrip().startswith("<"):
            self._collector.add_text(self._embedded.take_from(text))
        else:
            self._collector.add_text(read_html(text, self._collector, self._embedded))

    def _check_fields(self, xml: XmlPart) -> None:
        for field in fields.in_part(xml):
            if objection := fields.objection_to(field.code):
                self._leave_out(objection)
            elif fields.names_a_network(field.code):
                self._collector.leave_to_cleaner(f"{self._label} {fields.LINKS_TO_A_NETWORK}")

    def _leave_out_text(self, otherwise: str) -> None:
        if self._collector.is_full_of_text:
            self._leave_out("has more text than the upload's limit of views allows")
        elif self._collector.budget.is_out_of_time:
            self._leave_out("takes too long to read")
        else:
            self._leave_out(otherwise)

    def _whole_text(self, part: Member) -> str:
        """Return "" for a part that turns out to be binary, or that there is no room for."""
        if self._collector.is_full_of_text or part.size > MAX_MARKUP_BYTES:
            return ""
        return as_text(b"".join(part.chunks))

    def _set_type(self, file_type: FileType) -> None:
        if self._file_type is None:
            self._file_type = file_type
            self._xml.reads_cells = file_types.is_workbook(file_type)

    def _note_content_type(self, attributes: Attributes) -> None:
        content_type = attributes.get("ContentType", "")
        if content_type.endswith((".main+xml", ".main")) and (
            declared := file_types.declared_by(content_type)
        ):
            self._set_type(declared)
        # A binary workbook has this one type, whether or not it has macros.
        if "macroEnabled" in content_type and ".binary." not in content_type:
            self._collector.leave_out(cause="it is of a type that allows macros")

    def _note_relationship(self, listed_in: str, attributes: Attributes) -> None:
        relationship = Relationship.of(listed_in, attributes)
        self._uses.add(relationship)
        use, target = relationship.use, relationship.target
        if use in _UNJUDGED_RELATIONSHIPS:
            self._leave_out("names a macro, a control or a text in another format")
        if not relationship.is_external:
            return
        if use == "hyperlink":
            self._collector.add_text(target)
        elif use in _FETCHED_RELATIONSHIPS and is_on_a_network(target):
            if relationship.is_link_to_chart_data:
                self._has_chart_link = True
            else:
                self._leave_out("names a picture, an object or a template on the network")

    def _note_picture(self, attributes: Attributes) -> None:
        if is_on_a_network(attributes.get("href", "")):
            self._leave_out("shows a picture from the network")


def _reading_order(entry: Entry) -> tuple[bool, bool]:
    """Put first the parts that say what the others are, and last those that only describe the file."""
    name = entry.name.lower()
    says_what_others_are = name in (_MIMETYPE, _CONTENT_TYPES) or name.endswith(".rels")
    return not says_what_others_are, name.startswith("docprops/") or name in ("meta.xml", "settings.xml")
