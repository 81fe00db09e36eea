"""The files of Pages, Numbers and Keynote. Each is a ZIP, some of whose members are read and cleaned here.

iWork '09 keeps a document in one XML file, and later versions in archives of messages. Apple publishes no
schema for those. The numbers of types and fields are those that projects such as numbers-parser have found.
"""

import plistlib
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

from shared.formats.archives.reader import Entry
from shared.formats.archives.zip_copy import ZipCopy
from shared.formats.members.collector import ViewCollector
from shared.formats.members.member import Member
from shared.formats.model import HEAD_BYTES, Undecodable, decoder_errors
from shared.formats.office import iwork_archives as archives
from shared.formats.office.drawn_content import SHAPES
from shared.formats.office.iwork_archives import Message, replaced, without
from shared.formats.office.xml_edits import Malformed, Removal, XmlPart
from shared.formats.text.embedded import EmbeddedFiles
from shared.formats.text.xml import XmlReader

_HIDDEN = ("authors", "projects", "keywords", "NSPrinter", "NSPrinterName")
_ARCHIVE = re.compile(r"(?:.*/)?Index/.*\.iwa")
_PROPERTIES = re.compile(r"(?:.*/)?Metadata/(?:Properties|BuildVersionHistory)\.plist")
_DOCUMENT_IDENTIFIER = re.compile(r"(?:.*/)?Metadata/DocumentIdentifier")
_DEEPEST_MESSAGE = 32
_WORD = re.compile(r"[^\W\d_]{2}")
_CONTROL_CODE = re.compile(r"[\0-\x03\x06-\x08\x10-\x1f]")
_UUID = re.compile(r"[0-9A-F-]{36}")
# The names of styles and the like, of which every document has a thousand.
_IDENTIFIER = re.compile(rf"[a-zA-Z]+-\d+-[\w-]+|{_UUID.pattern}")

# These tie a file to its other copies, and to its share in iCloud. Every clean copy has the same value.
_LINKING_PROPERTIES = ("documentUUID", "stableDocumentUUID", "shareUUID", "privateUUID")
_ANY_DOCUMENT = "00000000-0000-4000-8000-000000000000"
# The types of two kinds of author, and their fields for a name and for accounts.
_AUTHORS, _NAME, _ACCOUNTS = (212, 2061), 1, (3, 5)
# The field that refers to the author, in a comment and in a session of tracked changes.
_AUTHOR_FIELDS = {3056: 3, 2062: 2}
# The field that names the printer, in a document of Numbers and in one of Pages.
_PRINTER_FIELDS = {1: 10, 10000: 43}
_PACKAGE, _FILES = 11006, 4
# Steps to undo, and the sessions, the activity and the participants of a shared document.
_HISTORY = {226, 252, 255, 275, 281, 286}
_KEEPS_HISTORY = "it keeps a history of who edited it, which cannot be removed"


def read(member: Member, collector: ViewCollector) -> bool:
    """Add a member's text if it is one of iWork's own. Return whether it was."""
    try:
        if _is_index(member):
            _read_index(member, collector)
        elif _is_archive(member):
            _read_archive(member, collector)
        elif (properties := _properties_in(member)) is not None:
            values = properties.values() if isinstance(properties, dict) else properties
            collector.add_text("\n".join(dict.fromkeys(each for each in values if isinstance(each, str))))
        else:
            return False
    except Undecodable as error:
        collector.leave_out(cause=f"{member.label}: {error}")
    collector.note_unchecked(SHAPES)
    return True


