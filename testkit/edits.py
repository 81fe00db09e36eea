"""Generated photos, and the ways in which people edit a picture before they post it again."""

import io

import numpy as np
from PIL import Image, ImageEnhance, ImageOps

from devkit.cards import sample_photo


def detailed_photo(seed, size=(640, 480)):
    """A landscape under patches of light and shade at several scales, as a photograph has."""
    chance, photo = np.random.default_rng(seed), Image.open(io.BytesIO(sample_photo(seed, size)))
    for cells, weight in ((5, 0.4), (14, 0.25), (60, 0.1)):
        patches = Image.fromarray(chance.integers(0, 256, (cells, cells, 3), np.uint8))
        photo = Image.blend(photo, patches.resize(size, Image.Resampling.BICUBIC), weight)
    return ImageOps.autocontrast(photo)


def jpeg(image, quality=90):
    encoded = io.BytesIO()
    image.save(encoded, "JPEG", quality=quality)
    return encoded.getvalue()


def cropped(image, share):
    x, y = (round(side * share) for side in image.size)
    return image.crop((x, y, image.width - x, image.height - y))


# Each takes an image and gives a file.
EDITS_TO_CATCH = {
    "re-encoded": lambda image: jpeg(image, 40),
    "halved": lambda image: jpeg(image.reduce(2)),
    "brightened": lambda image: jpeg(ImageEnhance.Brightness(image).enhance(1.2)),
    "mirrored": lambda image: jpeg(ImageOps.mirror(image)),
}
