"""Finds the link addresses in Markdown, and replaces them without touching another byte.

The parser says what is a link, and where it starts and ends. This module finds the address inside it.
"""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any
from urllib.parse import quote

import pyromark

from shared.imports.html_images import decode_entities, image_sources

_DIALECT = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_FOOTNOTES

_LABEL = re.compile(rb"\[(?:[^\]\\]|\\.)*+\]:", re.DOTALL)
# An address may stand on the next line, after the markers of the quotes around it.
_GAP = re.compile(rb"[ \t\v\f]*+(?:\r?\n[ \t\v\f>]*+)?")
_IN_ANGLE_BRACKETS = re.compile(rb"<((?:[^>\\]++|\\.)*+)>")
_ESCAPE_PARENTHESIS_OR_SPACE = re.compile(rb"\\[!-~]|[()\x00-\x20]")
_ESCAPE_OR_PARENTHESIS = re.compile(rb"(\\.)|[()]")
_ESCAPE_ENTITY_OR_HASH = re.compile(rb"\\[\\&#]|&#[0-9]{1,7};|&#[xX][0-9a-fA-F]{1,6};|&num;|#")
_LONE_CARRIAGE_RETURN = re.compile(rb"\r(?!\n)")
_ABSOLUTE = re.compile(r"https?://", re.IGNORECASE)
# These mean nothing special in a destination, a table cell or a quoted attribute.
_PLAIN_PUNCTUATION = "/:?&=@%+,!$*[]"


class Syntax(Enum):
    DESTINATION = auto()
    AUTOLINK = auto()
    QUOTED_ATTRIBUTE = auto()
    BARE_ATTRIBUTE = auto()


@dataclass(frozen=True, slots=True)
class Link:
    """One place where an address is written. `start` and `end` count bytes of UTF-8."""

    start: int
    end: int
    address: str
    """With escapes and entities decoded, and without the fragment."""
    fragment: bytes
    """As written, from its `#` on."""
    is_image: bool
    syntax: Syntax


def find_links(markdown: str) -> Iterator[Link]:
    """Return the links in reading order. A definition comes once for each reference to it."""
    return (link for link in _Scanner(markdown).links() if link.address)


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

    def __init__(self, markdown: str) -> None:
        text = markdown.encode()
        if text.startswith(BOM_UTF8):
            text = b"\n" * len(BOM_UTF8) + text.removeprefix(BOM_UTF8)
        self._text = _LONE_CARRIAGE_RETURN.sub(b"\n", text)

    def links(self) -> Iterator[Link]:
        definitions = self._definitions()
        events: Iterator[tuple[Any, Any]] = pyromark.events_with_range(
            self._without_addresses(definitions.values()), options=_DIALECT
        )
        opened: list[tuple[dict[str, str], bool]] = []
        html_lines: list[tuple[int, int]] = []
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
                # Inside an image, everything is only its description.
                if not images_open and (link := self._closed(found, start, previous_end, definitions)):
                    yield replace(link, is_image=True) if is_image else link
            elif "Html" in event:
                html_lines.append((start, end))
            elif event.get("End") == "HtmlBlock":
                yield from self._html_images(html_lines)
                html_lines = []
            elif "InlineHtml" in event and not images_open and event["InlineHtml"][:4].lower() == "<img":
                yield from self._html_images(self._lines_of(event["InlineHtml"], start, end))
            previous_end = end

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

    def _lines_of(self, tag: str, start: int, end: int) -> list[tuple[int, int]]:
        """Find where the lines of an inline tag are, without the quote markers that start them."""
        lines, position = [], start
        written_lines = self._text[start:end].splitlines(keepends=True)
        for written, parsed in zip(written_lines, tag.encode().splitlines(keepends=True), strict=False):
            markers = len(written.rstrip(b"\r\n")) - len(parsed.rstrip(b"\r\n"))
            lines.append((position + max(markers, 0), position + len(written)))
            position += len(written)
        return lines

    def _html_images(self, lines: list[tuple[int, int]]) -> Iterator[Link]:
        offset, markup = lines[0][0] if lines else 0, bytearray()
        for start, end in lines:
            # Tabs stand in for the markers between lines: tags and addresses both ignore them.
            markup += self._text[start:end].rjust(end - offset - len(markup), b"\t")
        for start, end in image_sources(bytes(markup)):
            syntax = Syntax.QUOTED_ATTRIBUTE if markup[start - 1] in b"\"'" else Syntax.BARE_ATTRIBUTE
            address = decode_entities(markup[start:end].decode())
            yield self._link(offset + start, offset + end, address, syntax, is_image=True)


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
    if syntax is Syntax.AUTOLINK:
        return written[written.index(b"#") :]
    # HTML has no backslash escapes.
    searched = written if syntax is Syntax.DESTINATION else written.replace(b"\\", b"/")
    for token in _ESCAPE_ENTITY_OR_HASH.finditer(searched):
        if decode_entities(token[0].decode()) in ("#", "\\#"):
            return written[token.start() :]
    return b""