class Cleaner:
    def __init__(self, copy: ZipCopy) -> None:
        self._copy, self._budget = copy, copy.cleaner.budget

    def clean(self, entry: Entry, member: Member) -> bool:
        """Add a member to the copy if it is one of iWork's own. Return whether it was."""
        if _is_index(member):
            self._clean_index(entry, member)
        elif _is_archive(member):
            self._clean_archive(entry, member)
        elif (properties := _properties_in(member)) is not None:
            self._put(entry, member.head, _without_links(properties, member.head))
        elif _DOCUMENT_IDENTIFIER.fullmatch(member.name) and _UUID.fullmatch(member.head.decode("latin-1")):
            self._put(entry, member.head, _ANY_DOCUMENT.encode())
        else:
            return False
        return True

    def _put(self, entry: Entry, old: bytes, new: bytes) -> None:
        if new == old:
            self._copy.keep(entry)
        else:
            self._copy.replace(entry, [new])

    def _clean_index(self, entry: Entry, member: Member) -> None:
        xml = XmlPart(member.head, partial(self._copy.archive.chunks, entry))
        try:
            edits = xml.edits(dict.fromkeys(_HIDDEN, lambda *_: Removal.ELEMENT), self._budget)
        except Malformed:
            self._copy.cleaner.leave_unread(member.label)
            edits = []
        self._copy.clean(entry, xml.as_member(entry.name, edits), is_edited=bool(edits))

    def _clean_archive(self, entry: Entry, member: Member) -> None:
        try:
            old = archives.unpacked(member.chunks, self._budget)
            if (new := archives.edited(old, self._cleaned, self._budget)) != old:
                self._copy.replace(entry, list(archives.packed(new)))
                return
        except Undecodable as error:
            self._copy.cleaner.fail(f"{member.label}: {error}")
        self._copy.keep(entry)

    def _cleaned(self, message: Message) -> bytes:
        identifier, kind, content = message
        if kind in _HISTORY:
            self._copy.cleaner.fail(_KEEPS_HISTORY)
        elif kind in _AUTHORS:
            return without(content, *_ACCOUNTS, *(() if identifier in self._shown_authors else (_NAME,)))
        elif kind in _PRINTER_FIELDS:
            # A document that has never been printed has a space there.
            return replaced(content, _PRINTER_FIELDS[kind], lambda _: b" ")
        elif kind == _PACKAGE:
            return replaced(content, _FILES, _without_source)
        return content

    @cached_property
    def _shown_authors(self) -> set[int]:
        """The authors of comments and tracked changes, which may lie in any archive."""
        authors = set()
        for member in filter(_is_archive, map(self._copy.member, self._copy.readable)):
            with self._budget.without_counting():
                data = archives.unpacked(member.chunks, self._budget)
            for _, kind, content in archives.messages(data, self._budget):
                for reference in (
                    archives.parts_in(content, _AUTHOR_FIELDS[kind]) if kind in _AUTHOR_FIELDS else ()
                ):
                    authors.add(archives.number_in(reference, 1))
        return authors


def _without_source(file: bytes) -> bytes:
    """Drop a picture's or a movie's bookmark (6), address (7) and path (99), and its id in Photos.

    Its length (18) goes too, since that of its clean copy may differ.
    """
    return replaced(
        without(file, 6, 7, 18, 99), 10, lambda more: replaced(more, 100, lambda it: without(it, 4))
    )


def _without_links(properties: Any, content: bytes) -> bytes:
    linking = [key for key in _LINKING_PROPERTIES if isinstance(properties, dict) and key in properties]
    if all(properties[key] == _ANY_DOCUMENT for key in linking):
        return content
    layout = plistlib.FMT_BINARY if content.startswith(b"bplist") else plistlib.FMT_XML
    with decoder_errors():
        return plistlib.dumps(properties | dict.fromkeys(linking, _ANY_DOCUMENT), fmt=layout, sort_keys=False)


def _is_index(member: Member) -> bool:
    return member.name in ("index.xml", "index.apxl") and b"developer.apple.com/namespaces/" in member.head


def _is_archive(member: Member) -> bool:
    is_packed = member.head.startswith(b"\0") and member.size <= archives.LARGEST_ARCHIVE
    return is_packed and bool(_ARCHIVE.fullmatch(member.name))


def _properties_in(member: Member) -> dict[str, Any] | list[Any] | None:
    """Return the document's properties, or the versions that have saved it. Both hold only plain values."""
    if _PROPERTIES.fullmatch(member.name) and member.size <= HEAD_BYTES:
        with suppress(Undecodable), decoder_errors():
            found = plistlib.loads(member.head)
            values = found.values() if isinstance(found, dict) else found
            if isinstance(found, dict | list) and all(isinstance(each, str | int | float) for each in values):
                return found
    return None


def _read_index(member: Member, collector: ViewCollector) -> None:
    reader = XmlReader(collector, EmbeddedFiles(collector))
    reader.watchers["ct"] = lambda cell: collector.add_text(cell.get("s", ""))
    if not reader.read(member.chunks):
        raise Undecodable("it is damaged, or has more text than the upload's limit of views allows")


def _read_archive(member: Member, collector: ViewCollector) -> None:
    strings: dict[str, None] = {}
    for message in archives.messages(archives.unpacked(member.chunks, collector.budget), collector.budget):
        strings |= dict.fromkeys(_strings(message.content))
        if message.type in _HISTORY:
            collector.note_irremovable(_KEEPS_HISTORY)
    collector.add_text("\n".join(strings))


def _strings(field: bytes, depth: int = 0) -> Iterator[str]:
    """Yield the text in a field. Without a schema, a string is told from a message only by how it parses."""
    inner: list[int | bytes | None] = []
    with suppress(Undecodable):
        inner = [each.value for each in archives.fields(field)] if depth < _DEEPEST_MESSAGE else []
    with suppress(UnicodeDecodeError):
        text = field.decode()
        is_message = any(each is not None for each in inner) and _CONTROL_CODE.search(text, 0, 2)
        if _WORD.search(text) and not is_message:
            yield from () if _IDENTIFIER.fullmatch(text) else (text,)
    for value in inner:
        if isinstance(value, bytes) and len(value) > 2:
            yield from _strings(value, depth + 1)
