"""Where the time goes: CPU time for each process, and py-spy's samples within one. Linux only."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from benchmarks.harness.report import print_table
from benchmarks.harness.stack import Stack
from shared.formats import sandbox

# Set by `--profile`. Sampling takes time of its own, so it is off for the figures.
profiling = False
LARGEST_SHARES = 10
MEMORY_SAMPLE_SECONDS = 0.01


def services(stack: Stack) -> dict[str, list[int]]:
    """The processes that every contender uses."""
    pids = stack.info.pids
    return {"Azurite": [pids["azurite"]], "Emulator": [pids["dev"]], "Client": [os.getpid()]}


def family(pid: int) -> list[int]:
    return [pid, *(child.pid for child in psutil.Process(pid).children())]


@contextmanager
def cpu_seconds(processes: Mapping[str, list[int]], used: dict[str, float]) -> Iterator[None]:
    """Adds to `used` what each group of processes spends within the block."""
    for name in processes:
        used.setdefault(name, 0)
    before = {pid: _cpu_seconds(pid) for pids in processes.values() for pid in pids}
    yield
    # Our own process comes last, so in this order its time leaves out that of looking at the others.
    for name, pids in reversed([*processes.items()]):
        used[name] += sum(max(0, _cpu_seconds(pid) - before[pid]) for pid in pids)


def megabytes(pid: int, field: str) -> float:
    """`VmRSS` is the resident memory now, and `VmHWM` its peak so far."""
    return int(re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) * 1024 / 1e6


def family_megabytes(pid: int) -> float:
    """Return the resident memory of a process and its descendants together.

    The files that a template and its children have mapped count once. What else they still share counts
    for each of them, since the kernel takes too long to tell it.
    """
    used = psutil.Process(pid).memory_info().rss
    for each in psutil.Process(pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            memory, is_forked = each.memory_info(), each.cmdline() == psutil.Process(each.ppid()).cmdline()
            used += memory.rss - (memory.shared if is_forked else 0)
    return used / 1e6


@contextmanager
def peak_megabytes(pid: int) -> Iterator[Callable[[], float]]:
    """Sample `family_megabytes` for the length of the block. The function gives the highest."""
    samples, done = [0.0], threading.Event()

    def sample() -> None:
        while not done.wait(MEMORY_SAMPLE_SECONDS):
            with suppress(psutil.NoSuchProcess):
                samples.append(family_megabytes(pid))

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield lambda: max(samples)
    finally:
        done.set()
        sampler.join()


@contextmanager
def profiled(pid: int) -> Iterator[None]:
    """Under `--profile`, prints the modules in which the process held the GIL."""
    if not profiling:
        yield
        return
    with tempfile.NamedTemporaryFile("r") as stacks:
        command = [
            str(Path(sys.executable).with_name("py-spy")),
            "record",
            "--pid",
            str(pid),
            "--nonblocking",
        ]
        command += ["--gil", "--format", "raw", "--nolineno", "--full-filenames", "--output", stacks.name]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as spy:
            try:
                yield
            finally:
                spy.send_signal(signal.SIGINT)
        samples: Counter[str] = Counter()
        for line in stacks:
            frames, _, count = line.rpartition(" ")
            samples[_innermost_module(frames)] += int(count)
    shares = [(name, f"{count / samples.total():.0%}") for name, count in samples.most_common(LARGEST_SHARES)]
    print_table(["In or under", f"Of {samples.total():,} samples"], shares)


def _innermost_module(frames: str) -> str:
    ours = re.findall(r"/(shared/formats|shared/(?!threads|timing)[\w/]+\.py|devkit/host)", frames)
    return str(ours[-1]) if ours else "the rest: FastAPI, uvicorn, asyncio"


def _cpu_seconds(pid: int) -> float:
    """Return the CPU time of a process and its sandbox children, with that of children that have ended."""
    if pid == os.getpid():
        return time.process_time()
    seconds = 0.0
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        seconds += sum(process.cpu_times()[:4])
        for child in process.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                seconds += sum(child.cpu_times()[:4]) if sandbox.__name__ in child.cmdline() else 0
    return seconds
