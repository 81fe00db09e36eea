"""`python -m benchmarks`, which `make bench` runs. It prints each figure beside its target."""

import argparse
import asyncio
import os
import platform
import signal
import subprocess
import sys
import time

from benchmarks import (
    bulk_upload,
    burst,
    fairness,
    imports,
    instance,
    jobs,
    latency,
    memory,
    reading,
    review,
    scale,
    scale_out,
    start,
    steps,
    tables,
    transfer,
    video,
)
from benchmarks.harness import stack, usage
from benchmarks.harness.stack import python
from devkit.errors import CommandError

BENCHMARKS = {
    "latency": latency.run,
    "steps": steps.run,
    "transfer": transfer.run,
    "burst": burst.run,
    "review": review.run,
    "heavy": fairness.behind_videos,
    "flood": fairness.behind_a_flood,
    "reading": reading.run,
    "tables": tables.run,
    "start": start.run,
    "scale": scale.run,
    "scale-out": scale_out.run,
    "jobs": jobs.run,
    "memory": memory.run,
    "instance": instance.run,
    "long-video": video.judge_a_long_recording,
    "imports": imports.run,
    "import-pace": imports.keep_the_pace,
    "import-growth": imports.grow,
    "migration": bulk_upload.run,
}
# These have one size, and run as programs of their own. Each name leads to its module.
PROGRAMS = {
    "media": "media",
    "video": "video",
    "containers": "members",
    "large-documents": "large_documents",
    "hashes": "hashes",
    "words": "words",
    "picture-text": "picture_text",
}


def main() -> None:
    known = [*BENCHMARKS, *PROGRAMS]
    parser = argparse.ArgumentParser("python -m benchmarks", description="See docs/performance.md.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(known)}; by default, all")
    parser.add_argument("--quick", action="store_true", help="small sizes, to try a benchmark out")
    parser.add_argument("--profile", action="store_true", help="also sample the app with py-spy")
    parser.add_argument(
        "--beside",
        metavar="COMMIT",
        default=stack.LAST_RELEASE,
        help="the earlier commit that latency, burst and imports also run; by default, the last release",
    )
    options = parser.parse_intermixed_args()
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"there is no benchmark {unknown[0]}: choose from {', '.join(known)}")
    if sys.platform != "linux":
        parser.error("the benchmarks read /proc, and so need Linux")
    usage.profiling, stack.earlier_commit = options.profile, options.beside
    # asyncio winds a benchmark down in good order only on SIGINT.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    print(f"{os.cpu_count()} cores, Python {platform.python_version()}, load {os.getloadavg()[0]:.1f}\n")
    failed = [name for name in options.names or known if not _ran(name, options.quick)]
    if failed:
        sys.exit(f"Could not measure: {', '.join(failed)}")


def _ran(name: str, quick: bool) -> bool:
    """A missed target is a result. Only a benchmark that gives no figures has failed."""
    print(f"## {name}\n", flush=True)
    started = time.monotonic()
    try:
        if name in PROGRAMS:
            subprocess.run(python(f"benchmarks.{PROGRAMS[name]}"), check=True)
        else:
            asyncio.run(BENCHMARKS[name](quick))
    except (CommandError, subprocess.CalledProcessError) as error:
        print(f"{error}\n", file=sys.stderr)
        return False
    print(f"({time.monotonic() - started:.0f} s)\n", flush=True)
    return True


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
