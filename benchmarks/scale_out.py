"""Whether a photo costs storage more when more hosts share a burst. These are counts, not times."""

import asyncio
from contextlib import AsyncExitStack, ExitStack

from benchmarks.burst import MEMBERS, WARM_UP_PHOTOS, send_burst
from benchmarks.harness import Figure, print_figures, print_table, run_stack, storage_work
from benchmarks.harness.member import Member, signed_in

HOSTS = (1, 2, 4)
MOST_GROWTH, MOST_FURTHER_RACES_IN_100 = 1.1, 10
# Each local host would find every blob by scanning, where Event Grid tells just one instance.
NOT_COUNTED = ["blob_arrived"]
SETTLE_SECONDS = 2


async def run(quick: bool) -> None:
    photos = 48 if quick else 160
    counts = {hosts: await _count(hosts, photos) for hosts in HOSTS}
    print_table(
        ["Hosts", "Storage calls for a photo", "Lost races for a photo"],
        [[hosts, f"{calls:.1f}", f"{races:.2f}"] for hosts, (calls, races) in counts.items()],
    )
    (few_calls, few_races), (calls, races) = counts[HOSTS[0]], counts[HOSTS[-1]]
    measure = f"{HOSTS[-1]} hosts against {HOSTS[0]}"
    print_figures(
        [
            Figure.ratio(f"{measure}: storage calls", calls, few_calls, MOST_GROWTH, ""),
            Figure.at_most(
                f"{measure}: further lost races in 100 photos",
                100 * (races - few_races),
                MOST_FURTHER_RACES_IN_100,
            ),
        ]
    )


async def _count(hosts: int, photos: int) -> tuple[float, float]:
    """Spread the members over the hosts, all of which take messages from the one queue."""
    with run_stack() as stack, ExitStack() as running:
        servers = [
            running.enter_context(stack.host(metered=True, disable=NOT_COUNTED, READ_PICTURE_TEXT="false"))
            for _ in range(hosts)
        ]
        async with AsyncExitStack() as online:
            members = [
                await online.enter_async_context(signed_in(stack, servers[n % hosts], f"m{n}"))
                for n in range(MEMBERS)
            ]
            await send_burst(members, Member.by_queue, hosts * WARM_UP_PHOTOS)
            await asyncio.to_thread(stack.meter.settle, SETTLE_SECONDS)
            with stack.meter.recording() as recorded:
                await send_burst(members, Member.by_queue, photos)
                await asyncio.to_thread(stack.meter.settle, SETTLE_SECONDS)
        stack.require_paid_calls(hosts * WARM_UP_PHOTOS + photos)
    calls = storage_work(recorded)
    return len(calls) / photos, sum(call.is_lost_race for call in calls) / photos
