"""From the first request to the verdict on the WebSocket, beside the baselines and an earlier commit."""

import asyncio
import random
import statistics
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

from benchmarks.baseline import POLL_SECONDS
from benchmarks.harness import Figure, percentile, print_figures, print_table, run_stack
from benchmarks.harness.member import Member, signed_in
from benchmarks.harness.photos import phone_photo, small_photo
from benchmarks.harness.rivals import run_baseline, run_postgres
from benchmarks.harness.usage import cpu_seconds, profiled, services

EXPRESS, QUEUE, EARLIER = "express path", "queue path", "earlier commit"
NOTIFY, POLLING, EQUAL = "NOTIFY baseline", "polling baseline", "equal-work baseline"
DEFAULTS, READING = "express path, reading words", "equal-work baseline with RapidOCR"
WARM_UP_ROUNDS = 2
# What an app still does after it has pushed the verdict counts as its CPU time.
SETTLING_SECONDS = 0.1
# Pauses are random. One that may last a whole polling interval keeps a poller from falling into step.
LONGEST_PAUSE_SECONDS = {QUEUE: 1, POLLING: POLL_SECONDS}
LONGEST_OTHER_PAUSE_SECONDS = 0.3


@dataclass(frozen=True)
class Contender:
    member: Member
    upload: Callable[[bytes], Awaitable[str]]
    processes: Mapping[str, list[int]]


@dataclass
class Result:
    milliseconds: list[float] = field(default_factory=list)
    cpu_seconds: dict[str, float] = field(default_factory=dict)

    def cpu_milliseconds(self, processes: str) -> float:
        return 1000 * self.cpu_seconds[processes] / len(self.milliseconds)


async def run(quick: bool) -> None:
    with (
        run_stack() as stack,
        stack.host(READ_PICTURE_TEXT="false") as host,
        # It would take half of the other host's messages.
        stack.host(disable=["moderate", "blob_arrived"]) as reading_host,
        # It cannot read the present format, so it has storage of its own.
        run_stack() as earlier_stack,
        earlier_stack.earlier_host() as earlier_host,
        run_postgres() as postgres,
        run_baseline(stack, postgres, "notify") as notified,
        run_baseline(stack, postgres, "poll") as polling,
        run_baseline(stack, postgres, "equal") as equal,
        run_baseline(stack, postgres, "reading") as reading,
    ):
        # Made before the WebSocket opens, which must answer pings.
        small_photo(), phone_photo()
        async with (
            signed_in(stack, host) as member,
            signed_in(stack, reading_host, "reader") as reader,
            signed_in(earlier_stack, earlier_host) as earlier,
        ):

            def contender(upload: Callable[[bytes], Awaitable[str]], app: list[int]) -> Contender:
                return Contender(member, upload, {"App": app, **services(stack)})

            contenders = {
                EXPRESS: contender(member.by_express, [host.pid]),
                NOTIFY: contender(partial(member.by_baseline, api=notified.api), notified.pids),
                EQUAL: contender(partial(member.by_baseline, api=equal.api), equal.pids),
                EARLIER: Contender(
                    earlier, earlier.by_express, {"App": [earlier_host.pid], **services(earlier_stack)}
                ),
                DEFAULTS: Contender(
                    reader, reader.by_express, {"App": [reading_host.pid], **services(stack)}
                ),
                READING: contender(partial(member.by_baseline, api=reading.api), reading.pids),
                QUEUE: contender(member.by_queue, [host.pid]),
                POLLING: contender(partial(member.by_baseline, api=polling.api), polling.pids),
            }
            with profiled(host.pid):
                small = await _take_turns(contenders, small_photo, 6 if quick else 40)
            del contenders[QUEUE], contenders[POLLING], contenders[DEFAULTS], contenders[READING]
            with profiled(host.pid):
                large = await _take_turns(contenders, phone_photo, 6 if quick else 20)
        paid = Counter[bool]()
        for name, result in [*small.items(), *large.items()]:
            paid[name == EARLIER] += len(result.milliseconds) + WARM_UP_ROUNDS
        stack.require_paid_calls(paid[False])
        earlier_stack.require_paid_calls(paid[True])
    _print_ratios(small, large)


def _print_ratios(small: Mapping[str, Result], large: Mapping[str, Result]) -> None:
    figures = [
        Figure.ratio(
            f"{size}: {ours} / {theirs}, p{rank}",
            percentile(results[ours].milliseconds, rank),
            percentile(results[theirs].milliseconds, rank),
            limit,
        )
        for size, results, ours, theirs, limit, ranks in [
            ("200 KB", small, EXPRESS, NOTIFY, 1.5, (50, 95)),
            ("200 KB", small, EXPRESS, EQUAL, 0.9, (50,)),
            ("200 KB", small, DEFAULTS, READING, 0.5, (50,)),
            ("200 KB", small, EXPRESS, EARLIER, 1.05, (50,)),
            ("200 KB", small, QUEUE, POLLING, 1, (50, 95)),
            ("12 MP", large, EXPRESS, NOTIFY, 2, (50, 95)),
            ("12 MP", large, EXPRESS, EQUAL, 0.6, (50,)),
        ]
        for rank in ranks
    ]
    for ours, theirs, limit in [(EXPRESS, EQUAL, 1.2), (EXPRESS, EARLIER, 1.05), (DEFAULTS, READING, 0.5)]:
        our_cpu, their_cpu = (small[name].cpu_milliseconds("App") for name in (ours, theirs))
        figures.append(Figure.ratio(f"200 KB: {ours} / {theirs}, CPU", our_cpu, their_cpu, limit))
    print_figures(figures)


async def _take_turns(
    contenders: Mapping[str, Contender], photo: Callable[[], bytes], rounds: int
) -> dict[str, Result]:
    """Have each contender send a photo in turn, and print the time and the CPU time that one takes."""
    for each in [*contenders.values()] * WARM_UP_ROUNDS:
        await each.member.hears(await each.upload(photo()))
    chance = random.Random(0)
    results = {name: Result() for name in contenders}
    for name, each in [*contenders.items()] * rounds:
        await asyncio.sleep(chance.uniform(0, LONGEST_PAUSE_SECONDS.get(name, LONGEST_OTHER_PAUSE_SECONDS)))
        content = photo()
        with cpu_seconds(each.processes, results[name].cpu_seconds):
            started = time.perf_counter()
            heard_at = await each.member.hears(await each.upload(content))
            await asyncio.sleep(SETTLING_SECONDS)
        results[name].milliseconds.append(1000 * (heard_at - started))
    groups = list(results[EXPRESS].cpu_seconds)
    print_table(
        [f"A photo of {len(photo()) / 1e6:.1f} MB", "Median, ms", *(f"{name}, CPU ms" for name in groups)],
        [
            (
                name.capitalize() if name.islower() else name,
                f"{statistics.median(result.milliseconds):.0f}",
                *(f"{result.cpu_milliseconds(group):.0f}" for group in groups),
            )
            for name, result in results.items()
        ],
    )
    return results
