"""Reads one picture, as a sandbox child does."""

import time
from dataclasses import replace
from io import BytesIO

import zxingcpp
from PIL import Image, ImageChops

from shared.formats.picture_text import Models, PictureJob, PictureText, with_neighbours
from shared.formats.picture_text.detection import NeedsCloseLook, find_lines
from shared.formats.picture_text.networks import Networks, load
from shared.formats.picture_text.recognition import recognise
from shared.formats.picture_text.shapes import Rectangle

# Of 255, over a square of pixels. Saving a picture again changes it by less, and a legible letter by more.
_LEAST_CONTRAST, _SQUARE = 24, 3
_QR_CODES = zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat.QRCode)


def prepare(models: Models | None) -> None:
    """Load the models, and read a picture, since the libraries do some work only on first use."""
    Image.effect_mandelbrot((64, 64), (-2, -1, 1, 1), 20).save(picture := BytesIO(), "JPEG")
    read_picture(PictureJob(picture.getvalue(), models))


def read_picture(job: PictureJob) -> PictureText:
    began, picture = time.process_time(), _decode(job.picture, "RGB" if job.models else "L")
    found = zxingcpp.read_barcodes(picture.convert("L"), formats=_QR_CODES)
    result = PictureText(codes=[code.text for code in found])
    if job.models is None:
        return result
    if isinstance(networks := load(job.models), str):
        return replace(result, models_error=networks)
    try:
        new_lines = _new_lines(networks, picture, job)
    except NeedsCloseLook:
        return replace(result, needs_close_look=True)
    lines, is_cut_short = [], False
    for line in new_lines:
        if is_cut_short := time.process_time() - began > job.seconds:
            break
        lines.append(recognise(networks, picture, line))
    seconds = time.process_time() - began
    return replace(result, lines=list(filter(None, lines)), seconds=seconds, is_cut_short=is_cut_short)


def _decode(view: bytes, mode: str = "RGB") -> Image.Image:
    image = Image.open(BytesIO(view), formats=["JPEG", "PNG"])
    image.draft(mode, None)
    return image if image.mode == mode else image.convert(mode)


def _new_lines(networks: Networks, picture: Image.Image, job: PictureJob) -> list[Rectangle]:
    previous = _decode(job.previous) if job.previous else None
    if previous is None or previous.size != picture.size:
        return find_lines(networks.detector, picture, is_quick=job.is_quick)
    differences = ImageChops.difference(picture, previous).reduce(_SQUARE)
    changes = differences.point(lambda level: level >= _LEAST_CONTRAST)
    if not changes.getbbox():
        return []

    def has_changed(line: Rectangle) -> bool:
        left, top, right, bottom = (side // _SQUARE for side in line.bounds)
        return changes.crop((left, top, right + 1, bottom + 1)).getbbox() is not None

    lines = find_lines(networks.detector, picture, is_quick=job.is_quick)
    return [lines[position] for position in with_neighbours(list(map(has_changed, lines)))]
