"""What an office file's relationships say about its parts: how each is used, and which no page shows."""

import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass
from urllib.parse import unquote

from shared.formats.members.member import Member
from shared.formats.members.unseen import is_font
from shared.formats.text.xml import Attributes

# No page shows these pictures, but a file manager or an editor can. An `hdphoto` is one before its effects.
SIDE_PICTURES = {"thumbnail", "hdphoto"}
# No page shows a part that is only used as one of these, and a clean copy lacks it.
HIDDEN = {
    *SIDE_PICTURES,
    *("printerSettings", "customProperty"),
    *("documentmetadata", "workbookmetadata", "presentationmetadata"),  # Google's editors write these.
}
UNSEEN = {*HIDDEN, "font"}
# The room that Office leaves when it saves in place.
TRASH = re.compile(r"\[trash\]/\w+\.dat")
_PAGE_BREAKS = "layout-cache"  # LibreOffice's.
# An e-book's fonts may be scrambled, which hides their signature.
_FONT_EXTENSIONS = (".otf", ".ttf", ".woff", ".woff2")


@dataclass(frozen=True)
class Relationship:
    listed_in: str
    id: str
    use: str
    target: str
    is_external: bool

    @classmethod
    def of(cls, listed_in: str, attributes: Attributes) -> "Relationship":
        use = attributes.get("Type", "").rpartition("/")[2]
        is_external = attributes.get("TargetMode") == "External"
        return cls(listed_in, attributes.get("Id", ""), use, attributes.get("Target", ""), is_external)

    @property
    def owner(self) -> str:
        """The part that has it. Those of "word/document.xml" are listed in "word/_rels/document.xml.rels"."""
        return owner_of(self.listed_in)

    @property
    def part(self) -> str:
        """The name of the part that it leads to, in lower case."""
        path = posixpath.join("/", posixpath.dirname(self.owner), unquote(self.target).replace("\\", "/"))
        return posixpath.normpath(path).lstrip("/").lower()

    @property
    def is_link_to_chart_data(self) -> bool:
        """Whether it names the workbook that a chart came from. The chart stores its own values."""
        is_of_a_chart = "/charts/_rels/" in self.listed_in and self.listed_in.endswith(".rels")
        return self.is_external and self.use == "oleObject" and is_of_a_chart


def owner_of(listing: str) -> str:
    folder, name = posixpath.split(listing)
    return posixpath.join(posixpath.dirname(folder), name.removesuffix(".rels"))


class Uses:
    """For each part, the types of the relationships that lead to it."""

    def __init__(self) -> None:
        self._uses: defaultdict[str, set[str]] = defaultdict(set)

    def add(self, relationship: Relationship) -> None:
        if relationship.listed_in.endswith(".rels") and not relationship.is_external:
            self._uses[relationship.part].add(relationship.use)

    def of(self, name: str) -> set[str]:
        return self._uses.get(name.lower(), set())

    def is_unseen(self, part: Member, *, is_book: bool) -> bool:
        name = part.name.lower()
        if uses := self.of(name):
            return uses <= UNSEEN
        return part.file_type.kind == "other" and (
            is_font(part)
            or (is_book and name.endswith(_FONT_EXTENSIONS))
            or name == _PAGE_BREAKS
            or bool(TRASH.fullmatch(name))
        )
