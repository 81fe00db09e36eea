"""The faults that strike at a planned point of a run. Those of single requests are made in `gates`."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from random import Random

import psutil

from chaos.rig import Rig

STORIES_FOR_EACH_ROUND = 125
KILLS_IN_ONE_ROUND = 2
DRAINING_SECONDS = 1
# A claim's lease, and then the wait for the next sweep.
FREEZE_SECONDS = 100
# A shorter run would be over before the host woke up.
FEWEST_STORIES_FOR_A_FREEZE = 500

Fault = Callable[[], Coroutine[None, None, None]]


class Faults:
    def __init__(self, rig: Rig, seed: int, stories: int) -> None:
        self._rig, self._stories = rig, stories
        self._chance = Random(f"{seed} faults")
        # Two outages of one dependency take turns, or the first to end would end both.
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def plan(self) -> dict[int, list[Fault]]:
        """By how many stories have ended when they strike. So a slow machine meets them all too."""
        rig, chance = self._rig, self._chance
        rounds = max(1, self._stories // STORIES_FOR_EACH_ROUND)
        faults: list[Fault] = []
        for round_number in range(rounds):
            # One outage of each outlasts the 20 s for which a worker waits for storage.
            seconds = 25 if round_number == 1 else chance.uniform(2, 5)
            faults += [partial(self._outage, dependency, seconds) for dependency in rig.gates]
            faults += [self._spoil_answers, self._kill_children, *[self._kill] * KILLS_IN_ONE_ROUND]
            faults += [partial(self._restart, dependency) for dependency in rig.services]
        planned: dict[int, list[Fault]] = defaultdict(list)
        for fault in faults:
            planned[math.ceil(chance.uniform(0.05, 0.8) * self._stories)].append(fault)
        if self._stories >= FEWEST_STORIES_FOR_A_FREEZE:
            planned[self._stories // 2].append(self._freeze)
        return planned

    async def _outage(self, dependency: str, seconds: float) -> None:
        async with self._turns[dependency]:
            self._rig.ledger.faults[f"outages of {dependency}"] += 1
            with self._rig.without(dependency):
                await asyncio.sleep(seconds)

    async def _restart(self, dependency: str) -> None:
        """Stop a service's process and start it again. Its line is cut meanwhile."""
        rig, service = self._rig, self._rig.services[dependency]
        async with self._turns[dependency]:
            rig.ledger.faults[f"restarts of {dependency}"] += 1
            listeners = set(rig.ledger.listening)
            with rig.without(dependency):
                # What the service has acknowledged must have reached its disk or its listeners.
                await asyncio.sleep(DRAINING_SECONDS)
                await asyncio.to_thread(service.stop)
                if dependency == "Centrifugo":
                    rig.ledger.listening.clear()
                await asyncio.to_thread(service.start)
                # Centrifugo has lost its history, so a listener that came back later would miss events. A
                # real client has to read the state again.
                while not listeners <= rig.ledger.listening:
                    await asyncio.sleep(0.1)

    async def _kill_children(self) -> None:
        for child in self._rig.hosts.sandbox_children():
            with suppress(psutil.NoSuchProcess):
                child.kill()
                self._rig.ledger.faults["sandbox children killed"] += 1

    async def _spoil_answers(self) -> None:
        emulator = self._rig.emulator
        spoilers: list[Callable[[], None]] = [
            partial(emulator.fail, 429, 2, retry_after=1),
            partial(emulator.fail, self._chance.choice((401, 500, 503)), 1),
            partial(emulator.reply_empty, 1),
            partial(emulator.omit_category, "violence", 2),
            partial(emulator.omit_severity, "hate", 2),
        ]
        self._rig.ledger.faults["bursts of bad answers from Content Safety"] += 1
        for spoil in self._chance.sample(spoilers, len(spoilers)):
            await asyncio.to_thread(spoil)

    async def _kill(self) -> None:
        self._rig.ledger.faults["hosts killed"] += 1
        await self._rig.hosts.kill_one(self._chance)

    async def _freeze(self) -> None:
        self._rig.ledger.faults["hosts frozen"] += 1
        await self._rig.hosts.freeze_one(self._chance, FREEZE_SECONDS)
