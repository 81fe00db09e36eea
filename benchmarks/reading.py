"""What the reading of pictures costs a photo that has no words, and a host under a burst of screenshots."""

import asyncio
import time
from contextlib import AsyncExitStack
from statistics import median

from benchmarks.harness.member import Member, signed_in
from benchmarks.harness.photos import small_photo
from benchmarks.harness.report import Figure, print_figures
from benchmarks.harness.stack import run_stack
from benchmarks.harness.usage import peak_megabytes
from devkit.errors import CommandError
from testkit import lettering
from testkit.builders import saved

MOST_WITH_READING, MOST_BEHIND_A_BURST, MOST_MEGABYTES = 1.25, 2, 1500
PHOTOS_BEHIND_A_BURST, SENDERS, WARM_UP_ROUNDS = 9, 4, 3


async def run(quick: bool) -> None:
    rounds, screenshots = (6, 8) if quick else (30, 16)
    with run_stack() as stack, stack.host() as host:
        async with signed_in(stack, host) as member, AsyncExitStack() as sockets:
            with stack.host(READ_PICTURE_TEXT="false") as unread_host:
                async with signed_in(stack, unread_host, "unread") as unread:
                    turns = [
                        [await _time(each) for each in (member, unread)]
                        for _ in range(WARM_UP_ROUNDS + rounds)
                    ]
            idle, without = map(median, zip(*turns[WARM_UP_ROUNDS:], strict=True))
            senders = [
                await sockets.enter_async_context(signed_in(stack, host, f"sender-{n}"))
                for n in range(SENDERS)
            ]
            behind_one = await _behind_a_burst(member, senders[:1], range(screenshots))
            with peak_megabytes(host.pid) as peak:
                behind_many = await _behind_a_burst(member, senders, range(screenshots, 2 * screenshots))
    burst = f"A photo behind {screenshots} screenshots"
    print_figures(
        [
            Figure.ratio("A photo with no words / with reading off, p50", idle, without, MOST_WITH_READING),
            Figure.ratio(f"{burst} of one user / idle, p50", behind_one, idle, MOST_BEHIND_A_BURST),
            Figure.ratio(f"{burst} of {SENDERS} users / idle, p50", behind_many, idle, MOST_BEHIND_A_BURST),
            Figure.at_most("The host and its children meanwhile, at the peak", peak(), MOST_MEGABYTES, " MB"),
        ]
    )


async def _behind_a_burst(member: Member, senders: list[Member], seeds: range) -> float:
    sent = [(sender := senders[seed % len(senders)], await sender.send(_screenshot(seed))) for seed in seeds]
    completions = asyncio.gather(*(sender.complete(upload_id, wait=True) for sender, upload_id in sent))
    verdicts = [asyncio.create_task(sender.hears(upload_id)) for sender, upload_id in sent]
    await asyncio.wait(verdicts, return_when=asyncio.FIRST_COMPLETED)
    samples: list[float] = []
    while len(samples) < PHOTOS_BEHIND_A_BURST and not all(verdict.done() for verdict in verdicts):
        samples.append(await _time(member))
    await asyncio.gather(completions, *verdicts)
    if not samples:
        raise CommandError("The screenshots were finished before the first photo.")
    return median(samples)


async def _time(member: Member) -> float:
    """Return the milliseconds to a photo's verdict."""
    photo, started = small_photo(), time.perf_counter()
    return 1000 * (await member.hears(await member.by_express(photo)) - started)


def _screenshot(seed: int) -> bytes:
    lines = [f"Message {number} of chat {seed}, about the weekend" for number in range(16)]
    return bytes(saved(lettering.chat(lines), "PNG"))
