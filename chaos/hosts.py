"""Host processes that can be killed and frozen, behind a stand-in for Azure's load balancer."""

import asyncio
import os
import re
import signal
import sys
from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path
from random import Random

import psutil

from devkit.host import APP_ROOT
from devkit.serving import free_ports, local_url
from devkit.stack.environment import settings_in
from devkit.stack.process import Child

_ENTRY = re.compile(r"^\d\d:\d\d:\d\d ", re.MULTILINE)
_OUTAGE = "shared.errors.Unavailable"


class Hosts:
    def __init__(self, settings: Mapping[str, str], logs: Path, broken_guard: str | None) -> None:
        inherited = {name: value for name, value in os.environ.items() if name not in settings_in(os.environ)}
        self._environment = {**inherited, **settings}
        self._module = ["chaos.broken_host", broken_guard] if broken_guard else ["devkit.host"]
        self._logs = (logs / f"host-{number}.log" for number in count(1))
        self._started: list[Child] = []
        self._serving: list[Child] = []

    async def url(self, chance: Random) -> str:
        while not self._serving:
            await asyncio.sleep(0.1)
        return local_url(chance.choice(self._serving).ports[0])

    async def add(self, code: Path = APP_ROOT) -> None:
        ports = free_ports(1)
        command = [sys.executable, "-P", "-m", *self._module, str(ports[0])]
        host = Child(
            "A host", command, self._environment | {"PYTHONPATH": str(code)}, ports, next(self._logs)
        )
        await asyncio.to_thread(host.start)
        self._started.append(host)
        self._serving.append(host)

    async def kill_one(self, chance: Random) -> None:
        """Kill a host, and return when another has taken its place."""
        os.kill((await self._take_out(chance)).pid, signal.SIGKILL)
        await self.add()

    def kill_all(self) -> None:
        while self._serving:
            os.kill(self._serving.pop().pid, signal.SIGKILL)

    def sandbox_children(self) -> list[psutil.Process]:
        return [
            child for host in self._serving for child in psutil.Process(host.pid).children(recursive=True)
        ]

    async def freeze_one(self, chance: Random, seconds: float) -> None:
        """Suspend a host for a while. Its workers wake up believing that they still hold their claims."""
        host = await self._take_out(chance)
        os.kill(host.pid, signal.SIGSTOP)
        await asyncio.sleep(seconds)
        os.kill(host.pid, signal.SIGCONT)
        self._serving.append(host)

    def mishaps(self) -> list[str]:
        """Return the hosts that died by themselves, and the logged errors that no fault accounts for."""
        deaths = [death for host in self._serving if (death := host.exit_message())]
        return deaths + [f"{first} {last}" for first, last in self._errors() if not last.startswith(_OUTAGE)]

    def close(self) -> None:
        for host in self._started:
            if host.exit_message() is None:
                os.kill(host.pid, signal.SIGKILL)
            host.stop()

    def _errors(self) -> Iterator[tuple[str, str]]:
        """Yield each logged error's first line, after the name of its log, and its last line."""
        for log in (host.log for host in self._started if host.log):
            for entry in _ENTRY.split(log.read_text()):
                if entry.startswith("ERROR"):
                    lines = entry.strip().splitlines()
                    yield f"{log.name}: {lines[0]}", lines[-1]

    async def _take_out(self, chance: Random) -> Child:
        await self.url(chance)
        return self._serving.pop(chance.randrange(len(self._serving)))
