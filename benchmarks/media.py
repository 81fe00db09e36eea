"""Measure the image format: `python -m benchmarks.media`.

Each measurement runs in a process of its own, so that one's memory does not hide another's. Linux only.
"""

import multiprocessing
import os
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any

import pylibjxl
from PIL import ExifTags, Image, ImageChops, ImageCms, ImageOps

from benchmarks.harness import Figure, print_figures
from benchmarks.harness.usage import megabytes, peak_megabytes
from devkit.cards import sample_photo
from shared.errors import Unavailable
from shared.formats.images.extraction import extract
from shared.formats.model import HEAD_BYTES, Coverage, Limits, Source
from shared.formats.registry import identify
from shared.formats.sandbox.messages import Job
from shared.formats.sandbox.pool import sandbox
from testkit.builders import display_p3, noise

LIMITS = Limits(max_image_pixels=120_000_000, max_views=16, max_total_views=100, max_jpeg_pixels=210_000_000)
ROUNDS, CROWD = 9, 16
PHOTO = (4032, 3024)
MOST_CPU_SHARE, MOST_ADDED_MEGABYTES = 0.5, 100
# Of a 2 GB instance, less a quarter for the host and the rest of the app.
MOST_CROWD_MEGABYTES = 1500
FAST_HEIF = {"enc_params": {"preset": "ultrafast"}}
BT2020_PQ = {"color_primaries": 9, "transfer_characteristics": 16, "matrix_coefficients": 9}
CROWDS: dict[str, tuple[tuple[int, int], str, dict[str, Any]]] = {
    "200 MP JPEG": ((16_320, 12_240), "RGB", {"format": "JPEG"}),
    "200 MP progressive JPEG": ((16_320, 12_240), "RGB", {"format": "JPEG", "progressive": True}),
    "120 MP JPEG": ((12_000, 10_000), "RGB", {"format": "JPEG"}),
    "120 MP progressive JPEG": ((12_000, 10_000), "RGB", {"format": "JPEG", "progressive": True}),
    "120 MP transparent PNG": ((12_000, 10_000), "RGBA", {"format": "PNG", "compress_level": 1}),
    "48 MP WebP": ((8000, 6000), "RGB", {"format": "WEBP", "method": 0}),
    "48 MP TIFF": ((8000, 6000), "RGB", {"format": "TIFF", "compression": "tiff_lzw"}),
    "Scan of 10 pages at 300 dpi": ((2480, 3508), "pages", {"format": "TIFF", "compression": "jpeg"}),
    "12 MP HEIC in HDR": (PHOTO, "RGB", {"format": "HEIF", **FAST_HEIF, **BT2020_PQ}),
    "12 MP JPEG XL": (PHOTO, "RGB", {"format": "JXL", "effort": 3}),
    "12 MP HEIC": (PHOTO, "RGB", {"format": "HEIF", **FAST_HEIF}),
    "8 MP AVIF": ((3264, 2448), "RGB", {"format": "AVIF", "speed": 10}),
    "36 MP PNG of 108 MB": ((6000, 6000), "noise", {"format": "PNG", "compress_level": 0}),
}


def airlock(path: Path) -> int:
    """Make the views, the copy to serve, the thumbnail and the placeholder. Return the number of views."""
    content = path.read_bytes()
    extraction = extract(Source(content, identify(content)[1], len(content), LIMITS))
    assert extraction.view_set.coverage is Coverage.COMPLETE
    extraction.render()
    return len(extraction.view_set.views)


def plain_pillow(path: Path) -> int:
    """The same three outputs, by the same encoders and settings, written the obvious way."""
    with Image.open(path) as original:
        image = ImageOps.exif_transpose(original)
    if profile := image.info.pop("icc_profile", None):
        ImageCms.profileToProfile(image, BytesIO(profile), ImageCms.createProfile("sRGB"), inPlace=True)
    image.save(BytesIO(), "JPEG", quality=90)
    image.thumbnail((2048, 2048))
    image.save(BytesIO(), "JPEG", quality=85)
    image.thumbnail((512, 512))
    image.save(BytesIO(), "WEBP", quality=80, method=2)
    return 1


def write_photo(path: Path, wide_gamut: bool) -> None:
    """As a phone saves it: on its side, and with enough grain to weigh a few megabytes."""
    grain = Image.frombytes("L", PHOTO, random.Random(0).randbytes(PHOTO[0] * PHOTO[1])).point(
        lambda v: v // 18
    )
    photo = ImageChops.add(Image.open(BytesIO(sample_photo(0, PHOTO))), grain.convert("RGB"))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    photo.save(path, "JPEG", quality=90, exif=exif, icc_profile=display_p3() if wide_gamut else None)


def cpu_milliseconds(path: Path) -> list[float]:
    """The median for each way. They take turns, so that a busy machine slows both alike."""
    times: dict[Callable[[Path], int], list[float]] = {airlock: [], plain_pillow: []}
    for _ in range(ROUNDS):
        for way, taken in times.items():
            start = time.process_time()
            assert way(path) == 1
            taken.append(1000 * (time.process_time() - start))
    return [statistics.median(taken) for taken in times.values()]


def added_megabytes(path: Path) -> float:
    before = megabytes(os.getpid(), "VmRSS")
    airlock(path)
    return megabytes(os.getpid(), "VmHWM") - before


def crowd_megabytes(path: Path) -> float:
    """Return the peak memory of this process and its sandbox, while many users each send this file."""
    with path.open("rb") as file:
        file_format, file_type = identify(file.read(HEAD_BYTES))
    job = Job(file_format.extractor, path, file_type, path.stat().st_size, LIMITS)

    def run(user: int) -> None:
        while True:
            # A job that finds no slot in time is tried again, as its queue would have it.
            with suppress(Unavailable):
                sandbox().run(job, str(user), on_views=lambda _: None, check_wanted=lambda: None)
                return

    with peak_megabytes(os.getpid()) as peak, ThreadPoolExecutor(CROWD) as pool:
        list(pool.map(run, range(CROWD)))
    return peak()


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def measure_photo(path: Path) -> Iterator[Figure]:
    for profile, wide_gamut in (("Display P3", True), ("no profile", False)):
        write_photo(path, wide_gamut)
        name = f"12 MP JPEG, {profile}, {path.stat().st_size / 1e6:.1f} MB"
        ours, plain = in_new_process(cpu_milliseconds, path)
        yield Figure.ratio(f"{name}: CPU time against plain Pillow", ours, plain, MOST_CPU_SHARE)
        added = in_new_process(added_megabytes, path)
        yield Figure.at_most(f"{name}: added memory", added, MOST_ADDED_MEGABYTES, " MB")


def measure_crowds(path: Path) -> Iterator[Figure]:
    pylibjxl.register_pillow()
    scene = Image.open(BytesIO(sample_photo(0)))
    for name, (size, mode, options) in CROWDS.items():
        image = noise(size) if mode == "noise" else scene.resize(size, Image.Resampling.NEAREST)
        if mode == "RGBA":
            image.putalpha(200)
        image.save(path, append_images=[image] * 9 if mode == "pages" else [], **options)
        image.close()
        peak = in_new_process(crowd_megabytes, path)
        yield Figure.at_most(f"{CROWD} at once, {name}: peak memory", peak, MOST_CROWD_MEGABYTES, " MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print_figures(measure_photo(Path(folder, "photo")))
        print_figures(measure_crowds(Path(folder, "large")))
