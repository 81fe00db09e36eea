"""Many reports or changes of sharing at once, on one file, and what the reports do to its takedown."""

import asyncio
import time
from collections.abc import Awaitable
from dataclasses import dataclass
from statistics import median

import aiohttp

from airlock_client import Json
from benchmarks.harness.member import Member, signed_in
from benchmarks.harness.photos import small_photo
from benchmarks.harness.report import Figure, print_figures
from benchmarks.harness.stack import Server, Stack, run_stack

REPORTS, REPORTS_AT_ONCE, PATCHES_AT_ONCE, TURNS = 100, 20, 8, 5
REASON = "\N{ANGRY FACE}" * 1000
SLOWEST_REPORT_MS, MOST_TIMES_AS_LONG = 3000, 3


async def run(quick: bool) -> None:
    with run_stack() as stack, stack.host(HIDE_AFTER_REPORTS="0") as host:
        async with signed_in(stack, host, roles=["moderator"]) as member:
            probe, turns = _Probe(stack, host, member), range(1 if quick else TURNS)
            slowest = max(await probe.report(await probe.new_post()))
            quiet = median([await probe.take_down(await probe.new_post()) for _ in turns])
            flooded = median([await probe.take_down_during_reports() for _ in turns])
            one, many = [median([await probe.narrow(count) for _ in turns]) for count in (1, PATCHES_AT_ONCE)]
    print_figures(
        [
            Figure.at_most(f"The slowest of {REPORTS} reports", slowest, SLOWEST_REPORT_MS, " ms"),
            Figure.ratio("A takedown during them / on a quiet file", flooded, quiet, MOST_TIMES_AS_LONG),
            Figure.ratio(f"{PATCHES_AT_ONCE} identical PATCHes at once / one", many, one, MOST_TIMES_AS_LONG),
        ]
    )


@dataclass
class _Probe:
    stack: Stack
    host: Server
    member: Member

    async def new_post(self) -> Json:
        upload_id = await self.member.by_express(small_photo(), visibility="public")
        return await self.member.call("GET", f"/uploads/{upload_id}")

    async def report(self, post: Json, halfway: asyncio.Event | None = None) -> list[float]:
        """Send the reports, each from another member, and return their times. A takedown ends them."""
        numbers, times = iter(range(REPORTS)), list[float]()

        async def send(number: int) -> None:
            headers = {"Authorization": f"Bearer {self.stack.token(f'reporter-{number}')}"}
            url = f"{self.host.api_url}/uploads/{post['id']}/reports"
            async with self.member.http.post(url, json={"reason": REASON}, headers=headers):
                pass

        async def send_in_turn() -> None:
            for number in numbers:
                times.append(await _milliseconds(send(number)))
                if halfway and len(times) >= REPORTS // 2:
                    halfway.set()

        for ended in await asyncio.gather(
            *(send_in_turn() for _ in range(REPORTS_AT_ONCE)), return_exceptions=True
        ):
            if ended and not (
                halfway and isinstance(ended, aiohttp.ClientResponseError) and ended.status in (404, 409)
            ):
                raise ended
        return times

    async def take_down(self, post: Json) -> float:
        decision = {"verdict": "reject", "version": post["version"]}
        return await _milliseconds(self.member.call("POST", f"/uploads/{post['id']}/decision", json=decision))

    async def take_down_during_reports(self) -> float:
        post, halfway = await self.new_post(), asyncio.Event()
        reports = asyncio.create_task(self.report(post, halfway))
        await halfway.wait()
        taken = await self.take_down(post)
        await reports
        return taken

    async def narrow(self, count: int) -> float:
        path, change = f"/uploads/{(await self.new_post())['id']}", {"visibility": "private"}
        return await _milliseconds(
            asyncio.gather(*(self.member.call("PATCH", path, json=change) for _ in range(count)))
        )


async def _milliseconds(action: Awaitable[object]) -> float:
    started = time.perf_counter()
    await action
    return 1000 * (time.perf_counter() - started)
