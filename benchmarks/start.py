"""From a new process to its first upload and its first verdict, beside importing the libraries alone."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from statistics import median

from benchmarks.harness import Figure, Stack, print_figures, run_stack
from benchmarks.harness.photos import small_photo
from benchmarks.harness.stack import environment
from devkit.errors import CommandError
from devkit.stack.process import end_with_parent

DECODERS_AND_MODELS = ("/PIL/", "pillow_heif", "pypdfium2", "onnxruntime")
WARM_PHOTOS = 3
# The blob extension imports aiohttp if it can. The benchmarks have it, and the deployed package does not.
AS_DEPLOYED = "import sys; sys.modules['aiohttp'] = None\n"
# Each script prints a line when it is done, so that the interpreter's own clean-up is not timed.
BARE_IMPORT = """
import azure.functions, azurefunctions.extensions.bindings.blob, azure.storage.blob, azure.storage.queue
import azure.data.tables, azure.ai.contentsafety, fastapi
print("imported", flush=True)
input(), input()
"""
APP = f"import runpy; runpy.run_path({str(Path(__file__).with_name('cold_app.py'))!r}, run_name='__main__')"


async def run(quick: bool) -> None:
    loaded: set[str] = set()
    with run_stack() as stack:
        # The first round compiles the bytecode, and is left out.
        rounds = [_round(stack, loaded) for _ in range(4 if quick else 10)][1:]
    bare, created, judged, warm = map(median, zip(*rounds, strict=True))
    print_figures(
        [
            Figure.ratio("To the first create / the bare import", created, bare, 1.3),
            Figure.ratio("To the first verdict / the bare import and a warm photo", judged, bare + warm, 2),
            Figure(
                "Decoders and models in the app's process", ", ".join(loaded) or "none", "none", not loaded
            ),
        ]
    )


def _round(stack: Stack, loaded: set[str]) -> tuple[float, float, float, float]:
    """Return the milliseconds to the bare import, to the first create and verdict, and for a warm photo."""
    photos = [stack.folder / f"{number}.jpg" for number in range(1 + WARM_PHOTOS)]
    for path in photos:
        path.write_bytes(small_photo())
    with _timed(stack, BARE_IMPORT, ["imported"]) as (_, (bare,)):
        pass
    with _timed(stack, APP, ["pending", *["approved"] * len(photos)], *photos) as (pid, (created, *judged)):
        mapped = Path(f"/proc/{pid}/maps").read_text()
    loaded.update(library for library in DECODERS_AND_MODELS if library in mapped)
    return bare, created, judged[0], median(end - start for start, end in pairwise(judged))


@contextmanager
def _timed(stack: Stack, script: str, lines: list[str], *files: Path) -> Iterator[tuple[int, list[float]]]:
    """Run a script, and give its process id and the milliseconds until it had printed each of these lines."""
    token, milliseconds, started = stack.token("member"), [], time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-c", AS_DEPLOYED + script, *files],
        env=environment(stack.info.settings),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=end_with_parent(),
    ) as process:
        assert process.stdin and process.stdout
        print(token, file=process.stdin, flush=True)
        for expected in lines:
            if (said := process.stdout.readline().strip()) != expected:
                raise CommandError(f"A timed script said {said!r}, and not {expected!r}.")
            milliseconds.append(1000 * (time.perf_counter() - started))
        yield process.pid, milliseconds
        print(file=process.stdin, flush=True)
