"""What the strippers and the readers of boxes share, for stepping through a file's parts."""

import struct
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, TypeVar

from PIL import ExifTags

from shared.formats.model import Undecodable
from shared.formats.pixels.colour_tags import ColourTag
from shared.formats.pixels.exif import orientation_in
from shared.formats.pixels.profiles import read_profile

Part = TypeVar("Part")

# Far more than any encoder writes. Millions of empty ones would take a minute to step over.
MAX_PARTS = 200_000


@dataclass(frozen=True)
class Removed:
    """What a stripped copy lacks."""

    inside: bytes = field(default=b"", repr=False)
    """The parts that were left out, joined."""
    tail: bytes = field(default=b"", repr=False)
    """What followed the end of the picture."""
    has_further_pictures: bool = False
    thumbnails: Callable[[], Iterable[bytes]] = tuple
    """Makes a file of each thumbnail that does not lie in `inside` as a JPEG."""


@dataclass(frozen=True)
class Stripped:
    content: bytes
    size: tuple[int, int]
    frames: int = 1
    passes: int = 1
    """A JPEG's scans. With more than one, its decoder holds the whole picture at full size."""
    is_common_jpeg: bool = False
    """Whether it is a baseline or progressive JPEG, which every decoder reads."""
    lacked_end: bool = field(default=False, compare=False)
    """Whether a JPEG had no end marker. Its last scan may then be cut short, or run on into a trailer."""
    colour_tag: ColourTag | None = None
    """Set if a PNG declares colours that must be converted."""
    removed: Removed = field(default=Removed(), compare=False)


def not_too_many(parts: Iterator[Part]) -> Iterator[Part]:
    yield from islice(parts, MAX_PARTS)
    if next(parts, None) is not None:
        raise Undecodable("the file has too many parts")


def orientation_only(exif: bytes | None) -> bytes:
    orientation = orientation_in(exif)
    if orientation == 1:
        return b""
    return b"MM\0*" + struct.pack(">IHHHIH2xI", 8, 1, ExifTags.Base.Orientation, 3, 1, orientation, 0)


def colours_only(profile: bytes | None, mode: str) -> bytes:
    cleaned = read_profile(profile, mode)
    return cleaned.content if cleaned else b""


def take(data: memoryview, start: int, length: int) -> memoryview:
    if length < 0 or start + length > len(data):
        raise Undecodable("the file is cut short")
    return data[start : start + length]


def unpack(layout: str, data: bytes | memoryview, start: int = 0) -> tuple[Any, ...]:
    return struct.unpack(layout, take(memoryview(data), start, struct.calcsize(layout)))
