"""Finds the link addresses in Markdown, and replaces them without touching another byte.

The parser says what is a link, and where it starts and ends. This module finds the address inside it, and
then looks through the rest of the text for what other dialects would take for a link.
"""

import re
from bisect import bisect_right
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from operator import itemgetter
from typing import Any
from urllib.parse import quote

import pyromark

from shared.imports import loose_links
from shared.imports.aligned_tables import AlignedTables
from shared.imports.html_links import addresses_in, decode_entities

_DIALECT = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_FOOTNOTES

_LABEL = re.compile(rb"\[(?:[^\]\\]|\\.)*+\]:", re.DOTALL)
# An address may stand on the next line, after the markers of the quotes around it.
_GAP = re.compile(rb"[ \t\v\f]*+(?:\r?\n[ \t\v\f>]*+)?")
_IN_ANGLE_BRACKETS = re.compile(rb"<((?:[^>\\]++|\\.)*+)>")
_ESCAPE_PARENTHESIS_OR_SPACE = re.compile(rb"\\[!-~]|[()\x00-\x20]")
_ESCAPE_OR_PARENTHESIS = re.compile(rb"(\\.)|[()]")
_ESCAPE_ENTITY_OR_HASH = re.compile(rb"\\[\\&#]|&#[0-9]{1,7};|&#[xX][0-9a-fA-F]{1,6};|&num;|#")
_LONE_CARRIAGE_RETURN = re.compile(rb"\r(?!\n)")
_LINE_END = re.compile(rb"\r?\n")
_ABSOLUTE = re.compile(r"https?://", re.IGNORECASE)
# pandoc writes raw HTML as code with this mark.
_RAW_HTML = b"{=html}"
# These mean nothing special in a destination, a table cell or a quoted attribute.
_PLAIN_PUNCTUATION = "/:?&=@%+,!$*[]"

Span = tuple[int, int]


class Syntax(Enum):
    DESTINATION = auto()
    AUTOLINK = auto()
    QUOTED_ATTRIBUTE = auto()
    BARE_ATTRIBUTE = auto()
    FRONT_MATTER = auto()


@dataclass(frozen=True, slots=True)
class Link:
    """One place where an address is written. `start` and `end` count bytes of UTF-8."""

    start: int
    end: int
    address: str
    """With escapes and entities decoded, and without the fragment."""
    fragment: bytes
    """What stays after a new address: the fragment as written, from its `#` on."""
    is_image: bool
    """Whether the page shows the file, as it also does a video or a sound."""
    syntax: Syntax


@dataclass(frozen=True)
class Scan:
    links: list[Link]
    """In reading order. A definition comes once for each reference to it."""
    possible_pictures: list[Link]
    """Those that CommonMark takes for plain links or for mere descriptions, and pandoc may show."""
    rest: bytes
    """The text with its links, and what is surely code, blanked out. Every byte keeps its offset."""
    tables: AlignedTables
    indented_code: list[Span]

    def is_indented_code(self, offset: int) -> bool:
        before = bisect_right(self.indented_code, offset, key=itemgetter(0))
        return before > 0 and offset < self.indented_code[before - 1][1]


def scan(markdown: str | bytes) -> Scan:
    """Find the links in a text, which may be given in UTF-8."""
    return _Scanner(markdown.encode() if isinstance(markdown, str) else markdown).scan()


def rewrite(markdown: str, replacements: Iterable[tuple[Link, str]]) -> str:
    """Return the same text, with a new address for each of the given links."""
    text = markdown.encode()
    places = {link.start: (link, address) for link, address in replacements}
    pieces, position = [], 0
    for start, (link, address) in sorted(places.items()):
        if link.syntax is Syntax.AUTOLINK and not _ABSOLUTE.match(address):
            continue  # `</files/1>` would no longer be a link.
        written = quote(address, safe=_PLAIN_PUNCTUATION)
        if link.syntax is Syntax.BARE_ATTRIBUTE:
            written = written.replace("=", "&#61;")
        pieces += [text[position:start], written.encode(), link.fragment]
        position = link.end
    return b"".join([*pieces, text[position:]]).decode()


