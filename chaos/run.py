"""One run: stories are told while faults strike, then everything settles and is surveyed."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from itertools import count, cycle, islice
from pathlib import Path
from random import Random

from chaos.callers import Stuck
from chaos.faults import Faults
from chaos.group_stories import GroupStory
from chaos.ledger import Ledger
from chaos.people import Cast
from chaos.plan import Plan
from chaos.rig import start_rig
from chaos.settling import settle
from chaos.stories import Story
from chaos.survey import Survey, take_survey

HOSTS = 2
STORIES_AT_ONCE = 16
UPLOADS_FOR_EACH_ERASURE = 200

Progress = Callable[[str], None]


@dataclass(frozen=True)
class Evidence:
    ledger: Ledger
    survey: Survey


async def run(
    plan: Plan, folder: Path, progress: Progress = lambda _: None, *, broken_guard: str | None = None
) -> Evidence:
    """Carry out the plan. The logs of every process are left in `folder`."""
    started = time.monotonic()

    def say(news: str) -> None:
        progress(f"{time.monotonic() - started:4.0f} s  {news}")

    async with start_rig(folder, plan.seed, HOSTS, broken_guard) as rig:
        rig.emulator.configure(latency_seconds=plan.judging_seconds)
        cast = Cast(rig)
        async with cast.listening():
            with rig.at_odds(plan.odds):
                await _tell_stories(cast, plan, say)
            await settle(rig, say)
            survey = await take_survey(cast)
            say("surveyed")
        rig.ledger.surprises += rig.hosts.mishaps()
    return Evidence(rig.ledger, survey)


async def _tell_stories(cast: Cast, plan: Plan, say: Progress) -> None:
    plots: list[Callable[[GroupStory], Awaitable[None]]] = [
        *[Story.upload] * plan.uploads,
        *[Story.document] * plan.imports,
        *(partial(GroupStory.any, kind=kind) for kind in islice(cycle(plan.group_stories), plan.groups)),
        *[Story.departure] * max(1, plan.uploads // UPLOADS_FOR_EACH_ERASURE),
    ]
    Random(f"{plan.seed} order").shuffle(plots)
    faults = Faults(cast.rig, plan.seed, len(plots)).plan()
    places, endings = asyncio.Semaphore(STORIES_AT_ONCE), count(1)

    async def tell(number: int) -> None:
        try:
            await plots[number](GroupStory(cast, plan, number))
        except* Stuck as stuck:
            cast.rig.ledger.surprises += [f"Story {number}: {cause}" for cause in stuck.exceptions]
        finally:
            places.release()
        told = next(endings)
        for fault in faults.get(told, ()):
            running.create_task(fault())
        if told % 100 == 0 or told == len(plots):
            say(f"{told} of {len(plots)} stories told")

    async with asyncio.TaskGroup() as running:
        for number in range(len(plots)):
            await places.acquire()
            running.create_task(tell(number))
