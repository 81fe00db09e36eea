"""Storage calls and rows read, as the number of stored uploads grows. These are counts, not times."""

import asyncio
import operator
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from benchmarks.harness import (
    Call,
    Figure,
    Server,
    Stack,
    print_figures,
    print_table,
    rows_read,
    run_stack,
    storage_work,
)
from benchmarks.harness.archive import REGULAR, SPACE, Archive
from benchmarks.harness.member import Member, signed_in
from benchmarks.harness.photos import noise_photo, small_photo
from devkit.errors import CommandError
from shared.resources import Container
from shared.uploads.transitions import CLOCK_MARGIN

MOST_CALLS_FOR_A_PHOTO = 22
PAGE, BLOCKED_COPIES = 50, 3
# An event's acknowledgement and a message's deletion come after the verdict.
SETTLE_SECONDS = 2
# Short, so that the last clearing of `incoming` can be counted too.
UPLOAD_URL_SECONDS = 6

Counts = dict[str, int]


async def run(quick: bool) -> None:
    few, many = (1000, 2000) if quick else (1000, 10_000)
    with (
        run_stack() as stack,
        # The probe fires these two itself, so that each runs a known number of times.
        stack.host(
            metered=True, disable=["sweep", "blob_arrived"], UPLOAD_URL_SECONDS=str(UPLOAD_URL_SECONDS)
        ) as host,
    ):
        async with signed_in(stack, host, REGULAR, [SPACE], ["moderator"]) as member:
            probe, archive = _Probe(stack, host, member), Archive(stack)
            # With a record stored, the first sweep starts the migration, which then ends before any count.
            model = await member.by_express(small_photo(), space=SPACE)
            work = [await probe.work()]
            reads = []
            for size in (few, many):
                await asyncio.to_thread(archive.grow_to, size, model)
                reads.append(await probe.reads())
            work.append(await probe.work())

    _compare(["One stored", f"{many:,} stored"], work, "the same", operator.eq)
    _compare([f"{few:,} stored", f"{many:,} stored"], reads, "no more", operator.ge)
    dearest = max(count for counts in work for measure, count in counts.items() if "photo" in measure)
    print_figures([Figure.at_most("Calls for a photo, by the dearer path", dearest, MOST_CALLS_FOR_A_PHOTO)])


def _compare(heads: list[str], counts: list[Counts], target: str, holds: Callable[[int, int], bool]) -> None:
    before, after = counts
    print_table(
        ["Measure", *heads, "Target", ""],
        [
            (measure, was, after[measure], target, "met" if holds(was, after[measure]) else "MISSED")
            for measure, was in before.items()
        ],
    )


@dataclass
class _Probe:
    stack: Stack
    host: Server
    member: Member

    async def work(self) -> Counts:
        await self._finish_duties()
        idle = await self._calls(self._fire("sweep"))
        counts = {"Calls by an idle sweep": len(idle), "Rows read by an idle sweep": rows_read(idle)}
        for path, wait in (("express", True), ("queue", False)):
            calls = await self._calls(self._one_photo(wait))
            clearing = await self._calls(self._finish_duties())
            counts[f"Calls for a photo, {path} path"] = len(calls) + len(clearing) - len(idle)
        return counts

    async def reads(self) -> Counts:
        pages = {
            "the caller's uploads": f"/uploads?limit={PAGE}",
            "a space's uploads": f"/uploads?limit={PAGE}&space={SPACE}",
            "one user's uploads": f"/uploads?limit={PAGE}&owner={REGULAR}",
            "the review list": f"/reviews?limit={PAGE}",
            "a space's review list": f"/reviews?limit={PAGE}&space={SPACE}",
            "a space's rejections": f"/reviews?limit={PAGE}&space={SPACE}&status=rejected",
        }
        counts = {
            f"Rows read by a page of {name}": rows_read(await self._calls(self._full_page(path)))
            for name, path in pages.items()
        }
        # A scene of its own, since a block also bars every photo that has the same pixels, or nearly.
        photo = noise_photo()
        copies = [await self.member.by_express(photo) for _ in range(BLOCKED_COPIES)]
        version = (await self.member.call("GET", f"/uploads/{copies[0]}"))["version"]
        decision = {"verdict": "reject", "version": version, "block": True}
        block = await self._calls(self.member.call("POST", f"/uploads/{copies[0]}/decision", json=decision))
        for copy in copies:
            if (await self.member.call("GET", f"/uploads/{copy}"))["status"] != "rejected":
                raise CommandError("A block left a copy standing.")
        return counts | {f"Rows read by a block of {BLOCKED_COPIES} copies": rows_read(block)}

    async def _one_photo(self, wait: bool) -> None:
        upload_id = await self.member.complete(await self.member.send(small_photo(), space=SPACE), wait=wait)
        await self.member.hears(upload_id)
        await asyncio.to_thread(self.stack.meter.settle, SETTLE_SECONDS)
        # On Azure every blob raises an event, needed or not.
        await self._fire("blob_arrived", f"{Container.INCOMING}/{upload_id}")

    async def _full_page(self, path: str) -> None:
        if (listed := len((await self.member.call("GET", path))["items"])) != PAGE:
            raise CommandError(f"{path} listed {listed} uploads, not {PAGE}.")

    async def _finish_duties(self) -> None:
        """One sweep, once every upload URL has expired."""
        await asyncio.sleep(UPLOAD_URL_SECONDS + CLOCK_MARGIN.total_seconds())
        await self._fire("sweep")

    async def _fire(self, function: str, text: str = "") -> None:
        url = f"{self.host.url}/admin/functions/{function}?wait=true"
        async with self.member.http.post(url, json={"input": text}):
            pass

    async def _calls(self, action: Awaitable[object]) -> list[Call]:
        await asyncio.to_thread(self.stack.meter.settle, SETTLE_SECONDS)
        with self.stack.meter.recording() as calls:
            await action
            await asyncio.to_thread(self.stack.meter.settle, SETTLE_SECONDS)
        return storage_work(calls)
