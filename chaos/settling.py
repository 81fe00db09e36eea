"""After the last fault, lets time pass until the app has nothing left to do."""

import asyncio
import time
from collections.abc import Callable
from datetime import timedelta
from random import Random

from azure.data.tables import TableClient

from chaos.ageing import age_due_records, due_within
from chaos.rig import Rig
from shared.errors import Unavailable
from shared.gateways.tables import TableGateway
from shared.resources import Table

# Past every lease, URL and reminder, and the expiry of an idle upload. Evidence lasts longer.
LEAP = timedelta(hours=2)
# Together under the 24 hours after which the app may give up on a dependency, or slow its events down.
MOST_LEAPS = 8
# Longer than an idle host's wait between two polls of a queue.
QUIET_SECONDS = 1.5
LONGEST_UNREST_SECONDS = 300


async def settle(rig: Rig, say: Callable[[str], None]) -> None:
    """Gives up in silence on work that never ends, which the checks then find."""
    rig.emulator.clear_faults()
    rig.queue_gate.hurry.set()
    await asyncio.gather(*rig.queue_gate.late_duplicates)
    with TableClient.from_connection_string(rig.storage_connection, Table.RECORDS) as client:
        table = TableGateway(client)
        for _ in range(MOST_LEAPS):
            await _until_quiet(rig)
            try:
                aged = await asyncio.to_thread(age_due_records, table, LEAP)
            except Unavailable as error:
                rig.ledger.surprises.append(f"A record can no longer be written: {error}")
                return
            if not aged:
                # The last sweep has left tallies of its own.
                await _sweep(rig)
                return
            say(f"two hours pass for {aged} records with work to do")
            overdue = aged
            # A sweep has a time budget, so a backlog takes several.
            while overdue:
                await _sweep(rig)
                before, overdue = overdue, len(await asyncio.to_thread(due_within, table, timedelta()))
                if overdue >= before:
                    break
        await _until_quiet(rig)


async def _sweep(rig: Rig) -> None:
    url = f"{await rig.hosts.url(Random())}/admin/functions/sweep?wait=true"
    async with rig.session.post(url, json={}) as reply:
        if not reply.ok:
            rig.ledger.surprises.append(f"A sweep failed with {reply.status}, though nothing was down")


async def _until_quiet(rig: Rig) -> None:
    """A leap ends every lease, which would be unfair to a worker that is alive."""
    deadline = time.monotonic() + LONGEST_UNREST_SECONDS
    while rig.quiet_seconds() < QUIET_SECONDS and time.monotonic() < deadline:
        await asyncio.sleep(0.1)
