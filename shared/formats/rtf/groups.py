"""Finds where the groups of an RTF that have certain names start and end, and replaces them."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

from shared.formats.model import Undecodable
from shared.formats.office.xml_edits import Edit

_DEEPEST_GROUP = 200
_OPENING = re.compile(rb"\{\s*(?:\\\*\s*)?")
_PADDING = b"\0\r\n\t \x1a"


@dataclass(slots=True)
class Group:
    start: int
    end: int = 0
    name: bytes = b""
    body: int = 0
    """Where the word that names it ends."""
    own: list[slice] = field(default_factory=list)
    """The pieces of its body that lie between the groups inside it."""
    binary: slice | None = None

    @property
    def removal(self) -> Edit:
        return Edit(self.start, self.end, b"")


def named_groups(content: bytes, names: Collection[bytes]) -> Iterator[Group]:
    """Yield each such group once it ends, so those inside another come before it."""
    tokens = re.compile(rb"[{}]|\\(?:[\\{}]|bin(\d{1,10}) ?|(%s)(?![a-zA-Z])-?\d* ?)" % b"|".join(names))
    open_groups: list[Group] = []
    position = piece_start = 0
    while token := tokens.search(content, position):
        position, group = token.end(), open_groups[-1] if open_groups else None
        if token[0] in (b"{", b"}"):
            if group and group.name:
                group.own.append(slice(piece_start, token.start()))
            piece_start = position
        if token[0] == b"{":
            open_groups.append(Group(token.start()))
            if len(open_groups) > _DEEPEST_GROUP:
                raise Undecodable("its groups are nested too deeply")
        elif token[0] == b"}" and group:
            open_groups.pop().end = position
            if group.name:
                yield group
            if not open_groups and b"\0" in content[position : position + 65536].strip(_PADDING):
                raise Undecodable("it has binary data after its end")
        elif token[1]:
            if not (group and group.name and group.binary is None):
                raise Undecodable("it has binary data outside any picture")
            group.binary = slice(position, position := position + int(token[1]))
        elif token[2]:
            # Readers differ on what such a word means after the start of its group.
            if not (group and _OPENING.fullmatch(content, group.start, token.start())):
                raise Undecodable("it has a picture or a property that is not in a group of its own")
            group.name, group.body, piece_start = token[2], position, position
    if any(group.name for group in open_groups):
        raise Undecodable("it is cut short")


def edited(content: bytes, edits: Iterable[Edit]) -> bytes:
    """Apply the edits. One that lies inside another has no effect."""
    pieces, position = [], 0
    for edit in sorted(edits, key=lambda each: (each.start, -each.end)):
        if edit.start >= position:
            pieces += [content[position : edit.start], edit.replacement]
            position = edit.end
    return b"".join([*pieces, content[position:]])
