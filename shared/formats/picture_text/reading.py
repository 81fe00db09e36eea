"""Reads one picture, as a sandbox child does."""

import time
from dataclasses import replace
from io import BytesIO

import cv2
import numpy as np
import zxingcpp
from PIL import Image

from shared.formats.picture_text import PictureJob, PictureText, with_neighbours
from shared.formats.picture_text.detection import Line, find_lines
from shared.formats.picture_text.networks import Networks, Pixels, load
from shared.formats.picture_text.recognition import recognise

# Of 255. Saving a picture again changes its pixels by less, and a letter that can be read by more.
_LEAST_CONTRAST = 24
_QR_CODES = zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat.QRCode)

cv2.setNumThreads(0)


def read_picture(job: PictureJob) -> PictureText:
    began, pixels = time.process_time(), _decode(job.picture)
    found = zxingcpp.read_barcodes(pixels, formats=_QR_CODES)
    result = PictureText(codes=[code.text for code in found])
    if job.models is None:
        return result
    if isinstance(networks := load(job.models), str):
        return replace(result, models_error=networks)
    previous = _decode(job.previous) if job.previous else None
    lines, is_cut_short = [], False
    for line in _new_lines(networks, pixels, previous):
        if is_cut_short := time.process_time() - began > job.seconds:
            break
        lines.append(recognise(networks, pixels, line))
    seconds = time.process_time() - began
    return replace(result, lines=list(filter(None, lines)), seconds=seconds, is_cut_short=is_cut_short)


def _decode(view: bytes) -> Pixels:
    with Image.open(BytesIO(view), formats=["JPEG", "PNG"]) as image:
        return np.asarray(cv2.cvtColor(np.asarray(image.convert("RGB")), cv2.COLOR_RGB2BGR), np.uint8)


def _new_lines(networks: Networks, pixels: Pixels, previous: Pixels | None) -> list[Line]:
    if previous is None or previous.shape != pixels.shape:
        return find_lines(networks.detector, pixels)
    changes = cv2.blur(cv2.absdiff(pixels, previous), (3, 3))
    if changes.max() < _LEAST_CONTRAST:
        return []

    def has_changed(line: Line) -> bool:
        left, top, width, height = cv2.boundingRect(np.maximum(line.corners, 0))
        return bool(changes[top : top + height, left : left + width].max(initial=0) >= _LEAST_CONTRAST)

    lines = find_lines(networks.detector, pixels)
    return [lines[position] for position in with_neighbours(list(map(has_changed, lines)))]
