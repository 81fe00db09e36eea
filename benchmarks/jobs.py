"""Takedowns, rescans and the review list as they grow, with a photo and a killed host meanwhile."""

import asyncio
import io
import os
import signal
from collections.abc import Callable
from dataclasses import dataclass, field

from airlock_client import Json
from benchmarks.fairness import photo_milliseconds
from benchmarks.harness import Figure, Server, Stack, print_figures, rows_read, run_stack, storage_work
from benchmarks.harness.archive import SPACE, Archive
from benchmarks.harness.member import Member, signed_in
from benchmarks.harness.photos import small_photo
from devkit.cards import card_image
from devkit.errors import CommandError
from shared.migration.job import JOB_ID
from shared.records.lease import LEASE

MOST_TIMES_THE_CALLS, MOST_TIMES_AS_LONG = 12, 2
SECONDS_BETWEEN_LOOKS = 2


async def run(quick: bool) -> None:
    few, many = (300, 3000) if quick else (1000, 10_000)
    with (
        run_stack() as stack,
        # The sweep is fired only to wake a killed job, so that its own calls are not counted.
        stack.host(metered=True, disable=["sweep", "blob_arrived"], READ_PICTURE_TEXT="false") as host,
    ):
        async with signed_in(stack, host, "staff", [SPACE], ["moderator"]) as member:
            probe, archive = _Probe(stack, host, member), Archive(stack)
            approved, held = [await member.by_express(each, space=SPACE) for each in (small_photo(), _card())]
            await probe.finish_migration()
            counts, stored = [], 0
            for size in (few, many):
                await asyncio.to_thread(archive.add_copies, size - stored, held)
                rows, stored = await probe.rows_for_a_page(size + 1), size
                rescan = await probe.job("/rescans", {}, size, disturbed=size == many)
                await asyncio.to_thread(
                    archive.add_copies, size // 10, approved, spammer := f"spammer-{size}"
                )
                asked = {"owner": spammer, "reason": "spam"}
                takedown = await probe.job("/takedowns", asked, size // 10, disturbed=size == many)
                await probe.require_rejected(spammer, size // 10)
                counts.append((takedown, rescan, rows))
    (small, large), limit = counts, MOST_TIMES_THE_CALLS
    print_figures(
        [
            Figure.ratio(
                f"A takedown of {many // 10:,} files / of {few // 10:,}", large[0], small[0], limit, " calls"
            ),
            Figure.ratio(f"A rescan of {many:,} files / of {few:,}", large[1], small[1], limit, " calls"),
            Figure.ratio(f"A page by priority, {many:,} waiting / {few:,}", large[2], small[2], 1, " rows"),
            *probe.figures,
        ]
    )


@dataclass
class _Probe:
    stack: Stack
    host: Server
    member: Member
    figures: list[Figure] = field(default_factory=list)

    async def rows_for_a_page(self, waiting: int) -> int:
        await asyncio.to_thread(self.stack.meter.settle, SECONDS_BETWEEN_LOOKS)
        with self.stack.meter.recording() as calls:
            page = await self.member.call("GET", "/reviews?order=priority")
        if page["total"] != waiting:
            raise CommandError(f"The review list has the total {page['total']}, and not {waiting}.")
        return rows_read(storage_work(calls))

    async def job(self, path: str, asked: Json, files: int, *, disturbed: bool) -> int:
        """Run a job to its end, and return its storage calls. A disturbed one meets photos and a kill."""
        idle = await photo_milliseconds(self.member) if disturbed else 0
        with self.stack.meter.recording() as calls:
            job = await self.member.call("POST", path, json=asked)
            if disturbed:
                await self._until(job, lambda each: each["seen"] > 0)
                busy = await photo_milliseconds(self.member)
                measure = f"A photo during the {job['kind']} / on an idle host, p50"
                self.figures.append(Figure.ratio(measure, busy, idle, MOST_TIMES_AS_LONG))
                await self._kill_during(job)
            job = await self._until(job, lambda each: each["status"] == "completed")
        if job["seen"] < files:
            raise CommandError(f"The {job['kind']} has seen only {job['seen']} files.")
        return len(storage_work(calls))

    async def require_rejected(self, owner: str, count: int) -> None:
        if (rejected := (await self.member.call("GET", f"/account?owner={owner}"))["rejected"]) != count:
            raise CommandError(f"The takedown has rejected {rejected} of {count} files.")

    async def finish_migration(self) -> None:
        """The first sweep starts it, and its calls must not be counted."""
        await self._sweep()
        await self._until({"id": JOB_ID, "status": "running"}, lambda job: job["status"] == "completed")

    async def _sweep(self) -> None:
        async with self.member.http.post(f"{self.host.url}/admin/functions/sweep?wait=true", json={}):
            pass

    async def _kill_during(self, job: Json) -> None:
        if (job := await self.member.call("GET", f"/jobs/{job['id']}"))["status"] != "running":
            raise CommandError(f"The {job['kind']} was finished before the photos.")
        os.kill(self.host.pid, signal.SIGKILL)
        await asyncio.to_thread(self.host.stop)
        await asyncio.to_thread(self.host.start)
        seen = (await self.member.call("GET", f"/jobs/{job['id']}"))["seen"]
        while (await self.member.call("GET", f"/jobs/{job['id']}"))["seen"] == seen:
            await asyncio.sleep(LEASE.total_seconds() / 4)
            await self._sweep()

    async def _until(self, job: Json, holds: Callable[[Json], bool]) -> Json:
        while not holds(job):
            await asyncio.sleep(SECONDS_BETWEEN_LOOKS)
            job = await self.member.call("GET", f"/jobs/{job['id']}")
        return job


def _card() -> bytes:
    card_image("violence", 4, (128, 128)).save(encoded := io.BytesIO(), "PNG")
    return encoded.getvalue()
