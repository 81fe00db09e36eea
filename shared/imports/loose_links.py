"""Finds addresses that are no links to CommonMark, but that their writers meant as links.

Each function reads a text in which code and true links are blanked out with zero bytes.

A pattern that searches the whole text starts with a literal, and looks behind only after that. The search
then skips ahead, where it would otherwise hold the GIL for long over a large text.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_LABEL = rb"\[(?<!\\\[)(?:[^\[\]]|\[[^\[\]]*+\])*+(?<!\\)\]"
_INSIDE = rb"\([ \t]*+(?P<inside>(?:[^()\n\0]|\([^()\n\0]*+\))++)\)"
_ALMOST_A_LINK = re.compile(_LABEL + _INSIDE)
_END_OF_ADDRESS = re.compile(rb"""\s(?:=[\dx]|["'])|\Z""")
# Many editors write a picture's size as `=100x50`.
_SIZE_AND_TITLE = re.compile(rb"""(?:\s++(?:(?P<size>=\d*+%?x\d*+%?)|"[^"]*+"|'[^']*+')){0,2}\s*+""")
_EXTENSION = re.compile(rb"\.[A-Za-z][A-Za-z0-9]{1,4}(?:[?#]|\Z)")
PICTURE_ENDING = re.compile(rb"\.(?:png|jpe?g|gif|webp|avif|heic|svg|bmp|tiff?)(?:[?#]|\Z)", re.IGNORECASE)
# A rewritten address need not have an extension.
_UPLOAD_ID = re.compile(rb"\b[0-9a-f]{32}\b")
_STARTS_AS_ADDRESS = re.compile(rb"\.{0,2}/|https?://", re.IGNORECASE)

# YAML between `---`, or TOML between `+++`.
_FRONT_MATTER = re.compile(
    rb"\n*+(?:---|\+\+\+) *+\r?\n(?=\S).*?\n(?:---|\.\.\.|\+\+\+) *+\r?$", re.DOTALL | re.M
)
_FIELD = re.compile(
    rb"^[ \t]*+(?:(?:- ++)?[\w.-]++ *+(?::[ \t]|=)|- )[ \t]*+(?P<value>[^\r\n]++)", re.MULTILINE
)
_SCALAR = (
    rb"""(?P<quote>["'])?(?P<address>(?(quote)[^"'\\\0()\[\]]|[^\s"'\\\0()\[\],])++)(?(quote)(?P=quote))"""
)
_WHOLE_VALUE = re.compile(_SCALAR + rb"(?:\s++#.*+|\s*+)")
_LIST_ITEM = re.compile(rb"[\[,]\s*+" + _SCALAR + rb"(?=\s*+[,\]])")


class Found(NamedTuple):
    start: int
    end: int
    is_image: bool


def in_prose(text: bytes) -> Iterator[Found]:
    """Find the links that have a size or an unescaped space, where the address is beyond doubt."""
    for link in _ALMOST_A_LINK.finditer(text):
        inside, before = link["inside"], text[max(0, link.start() - 2) : link.start()]
        is_image = before.endswith(b"!") and before != b"\\!"
        address = _END_OF_ADDRESS.split(inside, maxsplit=1)[0].rstrip()
        # Without the `!`, this may be prose or a formula, such as `a[i](x, y.z)`.
        is_meant = is_image or _STARTS_AS_ADDRESS.match(address)
        ending = _SIZE_AND_TITLE.fullmatch(inside, len(address))
        # With neither a size nor a space, the parser had another reason to see no link here.
        if is_meant and ending and (ending["size"] or b" " in address) and _is_one_address(address):
            yield Found(link.start("inside"), link.start("inside") + len(address), is_image)


def in_front_matter(text: bytes) -> Iterator[Found]:
    """Find the values that are nothing but the address of a file."""
    if not (front_matter := _FRONT_MATTER.match(text)):
        return
    for field in _FIELD.finditer(text, *front_matter.span()):
        if field["value"].startswith(b"["):
            values = list(_LIST_ITEM.finditer(text, *field.span("value")))
        else:
            values = list(filter(None, [_WHOLE_VALUE.fullmatch(text, *field.span("value"))]))
        for value in values:
            address = value["address"]
            is_image, is_rooted = bool(PICTURE_ENDING.search(address)), _STARTS_AS_ADDRESS.match(address)
            # A title may end in a file's name, as in "Notes on figure.png".
            is_meant = is_rooted or (is_image and b" " not in address)
            is_file = _EXTENSION.search(address) or _UPLOAD_ID.search(address)
            if is_meant and is_file and _is_one_address(address):
                yield Found(*value.span("address"), is_image)


def _is_one_address(address: bytes) -> bool:
    """Words are one address if the last of them, and no other, ends as a file's name does."""
    words = address.split()
    if not words or any(mark in address for mark in b'<>"|'):
        return False
    endings = [bool(_EXTENSION.search(word)) for word in words]
    return len(words) == 1 or (endings[-1] and not any(endings[:-1]))
