"""Finds the addresses in raw HTML, reading tags as a browser does.

The standard library's parser cannot say where in the text an attribute's value is.
"""

import html
import re
from collections.abc import Iterator
from html.entities import html5
from typing import NamedTuple

# Attributes whose file is shown in the page: a picture, a video or a sound.
_SHOWN = {
    b"img": {b"src", b"srcset"},
    b"image": {b"href", b"xlink:href"},
    b"source": {b"src", b"srcset"},
    b"video": {b"src", b"poster"},
    b"audio": {b"src"},
}
_LINKED = {b"a": {b"href"}, b"embed": {b"src"}, b"object": {b"data"}, b"track": {b"src"}}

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
# An address runs to the next space, less its final commas. Descriptors such as `2x` follow it.
_SRCSET_CANDIDATE = re.compile(rb"(?P<address>[^\s,]++(?:,++[^\s,]++)*+)[^,]*+")
_ENTITY = re.compile(r"&(#[0-9]{1,8};|#[xX][0-9a-fA-F]{1,8};|[a-zA-Z0-9]+;)")


class Value(NamedTuple):
    """Where one address starts and ends, without its quotes."""

    start: int
    end: int
    is_image: bool
    is_quoted: bool


def addresses_in(markup: bytes) -> Iterator[Value]:
    position = 0
    while tag := _COMMENT_OR_TAG.search(markup, position):
        position = tag.end()
        if not tag["name"]:
            continue
        name = tag["name"].lower()
        wanted = set(_SHOWN.get(name) or _LINKED.get(name) or ())
        while attribute := _ATTRIBUTE.match(markup, position):
            position = attribute.end()
            if attribute["name"].lower() in wanted:
                wanted.remove(attribute["name"].lower())  # Of two, the first counts.
                for start, end in _spans(attribute):
                    yield Value(start, end, name in _SHOWN, attribute.lastgroup != "bare")
        if name in _END_OF_RAW_TEXT and (end_tag := _END_OF_RAW_TEXT[name].search(markup, position)):
            position = end_tag.start()


def _spans(attribute: re.Match[bytes]) -> list[tuple[int, int]]:
    if attribute.lastgroup not in ("double", "single", "bare"):
        return []
    value = attribute.span(attribute.lastgroup)
    if attribute["name"].lower() != b"srcset":
        return [value]
    return [candidate.span("address") for candidate in _SRCSET_CANDIDATE.finditer(attribute.string, *value)]


def decode_entities(value: str) -> str:
    """Unlike `html.unescape`, and like a browser, leaves `?a=1&copy=2` alone."""

    def decode(entity: re.Match[str]) -> str:
        return html.unescape(entity[0]) if entity[1].startswith("#") else html5.get(entity[1], entity[0])

    return _ENTITY.sub(decode, value)
