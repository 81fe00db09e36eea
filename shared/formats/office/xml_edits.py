"""Removes elements and changes attributes in a stream of XML, and leaves every other byte as it is."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple
from xml.parsers import expat
from xml.sax.saxutils import quoteattr

from shared.formats.members.budget import MemberBudget
from shared.formats.members.member import Member
from shared.formats.model import Undecodable
from shared.formats.text.xml import Attributes

ANY_OTHER = "*"
# The edits of a part are held in memory. A sheet may have a linked formula in each cell.
_MOST_EDITS = 200_000
# Expat copies the rest of a piece for each edit.
_PIECE_BYTES = 16 * 1024
_ATTRIBUTE = re.compile(rb"""\s+((?:[^\s=:]+:)?([^\s=]+))\s*=\s*(?:"[^"]*"|'[^']*')""")
_TAG = re.compile(rb"""<(?:[^"'>]|"[^"]*"|'[^']*')*+>""")
_ROOT = re.compile(
    rb"(?:\xef\xbb\xbf)?(?>\s|<\?.*?\?>|<!--.*?-->|<![^>]*>)*+<(?:[\w.-]+:)?([\w.-]+)", re.DOTALL
)
_UTF_16 = {b"\xff\xfe": "utf-16-le", b"<\0": "utf-16-le", b"\xfe\xff": "utf-16-be", b"\0<": "utf-16-be"}


class Removal(Enum):
    ELEMENT = "the element, which must hold no text, since a page might show that"
    WITH_TEXT = "the element and its text"


Change = Removal | Mapping[str, str | None] | None
"""What becomes of an element. A mapping gives attributes new values, or None to remove them."""
Rule = Callable[[str, Attributes], Change]
"""Takes the local names of an element and of its attributes."""


class Malformed(Exception):
    pass


class Edit(NamedTuple):
    start: int
    end: int
    replacement: bytes


@dataclass(frozen=True)
class XmlPart:
    head: bytes
    read: Callable[[], Iterable[bytes]]
    """Gives the part's bytes from the start, each time that it is called."""

    @property
    def root(self) -> str | None:
        """The local name of the outermost element, or None if the part is not XML."""
        found = _ROOT.match(b"".join(_recoded([self.head], self._utf_16, "utf-8" if self._utf_16 else None)))
        return found[1].decode() if found else None

    def pieces(self) -> Iterator[bytes]:
        """Yield the bytes, with UTF-16 as UTF-8, cut so that no short tag or text lies in two pieces."""
        rest = b""
        for chunk in _recoded(self.read(), self._utf_16, "utf-8"):
            chunk = rest + chunk
            cut = chunk.rfind(b"<", -_PIECE_BYTES)
            chunk, rest = (chunk[:cut], chunk[cut:]) if cut >= 0 else (chunk, b"")
            yield chunk
        yield rest

    def has_any(self, hints: Iterable[bytes]) -> bool:
        return any(hint in piece for piece in self.pieces() for hint in hints)

    def edits(self, rules: Mapping[str, Rule], budget: MemberBudget) -> list[Edit]:
        """Return what the rules call for, or raise `Malformed`."""
        finder = _Finder(rules, "utf-8" if self._utf_16 else None)
        try:
            for piece in self.pieces():
                if not budget.begin_step():
                    raise Undecodable("it takes too long to copy")
                for start in range(0, len(piece), _PIECE_BYTES):
                    finder.parser.Parse(piece[start : start + _PIECE_BYTES])
            finder.parser.Parse(b"", True)
        except (expat.ExpatError, ValueError, LookupError):  # The last two are for an encoding that it lacks.
            raise Malformed from None
        return finder.edits

    def edited(self, edits: list[Edit]) -> Iterable[bytes]:
        return _recoded(_spliced(self.pieces(), edits), self._utf_16 and "utf-8", self._utf_16)

    def as_member(self, name: str, edits: list[Edit]) -> Member:
        return Member(name, sum(map(len, self.edited(edits))), self.edited(edits))

    @property
    def _utf_16(self) -> str | None:
        return _UTF_16.get(self.head[:2])


class _Finder:
    def __init__(self, rules: Mapping[str, Rule], encoding: str | None) -> None:
        self.edits: list[Edit] = []
        self.parser = expat.ParserCreate(encoding)
        self.parser.StartElementHandler = self._pass_root
        self._rules, self._any_other = rules, rules.get(ANY_OTHER)
        self._removed_from = self._open_in_removed = 0

    def _pass_root(self, name: str, attributes: Attributes) -> None:
        self.parser.StartElementHandler = self._start
        if name.rpartition(":")[2] in self._rules:
            self._start(name, attributes)

    def _start(self, name: str, attributes: Attributes) -> None:
        name = name.rpartition(":")[2]
        if not (rule := self._rules.get(name, self._any_other)):
            return
        if not (change := rule(name, {key.rpartition(":")[2]: value for key, value in attributes.items()})):
            return
        start, tag = self.parser.CurrentByteIndex, self._tag()
        if not isinstance(change, Removal):
            if (changed := _with_attributes(tag, change)) != tag:
                self._add(Edit(start, start + len(tag), changed))
        elif tag.endswith(b"/>"):
            self._add(Edit(start, start + len(tag), b""))
        else:
            self._removed_from, self._open_in_removed = start, 1
            self.parser.StartElementHandler, self.parser.EndElementHandler = self._enter, self._leave
            self.parser.CharacterDataHandler = _refuse_text if change is Removal.ELEMENT else None

    def _enter(self, _name: str, _attributes: Attributes) -> None:
        self._open_in_removed += 1

    def _leave(self, _name: str) -> None:
        self._open_in_removed -= 1
        if not self._open_in_removed:
            self._add(Edit(self._removed_from, self.parser.CurrentByteIndex + len(self._tag()), b""))
            self.parser.StartElementHandler, self.parser.EndElementHandler = self._start, None
            self.parser.CharacterDataHandler = None

    def _tag(self) -> bytes:
        if not (found := _TAG.match(self.parser.GetInputContext() or b"")):
            raise Undecodable("it is written inside an XML entity")
        return found[0]

    def _add(self, edit: Edit) -> None:
        if len(self.edits) == _MOST_EDITS:
            raise Undecodable(f"it is in more than {_MOST_EDITS:,} places")
        self.edits.append(edit)


def _refuse_text(text: str) -> None:
    if text.strip():
        raise Undecodable("it is mixed with text that a page may show")


def _with_attributes(tag: bytes, values: Mapping[str, str | None]) -> bytes:
    def changed(attribute: re.Match[bytes]) -> bytes:
        name = attribute[2].decode("latin-1")
        if name not in values or attribute[1].startswith(b"xmlns:"):
            return attribute[0]
        if (value := values[name]) is None:
            return b""
        return b" %s=%s" % (attribute[1], quoteattr(value).encode("ascii", "xmlcharrefreplace"))

    return _ATTRIBUTE.sub(changed, tag)


def _recoded(chunks: Iterable[bytes], old: str | None, new: str | None) -> Iterable[bytes]:
    return codecs.iterencode(codecs.iterdecode(chunks, old, "replace"), new) if old and new else chunks


def _spliced(pieces: Iterable[bytes], edits: list[Edit]) -> Iterator[bytes]:
    waiting, offset, copy_from = edits[::-1], 0, 0
    for piece in pieces:
        while waiting and waiting[-1].start < offset + len(piece):
            edit = waiting.pop()
            yield piece[max(0, copy_from - offset) : edit.start - offset] + edit.replacement
            copy_from = edit.end
        yield piece[max(0, copy_from - offset) :]
        offset += len(piece)
