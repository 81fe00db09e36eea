"""Reads and overwrites the strings of binary office files, where no byte may move."""

import re
import struct
from collections.abc import Callable, Iterator

WIDE, NARROW = "utf-16-le", "latin-1"

_WIDE_ASCII = re.compile(rb"(?:[ -~]\0){4,}")


def text_of(data: bytes | bytearray | memoryview, encoding: str = WIDE) -> str:
    return bytes(data).decode(encoding, "replace")


def number_of(cell: bytes | memoryview) -> str:
    """Write out a cell's number, which is a double, or four bytes in Excel's own short form."""
    if len(cell) == 8:
        return f"{struct.unpack('<d', cell)[0]:.15g}"
    packed = int.from_bytes(cell[:4], "little", signed=True)
    value = packed >> 2 if packed & 2 else struct.unpack("<d", struct.pack("<4xi", packed & ~3))[0]
    return f"{value / 100 if packed & 1 else value:.15g}"


def shorten(place: memoryview, encoding: str, change: Callable[[str], str]) -> None:
    """Overwrite a string with what `change` leaves of it, after as many spaces as it has lost."""
    old = text_of(place, encoding)
    if (new := change(old)) != old:
        content = new.encode(encoding, "replace")[: len(place)]
        place[:] = (" ".encode(encoding) * len(place))[: len(place) - len(content)] + content


def erase(place: memoryview, encoding: str) -> None:
    shorten(place, encoding, lambda _: "")


def addresses_in(hyperlink: bytes | memoryview) -> Iterator[str]:
    return map(text_of, _WIDE_ASCII.findall(hyperlink))
