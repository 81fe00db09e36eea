"""What a long table and a long log cost: paid calls, time and memory, for 50 MB beside 5 MB."""

import time
from collections.abc import Callable
from typing import NamedTuple

from benchmarks.harness.member import signed_in
from benchmarks.harness.photos import small_photo
from benchmarks.harness.report import Figure, print_figures
from benchmarks.harness.stack import Stack, run_stack
from benchmarks.harness.usage import peak_megabytes
from testkit.tables import readings, server_log

GROWTH, MOST_CALLS, MOST_TIME, MOST_MEMORY = 10, 20, 12, 2
FILES: dict[str, Callable[[int], str]] = {"A CSV of numbers": readings, "A server's log": server_log}


class Cost(NamedTuple):
    calls: int
    seconds: float
    megabytes: float


async def run(quick: bool) -> None:
    size, figures = 1_000_000 if quick else 5_000_000, []
    with run_stack() as stack:
        for kind, make in FILES.items():
            small, large = [await _cost(stack, make(each).encode()) for each in (size, GROWTH * size)]
            name = f"{kind}, {GROWTH * size // 10**6} MB"
            figures += [
                Figure.at_most(f"{name}: paid calls", large.calls, MOST_CALLS),
                Figure.ratio(f"{name} / a tenth: time", large.seconds, small.seconds, MOST_TIME, " s"),
                Figure.ratio(
                    f"{name} / a tenth: memory", large.megabytes, small.megabytes, MOST_MEMORY, " MB"
                ),
            ]
    print_figures(figures)


async def _cost(stack: Stack, content: bytes) -> Cost:
    """Send a file to a new host that lists a word and a number, so that all of the text is searched."""
    with stack.host(BLOCKED_WORDS="casino,13800138000") as host:
        async with signed_in(stack, host) as member:
            await member.hears(await member.by_express(small_photo()))
            upload_id = await member.send_parts(len(content), lambda at, length: content[at : at + length])
            paid, began = stack.emulator.counts().paid, time.perf_counter()
            with peak_megabytes(host.pid) as peak:
                seconds = await member.hears(await member.complete(upload_id)) - began
    return Cost(stack.emulator.counts().paid - paid, seconds, peak())
