"""Reads the text that an HTML page shows, and the pictures that it carries inside itself."""

import re
from html.parser import HTMLParser

from shared.formats.members.collector import ViewCollector
from shared.formats.text.embedded import EmbeddedFiles
from shared.formats.text.icons import Icons
from shared.formats.text.inline_svg import InlineSvg
from shared.formats.text.xml import XmlReader

# Any other element, known or not, may stand in the middle of a word.
_BLOCKS = {
    *("address", "article", "aside", "blockquote", "br", "button", "caption", "dd", "div", "dt"),
    *("figcaption", "footer", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hr", "li", "main", "nav"),
    *("option", "p", "pre", "section", "summary", "td", "text", "th", "title"),
}
_SHOWN_ATTRIBUTES = {"alt", "title", "value", "placeholder", "label", "srcdoc", "string"}
# Browsers ignore these anywhere in an address.
IGNORED_IN_ADDRESSES = str.maketrans("", "", "\t\r\n")
SCRIPTS, STYLES = "scripts", "styles"
# A style that only sets type or spacing draws nothing. One with an escape may say anything.
_DRAWING_STYLE = re.compile(
    r"(?:background|border|outline|shadow|content|clip-path|mask|transform)[a-z-]{0,30}\s*:|@font-face|@import|\\",
    re.IGNORECASE,
)


def read_html(source: str, collector: ViewCollector, embedded: EmbeddedFiles) -> str:
    """Add a page's text and its embedded files to `collector`. Return its scripts, styles and comments."""
    if "<!ENTITY" in source:
        # An XHTML reader would expand it.
        XmlReader(collector, embedded).read([source])
    page = _Page(collector, embedded)
    # The tag ends the last text. `close` would too, but takes quadratic time over unfinished tags.
    page.feed(source + "<br>")
    page.end_drawing()
    for sheet in page.icons.sheets():
        embedded.add(sheet)
    for text in ("".join(page.shown), *page.labels):
        collector.add_text("\n".join(filter(str.strip, embedded.take_from(text).splitlines())))
    return "\n".join(map(embedded.take_from, [*page.code, page.rawdata])).strip()


class _Page(HTMLParser):
    def __init__(self, collector: ViewCollector, embedded: EmbeddedFiles) -> None:
        super().__init__()
        self.shown: list[str] = []
        self.labels: list[str] = []
        """Text that is shown outside the flow of the page, such as a picture's alternative text."""
        self.code: list[str] = []
        self.icons = Icons()
        self._collector, self._embedded = collector, embedded
        self._drawing: InlineSvg | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _BLOCKS:
            self.shown.append("\n")
        self._note_what_draws(tag, {name: (value or "").strip().lower() for name, value in attrs})
        for name, value in attrs:
            self._embedded.take_from_attribute((value or "").translate(IGNORED_IN_ADDRESSES))
            if value and name in _SHOWN_ATTRIBUTES:
                self.labels.append(value)
        if not self._drawing and tag.rpartition(":")[2] == "svg":
            self._drawing = InlineSvg()
        if self._drawing:
            self._drawing.start(tag, attrs, self.get_starttag_text() or "")

    def handle_endtag(self, tag: str) -> None:
        if tag in _BLOCKS:
            self.shown.append("\n")
        if self._drawing:
            self._drawing.end(tag)
            if self._drawing.is_closed:
                self.end_drawing()

    def handle_data(self, data: str) -> None:
        if self._drawing:
            self._drawing.add_text(data)
        if self.cdata_elem == "style":
            self._note_style(data)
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
        drawing, self._drawing = self._drawing, None
        if drawing and drawing.is_too_deep:
            self._collector.leave_out(cause="a drawing in it is nested too deeply to be drawn")
        elif drawing and drawing.has_shapes and not self.icons.take(file := drawing.as_file()):
            self._embedded.add(file)

    def _note_what_draws(self, tag: str, attributes: dict[str, str]) -> None:
        is_script = tag == "script" and not attributes.get("type", "").endswith("json")
        if is_script or any(
            name.startswith("on") or name == "srcdoc" or value.startswith("javascript:")
            for name, value in attributes.items()
        ):
            self._collector.note_unchecked(SCRIPTS)
        if "bgcolor" in attributes or (tag == "link" and "stylesheet" in attributes.get("rel", "")):
            self._collector.note_unchecked(STYLES)
        self._note_style(attributes.get("style", ""))

    def _note_style(self, style: str) -> None:
        if _DRAWING_STYLE.search(style):
            self._collector.note_unchecked(STYLES)
