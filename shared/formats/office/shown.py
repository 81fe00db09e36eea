"""Finds the properties and the people that a document's pages show. Those are content, and stay."""

import html
import re
from collections.abc import Iterator

from shared.formats.office.xml_edits import XmlPart

_WORD_ROOTS = ("document", "hdr", "ftr", "footnotes", "endnotes", "comments")
_WORD_FIELD_PIECE = re.compile(
    rb"""fldCharType|instrText[^<>]{0,99}>([^<]+)|instr=("[^"]*"|'[^']*')|xpath=("[^"]*"|'[^']*')"""
)
_WORD_FIELD = re.compile(r'\s*(?:(?:INFO|DOCPROPERTY|DOCVARIABLE)\s+)?(?:"([^"]*)"|(\S+))', re.IGNORECASE)
_LONGEST_FIELD = 512
_STEP_OF_PATH = re.compile(r"/(?:[\w.-]+:)?([\w.-]+)")
_ODF_FIELD = re.compile(
    rb"<text:((?:initial-)?creator|print(?:ed-by|-date|-time)|description|subject|keywords|template-name"
    rb"""|editing-\w+|user-defined)(?=[\s/>])([^<>]*)"""
)
_ODF_NAME = re.compile(rb""":name=("[^"]*"|'[^']*')""")
_PERSON = re.compile(rb"""(?:authorId|personId|assignedTo)=("[^"]*"|'[^']*')""")
# The property that a field shows, where their names differ.
_PROPERTIES = {
    **{"author": "creator", "lastsavedby": "lastmodifiedby", "comments": "description"},
    **{"revnum": "revision", "revisionnumber": "revision", "printdate": "lastprinted"},
    **{"edittime": "totaltime", "totaleditingtime": "totaltime"},
    **{"keywords": "keyword", "template-name": "template", "print-time": "print-date"},
}


def shown_by(part: XmlPart) -> Iterator[str]:
    """Yield, in lower case, the name of each property that a part shows, and the id of each commenter."""
    if part.root in _WORD_ROOTS:
        names = _shown_by_word(part)
    elif part.root in ("document-content", "document-styles"):
        names = _shown_by_opendocument(part)
    elif part.root in ("cmLst", "ThreadedComments"):
        names = (f"person {_text(each)}" for piece in part.pieces() for each in _PERSON.findall(piece))
    else:
        return
    for name in map(str.lower, names):
        yield from (name, _PROPERTIES.get(name, name))


def _shown_by_word(part: XmlPart) -> Iterator[str]:
    field = b""
    for piece in part.pieces():
        if not (field or b"instr" in piece or b"xpath" in piece):
            continue
        for run, simple_field, bound_path in _WORD_FIELD_PIECE.findall(piece):
            if run:
                field = (field + run)[:_LONGEST_FIELD]
                continue
            yield from _STEP_OF_PATH.findall(_text(bound_path))
            for code in (html.unescape(field.decode(errors="replace")), _text(simple_field)):
                if found := _WORD_FIELD.match(code):
                    yield found[1] or found[2] or ""
            field = b""


def _shown_by_opendocument(part: XmlPart) -> Iterator[str]:
    for piece in part.pieces():
        for field, attributes in _ODF_FIELD.findall(piece):
            # A fixed field holds its own text.
            if b'fixed="true"' not in attributes:
                name = _ODF_NAME.search(attributes)
                yield _text(name[1]) if name else field.decode()


def _text(quoted: bytes) -> str:
    return html.unescape(quoted[1:-1].decode(errors="replace"))
