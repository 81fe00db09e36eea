"""Rebuilds an SVG that stands inside HTML as a file of its own. HTML forgives what XML does not."""

import re
from xml.etree import ElementTree

# A drawing with none of these only frames text or another picture, as an e-book's cover does.
_SHAPES = {"path", "rect", "circle", "ellipse", "line", "polyline", "polygon"}
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9-]*")
_MAX_DEPTH = 200  # ElementTree writes a tree by recursion.


class InlineSvg:
    """Takes an HTML parser's events, from the start tag of an `svg` element on."""

    def __init__(self) -> None:
        self.has_shapes = self.is_too_deep = False
        self._tree = ElementTree.TreeBuilder()
        self._open: list[tuple[str, str]] = []
        """The name of each open element, as the parser gave it and as it is in the tree."""

    @property
    def is_closed(self) -> bool:
        return not self._open

    def start(self, tag: str, attributes: list[tuple[str, str | None]], source: str) -> None:
        """Open an element. The parser lowers the case of names, so that is taken from the tag's source."""
        if len(self._open) >= _MAX_DEPTH:
            self.is_too_deep = True
            return
        words = reversed(_NAME.findall(source))
        # SVG's names are in lower case or in camel case. A browser corrects any other.
        cased = {word.lower(): word.lower() if word[0].isupper() else word for word in words}
        name = cased.get(tag.rpartition(":")[2], "g")
        self.has_shapes |= name in _SHAPES
        values = {key.removeprefix("xlink:"): value or "" for key, value in attributes}
        self._tree.start(name, {cased[key]: value for key, value in values.items() if key in cased})
        self._open.append((tag, name))

    def end(self, tag: str) -> None:
        """Close the innermost element of this name, and any that were left open inside it."""
        if any(tag == open_tag for open_tag, _ in self._open):
            while self._close() != tag:
                pass

    def add_text(self, text: str) -> None:
        self._tree.data(text)

    def as_file(self) -> bytes:
        while self._open:
            self._close()
        root = self._tree.close()
        root.set("xmlns", "http://www.w3.org/2000/svg")
        content: bytes = ElementTree.tostring(root)
        return content

    def _close(self) -> str:
        tag, name = self._open.pop()
        self._tree.end(name)
        return tag
