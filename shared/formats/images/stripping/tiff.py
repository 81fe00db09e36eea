"""Strips a TIFF of any number of pages. Its pixels stay at their offsets."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from PIL.ExifTags import Base as Tag

from shared.formats.images.parts import Removed, not_too_many
from shared.formats.images.ranges import KeptRanges
from shared.formats.images.stripping.blanking import blank_jpeg, blank_profile
from shared.formats.images.stripping.directories import Directories, Directory
from shared.formats.model import Undecodable

# The tags that say how the pixels are stored, what colours they have, and how large the page is.
_KEPT_TAGS = {
    *(254, 255, 256, 257, 258, 259, 262, 263, 266, 273, 274, 277, 278, 279, 280, 281, 282, 283, 284),
    *(290, 291, 292, 293, 296, 297, 301, 317, 318, 319, 320, 322, 323, 324, 325, 326, 327, 328, 332, 334),
    *(336, 338, 339, 340, 341, 342, 347, 529, 530, 531, 532, 32995, 32996, 32997, 32998, 34675),
}
_OLD_JPEG, _JPEG = 6, 7
_OLD_JPEG_TAGS = set(range(512, 522))
_OLD_JPEG_TABLES = (Tag.JpegQTables, Tag.JpegDCTables, Tag.JpegACTables)
_PREVIEW_OR_MASK = 0b101
_SENSOR_DATA = ((32803,), (34892,))
_PIECES = ((Tag.StripOffsets, Tag.StripByteCounts), (Tag.TileOffsets, Tag.TileByteCounts))


def strip_tiff(data: bytes) -> tuple[bytes, Removed]:
    file = Directories(data)
    directories = list(not_too_many(_chain(file)))
    pages = [
        each for each in directories if not sum(file.numbers(each, Tag.NewSubfileType)) & _PREVIEW_OR_MASK
    ]
    first = directories[0]
    is_raw = (
        Tag.DNGVersion in first.entries or file.numbers(first, Tag.PhotometricInterpretation) in _SENSOR_DATA
    )
    if is_raw or pages[:1] != [first]:
        raise Undecodable("it is a camera's raw file, which cannot be developed without its metadata")

    kept = KeptRanges(data)
    kept.keep(0, file.header_bytes)
    profiles, jpegs = set(), set()
    for page, following in zip(pages, [*(each.start for each in pages[1:]), 0], strict=True):
        compression = sum(file.numbers(page, Tag.Compression))
        allowed = _KEPT_TAGS | _OLD_JPEG_TAGS if compression == _OLD_JPEG else _KEPT_TAGS
        entries = [entry for tag, entry in page.entries.items() if tag in allowed]
        kept.rewrite(page.start, file.written(entries, following))
        for entry in entries:
            if not entry.is_inline:
                kept.keep(entry.start, entry.end)
        for start, end in _pixel_ranges(file, page, data, compression):
            kept.keep(start, end)
            if compression in (_OLD_JPEG, _JPEG) and data.startswith(b"\xff\xd8", start):
                jpegs.add((start, end))
        if profile := page.entries.get(Tag.InterColorProfile):
            profiles.add((profile.start, profile.end))
    if sum(min(end, len(data)) - start for start, end in jpegs | profiles) > 2 * len(data):
        raise Undecodable("its parts overlap")

    content, removed = kept.copy(max(_end_of(file, each) for each in directories))
    copy = bytearray(content)
    for start, end in jpegs:
        blank_jpeg(memoryview(copy)[start:end])
    for start, end in profiles:
        blank_profile(memoryview(copy)[start:end])
    has_further = len(pages) < len(directories) or any(Tag.SubIFDs in page.entries for page in pages)
    return bytes(copy), replace(removed, has_further_pictures=has_further)


def _chain(file: Directories) -> Iterator[Directory]:
    """Yield the directories, up to one that is missing or that has come before."""
    yield (directory := file.read(file.first))
    seen = {0, file.first}
    with suppress(Undecodable):
        while directory.following not in seen:
            seen.add(directory.following)
            yield (directory := file.read(directory.following))


def _pixel_ranges(
    file: Directories, page: Directory, data: bytes, compression: int
) -> Iterator[tuple[int, int]]:
    for offsets, counts in _PIECES:
        starts, lengths = file.numbers(page, offsets), file.numbers(page, counts)
        if len(lengths) < len(starts) or (starts and not any(lengths)):
            raise Undecodable("it does not say where its pixels end")
        yield from ((start, start + length) for start, length in zip(starts, lengths, strict=False))
    if compression == _OLD_JPEG:
        for start in file.numbers(page, Tag.JpegIFOffset):
            yield start, start + (sum(file.numbers(page, Tag.JpegIFByteCount)) or len(data))
        for tag in _OLD_JPEG_TABLES:
            for start in file.numbers(page, tag):
                yield start, start + (64 if tag == Tag.JpegQTables else 16 + sum(data[start : start + 16]))


def _end_of(file: Directories, directory: Directory) -> int:
    """Return where the last value of a directory ends, with those of its EXIF and its position."""
    found = [directory]
    for tag in (Tag.ExifOffset, Tag.GPSInfo):
        with suppress(Undecodable):
            found += map(file.read, file.numbers(directory, tag)[:1])
    return max(end for each in found for end in (each.end, *(entry.end for entry in each.entries.values())))
