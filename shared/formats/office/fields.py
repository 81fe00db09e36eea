"""The codes of Word's fields, in any of its formats. Some name a file to show, or a program to start."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

from shared.formats.office.paths import is_on_a_network
from shared.formats.office.xml_edits import Edit, XmlPart

WORD_ROOTS = ("document", "hdr", "ftr", "footnotes", "endnotes", "comments", "glossaryDocument")
LINKS_TO_A_NETWORK = "has a field that links to a file on the network"

_LINK = re.compile(
    r"\s*+(?:INCLUDE(?:PICTURE|TEXT)?|IMPORT|RD|DATABASE|LINK\s++\S++)\s++(?:\\[a-z]\s++)*+"
    r'(?:"([^"]*[\\/])|(\S*[\\/]))',
    re.IGNORECASE,
)
_STARTS_A_PROGRAM = re.compile(r"\s*DDE(?:AUTO)?\s", re.IGNORECASE)
_PICTURE_IS_NOT_STORED = re.compile(
    r"\s*+(?:INCLUDEPICTURE|IMPORT)(?=\s).*\s\\d\b", re.IGNORECASE | re.DOTALL
)
_PIECE_OF_A_FIELD = re.compile(
    rb"""fldCharType|(?:instr|delInstr)Text[^<>]{0,99}>([^<]+)|instr=(?:"([^"]*)"|'([^']*)')"""
)
_MOST_RUNS = 4096


class Run(NamedTuple):
    start: int
    end: int
    text: str


class Field(NamedTuple):
    runs: list[Run]
    """Word cuts a code wherever it has been edited."""

    @property
    def code(self) -> str:
        return "".join(run.text for run in self.runs)


def folders_in(code: str) -> slice:
    """Return where a code names the folders, or the site, of the file that it links to. It may be empty."""
    found = _LINK.match(code)
    return slice(*found.span(found.lastindex or 0)) if found else slice(0, 0)


def without_address(code: str) -> str:
    """Cut the address of a linked file down to its name. The page shows the result that is stored."""
    folders = folders_in(code)
    return code[: folders.start] + code[folders.stop :]


def names_a_network(code: str) -> bool:
    # A field writes each backslash twice.
    return is_on_a_network(code[folders_in(code)].replace("\\\\", "\\"))


def objection_to(code: str) -> str | None:
    """Say what a field does that holds its file, even once it has lost its address."""
    if _STARTS_A_PROGRAM.match(code):
        return "has a field that starts a program"
    if names_a_network(code) and _PICTURE_IS_NOT_STORED.match(code):
        return "shows a picture from the network"
    return None


def in_part(part: XmlPart) -> Iterator[Field]:
    """Yield the fields of a part of a DOCX."""
    runs: list[Run] = []
    offset = 0
    for piece in part.pieces() if part.root in WORD_ROOTS else ():
        for found in _PIECE_OF_A_FIELD.finditer(piece) if runs or b"nstr" in piece else ():
            if runs and (found.lastindex != 1 or len(runs) == _MOST_RUNS):
                yield Field(runs)
                runs = []
            if group := found.lastindex:
                text = html.unescape(found[group].decode(errors="replace"))
                run = Run(offset + found.start(group), offset + found.end(group), text)
                if group == 1:
                    runs.append(run)
                else:
                    yield Field([run])
        offset += len(piece)
    if runs:
        yield Field(runs)


def edits_for(part: XmlPart) -> Iterator[Edit]:
    """Yield the edits that take the folders out of a part's fields."""
    for field in in_part(part):
        folders, position = folders_in(field.code), 0
        for run in field.runs:
            kept = run.text[: max(0, folders.start - position)] + run.text[max(0, folders.stop - position) :]
            if kept != run.text:
                yield Edit(run.start, run.end, html.escape(kept).encode("ascii", "xmlcharrefreplace"))
            position += len(run.text)
