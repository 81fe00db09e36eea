"""Measure the video format: `python -m benchmarks.video`.

It needs the `ffmpeg` program. Each measurement is a process of its own, so Airlock's figures include loading
FFmpeg, as a sandbox child does for each video. Linux only.
"""

import asyncio
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.harness import Figure, print_figures, run_stack
from benchmarks.harness.member import signed_in
from benchmarks.harness.usage import cpu_seconds, family_megabytes, megabytes
from benchmarks.media import LIMITS, in_new_process
from devkit.cards import sample_photo
from shared.formats import media
from shared.formats.model import Coverage, Source, room_for
from shared.timing import FUNCTION_TIMEOUT
from testkit.screens import screen_frame

SECONDS, ROUNDS, TIMES_LONGER = 30, 3, 10
MOST_AGAINST_DECODING, MOST_AGAINST_FFMPEG, MOST_MEGABYTES = 1.5, 1.3, 500
# A higher bit rate would only flatter the ratios.
H264 = "-c:v libx264 -preset veryfast -b:v 7500k -g 30"
HEVC = "-c:v libx265 -preset ultrafast -b:v 7500k -g 30 -x265-params log-level=none -tag:v hvc1"
# A shaky pan with grain, whose colours jump as if at a cut.
FOOTAGE = "crop=1920:1080:60*t+20*sin(5*t):60+20*sin(7*t),hue=h=100*floor(t/4),noise=alls=6:allf=t"
FOOTAGE_SECONDS = 10
SCREEN = "-f lavfi -i anoisesrc=c=pink:r=48000:d=20 -c:v libx264 -preset veryfast -pix_fmt yuv420p -ac 2"
# OBS pads its frames to a constant bit rate.
AS_OBS = "-b:v 2500k -maxrate 2500k -bufsize 2500k -nal-hrd cbr -b:a 160k"
MOST_DISK_MEGABYTES, SAMPLE_SECONDS, TIMEOUT_SECONDS = 300, 0.25, FUNCTION_TIMEOUT.total_seconds()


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


def record_screen(folder: Path, rate: int, options: str) -> Path:
    """Record 20 s of a screen with sound, and repeat them for an hour."""
    raw = f"-f rawvideo -pix_fmt rgb24 -s 1920x1080 -r {rate} -i -"
    command = f"ffmpeg -v error {raw} {SCREEN} {options} footage.mp4"
    with subprocess.Popen(command.split(), cwd=folder, stdin=subprocess.PIPE) as encoder:
        assert encoder.stdin
        for frame in range(20 * rate):
            encoder.stdin.write(screen_frame((1920, 1080), frame / rate, page=frame // (15 * rate)).tobytes())
    ffmpeg("-stream_loop -1 -i footage.mp4 -t 3599 -c copy hour.mp4", folder)
    return folder / "hour.mp4"


async def judge_a_long_recording(quick: bool) -> None:
    """Send an hour's screen recording to a host, and follow all its processes and its temporary folder."""
    rate, used = 5 if quick else 30, dict[str, float]()
    with run_stack() as stack:
        path = record_screen(stack.folder, rate, "" if quick else AS_OBS)
        size = path.stat().st_size
        (temporary := stack.folder / "temporary").mkdir()
        with (
            stack.host(TMPDIR=str(temporary), SPEECH_ENDPOINT="", UNCHECKED_SOUND="approve") as host,
            path.open("rb") as file,
        ):
            async with signed_in(stack, host) as member:
                upload_id = await member.send_parts(
                    size, lambda at, count: os.pread(file.fileno(), count, at)
                )
                with cpu_seconds({"app": [host.pid]}, used):
                    started = time.perf_counter()
                    await member.complete(upload_id)
                    verdict = asyncio.create_task(member.hears(upload_id, seconds=TIMEOUT_SECONDS))
                    peaks = await _peaks_until(verdict, host.pid, temporary)
        paid = stack.emulator.counts().paid
    name = f"An hour of a 1080p screen at {rate} frames a second, in {size / 1e6:,.0f} MB, to its verdict"
    print_figures(
        [
            Figure.at_most(name, verdict.result() - started, TIMEOUT_SECONDS, " s"),
            Figure("CPU time of the host and its children", f"{used['app']:.0f} s"),
            Figure("Paid calls", str(paid)),
            Figure.at_most("Peak memory of the host and its children", peaks["all"], MOST_MEGABYTES, " MB"),
            Figure("The same without the children that read words in pictures", f"{peaks['others']} MB"),
            Figure.at_most("Peak of the temporary disk", peaks["disk"], MOST_DISK_MEGABYTES, " MB"),
        ]
    )


async def _peaks_until(verdict: "asyncio.Task[float]", pid: int, temporary: Path) -> Counter[str]:
    """Return the highest megabytes of memory and of disk."""
    peaks: Counter[str] = Counter()
    while not (await asyncio.wait([verdict], timeout=SAMPLE_SECONDS))[0]:
        with suppress(psutil.NoSuchProcess, FileNotFoundError):
            readers = [
                each for each in psutil.Process(pid).children() if "picture_text" in str(each.cmdline())
            ]
            memory = family_megabytes(pid)
            peaks |= Counter(
                all=round(memory),
                others=round(memory - sum(family_megabytes(each.pid) for each in readers)),
                disk=sum(file.stat().st_size for file in temporary.rglob("*")) // 10**6,
            )
    return peaks


if __name__ == "__main__":
    if not shutil.which("ffmpeg"):
        sys.exit("The video benchmark needs the ffmpeg program.")
    with tempfile.TemporaryDirectory() as folder:
        print_figures(measure_all(Path(folder)))
