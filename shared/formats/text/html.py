"""Reads the text that an HTML page shows, and the pictures that it carries inside itself."""

import re
from html.parser import HTMLParser
from xml.etree import ElementTree

from shared.formats.members.contents import Contents
from shared.formats.text.embedded import EmbeddedFiles
from shared.formats.text.xml import XmlReader

# Any other element, known or not, may stand in the middle of a word.
_BLOCKS = {
    *(
        "address",
        "article",
        "aside",
        "blockquote",
        "br",
        "button",
        "caption",
        "dd",
        "div",
        "dt",
        "figcaption",
    ),
    *("footer", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hr", "li", "main", "nav", "option", "p"),
    *("pre", "section", "summary", "td", "text", "th", "title"),
}
_SHOWN_ATTRIBUTES = {"alt", "title", "value", "placeholder", "label", "srcdoc", "string"}
# Browsers ignore these anywhere in an address.
_IGNORED_IN_ADDRESSES = str.maketrans("", "", "\t\r\n")
# A drawing with none of these only frames text or another picture, as an e-book's cover does.
_SHAPES = {"path", "rect", "circle", "ellipse", "line", "polyline", "polygon"}
_XML_NAME = re.compile(r"[A-Za-z][A-Za-z0-9-]*")
_DEEPEST_DRAWING = 200  # ElementTree writes a tree by recursion.


def read_html(source: str, contents: Contents, embedded: EmbeddedFiles) -> str:
    """Add a page's text and its embedded files to `contents`. Return its scripts, styles and comments."""
    if "<!ENTITY" in source:
        # An XHTML reader would expand it.
        XmlReader(contents, embedded).read([source])
    page = _Page(contents, embedded)
    # The tag ends the last text. `close` would too, but takes quadratic time over unfinished tags.
    page.feed(source + "<br>")
    page.end_drawing()
    for text in ("".join(page.shown), *page.labels):
        contents.add_text(embedded.take_from(text).strip())
    return "\n".join(map(embedded.take_from, [*page.code, page.rawdata])).strip()


class _Page(HTMLParser):
    def __init__(self, contents: Contents, embedded: EmbeddedFiles) -> None:
        super().__init__()
        self.shown: list[str] = []
        self.labels: list[str] = []
        """Text that is shown outside the flow of the page, such as a picture's alternative text."""
        self.code: list[str] = []
        self._contents, self._embedded = contents, embedded
        self._drawing: list[ElementTree.Element] = []
        """The open elements of an inline SVG."""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _BLOCKS:
            self.shown.append("\n")
        for name, value in attrs:
            self._embedded.take_from_attribute((value or "").translate(_IGNORED_IN_ADDRESSES))
            if value and name in _SHOWN_ATTRIBUTES:
                self.labels.append(value)
        tag = tag.rpartition(":")[2]
        if (self._drawing or tag == "svg") and _XML_NAME.fullmatch(tag):
            self._draw(tag, attrs)

    def handle_endtag(self, tag: str) -> None:
        if tag in _BLOCKS:
            self.shown.append("\n")
        tag, open_tags = tag.rpartition(":")[2], [element.tag.lower() for element in self._drawing]
        if tag in open_tags[1:]:
            del self._drawing[-1 - open_tags[::-1].index(tag) :]
        elif tag == "svg":
            self.end_drawing()

    def handle_data(self, data: str) -> None:
        if self._drawing:
            self._drawing[-1].text = (self._drawing[-1].text or "") + data
        if self.cdata_elem == "style":
            self.code.append(self._embedded.take_from_attribute(data))
        else:
            (self.code if self.cdata_elem == "script" else self.shown).append(data)

    def handle_comment(self, data: str) -> None:
        self.code.append(data)

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """Read `<![...` as browsers do, as a comment. Older versions of Python raise an error for most."""
        return self.parse_bogus_comment(i)

    def unknown_decl(self, data: str) -> None:
        self.code.append(data)

    def end_drawing(self) -> None:
        """Hand over the inline SVG that is open, as a file of its own."""
        if self._drawing and any(element.tag.lower() in _SHAPES for element in self._drawing[0].iter()):
            self._drawing[0].set("xmlns", "http://www.w3.org/2000/svg")
            self._embedded.add(ElementTree.tostring(self._drawing[0]))
        self._drawing = []

    def _draw(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        """Rebuild an element of an inline SVG as XML, in which the case of a name matters."""
        if len(self._drawing) >= _DEEPEST_DRAWING:
            self._contents.leave_out()
            return
        words = _XML_NAME.findall(self.get_starttag_text() or "")
        as_written = {word.lower(): word for word in reversed(words)}
        element = ElementTree.Element(as_written.get(tag, tag) if self._drawing else "svg")
        for name, value in attrs:
            if (name := name.removeprefix("xlink:")) in as_written:
                element.set(as_written[name], value or "")
        if self._drawing:
            self._drawing[-1].append(element)
        self._drawing.append(element)
