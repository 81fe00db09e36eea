"""Measure perceptual hashes: `python -m benchmarks.hashes [FOLDER]`. docs/checks.md holds the figures.

What is caught is measured on the pictures in the folder, no two of which may show the same thing, or else on
generated ones.
"""

import os

# As in the sandbox. It must be set before numpy is loaded.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import random
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO
from itertools import combinations
from pathlib import Path

import numpy as np
import pdqhash  # type: ignore[import-untyped]
from PIL import Image, ImageOps

from benchmarks.harness import Figure, print_figures
from benchmarks.harness.photos import phone_photo, small_photo
from benchmarks.media import LIMITS
from shared.checks.block_index import LARGEST_DISTANCE
from shared.checks.hamming import HammingIndex
from shared.formats.images.extraction import extract
from shared.formats.model import Source
from shared.formats.pixels.pdq import hash_picture
from shared.formats.registry import identify
from testkit.edits import EDITS_TO_CATCH, cropped, detailed_photo, jpeg

ROUNDS, LISTED_HASHES, GENERATED_PHOTOS = 31, 100_000, 40
MOST_MATCHING_MS, MOST_HASHING_MS, MOST_BITS_FROM_REFERENCE, LEAST_SHARE_CAUGHT = 10, 5, 10, 0.95
OTHER_EDITS: dict[str, Callable[[Image.Image], bytes]] = {
    "turned by 90°": lambda image: jpeg(image.rotate(90, expand=True)),
    "made grey": lambda image: jpeg(image.convert("L")),
    "cropped by 1% on each side": lambda image: jpeg(cropped(image, 0.01)),
    "cropped by 5% on each side": lambda image: jpeg(cropped(image, 0.05)),
    "given a border of 5%": lambda image: jpeg(ImageOps.expand(image, min(image.size) // 20)),
    "tilted by 5°": lambda image: jpeg(image.rotate(5, Image.Resampling.BILINEAR)),
}


def view_of(content: bytes) -> bytes:
    """Return the first view, which is of the whole picture."""
    view = extract(Source(content, identify(content)[1], len(content), LIMITS)).view_set.views[0]
    assert isinstance(view.content, bytes)
    return view.content


def orientations(view: bytes) -> tuple[str, ...]:
    hashed = hash_picture("image", view)
    return hashed.orientations if hashed else ()


def reference_hash(view: bytes) -> str:
    bits, _quality = pdqhash.compute(np.asarray(Image.open(BytesIO(view)).convert("RGB")))
    return np.packbits(bits).tobytes().hex()


def distance(first: str, second: str) -> int:
    return (int(first, 16) ^ int(second, 16)).bit_count()


def cpu_figure(measure: str, action: Callable[[], object], limit: int | None = None) -> Figure:
    times = []
    for _ in range(ROUNDS):
        start = time.thread_time()
        action()
        times.append(1000 * (time.thread_time() - start))
    median = statistics.median(times)
    if limit is None:
        return Figure(measure, f"{median:.1f} ms")
    return Figure(measure, f"{median:.1f} ms", f"at most {limit} ms", median <= limit)


def measure_cost() -> Iterator[Figure]:
    for name, photo in (("2 MP, 200 KB", small_photo()), ("12 MP, 3 MB", phone_photo())):
        hashing = partial(orientations, view_of(photo))
        yield cpu_figure(f"Hashing a photo of {name}: CPU", hashing, MOST_HASHING_MS)
    chance = random.Random(0)
    listed = [chance.randbytes(32).hex() for _ in range(LISTED_HASHES)]
    query = orientations(jpeg(detailed_photo(0)))
    matching = partial(HammingIndex(listed).near, query, LARGEST_DISTANCE)
    yield cpu_figure(f"Matching a picture against {LISTED_HASHES:,} hashes: CPU", matching, MOST_MATCHING_MS)
    yield cpu_figure("Indexing them, once after each change: CPU", partial(HammingIndex, listed))


def measure_matches(files: list[bytes]) -> Iterator[Figure]:
    hashed = {view: forms for view in map(view_of, files) if (forms := orientations(view))}
    yield Figure("Pictures with enough detail for a hash", f"{len(hashed)} of {len(files)}")
    furthest = max(distance(forms[0], reference_hash(view)) for view, forms in hashed.items())
    yield Figure.at_most("Furthest from pdqhash", furthest, MOST_BITS_FROM_REFERENCE, " bits")
    nearest = min(distance(a[0], form) for a, b in combinations(hashed.values(), 2) for form in b)
    target = f"over {LARGEST_DISTANCE} bits"
    yield Figure("Nearest two different pictures", f"{nearest} bits", target, nearest > LARGEST_DISTANCE)
    for name, edit in (EDITS_TO_CATCH | OTHER_EDITS).items():
        caught = 0
        for view, forms in hashed.items():
            copy = orientations(view_of(edit(Image.open(BytesIO(view)))))
            caught += any(distance(forms[0], form) <= LARGEST_DISTANCE for form in copy)
        measure, result = f"Caught when {name}", f"{caught} of {len(hashed)}"
        if name in OTHER_EDITS:
            yield Figure(measure, result)
        else:
            is_met = caught >= LEAST_SHARE_CAUGHT * len(hashed)
            yield Figure(measure, result, f"at least {LEAST_SHARE_CAUGHT:.0%}", is_met)


def pictures(folder: Path | None) -> list[bytes]:
    if folder is None:
        return [jpeg(detailed_photo(seed)) for seed in range(GENERATED_PHOTOS)]
    files = (path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file())
    return [content for content in files if identify(content)[1].kind == "image"]


if __name__ == "__main__":
    print_figures(measure_cost())
    print_figures(measure_matches(pictures(Path(sys.argv[1]) if sys.argv[1:] else None)))
