"""Measure perceptual hashes: `python -m benchmarks.hashes [FOLDER...]`.

Every picture in a folder is blocked, and some are then edited and looked up. A match between two files counts
as false, so each is named: they may show the same thing. Generated pictures stand in for a folder.
"""

import os

# As in the sandbox. It must be set before numpy is loaded.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import random
import statistics
import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from io import BytesIO
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pdqhash  # type: ignore[import-untyped]
from PIL import Image

from benchmarks.harness import Figure, print_figures
from benchmarks.harness.photos import phone_photo, small_photo
from benchmarks.media import LIMITS
from shared.checks.block_index import LARGEST_DISTANCE
from shared.checks.centres import CentreIndex, centre_hashes
from shared.checks.hamming import HammingIndex
from shared.formats.model import PictureHash, Source
from shared.formats.pixels.hashing import decode_as_grey, hash_picture, miniatures_of
from shared.formats.registry import identify
from testkit.edits import BORDERS, CROPS, EDITS_TO_CATCH, bordered, cropped, detailed_photo, jpeg, on_a_phone

ROUNDS, LISTED_HASHES, BLOCKED_PICTURES, GENERATED_PHOTOS = 31, 100_000, 10_000, 40
MOST_MATCHING_MS, MOST_HASHING_MS, MOST_MINIATURES_MS = 10, 5, 2
MOST_BITS_FROM_REFERENCE, LEAST_SHARE_CAUGHT = 10, 0.95
OTHER_EDITS: dict[str, Callable[[Image.Image], bytes]] = {
    "turned by 90°": lambda image: jpeg(image.rotate(90, expand=True)),
    "cropped by 15% on each side": lambda image: jpeg(cropped(image, *[0.15] * 4)),
    "cropped by 20% on one side": lambda image: jpeg(cropped(image, right=0.2)),
    "tilted by 5°": lambda image: jpeg(image.rotate(5, Image.Resampling.BILINEAR)),
}


class Blocked:
    """Pictures by their names, indexed and matched as `BlockIndex` does it, but with no table."""

    def __init__(self, pictures: Mapping[str, PictureHash]) -> None:
        detailed = {name: each for name, each in pictures.items() if each.orientations}
        self.names = list(detailed)
        self._whole = HammingIndex([each.orientations[0] for each in detailed.values()])
        self._centres = CentreIndex([centre_hashes(each.miniatures) for each in detailed.values()])

    def matching_whole(self, picture: PictureHash) -> set[str]:
        return {self.names[at] for at in self._whole.near(picture.orientations, LARGEST_DISTANCE)}

    def matching(self, picture: PictureHash) -> set[str]:
        by_centre = self._centres.within(picture.all_miniatures)
        return self.matching_whole(picture) | {self.names[at] for at in by_centre}


def view_of(content: bytes) -> bytes:
    """Return the first view, which is of the whole picture."""
    file_format, file_type = identify(content)
    extract = resolve_name(file_format.extractor)
    view = extract(Source(content, file_type, len(content), LIMITS)).view_set.views[0]
    assert isinstance(view.content, bytes)
    return view.content


def hashed(view: bytes) -> PictureHash:
    return hash_picture("image", view) or PictureHash("image", ())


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
        hashing = partial(hashed, view_of(photo))
        yield cpu_figure(f"Hashing a photo of {name}: CPU", hashing, MOST_HASHING_MS)
        grey, _ = decode_as_grey(view_of(photo))
        yield cpu_figure("Of which its miniature", partial(miniatures_of, grey), MOST_MINIATURES_MS)
    grey, _ = decode_as_grey(jpeg(on_a_phone(detailed_photo(0))))
    yield cpu_figure("A screenshot's three miniatures", partial(miniatures_of, grey), MOST_MINIATURES_MS)
    chance = random.Random(0)
    listed = [chance.randbytes(32).hex() for _ in range(LISTED_HASHES)]
    query = hashed(jpeg(detailed_photo(0)))
    matching = partial(HammingIndex(listed).near, query.orientations, LARGEST_DISTANCE)
    yield cpu_figure(f"Matching a picture against {LISTED_HASHES:,} hashes: CPU", matching, MOST_MATCHING_MS)
    yield cpu_figure("Indexing them, once after each change: CPU", partial(HammingIndex, listed))
    for count in (1, BLOCKED_PICTURES, LISTED_HASHES):
        centres = [[each] for each in listed[:count]]
        matching = partial(CentreIndex(centres).within, query.all_miniatures)
        yield cpu_figure(
            f"Matching a picture against centres, {count:,} in all: CPU", matching, MOST_MATCHING_MS
        )
    indexing = partial(CentreIndex, centres[:BLOCKED_PICTURES])
    yield cpu_figure(f"Indexing {BLOCKED_PICTURES:,} centres, once after each change: CPU", indexing)


