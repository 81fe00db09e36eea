"""Measure how files with members scale: `python -m benchmarks.members`.

Each file is judged and cleaned by a new child of the real sandbox, under its limits. Linux only.
"""

import statistics
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing
from io import BytesIO
from pathlib import Path

import psutil
from PIL import Image

from benchmarks.harness import Figure, print_figures
from benchmarks.harness.usage import peak_megabytes
from benchmarks.media import LIMITS
from devkit.cards import sample_photo
from shared.formats import archives
from shared.formats.model import Coverage, ViewSet
from shared.formats.sandbox.messages import Job
from shared.formats.sandbox.pool import Sandbox
from testkit.builders import camera_exif, noise
from testkit.office_files import workbook, zipped

GROWTH, ROUNDS = 10, 3
PHOTO = (3264, 2448)
TARGETS = {"CPU time": (12, " ms"), "peak memory": (2, " MB")}
MOST_CLEANING_FOR_JUDGING = 0.5


def write_photos(path: Path, count: int) -> None:
    """Write a ZIP of different 8 MP photos, with enough grain to weigh what real ones do."""
    grain = noise(PHOTO)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number in range(count):
            scene = Image.open(BytesIO(sample_photo(number))).resize(PHOTO, Image.Resampling.NEAREST)
            with archive.open(f"trip/{number}.jpg", "w") as member:
                Image.blend(scene, grain, 0.08).save(member, "JPEG", quality=88, exif=camera_exif())


def write_workbook(path: Path, rows: int) -> None:
    path.write_bytes(workbook(rows=rows))


SAMPLES: dict[str, tuple[Callable[[Path, int], None], int]] = {
    "photos in a ZIP": (write_photos, 9),
    "rows in a workbook": (write_workbook, 20_000),
}


def cost_in_sandbox(path: Path) -> dict[str, float]:
    """Return the CPU time that a sandbox child spends on a file, whole and by step, and its peak.

    The peak includes its template.
    """
    milliseconds = []

    def read_usage(_: object = None) -> None:
        # A template's times include those of its children that have ended.
        family = psutil.Process().children(recursive=True)
        milliseconds.append(1000 * sum(sum(each.cpu_times()[:4]) for each in family))

    def check_views(view_set: ViewSet) -> None:
        assert view_set.coverage is Coverage.COMPLETE

    with closing(Sandbox()) as sandbox, tempfile.TemporaryDirectory() as folder:
        sandbox.warm()
        warm_up = zipped({"note.txt": "The first job waits for the child to start."})
        for content, size in ((warm_up, len(warm_up)), (path, path.stat().st_size)):
            job = Job(archives.FORMAT.extractor, content, archives.ZIP, size, LIMITS, Path(folder))
            with peak_megabytes(psutil.Process().children()[0].pid) as peak:
                rendition = sandbox.run(job, "someone", check_views, lambda: None, on_hashes=read_usage)
            read_usage()
    assert rendition.content and rendition.is_stripped
    _, start, judged, cleaned = milliseconds
    steps = {"judging": judged - start, "cleaning": cleaned - judged}
    return {"CPU time": cleaned - start, "peak memory": peak(), **steps}


def measure(folder: Path) -> Iterator[Figure]:
    small, large = folder / "small", folder / "large"
    for things, (write, count) in SAMPLES.items():
        write(small, count)
        write(large, GROWTH * count)
        # They take turns, so that a busy machine slows both alike.
        rounds = [(cost_in_sandbox(large), cost_in_sandbox(small)) for _ in range(ROUNDS)]
        sizes = " / ".join(f"{path.stat().st_size / 1e6:.1f}" for path in (large, small))
        name = f"{GROWTH * count:,} / {count:,} {things}, {sizes} MB"
        for cost, (limit, unit) in TARGETS.items():
            of_large = statistics.median(costs[cost] for costs, _ in rounds)
            of_small = statistics.median(costs[cost] for _, costs in rounds)
            yield Figure.ratio(f"{name}: {cost}", of_large, of_small, limit, unit)
        cleaning, judging = (
            statistics.median(costs[step] for costs, _ in rounds) for step in ("cleaning", "judging")
        )
        measure = f"{GROWTH * count:,} {things}: CPU time of cleaning / of judging"
        yield Figure.ratio(measure, cleaning, judging, MOST_CLEANING_FOR_JUDGING)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_figures(measure(Path(scratch)))
