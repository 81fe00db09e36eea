"""A photo's time to its verdict while twenty videos wait, beside its time on an idle host."""

import asyncio
import time
from contextlib import AsyncExitStack
from itertools import cycle
from statistics import median

from benchmarks.harness.member import Member, signed_in
from benchmarks.harness.photos import small_photo
from benchmarks.harness.report import Figure, print_figures
from benchmarks.harness.stack import run_stack
from devkit.clips import sample_video
from devkit.errors import CommandError

VIDEOS, SENDERS, PHOTOS = 20, 2, 9
MOST_TIMES_AS_LONG = 2


async def run(quick: bool) -> None:
    videos = [sample_video(seed) for seed in range(VIDEOS // 2 if quick else VIDEOS)]
    with run_stack() as stack, stack.host() as host:
        async with signed_in(stack, host) as member, AsyncExitStack() as others:
            # One owner's videos go one at a time, so it takes two to keep the heavy queue's worker full.
            senders = [
                await others.enter_async_context(signed_in(stack, host, f"sender-{n}"))
                for n in range(SENDERS)
            ]
            idle = await _photo_milliseconds(member)
            sent = [(sender, await sender.send(video)) for sender, video in zip(cycle(senders), videos)]
            await asyncio.gather(*(sender.complete(upload_id) for sender, upload_id in sent))
            verdicts = [asyncio.create_task(sender.hears(upload_id)) for sender, upload_id in sent]
            await asyncio.wait(verdicts, return_when=asyncio.FIRST_COMPLETED)
            busy = await _photo_milliseconds(member)
            if all(verdict.done() for verdict in verdicts):
                raise CommandError("The videos were finished before the photos.")
            await asyncio.gather(*verdicts)
    print_figures(
        [
            Figure.ratio(
                f"A photo behind {len(videos)} videos / on an idle host, p50", busy, idle, MOST_TIMES_AS_LONG
            )
        ]
    )


async def _photo_milliseconds(member: Member) -> float:
    samples = []
    for photo in [small_photo() for _ in range(PHOTOS)]:
        started = time.perf_counter()
        samples.append(await member.hears(await member.by_express(photo)) - started)
    return 1000 * median(samples)
