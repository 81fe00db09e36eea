"""Decides what becomes of each part of an office file in its clean copy."""

import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from itertools import pairwise

from shared.formats.archives.reader import Entry
from shared.formats.archives.zip_copy import ZipCopy
from shared.formats.members.member import Member, label_of
from shared.formats.members.unseen import is_system_file
from shared.formats.model import Undecodable
from shared.formats.office import binary_workbook, fields, previews
from shared.formats.office.hidden_metadata import Rules, rules_for
from shared.formats.office.package import BOOK_MANIFEST, TEXT_TYPES
from shared.formats.office.paths import file_name, is_on_the_web
from shared.formats.office.relationships import HIDDEN, TRASH, UNSEEN, Relationship, Uses, owner_of
from shared.formats.office.shown import shown_by
from shared.formats.office.xml_edits import Change, Edit, Malformed, Removal, Rule, XmlPart
from shared.formats.text import TEXT, XML
from shared.formats.text.xml import Attributes

# These are judged but dropped too: who edited which slide, and whom a letter was merged for.
_RECORDS = {"changesInfo", "revisionInfo", "recipientData"}
_DROPPED_LINKS = {"attachedTemplate", "mailMergeSource", "mailMergeHeaderSource"}
# Excel stores the values of a linked workbook, so not even its address on the web is needed.
_WORKBOOK_LINKS = {"externalLinkPath", "xlPathMissing", "externalLinkLongPath"}
# LibreOffice's earlier versions, and what e-book shops and readers note about their customer.
_DROPPED_PART = re.compile(
    r"versions/.*|(?:meta-inf/)?versionlist\.xml|itunesmetadata[\w-]*\.plist|meta-inf/calibre_bookmarks\.txt"
)
# A data address, and the elements whose content is a file.
_SIGNS_OF_A_FILE = (b"base64,", b"binData", b"<binary", b":binary", b"BinaryObject")


def clean_package(copy: ZipCopy) -> None:
    package = _Package(copy)
    for entry in copy.archive.entries:
        try:
            package.add(entry)
        except Undecodable as error:
            raise Undecodable(f"{label_of(entry.name)}: {error}") from error


class _Package:
    def __init__(self, copy: ZipCopy) -> None:
        self._copy, self._uses = copy, Uses()
        self._is_book = any(entry.name.lower() == BOOK_MANIFEST for entry in copy.archive.entries)
        self._relationships: list[Relationship] = []
        self._shown: set[str] = set()
        self._xml: dict[Entry, XmlPart] = {}
        for entry in copy.archive.entries:
            if entry in copy.readable:
                self._survey(entry)
        self._dropped_ids: defaultdict[str, set[str]] = defaultdict(set)
        for relationship in filter(self._is_dropped_relationship, self._relationships):
            self._dropped_ids[relationship.owner].add(relationship.id)

    def add(self, entry: Entry) -> None:
        copy = self._copy
        if self._is_dropped(entry.name):
            copy.drop()
        elif entry not in copy.readable:
            copy.keep(entry)
        elif xml := self._xml.get(entry):
            self._add_xml(entry, xml)
        elif is_system_file(part := copy.member(entry)) and not self._uses.of(entry.name):
            copy.drop()
        elif binary_workbook.holds_records(part, uses := self._uses.of(entry.name)):
            binary_workbook.clean(copy, entry, uses, self._dropped_ids.get(entry.name.lower(), set()))
        elif self._needs_no_cleaning(part):
            copy.keep(entry)
        else:
            copy.clean(entry, part)

    def _survey(self, entry: Entry) -> None:
        """Read what the other parts' fate depends on: the relationships, and what the pages show."""
        member, name = self._copy.member(entry), entry.name.lower()
        xml = XmlPart(member.head, partial(self._copy.archive.chunks, entry))
        if member.file_type not in (XML, TEXT):
            return
        if not (xml.root or name.endswith(".rels")):
            if member.file_type == XML:
                self._copy.cleaner.leave_unread(member.label)
            return
        self._xml[entry] = xml
        self._shown.update(shown_by(xml))

        def note(_: str, attributes: Attributes) -> None:
            self._relationships.append(Relationship.of(name, attributes))
            self._uses.add(self._relationships[-1])

        if name.endswith(".rels"):
            with suppress(Malformed):
                xml.edits({"Relationship": note}, self._copy.cleaner.budget)

    def _is_dropped(self, name: str) -> bool:
        name = name.lower()
        name = owner_of(name) if name.endswith(".rels") else name
        if uses := self._uses.of(name):
            return uses <= UNSEEN | _RECORDS and not uses.isdisjoint(HIDDEN | _RECORDS)
        return bool(_DROPPED_PART.fullmatch(name) or TRASH.fullmatch(name))

    def _is_dropped_relationship(self, relationship: Relationship) -> bool:
        if relationship.is_external:
            return relationship.use in _DROPPED_LINKS or relationship.is_link_to_chart_data
        return self._is_dropped(relationship.part)

    def _needs_no_cleaning(self, part: Member) -> bool:
        if part.file_type.kind in ("other", "text") and self._uses.is_unseen(part, is_book=self._is_book):
            return True
        if part.file_type in TEXT_TYPES:
            is_whole = len(part.head) == part.size
            return is_whole and b"data:" not in part.head.lower()
        return previews.is_preview(part)

    def _add_xml(self, entry: Entry, xml: XmlPart) -> None:
        edits = sorted([*self._edits(entry.name.lower(), xml), *fields.edits_for(xml)])
        if any(first.end > second.start for first, second in pairwise(edits)):
            raise Undecodable("it is mixed with a field that a page may show")
        if xml.has_any(_SIGNS_OF_A_FILE):
            self._copy.clean(entry, xml.as_member(entry.name, edits), is_edited=bool(edits))
        elif edits:
            self._copy.replace(entry, xml.edited(edits))
        else:
            self._copy.keep(entry)

    def _edits(self, name: str, xml: XmlPart) -> list[Edit]:
        if listing := self._rules_for_listing(name):
            rules = Rules(listing)
        else:
            rules = rules_for(xml.root or "", self._shown, self._dropped_ids.get(name, ()))
        if rules.hints is not None and not xml.has_any(rules.hints):
            return []
        try:
            return xml.edits(rules.by_element, self._copy.cleaner.budget)
        except Malformed:
            self._copy.cleaner.leave_unread(label_of(name))
            return []

    def _rules_for_listing(self, name: str) -> Mapping[str, Rule] | None:
        """Return the rules for a part that lists others."""

        def without_dropped(key: str) -> Rule:
            return lambda _, entry: (
                Removal.ELEMENT if self._is_dropped(entry.get(key, "").lstrip("/")) else None
            )

        if name.endswith(".rels"):
            return {"Relationship": lambda _, attributes: self._change(Relationship.of(name, attributes))}
        if name == "[content_types].xml":
            return {"Override": without_dropped("PartName")}
        return {"file-entry": without_dropped("full-path")} if name == "meta-inf/manifest.xml" else None

    def _change(self, relationship: Relationship) -> Change:
        if self._is_dropped_relationship(relationship):
            return Removal.ELEMENT
        use, target = relationship.use, relationship.target
        # A reader sees where a hyperlink leads.
        if not relationship.is_external or use == "hyperlink":
            return None
        is_needed = is_on_the_web(target) and use not in _WORKBOOK_LINKS
        return None if is_needed or file_name(target) == target else {"Target": file_name(target)}
