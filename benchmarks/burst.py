"""Verdicts a second under a burst of distinct photos, beside the baseline and an earlier commit."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, nullcontext
from dataclasses import dataclass
from functools import partial

from benchmarks.harness import Figure, Server, Stack, print_figures, print_table, run_stack
from benchmarks.harness.member import Member, signed_in
from benchmarks.harness.photos import small_photo
from benchmarks.harness.rivals import run_baseline, run_postgres
from benchmarks.harness.usage import cpu_seconds, family, profiled, services

Way = Callable[[Member, bytes], Awaitable[str]]

MEMBERS = WARM_UP_PHOTOS = 16


@dataclass(frozen=True)
class Burst:
    contender: str
    photos: int
    seconds: float
    cpu_seconds: Mapping[str, float]

    def row(self) -> list[str]:
        each = (f"{1000 * seconds / self.photos:.0f}" for seconds in self.cpu_seconds.values())
        return [
            self.contender,
            f"{self.photos:,}",
            f"{self.seconds:.1f}",
            f"{self.photos / self.seconds:.1f}",
            *each,
        ]


async def run(quick: bool) -> None:
    sizes = (5, 50) if quick else (100, 1000)
    earlier = await _airlock("Earlier commit", Stack.earlier_host, sizes[-1:])
    ours = await _airlock("Airlock", partial(Stack.host, READ_PICTURE_TEXT="false"), sizes)
    theirs = await _baseline(sizes)
    print_table(
        [
            "",
            "Photos",
            "Seconds",
            "Verdicts a second",
            *(f"{name}, CPU ms" for name in ours[0].cpu_seconds),
        ],
        [burst.row() for burst in ours + earlier + theirs],
    )
    measure = f"Airlock's time for {sizes[1]:,} / for {sizes[0]}"
    gain = earlier[0].seconds / ours[1].seconds
    print_figures(
        [
            Figure.ratio(measure, ours[1].seconds, ours[0].seconds, 10.5, " s"),
            Figure("Verdicts a second / the earlier commit's", f"{gain:.2f}×", "at least 1.2×", gain >= 1.2),
        ]
    )


async def _airlock(name: str, make_host: Callable[[Stack], Server], sizes: Sequence[int]) -> list[Burst]:
    with run_stack() as stack, make_host(stack) as host:
        return await _bursts(name, stack, host, Member.by_queue, lambda: [host.pid], sizes)


async def _baseline(sizes: Sequence[int]) -> list[Burst]:
    with (
        run_stack() as stack,
        run_postgres() as postgres,
        run_baseline(stack, postgres, "notify") as baseline,
    ):

        def processes() -> list[int]:
            return [*baseline.pids, *family(postgres.pid)]

        return await _bursts("Baseline", stack, baseline.api, Member.by_baseline, processes, sizes)


async def _bursts(
    contender: str, stack: Stack, api: Server, way: Way, app: Callable[[], list[int]], sizes: Sequence[int]
) -> list[Burst]:
    bursts = []
    async with AsyncExitStack() as online:
        members = [await online.enter_async_context(signed_in(stack, api, f"m{n}")) for n in range(MEMBERS)]
        await send_burst(members, way, WARM_UP_PHOTOS)
        for photos in sizes:
            used: dict[str, float] = {}
            profile = profiled(api.pid) if contender == "Airlock" and photos == sizes[-1] else nullcontext()
            with profile, cpu_seconds({"App": app(), **services(stack)}, used):
                seconds = await send_burst(members, way, photos)
            bursts.append(Burst(contender, photos, seconds, used))
    stack.require_paid_calls(WARM_UP_PHOTOS + sum(sizes))
    return bursts


async def send_burst(members: list[Member], way: Way, photos: int) -> float:
    """Seconds to the last verdict. Each member sends a photo after another, without waiting for verdicts."""
    remaining = iter(range(photos))

    async def send_and_listen(member: Member) -> list[float]:
        sent = [await way(member, small_photo()) for _ in remaining]
        return [await member.hears(upload_id) for upload_id in sent]

    started = time.perf_counter()
    heard = await asyncio.gather(*map(send_and_listen, members))
    return max(moment for moments in heard for moment in moments) - started
