"""One run: stories are told while faults strike, then everything settles and is surveyed."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from itertools import count, cycle, islice
from pathlib import Path
from random import Random

from benchmarks.harness.stack import FIRST_RELEASE, export_commit
from chaos.account_stories import AccountStory
from chaos.callers import Stuck
from chaos.costly_files import send_photos_behind_costly_files
from chaos.faults import Faults
from chaos.group_stories import GroupStory
from chaos.ledger import Ledger
from chaos.people import Cast
from chaos.plan import Plan
from chaos.rig import start_rig
from chaos.settling import settle
from chaos.stories import Story
from chaos.survey import Survey, take_survey
from devkit.host import APP_ROOT

HOSTS = 2
STORIES_AT_ONCE = 16
UPLOADS_FOR_EACH_ERASURE = 200
# A story's number sets the marks of its files, so these are numbered after all the others.
FIRST_STORY_BEFORE_UPGRADE = 1800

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

    async with start_rig(folder, plan.seed, broken_guard) as rig:
        rig.emulator.configure(latency_seconds=plan.judging_seconds)
        cast = Cast(rig, plan.accounts)
        first_code = export_commit(FIRST_RELEASE, folder) if plan.before_upgrade else APP_ROOT
        await asyncio.gather(*(rig.hosts.add(first_code) for _ in range(HOSTS)))
        async with cast.listening():
            if plan.before_upgrade:
                await _upgrade_under_traffic(cast, plan)
                say(f"upgraded from {FIRST_RELEASE}")
            if plan.costly_files:
                await send_photos_behind_costly_files(cast, plan.costly_files)
                say("sent photos behind costly files")
            with rig.at_odds(plan.odds):
                await _tell_stories(cast, plan, say)
            await settle(rig, say)
            rig.ledger.paid_calls = sum(gate.answered for gate in rig.classifier_gates)
            rig.ledger.swallowed_calls = sum(gate.swallowed for gate in rig.classifier_gates)
            survey = await take_survey(cast)
            say("surveyed")
        rig.ledger.surprises += rig.hosts.mishaps()
    return Evidence(rig.ledger, survey)


async def _upgrade_under_traffic(cast: Cast, plan: Plan) -> None:
    """Kill the first release's hosts with work under way, restart storage, and start the present hosts."""
    rig, upgrade = cast.rig, asyncio.Barrier(plan.before_upgrade + 1)
    async with asyncio.TaskGroup() as running:
        for number in range(plan.before_upgrade):
            running.create_task(
                Story(cast, plan, FIRST_STORY_BEFORE_UPGRADE + number).across_upgrade(upgrade)
            )
        while upgrade.n_waiting < plan.before_upgrade:
            await asyncio.sleep(0.05)
        rig.hosts.kill_all()
        await asyncio.to_thread(rig.services["storage"].stop)
        await asyncio.to_thread(rig.services["storage"].start)
        for gate in rig.classifier_gates:
            gate.answered = gate.swallowed = 0
        await asyncio.gather(*(rig.hosts.add() for _ in range(HOSTS)))
        await upgrade.wait()


async def _tell_stories(cast: Cast, plan: Plan, say: Progress) -> None:
    def plot(
        teller: type[Story], tell: Callable[..., Awaitable[None]], *kind: str
    ) -> Callable[[int], Awaitable[None]]:
        return lambda number: tell(teller(cast, plan, number), *kind)

    plots = [
        *[plot(Story, Story.upload)] * plan.uploads,
        *[plot(Story, Story.document)] * plan.imports,
        *(plot(GroupStory, GroupStory.any, kind) for kind in islice(cycle(plan.group_stories), plan.groups)),
        *(
            plot(AccountStory, AccountStory.any, kind)
            for kind in islice(cycle(plan.account_stories), plan.accounts)
        ),
        *[plot(Story, Story.departure)] * max(1, plan.uploads // UPLOADS_FOR_EACH_ERASURE),
    ]
    Random(f"{plan.seed} order").shuffle(plots)
    faults = Faults(cast.rig, plan.seed, len(plots)).plan() if plan.has_planned_faults else {}
    places, endings = asyncio.Semaphore(STORIES_AT_ONCE), count(1)

    async def tell(number: int) -> None:
        try:
            await plots[number](number)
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
