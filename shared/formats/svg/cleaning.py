"""Removes an SVG's metadata, its editor's notes, and the metadata of the pictures that it embeds."""

import re
from dataclasses import replace
from xml.etree.ElementTree import Element, tostring

from shared.formats import images, svg
from shared.formats.cleaning import UNCHANGED
from shared.formats.images import cleaning as picture_cleaning
from shared.formats.model import HEAD_BYTES, Cleaned, Source, Undecodable
from shared.formats.svg import markup
from shared.formats.svg.active_content import XHTML, local_name, remove_active_content, remove_children
from shared.formats.svg.references import MAX_NESTED_DRAWINGS, address_of, content_of
from shared.formats.text import as_text

_XLINK, _XML = "{http://www.w3.org/1999/xlink}", "{http://www.w3.org/XML/1998/namespace}"
_SHOWN = (markup.NAMESPACE, XHTML, "{http://www.w3.org/1998/Math/MathML}")
_NOTES = (markup.NAMESPACE + "metadata", markup.NAMESPACE + "desc")
# The parser leaves out comments, instructions and declarations, so a tree that is written again has none.
_OUTSIDE_THE_TREE = re.compile(r"<!--|<\?(?!xml\s)|<!ENTITY|<!ATTLIST")


def clean(source: Source) -> Cleaned:
    if len(source.content) < source.size:
        return UNCHANGED
    try:
        return _Cleaner(source).cleaned(source.content)
    except Undecodable:
        return UNCHANGED


class _Cleaner:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._drawings = 0
        self._is_stripped = True
        self._failure: str | None = None
        self._addresses: dict[str, str] = {}

    def cleaned(self, content: bytes) -> Cleaned:
        text = as_text(content)
        root = markup.parse(text)
        # A drawing is served in its own form only if a moderator has approved it, scripts and all.
        is_changed = not self._source.is_served and remove_active_content(root)
        is_changed |= self._remove_notes(root)
        # draw.io keeps the whole diagram there, with its hidden layers and its author's browser.
        is_changed |= root.attrib.pop("content", None) is not None
        is_changed |= _OUTSIDE_THE_TREE.search(text) is not None
        return Cleaned(_written(root) if is_changed else None, self._is_stripped, self._failure)

    def _remove_notes(self, element: Element) -> bool:
        is_note = [child.tag in _NOTES or not child.tag.startswith(_SHOWN) for child in element]
        if is_changed := any(is_note):
            remove_children(element, is_note)
        before = element.attrib
        element.attrib = {
            name: self._clean_address(value) if local_name(name) == "href" else value
            for name, value in before.items()
            if not name.startswith("{") or name.startswith((_XLINK, _XML))
        }
        is_changed |= element.attrib != before
        for child in element:
            is_changed |= self._remove_notes(child)
        return is_changed

    def _clean_address(self, address: str) -> str:
        if address.lstrip()[:5].lower() != "data:":
            return address
        if address not in self._addresses:
            self._addresses[address] = address
            try:
                self._addresses[address] = self._clean_embedded(content_of(address.strip())) or address
            except Undecodable:
                self._is_stripped = False
        return self._addresses[address]

    def _clean_embedded(self, content: bytes) -> str | None:
        if file_type := images.FORMAT.recognise(content[:HEAD_BYTES]):
            picture = replace(self._source, start=content, file_type=file_type, size=len(content))
            cleaned = picture_cleaning.clean(picture)
        elif svg.recognise(content[:HEAD_BYTES]) and self._drawings < MAX_NESTED_DRAWINGS:
            self._drawings += 1
            file_type, cleaned = svg.SVG, self.cleaned(content)
        else:
            raise Undecodable("an embedded file is no picture, or one drawing too many")
        self._is_stripped &= cleaned.is_stripped
        self._failure = self._failure or cleaned.failure
        return address_of(file_type, cleaned.content) if isinstance(cleaned.content, bytes) else None


def _written(root: Element) -> bytes:
    """Write a tree with the usual prefixes, which some readers insist on."""
    _name_plainly(root, "")
    root.set("xmlns:xlink", _XLINK[1:-1])
    return b'<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, encoding="unicode").encode()


def _name_plainly(element: Element, outer_namespace: str) -> None:
    namespace, _, element.tag = element.tag[1:].rpartition("}")
    element.attrib = {name.replace(_XLINK, "xlink:"): value for name, value in element.attrib.items()}
    if namespace != outer_namespace:
        element.set("xmlns", namespace)
    for child in element:
        _name_plainly(child, namespace)