class _Scanner:
    """Works on a copy of the text that suits the parser, and in which every byte keeps its offset."""

    def __init__(self, text: bytes) -> None:
        if text.startswith(BOM_UTF8):
            text = b"\n" * len(BOM_UTF8) + text.removeprefix(BOM_UTF8)
        text = _LONE_CARRIAGE_RETURN.sub(b"\n", text)
        self._tables = AlignedTables(text)
        self._text = self._tables.without_indents()
        # Each link, after the offset at which it is used.
        self._found: list[tuple[int, Link]] = []
        self._possible_pictures: list[Link] = []
        self._understood: list[Span] = []
        self._html: list[Span] = []
        # Code to CommonMark, which pandoc may have meant as text.
        self._indented_code: list[Span] = []
        self._doubtful_code: list[Span] = []

    def scan(self) -> Scan:
        self._parse()
        self._find_loose_links()
        links = [link for _, link in sorted(self._found, key=itemgetter(0)) if link.address]
        return Scan(
            links, self._possible_pictures, self._blanked(self._understood), self._tables, self._indented_code
        )

    def _parse(self) -> None:
        definitions = self._definitions()
        events: Iterator[tuple[Any, Any]] = pyromark.events_with_range(
            self._without_addresses(definitions.values()), options=_DIALECT
        )
        opened: list[tuple[dict[str, str], bool]] = []
        html_lines: list[Span] = []
        images_open = previous_end = 0
        for event, place in events:
            start, end = place["start"], place["end"]
            if type(event) is not dict or "Text" in event:
                pass  # Most events, so they go first.
            elif type(tag := event.get("Start")) is dict and (found := tag.get("Link") or tag.get("Image")):
                opened.append((found, "Image" in tag))
                images_open += "Image" in tag
                end = start
            elif event.get("End") in ("Link", "Image"):
                found, is_image = opened.pop()
                images_open -= is_image
                link = self._closed(found, start, previous_end, definitions)
                if link and (bool(images_open) if is_image else self._tables.joins_cells(start, end)):
                    self._possible_pictures.append(link)
                # Inside an image, everything is only its description.
                if link and not images_open:
                    self._add(replace(link, is_image=is_image), used_at=end)
                    self._understood.append((previous_end, end))
            elif type(tag) is dict and "CodeBlock" in tag:
                self._note_code_block(tag["CodeBlock"], start, end)
            elif "Code" in event:
                self._note_code_span(start, end)
            elif "Html" in event:
                html_lines.append((start, end))
            elif event.get("End") == "HtmlBlock":
                self._find_in_html(html_lines)
                html_lines = []
            elif "InlineHtml" in event and not images_open:
                self._find_in_html(self._lines_of(event["InlineHtml"], start, end), is_inline=True)
            previous_end = end

    def _note_code_block(self, kind: str | dict[str, str], start: int, end: int) -> None:
        if kind == "Indented":
            self._indented_code.append((start, end))
        elif kind == {"Fenced": _RAW_HTML.decode()}:
            self._find_in_html([(start, end)])
        else:
            self._understood.append((start, end))

    def _note_code_span(self, start: int, end: int) -> None:
        if self._text.startswith(b"```", start) or self._text.find(b"\n", start, end) >= 0:
            # Fences in a grid table or after a list's letter pair up as a span, over the text between them.
            self._doubtful_code.append((start, end))
        elif self._text.startswith(_RAW_HTML, end):
            self._find_in_html([(start, end)])
        else:
            self._understood.append((start, end))

    def _find_loose_links(self) -> None:
        prose = self._blanked([*self._understood, *self._html, *self._indented_code, *self._doubtful_code])
        for start, end, is_image in loose_links.in_front_matter(prose):
            self._add(self._link(start, end, prose[start:end].decode(), Syntax.FRONT_MATTER, is_image))
        for start, end, is_image in loose_links.in_prose(prose):
            address = decode_entities(prose[start:end].decode())
            self._add(self._link(start, end, address, Syntax.DESTINATION, is_image))

    def _add(self, link: Link, used_at: int | None = None) -> None:
        self._found.append((used_at or link.end, link))
        self._understood.append((link.start, link.end))

    def _blanked(self, spans: Iterable[Span]) -> bytes:
        text = bytearray(self._text)
        for start, end in set(spans):
            text[start:end] = bytes(len(text[start:end]))
        return bytes(text)

    def _definitions(self) -> dict[str, Link]:
        found = pyromark.reference_definitions(self._text.decode(), options=_DIALECT)
        return {
            _label_key(label): self._destination(
                _matched(_LABEL, self._text, definition["span"]["start"]).end(), definition["dest"]
            )
            for label, definition in found.items()
        }

    def _without_addresses(self, definitions: Iterable[Link]) -> str:
        """The parser stops resolving references once their addresses add up to the length of the text.

        One `data:` image used twice is enough for that, so it is shown one-letter addresses.
        """
        text = bytearray(self._text)
        for link in definitions:
            if length := link.end - link.start:
                if text[link.start - 1 : link.start] == b"<":
                    text[link.start : link.end + 1] = b"x>".ljust(length + 1)
                else:
                    text[link.start : link.end] = b"x".ljust(length)
        return text.decode()

    def _closed(
        self, found: dict[str, str], start: int, text_end: int, definitions: dict[str, Link]
    ) -> Link | None:
        address = found["dest_url"]
        match found["link_type"]:
            case "Inline":
                return self._destination(self._text.index(b"](", text_end) + 2, address)
            case "Autolink":
                return self._link(start + 1, text_end, address, Syntax.AUTOLINK)
            case "Email":
                return None
            case _:
                return definitions.get(_label_key(found["id"]))

    def _destination(self, position: int, address: str) -> Link:
        start = _matched(_GAP, self._text, position).end()
        if bracketed := _IN_ANGLE_BRACKETS.match(self._text, start):
            return self._link(*bracketed.span(1), address, Syntax.DESTINATION)
        link = self._link(start, _end_of_bare(self._text, start), address, Syntax.DESTINATION)
        if _end_of_bare(link.fragment, 0) < len(link.fragment):
            # As in `a(b#c)`: it closes a parenthesis that goes away with the old address.
            escaped = _ESCAPE_OR_PARENTHESIS.sub(lambda found: found[1] or b"\\" + found[0], link.fragment)
            return replace(link, fragment=escaped)
        return link

    def _link(self, start: int, end: int, address: str, syntax: Syntax, is_image: bool = False) -> Link:
        address, has_fragment, _ = address.partition("#")
        fragment = _fragment(self._text[start:end], syntax) if has_fragment else b""
        return Link(start, end, address, fragment, is_image, syntax)

    def _lines_of(self, tag: str, start: int, end: int) -> list[Span]:
        """Find where the lines of an inline tag are, without the quote markers that start them."""
        lines, position = [], start
        written_lines = self._text[start:end].splitlines(keepends=True)
        for written, parsed in zip(written_lines, tag.encode().splitlines(keepends=True), strict=False):
            markers = len(written.rstrip(b"\r\n")) - len(parsed.rstrip(b"\r\n"))
            lines.append((position + max(markers, 0), position + len(written)))
            position += len(written)
        return lines

    def _find_in_html(self, lines: list[Span], *, is_inline: bool = False) -> None:
        self._html += lines
        offset, markup = lines[0][0] if lines else 0, bytearray()
        for start, end in lines:
            # Tabs stand in for the markers between lines: tags and addresses both ignore them.
            markup += self._text[start:end].rjust(end - offset - len(markup), b"\t")
        for start, end, is_image, is_quoted in addresses_in(bytes(markup)):
            if self._tables.joins_cells(offset + start, offset + end):
                continue  # Rewriting it would wipe out the cells that it runs through.
            syntax = Syntax.QUOTED_ATTRIBUTE if is_quoted else Syntax.BARE_ATTRIBUTE
            address = decode_entities(markup[start:end].decode())
            link = self._link(offset + start, offset + end, address, syntax, is_image)
            if is_inline and b"\n" not in link.fragment and (wrap := _LINE_END.search(markup, start, end)):
                # On one line, the tag could start a block of raw HTML. Browsers ignore the line end.
                link = replace(link, fragment=link.fragment + wrap[0])
            self._add(link)


