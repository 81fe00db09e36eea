"""Parses an SVG's markup within limits, and reads its size and its text."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

from shared.formats.model import Undecodable

NAMESPACE = "{http://www.w3.org/2000/svg}"
DPI = 96  # As in CSS.

# A detailed map has tens of thousands of elements, in groups a few dozen deep.
MAX_ELEMENTS, MAX_DEPTH = 200_000, 200
# Illustrator abbreviates addresses and styles with entities, so they are expanded, but only this far.
MAX_ADDED_CHARACTERS = 8_000_000

_SHORTEST_LENGTH, _LONGEST_LENGTH = 1e-9, 1e9  # The renderer counts in 32-bit floats.
_HIDING_ATTRIBUTES = {
    *("style", "display", "visibility", "opacity", "clip-path", "mask", "filter"),
    *("stroke", "stroke-width", "stroke-opacity"),
}
_PIXELS_PER_UNIT = {
    **{"": 1, "px": 1, "em": 16, "ex": 8, "pt": DPI / 72, "pc": DPI / 6},
    **{"in": DPI, "cm": DPI / 2.54, "mm": DPI / 25.4},
}


class _LimitedBuilder(TreeBuilder):
    def __init__(self, characters: int) -> None:
        super().__init__()
        self._characters_left, self._elements, self._depth = characters, 0, 0

    def start(self, tag: str, attributes: dict[str, str], /) -> Element:
        self._elements, self._depth = self._elements + 1, self._depth + 1
        if self._elements > MAX_ELEMENTS or self._depth > MAX_DEPTH:
            raise Undecodable("the drawing has too many elements, or nests them too deeply")
        self._count(sum(map(len, attributes.values())))
        # An SVG that was copied out of a web page names no namespace.
        return super().start(tag if tag.startswith("{") else NAMESPACE + tag, attributes)

    def end(self, tag: str, /) -> Element:
        self._depth -= 1
        return super().end(tag if tag.startswith("{") else NAMESPACE + tag)

    def data(self, text: str, /) -> None:
        self._count(len(text))
        super().data(text)

    def _count(self, characters: int) -> None:
        self._characters_left -= characters
        if self._characters_left < 0:
            raise Undecodable("the drawing's entities expand too far")


def parse(markup: str) -> Element:
    """Return the root element. The parser reads no outside entity and no DTD."""
    parser = XMLParser(target=_LimitedBuilder(len(markup) + MAX_ADDED_CHARACTERS))
    try:
        parser.feed(markup.lstrip("\ufeff \t\r\n"))
        root: Element = parser.close()
    except ParseError as error:
        raise Undecodable(f"its markup is not well-formed, at line {error.position[0]}") from error
    return root


def view_box_size(root: Element) -> tuple[float, float] | None:
    match [_pixels(number) for number in re.split(r"[\s,]+", root.get("viewBox", "").strip())]:
        case [_, _, float(width), float(height)]:
            return width, height
    return None


def declared_size(root: Element) -> tuple[float, float] | None:
    """Return the size in pixels, or None for a drawing that fills whatever room it is given."""
    width, height = _pixels(root.get("width", "")), _pixels(root.get("height", ""))
    if box := view_box_size(root):
        width = width or (height and height * box[0] / box[1])
        height = height or (width and width * box[1] / box[0])
    return (width, height) if width and height else None


def text_in(root: Element) -> str:
    """Return the text that is written in the drawing, whether or not it can be seen."""
    pieces, baseline = [], None
    for element in _outermost(root, (NAMESPACE + "text", NAMESPACE + "foreignObject")):
        text = "".join(_runs(element))
        # Converters place each letter by itself.
        is_next_letter = len(text) == 1 and element.get("y") == baseline
        pieces.append(text if is_next_letter else "\n" + text)
        baseline = element.get("y")
    return "".join(pieces)


def has_html(element: Element) -> bool:
    """Tell whether a part is written in HTML alone, which only a browser can draw."""
    is_html = [child.tag == NAMESPACE + "foreignObject" for child in element]
    has_fallback = element.tag == NAMESPACE + "switch" and not all(is_html)
    return any(
        len(child) > 0 and not has_fallback if html else has_html(child)
        for child, html in zip(element, is_html, strict=True)
    )


def outlined(root: Element) -> Element:
    """Make every part of a drawing show, with a black outline, and return it."""
    for element in root.iter():
        element.attrib = {name: value for name, value in element.items() if name not in _HIDING_ATTRIBUTES}
        if element.tag == NAMESPACE + "style":
            element.clear()
        elif element.tag in (NAMESPACE + "defs", NAMESPACE + "symbol"):
            element.tag = NAMESPACE + "g"
    root.set("stroke", "black")
    return root


def _outermost(element: Element, tags: tuple[str, ...]) -> Iterator[Element]:
    for child in element:
        yield from [child] if child.tag in tags else _outermost(child, tags)


def _runs(element: Element) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        starts_line = "x" in child.attrib and len(child.text or "") > 1
        yield from ("\n" * starts_line, *_runs(child), child.tail or "")


def _pixels(length: str) -> float | None:
    """Convert a positive length. A percentage gives None, like anything else that is no length."""
    number = length.strip().rstrip("ceimnptx")
    try:
        pixels = float(number) * _PIXELS_PER_UNIT[length.strip().removeprefix(number)]
    except (ValueError, KeyError):
        return None
    return pixels if _SHORTEST_LENGTH < pixels < _LONGEST_LENGTH else None
