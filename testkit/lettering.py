"""Pictures with words in them, as people post them."""

from importlib.resources import files
from io import BytesIO

import numpy as np
import zxingcpp
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from devkit.cards import sample_photo

SANS = str(files("fontpkg_arimo") / "files/Arimo[wght].ttf")
SERIF = str(files("fontpkg_lora") / "files/Lora[wght].ttf")
POSTER = str(files("fontpkg_anton") / "files/Anton-Regular.ttf")


def landscape(seed=0, size=(1600, 1200)):
    return Image.open(BytesIO(sample_photo(seed, size)))


def chat(lines, font=SANS, *, is_dark=False, size=(1170, 2532), letters=44):
    """A phone's screenshot, with a bubble for each line."""
    paper, bubble, ink = ("#111", "#2c2c2e", "#eee") if is_dark else ("#ededed", "#95ec69", "#111")
    picture, face = Image.new("RGB", size, paper), ImageFont.truetype(font, letters)
    pen = ImageDraw.Draw(picture)
    for number, line in enumerate(lines):
        width = face.getlength(line) + letters
        left, top = size[0] - width - letters if number % 2 else letters, letters * (1 + 3.5 * number)
        pen.rounded_rectangle((left, top, left + width, top + 2.2 * letters), letters / 3, bubble)
        pen.text((left + letters / 2, top + letters / 2), line, ink, face)
    return picture


def captioned(photo, text, font=SANS, *, letters=32, anchor="rd"):
    """A copy of a photo with white words that have a dark edge. The anchor names its corner or side."""
    picture = photo.convert("RGB")
    across = {"l": letters, "m": picture.width / 2, "r": picture.width - letters}[anchor[0]]
    down = {"a": letters / 2, "d": picture.height - letters / 2}[anchor[1]]
    face, edge = ImageFont.truetype(font, letters), max(1, letters // 16)
    ImageDraw.Draw(picture).text(
        (across, down), text, "white", face, anchor, stroke_width=edge, stroke_fill="black"
    )
    return picture


def scan(lines, font=SERIF, *, tilt=0.0):
    """An A4 page at 150 dots to the inch, in letters of 12 points."""
    page, face = Image.new("RGB", (1240, 1754), "#f4f1e8"), ImageFont.truetype(font, 25)
    for number, line in enumerate(lines):
        ImageDraw.Draw(page).text((130, 150 + 42 * number), line, "#222", face)
    return page.rotate(tilt, Image.Resampling.BILINEAR, fillcolor="#ddd").filter(
        ImageFilter.GaussianBlur(0.6)
    )


def qr_code(text, module=8):
    barcode = zxingcpp.create_barcode(text, zxingcpp.BarcodeFormat.QRCode)
    return Image.fromarray(np.asarray(barcode.to_image(scale=module))).convert("RGB")
