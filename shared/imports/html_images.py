"""Finds the `src` of each `<img>` in raw HTML, reading tags as a browser does.

The standard library's parser cannot say where in the text an attribute's value is.
"""

import html
import re
from collections.abc import Iterator
from html.entities import html5

# Whatever is left open runs to the end of the text. So one pass is enough.
_COMMENT_OR_TAG = re.compile(rb"<!--(?:-?>|.*?(?:--!?>|\Z))|<(?P<name>[a-zA-Z][^\s/>]*)", re.DOTALL)
_ATTRIBUTE = re.compile(
    rb"""[\s/]*+ (?P<name>[^>][^\s/>=]*+)
    (?: \s*+=\s*+ (?: "(?P<double>[^"]*+)" | '(?P<single>[^']*+)' | ["'].* | (?P<bare>[^\s>]*+) ) )?""",
    re.VERBOSE | re.DOTALL,
)
_END_OF_RAW_TEXT = {
    name: re.compile(rb"</%b[\s/>]|\Z" % name, re.IGNORECASE) for name in (b"script", b"style", b"textarea")
}
_ENTITY = re.compile(r"&(#[0-9]{1,8};|#[xX][0-9a-fA-F]{1,8};|[a-zA-Z0-9]+;)")


def image_sources(markup: bytes) -> Iterator[tuple[int, int]]:
    """Find where each value starts and ends, without its quotes."""
    position = 0
    while tag := _COMMENT_OR_TAG.search(markup, position):
        position = tag.end()
        if not tag["name"]:
            continue
        name = tag["name"].lower()
        wants_source = name == b"img"
        while attribute := _ATTRIBUTE.match(markup, position):
            position = attribute.end()
            if wants_source and attribute["name"].lower() == b"src":
                wants_source = False  # Of two, the first counts.
                if attribute.lastgroup in ("double", "single", "bare"):
                    yield attribute.span(attribute.lastgroup)
        if name in _END_OF_RAW_TEXT and (end := _END_OF_RAW_TEXT[name].search(markup, position)):
            position = end.start()


def decode_entities(value: str) -> str:
    """Unlike `html.unescape`, and like a browser, leaves `?a=1&copy=2` alone."""

    def decode(entity: re.Match[str]) -> str:
        return html.unescape(entity[0]) if entity[1].startswith("#") else html5.get(entity[1], entity[0])

    return _ENTITY.sub(decode, value)
