"""Writes the small, harmless files that `airlock doctor` sends: `python -m testkit.doctor_samples`."""

from pathlib import Path

import numpy as np
import pillow_heif
import pylibjxl

from airlock_cli.doctor.families import SAMPLES
from testkit import binary_office_files, stickers
from testkit.archive_files import seven_zipped
from testkit.builders import Pdf, saved, scene
from testkit.office_files import letter
from testkit.raw_files import dng

TEXT = "The hedge is to be cut in March."


def samples() -> dict[str, bytes]:
    pillow_heif.register_heif_opener()
    picture = scene((96, 64))
    drawing = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="300" height="60"><text y="30">{TEXT}</text></svg>'
    )
    return {
        "photo.heic": saved(picture, "HEIF"),
        "photo.avif": saved(picture, "AVIF"),
        "photo.jxl": pylibjxl.encode(np.asarray(picture)),
        "photo.dng": dng(picture),
        "drawing.svg": drawing.encode(),
        "sticker.tgs": stickers.tgs(stickers.layer([(10, 80, 30, 30, (40, 160, 60))], end=2), op=2),
        "minutes.pdf": Pdf().page(TEXT).write(),
        "minutes.docx": letter(),
        "minutes.doc": binary_office_files.doc(),
        "minutes.rtf": binary_office_files.rtf(),
        "minutes.msg": binary_office_files.msg(),
        "minutes.7z": seven_zipped({"minutes.txt": TEXT.encode()}),
        "minutes.html": f"<!DOCTYPE html><html><body><p>{TEXT}</p></body></html>".encode(),
    }


if __name__ == "__main__":
    for name, content in samples().items():
        Path(SAMPLES, name).write_bytes(content)
