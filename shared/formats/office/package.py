"""Reads an office file part by part: XML for its text, and everything else as a member.

Every part is read, whether or not another part refers to it. So no list of headers, notes, comments, sheets
and text boxes has to be complete.
"""

import posixpath
import re
from collections import defaultdict
from functools import partial
from urllib.parse import unquote

from shared.formats.archives.reader import Entry, ZipReader
from shared.formats.members.collector import ViewCollector
from shared.formats.members.member import Member
from shared.formats.members.unseen import is_font, is_system_file
from shared.formats.model import FileType
from shared.formats.office import file_types, previews
from shared.formats.text import HTML, MAX_MARKUP_BYTES, TEXT, XML, as_text
from shared.formats.text.embedded import EmbeddedFiles
from shared.formats.text.html import read_html
from shared.formats.text.xml import Attributes, XmlReader

_MIMETYPE, _CONTENT_TYPES = "mimetype", "[content_types].xml"
_MANIFESTS = {_CONTENT_TYPES, "meta-inf/manifest.xml", "meta-inf/container.xml"}

# Macros and controls. Most are binary, and so unscannable in any case, but some are XML or source code.
_PROGRAM_PART = re.compile(r"(?:^|/)(?:vbaProject|macrosheets/|activeX/)|^Scripts/", re.IGNORECASE)
_PROGRAM_ELEMENTS = ("module", "ddeLink", "dde-source", "applet")
# An `aFChunk` is a text in another format, which Word converts as it opens the file.
_UNJUDGED_RELATIONSHIPS = {"vbaProject", "xlMacrosheet", "xlIntlMacrosheet", "control", "aFChunk"}
# A reader fetches these by itself, and shows or runs them. A hyperlink waits for a click.
_FETCHED_RELATIONSHIPS = {"image", "oleObject", "attachedTemplate", "frame", "subDocument"}
_NETWORK_ADDRESS = re.compile(
    r"\s*(?:(?!file:)[a-z][\w+.-]+:|(?:file:(?:///)?)?[/\\]{2}[^/\\])", re.IGNORECASE
)

# A part needs no verdict if it is only used as one of these, since no page shows it.
_UNSEEN_RELATIONSHIPS = {
    *("printerSettings", "font", "customProperty", "thumbnail"),
    "hdphoto",  # A picture as it was before an effect. The result is a part of its own.
    *("documentmetadata", "workbookmetadata", "presentationmetadata"),  # Google's editors write these.
}
# LibreOffice's page breaks, and the room that Office leaves when it saves in place.
_UNSEEN_PART = re.compile(r"layout-cache|\[trash\]/\w+\.dat")
# An e-book's fonts may be scrambled, which hides their signature.
_FONT_EXTENSIONS = (".otf", ".ttf", ".woff", ".woff2")


def is_package(archive: ZipReader) -> bool:
    return any(entry.name.lower() in _MANIFESTS for entry in archive.entries)


