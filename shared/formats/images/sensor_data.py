"""Tells a camera's raw file from an ordinary TIFF, and its sensor's data from its previews."""

from contextlib import suppress
from typing import NamedTuple

from PIL.ExifTags import Base as Tag

from shared.formats.images.stripping.directories import Directories
from shared.formats.model import Undecodable

_COLOUR_FILTER_ARRAY, _LINEAR_RAW = 32803, 34892
_CANON_SENSOR_TAGS = {0xC5D8, 0xC5E0, 0xC640}
_PREVIEW = 1  # A bit of NewSubfileType.
# A raw file has up to a dozen. A scan has one for each page.
_MOST_DIRECTORIES = 64


class StoredPicture(NamedTuple):
    directory: int
    """Where its tags are."""
    pieces: tuple[int, ...]
    """Where each of its strips or tiles starts."""
    is_sensor_data: bool


def stored_pictures(tiff: bytes) -> list[StoredPicture]:
    """List the pictures in the main chain of directories and below it, as far as they can be read."""
    pictures = []
    with suppress(Undecodable):
        file = Directories(tiff)
        places = [file.first]
        for place in places:
            directory = file.read(place)
            below = file.numbers(directory, Tag.SubIFDs)[:_MOST_DIRECTORIES]
            places += dict.fromkeys(
                each for each in (*below, directory.following) if each and each not in places
            )
            del places[_MOST_DIRECTORIES:]
            if pieces := file.numbers(directory, Tag.StripOffsets) or file.numbers(
                directory, Tag.TileOffsets
            ):
                colours = file.numbers(directory, Tag.PhotometricInterpretation)
                is_sensor_data = colours in ((_COLOUR_FILTER_ARRAY,), (_LINEAR_RAW,))
                is_sensor_data |= not (colours or _CANON_SENSOR_TAGS.isdisjoint(directory.entries))
                pictures.append(StoredPicture(place, pieces, is_sensor_data))
    return pictures


def is_camera_raw(tiff: bytes) -> bool:
    """Tell whether a TIFF has a sensor's data, or starts with the preview of a picture that lies below it."""
    with suppress(Undecodable):
        file = Directories(tiff)
        first = file.read(file.first)
        if Tag.SubIFDs in first.entries and sum(file.numbers(first, Tag.NewSubfileType)) & _PREVIEW:
            return True
    return any(picture.is_sensor_data for picture in stored_pictures(tiff))
