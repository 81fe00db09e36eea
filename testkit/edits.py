"""Generated pictures, and the ways in which people edit a picture before they post it again."""

import io
import random
import textwrap

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageOps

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


def cropped(image, left=0.0, top=0.0, right=0.0, bottom=0.0):
    """Cut a share of the width or the height off each side."""
    width, height = image.size
    return image.crop((left * width, top * height, (1 - right) * width, (1 - bottom) * height))


def bordered(image, colour, left=0.0, top=0.0, right=0.0, bottom=0.0):
    """Add a share of the width or the height to each side."""
    widths = (
        round(share * side) for share, side in zip((left, top, right, bottom), image.size * 2, strict=True)
    )
    return ImageOps.expand(image.convert("RGB"), tuple(widths), colour)


def on_a_phone(image):
    """A screenshot of a phone that shows the picture between black bands, under its clock and battery."""
    screen = ImageOps.pad(image.convert("RGB"), (540, 1170), color="black")
    draw = ImageDraw.Draw(screen)
    draw.text((40, 20), "9:41", "white", font_size=24)
    draw.rounded_rectangle((460, 24, 500, 42), 5, "white")
    draw.rounded_rectangle((180, 1150, 360, 1156), 3, "white")
    return screen


def captioned(image):
    copy = bordered(image, "white", top=0.25)
    size = image.height / 12
    ImageDraw.Draw(copy).text((size, size), "When you see it", "black", font_size=size)
    return copy


def page_of_text(seed):
    """Paragraphs of random words between white margins."""
    chance, page = random.Random(seed), Image.new("RGB", (620, 877), "white")
    paragraphs = (
        textwrap.fill(_words(chance, chance.randint(20, 90)), 72) for _ in range(chance.randint(1, 6))
    )
    ImageDraw.Draw(page).text((70, 80), "\n\n".join(paragraphs), "black", font_size=13)
    return page


def chat_screenshot(seed):
    """Random messages, in the one layout that every screenshot of an app has."""
    chance, screen = random.Random(seed), Image.new("RGB", (390, 844), "white")
    draw, top = ImageDraw.Draw(screen), 110
    draw.rectangle((0, 0, 390, 90), "teal")
    draw.text((60, 50), _words(chance, 2), "white", font_size=18)
    for _ in range(chance.randint(2, 9)):
        text = textwrap.fill(_words(chance, chance.randint(2, 14)), 30)
        _, _, width, height = draw.textbbox((0, 0), text, font_size=15)
        left, colour = chance.choice([(20, "gainsboro"), (370 - width, "lightskyblue")])
        draw.rounded_rectangle((left - 10, top - 8, left + width + 10, top + height + 8), 12, colour)
        draw.text((left, top), text, "black", font_size=15)
        top += height + 28
    draw.rounded_rectangle((15, 790, 375, 828), 19, "whitesmoke", "grey")
    return screen


def flat_drawing(seed):
    """A few plain shapes on a plain ground, as a logo or a flag has."""
    chance = random.Random(seed)
    drawing = Image.new("RGB", (400, 300), chance.choice(["white", "black", "navy"]))
    draw = ImageDraw.Draw(drawing)
    for _ in range(chance.randint(2, 4)):
        left, top = chance.randint(0, 250), chance.randint(0, 180)
        box = (left, top, left + chance.randint(40, 250), top + chance.randint(40, 200))
        chance.choice([draw.rectangle, draw.ellipse])(box, tuple(chance.randbytes(3)))
    return drawing


def _random_shares(image, largest):
    """One for each side, which are always the same for one picture."""
    chance = random.Random(image.resize((4, 4), Image.Resampling.NEAREST).tobytes())
    return [chance.uniform(0, largest) for _ in range(4)]


def _words(chance, count):
    return " ".join(
        "".join(chance.choices("etaoinshrdlucmfwyp", k=chance.randint(2, 9))) for _ in range(count)
    )


# Each takes an image and gives a file.
EDITS_TO_CATCH = {
    "re-encoded": lambda image: jpeg(image, 40),
    "halved": lambda image: jpeg(image.reduce(2)),
    "brightened": lambda image: jpeg(ImageEnhance.Brightness(image).enhance(1.2)),
    "mirrored": lambda image: jpeg(ImageOps.mirror(image)),
}
CROPS = {
    "cropped by 10% on one side": lambda image: jpeg(cropped(image, bottom=0.1)),
    "cropped by 10% on two sides that meet": lambda image: jpeg(cropped(image, left=0.1, top=0.1)),
    "cropped by 10% of its area": lambda image: jpeg(cropped(image, *[0.026] * 4)),
    "cropped by 5% on each side": lambda image: jpeg(cropped(image, *[0.05] * 4)),
    "cropped by 10% on each side": lambda image: jpeg(cropped(image, *[0.1] * 4)),
    "cropped by up to 10% on each side, halved, mirrored and saved at quality 60": lambda image: jpeg(
        ImageOps.mirror(cropped(image, *_random_shares(image, 0.1)).reduce(2)), 60
    ),
}
BORDERS = {
    "given a white border of 5%": lambda image: jpeg(bordered(image, "white", *[0.05] * 4)),
    "given a red border of 30%": lambda image: jpeg(bordered(image, "red", *[0.3] * 4)),
    "given an uneven grey border of up to 30%, halved and saved at quality 60": lambda image: jpeg(
        bordered(image, "grey", *_random_shares(image, 0.3)).reduce(2), 60
    ),
    "given a bar with a caption": lambda image: jpeg(captioned(image)),
    "shown on a phone, between black bands with a clock": lambda image: jpeg(on_a_phone(image)),
    "cropped by 5% on each side and letterboxed": lambda image: jpeg(
        bordered(cropped(image, *[0.05] * 4), "black", top=0.17, bottom=0.17)
    ),
}