def measure_matches(views: dict[str, bytes], most_edited: int) -> Iterator[Figure]:
    pictures = {name: hashed(view) for name, view in views.items()}
    blocked = Blocked(pictures)
    yield Figure("Pictures with enough detail for a hash", f"{len(blocked.names)} of {len(views)}")
    chosen = random.Random(0).sample(blocked.names, min(most_edited, len(blocked.names)))
    images = {name: Image.open(BytesIO(views[name])).convert("RGB") for name in chosen}
    furthest = max(distance(pictures[name].orientations[0], reference_hash(views[name])) for name in chosen)
    yield Figure.at_most("Furthest from pdqhash", furthest, MOST_BITS_FROM_REFERENCE, " bits")

    false_matches = {
        frozenset([name, other]) for name, each in pictures.items() for other in blocked.matching(each)
    }
    for edit_name, edit in (EDITS_TO_CATCH | CROPS | BORDERS | OTHER_EDITS).items():
        caught = caught_whole = 0
        for name, image in images.items():
            copy = hashed(view_of(edit(image)))
            found = blocked.matching(copy)
            caught += name in found
            caught_whole += name in blocked.matching_whole(copy)
            false_matches |= {frozenset([name, other]) for other in found}
        measure = f"Caught when {edit_name}"
        result = f"{caught} of {len(images)}, and {caught_whole} by PDQ alone"
        if edit_name in OTHER_EDITS:
            yield Figure(measure, result)
        else:
            is_met = caught >= LEAST_SHARE_CAUGHT * len(images)
            yield Figure(measure, result, f"at least {LEAST_SHARE_CAUGHT:.0%}", is_met)

    framed = {name: jpeg(bordered(image, "white", *[0.1] * 4)) for name, image in images.items()}
    blocked_framed = Blocked({name: hashed(view_of(content)) for name, content in framed.items()})
    caught = sum(name in blocked_framed.matching(pictures[name]) for name in images)
    yield Figure("Caught bare, when it was blocked with a white border of 10%", f"{caught} of {len(images)}")

    pairs = sorted(sorted(pair) for pair in false_matches if len(pair) == 2)
    yield Figure.at_most("Pairs of different files that match, edited or not", len(pairs), 0)
    for first, second in pairs:
        is_whole = second in blocked.matching_whole(pictures[first])
        yield Figure(f"{first} and {second}", "by PDQ" if is_whole else "by a centre, or once edited")


def views_in(folder: Path) -> dict[str, bytes]:
    files = ((path, path.read_bytes()) for path in sorted(folder.rglob("*")) if path.is_file())
    return {
        str(path.relative_to(folder)): view_of(content)
        for path, content in files
        if identify(content)[1].kind == "image"
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, metavar="FOLDER")
    parser.add_argument("--edited", type=int, default=200, help="how many of a folder's pictures are edited")
    arguments = parser.parse_args()
    print_figures(measure_cost())
    for folder in arguments.folders:
        print(folder)
        print_figures(measure_matches(views_in(folder), arguments.edited))
    if not arguments.folders:
        generated = {f"photo {seed}": jpeg(detailed_photo(seed)) for seed in range(GENERATED_PHOTOS)}
        print_figures(measure_matches(generated, arguments.edited))


if __name__ == "__main__":
    main()
