"""Run a file through its format as a sandbox child does, and look into what comes out."""

from dataclasses import dataclass
from io import BytesIO
from pkgutil import resolve_name

from PIL import Image, ImageChops, ImageOps, ImageStat

from shared.formats.model import Coverage, Extraction, FileType, Rendition, Source, Undecodable, View
from shared.formats.registry import identify
from tests.formats.awkward import LIMITS

# What Pillow may report of a file that holds only pixels, their timing and a colour profile.
_HARMLESS_INFO = {
    *("jfif", "jfif_version", "jfif_unit", "jfif_density", "adobe", "adobe_transform", "progressive"),
    *("progression", "dpi", "compression", "sizes", "interlace", "transparency", "version", "background"),
    *("loop", "extension", "duration", "timestamp", "default_image", "bbox", "blend", "disposal"),
    "icc_profile",
    "exif",
}


@dataclass
class Examined:
    file_type: FileType
    views: list[View]
    total_views: int
    coverage: Coverage
    rendition: Rendition

    @classmethod
    def of(cls, file_type, view_set, rendition):
        return cls(file_type, list(view_set.views), view_set.total, view_set.coverage, rendition)


def examine(content, limits=LIMITS):
    """A damaged file is undecodable. Any other exception is a format's bug, and fails the test."""
    format, file_type = identify(content)
    source = Source(content[: format.bytes_needed(len(content), limits)], file_type, len(content), limits)
    try:
        found = resolve_name(format.extractor)(source)
        return Examined.of(file_type, found.view_set, found.render())
    except Undecodable:
        found = Extraction.undecodable(file_type)
        return Examined.of(file_type, found.view_set, found.render())


def opened(content):
    return Image.open(BytesIO(content))


def upright(content):
    return ImageOps.exif_transpose(opened(content))


def difference(image, reference):
    """The mean difference in the worst channel, of 255, with detail left out."""
    small = [each.convert("RGB").resize((32, 32), Image.Resampling.BOX) for each in (image, reference)]
    return max(ImageStat.Stat(ImageChops.difference(*small)).mean)


def metadata_in(content):
    """The names of all that is not needed to show the picture."""
    image = opened(content)
    image.load()
    return {*(image.info.keys() - _HARMLESS_INFO), *(image.getexif().keys() - {0x112})}