class Package:
    def __init__(self, archive: ZipReader, collector: ViewCollector) -> None:
        self._archive, self._collector = archive, collector
        self._file_type: FileType | None = None
        self._uses: defaultdict[str, set[str]] = defaultdict(set)
        """For each part, the types of the relationships that lead to it."""
        self._embedded = EmbeddedFiles(collector)
        self._xml = XmlReader(collector, self._embedded)
        self._xml.watchers |= {
            "Default": self._note_content_type,
            "Override": self._note_content_type,
            "image": self._note_picture,
            **dict.fromkeys(_PROGRAM_ELEMENTS, lambda _: collector.leave_out()),
        }

    def read(self) -> FileType | None:
        """Add every part to the collector. Return the file's true type, if it declares one that is known."""
        for part in self._archive.members(sorted(self._archive.entries, key=_reading_order)):
            self._read_part(part)
        return self._file_type

    def _read_part(self, part: Member) -> None:
        name, collector = part.name.lower(), self._collector
        if _PROGRAM_PART.search(part.name):
            collector.leave_out()
        if name == _MIMETYPE and (declared := file_types.declared_by(part.head.decode("latin-1").strip())):
            self._set_type(declared)
        elif part.file_type not in (XML, HTML) and self._is_unseen(part):
            # Printer settings are mostly strings, and can pass for text.
            if part.file_type.kind not in ("other", "text"):
                collector.add_optional_member(part)
        elif part.file_type in (XML, TEXT, HTML):
            self._read_text(part)
        elif not previews.is_preview(part):
            collector.add_member(part)
        elif not previews.holds_only_shapes(part):
            collector.leave_out()

    def _read_text(self, part: Member) -> None:
        name = part.name.lower()
        is_xml = part.file_type == XML or (part.file_type == TEXT and name.endswith((".xml", ".rels")))
        # Excel writes its comments' shapes as VML that is not always well formed.
        if is_xml and not name.endswith(".vml"):
            self._xml.watchers["Relationship"] = partial(self._note_relationship, name)
            if not (part.is_blank or self._xml.read(part.chunks)):
                self._collector.leave_out()
        elif not (text := self._whole_text(part)):
            self._collector.leave_out()
        elif part.file_type == TEXT and not text.lstrip().startswith("<"):
            self._collector.add_text(self._embedded.take_from(text))
        else:
            self._collector.add_text(read_html(text, self._collector, self._embedded))

    def _whole_text(self, part: Member) -> str:
        """Return "" for a part that turns out to be binary, or that there is no room for."""
        if self._collector.is_full_of_text or part.size > MAX_MARKUP_BYTES:
            return ""
        return as_text(b"".join(part.chunks))

    def _is_unseen(self, part: Member) -> bool:
        name = part.name.lower()
        if uses := self._uses.get(name):
            return uses <= _UNSEEN_RELATIONSHIPS
        if part.file_type.kind != "other":
            return False
        is_book = self._file_type is not None and self._file_type.extension == ".epub"
        return (
            is_font(part)
            or is_system_file(part)
            or (is_book and name.endswith(_FONT_EXTENSIONS))
            or bool(_UNSEEN_PART.fullmatch(name))
        )

    def _set_type(self, file_type: FileType) -> None:
        if self._file_type is None:
            self._file_type = file_type
            self._xml.reads_cells = file_types.is_workbook(file_type)

    def _note_content_type(self, attributes: Attributes) -> None:
        content_type = attributes.get("ContentType", "")
        if content_type.endswith(".main+xml") and (declared := file_types.declared_by(content_type)):
            self._set_type(declared)
        if "macroEnabled" in content_type:
            self._collector.leave_out()

    def _note_relationship(self, listed_in: str, attributes: Attributes) -> None:
        use, target = attributes.get("Type", "").rpartition("/")[2], attributes.get("Target", "")
        if use in _UNJUDGED_RELATIONSHIPS:
            self._collector.leave_out()
        if attributes.get("TargetMode") != "External":
            # The relationships of "word/document.xml" are listed in "word/_rels/document.xml.rels".
            path = posixpath.join("/", posixpath.dirname(listed_in), "..", unquote(target).replace("\\", "/"))
            self._uses[posixpath.normpath(path).lstrip("/").lower()].add(use)
        elif use == "hyperlink":
            self._collector.add_text(target)
        elif use in _FETCHED_RELATIONSHIPS and _NETWORK_ADDRESS.match(target):
            self._collector.leave_out()

    def _note_picture(self, attributes: Attributes) -> None:
        address = attributes.get("href", "")
        if _NETWORK_ADDRESS.match(address) and not address.startswith("data:"):
            self._collector.leave_out()


def _reading_order(entry: Entry) -> tuple[bool, bool]:
    """Put first the parts that say what the others are, and last those that only describe the file."""
    name = entry.name.lower()
    says_what_others_are = name in (_MIMETYPE, _CONTENT_TYPES) or name.endswith(".rels")
    return not says_what_others_are, name.startswith("docprops/") or name in ("meta.xml", "settings.xml")
