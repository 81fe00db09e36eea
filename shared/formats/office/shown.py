"""Finds the properties and the people that a document's pages show. Those are content, and stay."""

import html
import re
from collections.abc import Iterator

from shared.formats.office import fields
from shared.formats.office.xml_edits import XmlPart

_BOUND_PATH = re.compile(rb"""xpath=("[^"]*"|'[^']*')""")
_WORD_FIELD = re.compile(r'\s*(?:(?:INFO|DOCPROPERTY|DOCVARIABLE)\s+)?(?:"([^"]*)"|(\S+))', re.IGNORECASE)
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
    if part.root in fields.WORD_ROOTS:
        names = _shown_by_word(part)
    elif part.root in ("document-content", "document-styles"):
        names = _shown_by_opendocument(part)
    elif part.root in ("cmLst", "ThreadedComments"):
        names = (f"person {_text(each)}" for piece in part.pieces() for each in _PERSON.findall(piece))
    else:
        return
    for name in names:
        yield from _names_of(name)


def shown_by_field(code: str) -> tuple[str, ...]:
    """Return the names of the property that one of Word's fields would show."""
    found = _WORD_FIELD.match(code)
    return _names_of(found[1] or found[2] or "") if found else ()


def _names_of(name: str) -> tuple[str, str]:
    return name.lower(), _PROPERTIES.get(name.lower(), name.lower())


def _shown_by_word(part: XmlPart) -> Iterator[str]:
    for field in fields.in_part(part):
        yield from shown_by_field(field.code)
    for piece in part.pieces():
        for path in _BOUND_PATH.findall(piece):
            yield from _STEP_OF_PATH.findall(_text(path))


def _shown_by_opendocument(part: XmlPart) -> Iterator[str]:
    for piece in part.pieces():
        for field, attributes in _ODF_FIELD.findall(piece):
            # A fixed field holds its own text.
            if b'fixed="true"' not in attributes:
                name = _ODF_NAME.search(attributes)
                yield _text(name[1]) if name else field.decode()


def _text(quoted: bytes) -> str:
    return html.unescape(quoted[1:-1].decode(errors="replace"))
