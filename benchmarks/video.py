"""Measure the video format: `python -m benchmarks.video`. docs/performance.md holds the figures.

It needs the `ffmpeg` program. Each measurement is a process of its own, so Airlock's figures include loading
FFmpeg, as a sandbox child does for each video. Linux only.
"""

import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.harness import Figure, print_figures
from benchmarks.harness.usage import megabytes
from benchmarks.media import LIMITS, in_new_process
from devkit.cards import sample_photo
from shared.formats import media
from shared.formats.model import Coverage, Source, room_for

SECONDS, ROUNDS, TIMES_LONGER = 30, 3, 10
MOST_AGAINST_DECODING, MOST_AGAINST_FFMPEG, MOST_MEGABYTES = 1.5, 1.3, 500
# The long clip must stay under the limit on size. A higher bit rate would only flatter the ratios.
H264 = "-c:v libx264 -preset veryfast -b:v 7500k -g 30"
HEVC = "-c:v libx265 -preset ultrafast -b:v 7500k -g 30 -x265-params log-level=none -tag:v hvc1"
# A shaky pan with grain, whose colours jump as if at a cut.
FOOTAGE = "crop=1920:1080:60*t+20*sin(5*t):60+20*sin(7*t),hue=h=100*floor(t/4),noise=alls=6:allf=t"
FOOTAGE_SECONDS = 10


def ffmpeg(arguments: str, folder: Path) -> float:
    """Run the program, and return its CPU seconds."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(["ffmpeg", "-v", "error", "-nostdin", "-y", *arguments.split()], cwd=folder, check=True)
    return float(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)


def record(folder: Path, codec: str) -> None:
    (folder / "hills.jpg").write_bytes(sample_photo(0, (2600, 1200)))
    inputs = f"-framerate 30 -i hills.jpg -f lavfi -i anoisesrc=c=pink:r=48000 -t {FOOTAGE_SECONDS}"
    filters = f"loop=-1:1,scale=out_range=tv:out_color_matrix=bt709,format=yuv420p,{FOOTAGE}"
    ffmpeg(f"{inputs} -vf {filters} -ac 2 {codec} footage.mp4", folder)


def clip_of(seconds: int, folder: Path) -> Path:
    """Repeat the footage, which is slow to make."""
    ffmpeg(f"-stream_loop -1 -i footage.mp4 -t {seconds} -c copy {seconds}.mp4", folder)
    return folder / f"{seconds}.mp4"


def airlock(path: Path) -> tuple[float, float]:
    """Make the views, the copy and the previews. Return the CPU seconds and the process's peak megabytes."""
    start, size = time.process_time(), path.stat().st_size
    source = Source(path, media.MP4, size, LIMITS, folder=path.parent, room=room_for(size))
    extraction = media.extract(source)
    assert extraction.view_set.coverage is Coverage.SAMPLED and extraction.render().inline
    return time.process_time() - start, megabytes(os.getpid(), "VmHWM")


def plain_decode(path: Path) -> float:
    """Return the CPU seconds that PyAV takes to decode every frame and all the sound, on one thread."""
    import av

    start = time.process_time()
    with av.open(path) as clip:
        clip.streams.video[0].thread_count = 1
        for _ in clip.decode():
            pass
    return time.process_time() - start


def ffmpeg_copy(path: Path) -> float:
    """Return the CPU seconds that the program takes to make the same copy, with the same settings."""
    video = "-c:v libx264 -preset veryfast -crf 23 -maxrate 12M -bufsize 12M -threads 1"
    rest = "-force_key_frames expr:gte(t,2*n_forced) -c:a copy -movflags faststart theirs.mp4"
    return ffmpeg(f"-threads 1 -i {path.name} {video} {rest}", path.parent)


def measure(
    name: str, clip: Path, rival: Callable[[Path], float], rival_name: str, most: float
) -> Iterator[Figure]:
    # They take turns, so that a busy machine slows both alike.
    rounds = [(*in_new_process(airlock, clip), in_new_process(rival, clip)) for _ in range(ROUNDS)]
    ours, peak, theirs = map(statistics.median, zip(*rounds, strict=True))
    yield Figure.ratio(
        f"{SECONDS} s of 1080p {name}: CPU time against {rival_name}", ours, theirs, most, " s"
    )
    yield Figure.at_most(f"{SECONDS} s of 1080p {name}: peak memory", peak, MOST_MEGABYTES, " MB")


def measure_growth(name: str, seconds: int, folder: Path) -> Figure:
    longer = TIMES_LONGER * seconds
    peaks = [in_new_process(airlock, clip_of(each, folder))[1] for each in (longer, seconds)]
    return Figure.ratio(
        f"{name}: peak memory for {longer} s against {seconds} s", peaks[0], peaks[1], 1, " MB"
    )


def measure_all(folder: Path) -> Iterator[Figure]:
    record(folder, H264)
    yield from measure(
        "H.264", clip_of(SECONDS, folder), plain_decode, "a plain PyAV decode", MOST_AGAINST_DECODING
    )
    yield measure_growth("H.264", SECONDS, folder)
    record(folder, HEVC)
    yield from measure(
        "HEVC", clip_of(SECONDS, folder), ffmpeg_copy, "ffmpeg's same copy", MOST_AGAINST_FFMPEG
    )
    # Five minutes of it would take too long to encode.
    yield measure_growth("HEVC", SECONDS // TIMES_LONGER, folder)


if __name__ == "__main__":
    if not shutil.which("ffmpeg"):
        sys.exit("The video benchmark needs the ffmpeg program.")
    with tempfile.TemporaryDirectory() as folder:
        print_figures(measure_all(Path(folder)))
