"""`airlock migrate`, killed halfway and run again, and its memory as the manifest grows."""

import csv
import json
import os
import random
import subprocess
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from airlock_client import Client, Upload
from benchmarks.harness import Figure, print_figures, run_stack
from benchmarks.harness.stack import environment, python
from devkit.cards import sample_photo
from devkit.errors import CommandError
from devkit.stack.process import end_with_parent

OWNERS = [f"member-{number}" for number in range(10)]
SPACES = [f"board-{number}" for number in range(3)]
# SQLite's cache of 2 MB fills up, and the allocator keeps a little.
MOST_GROWTH_MEGABYTES = 10


@dataclass(frozen=True)
class OldFile:
    name: str
    owner: str
    space: str
    created_at: datetime

    @classmethod
    def numbered(cls, number: int) -> "OldFile":
        chance = random.Random(number)
        # The dates are in no order, and no two are the same.
        date = datetime(2012, 1, 1, tzinfo=UTC) + timedelta(days=chance.randrange(4000), milliseconds=number)
        return cls(f"{number}.jpg", chance.choice(OWNERS), chance.choice(SPACES), date)

    @classmethod
    def of(cls, upload: Upload) -> "OldFile":
        date = datetime.fromisoformat(upload["created_at"])
        return cls(upload["name"] or "", upload["owner"], upload["space"] or "", date)


async def run(quick: bool) -> None:
    count, long_count = (40, 20_000) if quick else (1000, 200_000)
    files = [OldFile.numbered(number) for number in range(count)]
    with run_stack() as stack, stack.host() as host:
        folder, token = stack.folder, stack.token("operator", roles=["admin"])
        address = ("--url", host.api_url, "--token", token)
        for number, file in enumerate(files):
            (folder / file.name).write_bytes(sample_photo(number, (320, 240)))
        manifest = _write(folder / "old.csv", files)
        with Client(host.api_url, token) as client:
            started = time.monotonic()
            _migrate(manifest, *address, kill_when=lambda: stack.emulator.counts().paid >= count // 2)
            at_kill = sum(1 for owner in OWNERS for _ in client.list_uploads(owner=owner))
            peak = _migrate(manifest, *address)
            seconds = time.monotonic() - started
            by_owner = {each: list(map(OldFile.of, client.list_uploads(owner=each))) for each in OWNERS}
            by_space = {each: list(map(OldFile.of, client.list_uploads(space=each))) for each in SPACES}
        mapped = {json.loads(line)["id"] for line in (folder / "old.map.jsonl").read_text().splitlines()}
        paid = stack.emulator.counts().paid
        short, long = (_dry_run_peak(folder, rows) for rows in (1000, long_count))
    newest_first = sorted(files, key=lambda file: file.created_at, reverse=True)
    right = sum(
        listed == [file for file in newest_first if name in (file.owner, file.space)]
        for name, listed in (by_owner | by_space).items()
    )
    print_figures(
        [
            Figure("Uploads when it was killed", f"{at_kill:,}"),
            _exactly("Uploads after the second run", sum(map(len, by_owner.values())), count),
            _exactly("Paid calls", paid, count),
            _exactly("Files in the map", len(mapped), count),
            _exactly("Lists with the right files, owners and dates, in order", right, len(OWNERS + SPACES)),
            Figure("Both runs", f"{seconds:.0f} s"),
            Figure("The command's peak memory, in the second run", f"{peak:.0f} MB"),
            Figure("The same, in a dry run of 1,000 rows", f"{short:.0f} MB"),
            Figure.at_most(f"Added by {long_count:,} rows", long - short, MOST_GROWTH_MEGABYTES, " MB"),
        ]
    )


def _exactly(measure: str, result: int, target: int) -> Figure:
    return Figure(measure, f"{result:,}", f"{target:,}", result == target)


def _write(manifest: Path, files: Iterable[OldFile], path: str | None = None) -> Path:
    with manifest.open("w", newline="") as text:
        table = csv.writer(text)
        table.writerow(["id", "path", "owner", "space", "created_at"])
        for file in files:
            table.writerow(
                [file.name, path or file.name, file.owner, file.space, file.created_at.isoformat()]
            )
    return manifest


def _dry_run_peak(folder: Path, rows: int) -> float:
    """A dry run reads the manifest and keeps its journal as a real one does."""
    return _migrate(_write(folder / "long.csv", map(OldFile.numbered, range(rows)), "0.jpg"), "--dry-run")


def _migrate(manifest: Path, *options: str, kill_when: Callable[[], bool] = lambda: False) -> float:
    """Run the command, and return its peak memory in megabytes."""
    with subprocess.Popen(
        python("airlock_cli", "migrate", manifest, *options),
        env=environment({}),
        cwd=manifest.parent,
        stdout=subprocess.DEVNULL,
        preexec_fn=end_with_parent(),
    ) as command:
        peak = 0.0
        while command.poll() is None:
            peak = max(peak, _high_water_mark(command.pid))
            if kill_when():
                command.kill()
                return peak
            time.sleep(0.1)
    if command.returncode != os.EX_OK:
        raise CommandError(f"`airlock migrate` exited with {command.returncode}.")
    return peak


def _high_water_mark(pid: int) -> float:
    """Return a child's peak so far. Its `ru_maxrss` would include what it shared with us before its exec."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next((int(line.split()[1]) * 1024 / 1e6 for line in lines if line.startswith("VmHWM")), 0)
