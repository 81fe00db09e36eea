"""Makes the sizes that an uploader has asked for, from the copy that is served."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from shared.formats import images
from shared.formats.images.decoding import open_image
from shared.formats.model import Rendition, Source, Variant
from shared.formats.pixels.picture import Box, Picture, Size, scaled, size_of
from shared.formats.pixels.previews import in_srgb, webp
from shared.sizes import VariantSize

_QUALITY = 82


def with_variants(rendition: Rendition, sizes: Mapping[str, VariantSize], source: Source) -> Rendition:
    """Add the variants to a picture's rendition. Those of an animation show its first frame."""
    content = rendition.content
    if not (isinstance(content, bytes) and (file_type := images.FORMAT.recognise(content))):
        return rendition
    served = Source(content, file_type, len(content), source.limits, source.allowance)
    picture = Picture(next(open_image(served, partial(_scale_needed, sizes)).play()))
    # A JPEG may have been decoded at a fraction of this.
    full_size = (rendition.width or picture.size[0], rendition.height or picture.size[1])
    variants = {}
    # The largest first, since `Picture` makes a smaller one from the one before.
    for name, wanted in sorted(sizes.items(), key=lambda item: item[1].width, reverse=True):
        size = _size_for(full_size, wanted)
        image = picture.region(_middle(picture.size, wanted), size)
        variants[name] = Variant(webp(in_srgb(image, picture.profile), _QUALITY), *size)
    return replace(rendition, variants=variants)


def _middle(size: Size, wanted: VariantSize) -> Box:
    """Return the largest part of a picture that has the wanted shape."""
    if wanted.height is None:
        return 0, 0, *size
    width, height = scaled(
        (wanted.width, wanted.height), min(size[0] / wanted.width, size[1] / wanted.height)
    )
    left, top = (size[0] - width) // 2, (size[1] - height) // 2
    return left, top, left + width, top + height


def _size_for(size: Size, wanted: VariantSize) -> Size:
    """Return a variant's size. A picture is never enlarged."""
    part = size_of(_middle(size, wanted))
    if wanted.height is None:
        return scaled(part, min(1, wanted.width / max(part)))
    return min(part, (wanted.width, wanted.height))


def _scale_needed(sizes: Mapping[str, VariantSize], stored: Size) -> float:
    """Return how far a picture may be shrunk as it is decoded, whichever way up it is stored."""
    scales = (
        each.width / max(stored) if each.height is None else max(each.width, each.height) / min(stored)
        for each in sizes.values()
    )
    return min(1, max(scales))
