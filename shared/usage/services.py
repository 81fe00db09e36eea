"""The parts of this package, and their work in the sweep."""

from functools import partial

from shared.infrastructure import Infrastructure
from shared.records import index, keys, tallies
from shared.sweep import RECORDS_AT_ONCE_FOR_EACH_DUTY, SECONDS_FOR_EACH_DUTY
from shared.threads import in_parallel
from shared.uploads import claims, indexes
from shared.uploads.store import UploadStore
from shared.usage.budget import DailyBudget
from shared.usage.figures import Figures
from shared.usage.meter import Meters
from shared.usage.reservations import Reservations

UPLOADS_RESUMED_IN_ONE_ROUND = 100


class UsageServices:
    def __init__(self, base: Infrastructure, uploads: UploadStore) -> None:
        self._uploads = uploads
        self.budget = DailyBudget(base.gateways.pacing, base.settings.budget_millionths, base.clock)
        reservations = Reservations(base.records, uploads.quota.allowances, base.settings, base.clock)
        self.meters = Meters(self.budget, reservations)
        self.figures = Figures(uploads)
        base.sweep.serve_routine("tallies", partial(tallies.add_to_sums, base.records, base.clock))
        base.sweep.serve_routine("raised_budget", self._resume_under_raised_budget)

    def _resume_under_raised_budget(self) -> None:
        """Let the uploads go on that were refused under a lower budget than today's."""
        store, lower = self._uploads, indexes.under_budget(self.budget.limit)
        deadline, after = store.clock.monotonic() + SECONDS_FOR_EACH_DUTY, ""
        while store.clock.monotonic() < deadline and (
            found := index.scan(
                store.table, indexes.OVER_LIMIT, UPLOADS_RESUMED_IN_ONE_ROUND, after=after, before=lower
            )
        ):
            waiting, after = store.get_many(map(keys.id_in, found)), found[-1]
            in_parallel(
                lambda each: store.update(each, claims.resume), waiting, at_once=RECORDS_AT_ONCE_FOR_EACH_DUTY
            )
