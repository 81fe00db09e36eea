"""Limits hold before the cost is incurred, and the counts of usage never fall short of the calls."""

import hashlib
import math
from collections import Counter

from tests.simulation.model.people import ADMIN

PRICES = "image=1,text=1,speech=1"
POST = "A post that is no file. "


def waits_for_a_limit(simulation, upload):
    """Return whether a file may wait. At the end of a run the limits are lifted, and none may."""
    return upload.shown["delayed"] == "budget" and bool(simulation.world.limits.get("daily_budget"))


class Spending:
    """Notes each call that a paid service has answered, and checks it against the limits of that moment."""

    def __init__(self, simulation):
        self._simulation, world = simulation, simulation.world
        self._spent = Counter()
        self._periods_at_start = None
        for service in (world.memory.content_safety, world.memory.transcription):
            service.on_paid_call = self._note if world.limits else service.on_paid_call

    def start_step(self):
        self._periods_at_start = self._periods() if self._simulation.world.limits else None

    def check_counts(self):
        """Have the sweep add everything up, and check `/usage`."""
        simulation, memory = self._simulation, self._simulation.world.memory
        simulation.world.sweep()
        days = simulation.look(ADMIN, "/usage?from=2030-01-01").body["days"]
        counted = sum(sum(day["calls"].values()) for day in days)
        paid = len(memory.content_safety.paid_calls) + len(memory.transcription.paid_calls)
        is_right = counted >= paid if simulation.has_faults else counted == paid
        simulation.expect(is_right, "usage counts every paid call", f"{counted} for {paid}")

    def _note(self, content):
        simulation, limits = self._simulation, self._simulation.world.limits
        day, hour = self._periods()
        # A slow call may have been reserved just before the hour or the day ended.
        if not limits["daily_budget"] or (
            simulation.world.has_fault and (day, hour) != self._periods_at_start
        ):
            return
        cost = math.ceil(len(content) / 1000) if isinstance(content, str) else 1
        bounds = {("the site", day): (cost, limits["daily_budget"])}
        if not (isinstance(content, str) and POST.strip() in content):
            bounds["the owner", day] = cost, limits["daily_budget"] / 10
            bounds["the owner", hour] = 1, limits["checks_per_hour"]
        for period, (added, limit) in bounds.items():
            self._spent[period] += added
            is_within = self._spent[period] <= limit
            simulation.expect(is_within, "limits hold before the cost", f"{period}: {self._spent[period]}")

    def _periods(self):
        """Return the day, and the end of the hour of the run's one owner."""
        world, [owner] = self._simulation.world, self._simulation.owners
        key = f"quota.{hashlib.sha256(owner.id.encode()).hexdigest()[:32]}"
        ends = [row.values.get("hour_ends_at") for _, row in world.memory.records.rows() if row.key == key]
        return world.now.date(), next(iter(ends), None)