def _label_key(label: str) -> str:
    return " ".join(label.split()).casefold()


def _matched(pattern: re.Pattern[bytes], text: bytes, position: int) -> re.Match[bytes]:
    found = pattern.match(text, position)
    if not found:
        raise AssertionError(f"The parser saw a link at byte {position} that is not there")
    return found


def _end_of_bare(text: bytes, start: int) -> int:
    """Find the end of an address without angle brackets: a space, or a `)` that it did not open."""
    depth = 0
    for token in _ESCAPE_PARENTHESIS_OR_SPACE.finditer(text, start):
        depth += (token[0] == b"(") - (token[0] == b")")
        if depth < 0 or token[0] <= b" ":
            return token.start()
    return len(text)


def _fragment(written: bytes, syntax: Syntax) -> bytes:
    """Return the end of an address from its first `#`, however that is spelt."""
    if syntax in (Syntax.AUTOLINK, Syntax.FRONT_MATTER):
        return written[written.index(b"#") :]
    # HTML has no backslash escapes.
    searched = written if syntax is Syntax.DESTINATION else written.replace(b"\\", b"/")
    for token in _ESCAPE_ENTITY_OR_HASH.finditer(searched):
        if decode_entities(token[0].decode()) in ("#", "\\#"):
            return written[token.start() :]
    return b""
