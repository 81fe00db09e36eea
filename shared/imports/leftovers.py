"""Finds the addresses that are left once a text's links and fenced code are blanked out with zero bytes.

These are only named, and never rewritten, so naming one too many is better than missing one. As in
`loose_links.py`, each pattern starts with a literal.
"""

import mimetypes
import posixpath
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from shared.imports.loose_links import PICTURE_ENDING
from shared.imports.sources import local_path

_IN_BRACKETS = rb"(?:[^\[\]\\]++|\\[\s\S])"
_LABEL = rb"\[(?:%b|\[%b*+\])*+\]" % (_IN_BRACKETS, _IN_BRACKETS)
_DESTINATION = rb"\([ \t]*+(?P<address>(?:[^()\r\n\0]++|\([^()\r\n\0]*+\))++)"
_VALUE = rb"""["']?+(?P<address>(?<=")[^"\r\n\0]++|(?<=')[^'\r\n\0]++|[^\s"'<>\0]++)"""
_END_OF_ADDRESS = re.compile(rb"""\s["'{|]""")
# pandoc breaks a link or a tag wherever it must to fit a grid table's cell, so an address may start a line.
_START_OF_A_CELL = re.compile(
    rb'\|[ >]*+(?:[\w:]*+=)?+"?+(?P<address>(?:[^|"()<>\[\]\r\n\0]++|\(\w*+\))++)(?=[)"|])'
)
_ON_THE_WEB = re.compile(rb"https?://")
_DEFINITION = re.compile(rb"\[(?<!\S\[)(?!\^)%b++\]:\s*+(?P<address>[^\r\n\0]++)" % _IN_BRACKETS)
_REFERENCES = (re.compile(rb"!(?<!\\!)%b(?!\()" % _LABEL), re.compile(rb"\](?<!\\\])\["))

_PICTURES = (
    # It only looks ahead, since a picture's description may hold another picture.
    re.compile(rb"!(?<!\\!)(?=%b%b)" % (_LABEL, _DESTINATION)),
    re.compile(rb"<(?<!\\<)(?i:(?:img|image|video|audio|source)\s[^<>\0]*?(?:src|href)=)" + _VALUE),
)
# What these hold counts only if it ends as a file's name does.
_POSSIBLE_FILES = (
    re.compile(rb"\](?<!\\\])" + _DESTINATION),
    re.compile(rb"=(?i:(?<=src=)|(?<=srcset=)|(?<=href=)|(?<=poster=)|(?<=data=)|(?<=background=))" + _VALUE),
    re.compile(rb"!(?<!\\!)\[\[(?P<address>[^\[\]|\n\0]++)"),
    re.compile(rb"""url\((?<!\wurl\()\s*+["']?(?P<address>[^\s"'()\0]++)"""),
)


def addresses_in(
    text: bytes, grids: Iterable[tuple[int, int]], folders: Iterable[str]
) -> Iterator[tuple[int, str]]:
    """Yield the offset of whatever looks like a picture, a local file or an address in one of the folders."""
    pictures = _addresses(pattern.finditer(text) for pattern in _PICTURES)
    files = _addresses(pattern.finditer(text) for pattern in _POSSIBLE_FILES)
    in_cells = _addresses(_START_OF_A_CELL.finditer(text, *grid) for grid in grids)
    # Any definition may be that of a picture whose reference was not understood.
    has_reference = any(pattern.search(text) for pattern in _REFERENCES)
    seen = set()
    for offset, address in chain(
        pictures,
        (found for found in files if _is_a_file(found[1])),
        (found for found in in_cells if _ON_THE_WEB.match(found[1]) or _is_a_file(found[1])),
        (
            found
            for found in _addresses([_DEFINITION.finditer(text)])
            if has_reference or _is_a_file(found[1])
        ),
    ):
        seen.add(offset)
        yield offset, address.decode()
    for start in (re.escape(folder.encode()) for folder in dict.fromkeys(folders)):
        # An address that is its link's own text, as in `[/static/a](/static/a)`, is imported with the link.
        mentions = re.compile(rb"""%b(?<![\w/.:-]%b)[^\s<>"'()\[\]\0]++(?!\0)""" % (start, start))
        for mention in mentions.finditer(text):
            if mention.start() not in seen:
                yield mention.start(), mention[0].decode().rstrip(".,;:!?")


def _addresses(searches: Iterable[Iterator[re.Match[bytes]]]) -> Iterator[tuple[int, bytes]]:
    for found in chain.from_iterable(searches):
        address, offset = (
            _END_OF_ADDRESS.split(found["address"], maxsplit=1)[0].rstrip(),
            found.start("address"),
        )
        is_bracketed = address.startswith(b"<") and address.endswith(b">")
        yield (offset + 1, address[1:-1]) if is_bracketed else (offset, address)


def _is_a_file(address: bytes) -> bool:
    """Tell by the ending, since code such as `handlers[0](event.target)` has the form of a link."""
    if PICTURE_ENDING.search(address):
        return True
    path = local_path(address.decode().partition("#")[0])
    return path is not None and mimetypes.guess_type(f"/{posixpath.basename(path)}")[0] is not None
