"""Removes a picture's metadata, and whatever follows its end, without changing its format or its pixels."""

from shared.formats.cleaning import UNCHANGED
from shared.formats.images.decoding import DECODERS, open_image
from shared.formats.model import Cleaned, ImageTooLarge, Source, Undecodable


def clean(source: Source) -> Cleaned:
    if not (strip := DECODERS[source.file_type].strip):
        return UNCHANGED
    try:
        stripped = strip(source.content)
        # Only decoding tells where a JPEG without an end marker ends.
        content = open_image(source).stripped if stripped.lacked_end else stripped.content
    except (Undecodable, ImageTooLarge):
        return UNCHANGED
    is_unchanged = content == source.content and len(source.content) == source.size
    return Cleaned(None if is_unchanged else content)
