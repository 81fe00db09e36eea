"""How much is waiting, and for how long: the operator's view."""

from dataclasses import dataclass

from pydantic import BaseModel, Field

from shared import logs
from shared.events.outbox import UNDELIVERED, UNDELIVERED_PUSHES, UNDELIVERED_WEBHOOKS
from shared.gateways.queues import Queues
from shared.gateways.tables import TableGateway
from shared.prices import Prices, dollars
from shared.records import index, keys, totals
from shared.resources import Queue
from shared.threads import in_parallel
from shared.timing import Clock
from shared.uploads import indexes
from shared.uploads.listings import total_of
from shared.usage.budget import DailyBudget

MOST_RETRYABLE_LISTED = 100
MOST_UNDELIVERED_COUNTED = 1000
WARNING_SHARE_OF_BUDGET = 4 / 5


class Backlog(BaseModel):
    moderation: int
    heavy: int
    imports: int
    webhooks: int
    jobs: int


class Poison(Backlog):
    blob_trigger: int


class Budget(BaseModel):
    limit: float = Field(description="DAILY_BUDGET, in dollars.")
    used: float = Field(description="What this UTC day has spent, or has set aside for its next calls.")
    is_nearly_used: bool = Field(description="Whether four fifths of it are used.")


class Undelivered(BaseModel):
    """The uploads, documents and accounts that have an event to try again. A count stops at 1,000."""

    webhooks: int
    oldest_webhook_seconds: int | None
    pushes: int
    oldest_push_seconds: int | None


class Load(BaseModel):
    backlog: Backlog = Field(description="Messages in each queue, approximately.")
    poison: Poison = Field(description="Poison messages that their handlers have not yet taken.")
    oldest_waiting_seconds: int | None = Field(description="The longest that a file has waited for a worker.")
    budget: Budget | None = Field(description="Null if DAILY_BUDGET is 0.")
    undelivered: Undelivered


class Stats(Load):
    oldest_review_seconds: int | None
    waiting_for_review: int = Field(description="The length of the review list.")
    waiting_for_budget: int = Field(description="Files that wait for the day's budget or a user's limit.")
    prices: dict[str, float] = Field(description="PRICES, in dollars.")
    retryable: list[str] = Field(description="Up to 100 uploads that failed with processing_failed.")


@dataclass(frozen=True)
class StatsReader:
    table: TableGateway
    queues: Queues
    daily_budget: DailyBudget
    prices: Prices
    clock: Clock

    def stats(self) -> Stats:
        return Stats(
            **self._load().model_dump(),
            oldest_review_seconds=self._age_of_first(indexes.REVIEWS),
            waiting_for_review=totals.read(self.table, total_of(indexes.REVIEWS)),
            waiting_for_budget=totals.read(self.table, total_of(indexes.OVER_LIMIT)),
            prices={name: float(price) for name, price in self.prices},
            retryable=index.scan(self.table, indexes.RETRYABLE, MOST_RETRYABLE_LISTED),
        )

    def log(self) -> None:
        """Log the backlog. Alerts are raised from this line."""
        logs.info("backlog", **self._load().model_dump())

    def budget(self) -> Budget | None:
        if not self.daily_budget.is_on:
            return None
        limit, used = self.daily_budget.limit, self.daily_budget.reserved()
        return Budget(
            limit=dollars(limit), used=dollars(used), is_nearly_used=used >= limit * WARNING_SHARE_OF_BUDGET
        )

    def _load(self) -> Load:
        length = dict(zip(Queue, in_parallel(self.queues.length, Queue), strict=True))
        return Load(
            backlog=Backlog(
                moderation=length[Queue.MODERATION],
                heavy=length[Queue.HEAVY],
                imports=length[Queue.IMPORTS],
                webhooks=length[Queue.WEBHOOKS],
                jobs=length[Queue.JOBS],
            ),
            poison=Poison(
                moderation=length[Queue.MODERATION_POISON],
                heavy=length[Queue.HEAVY_POISON],
                imports=length[Queue.IMPORTS_POISON],
                webhooks=length[Queue.WEBHOOKS_POISON],
                jobs=length[Queue.JOBS_POISON],
                blob_trigger=length[Queue.BLOB_POISON],
            ),
            oldest_waiting_seconds=self._age_of_first(indexes.WAITING),
            budget=self.budget(),
            undelivered=self._undelivered(),
        )

    def _undelivered(self) -> Undelivered:
        # There is mostly none, which one look shows.
        has_any = bool(index.scan(self.table, UNDELIVERED, 1))
        webhooks, pushes = (
            index.scan(self.table, prefix, MOST_UNDELIVERED_COUNTED) if has_any else []
            for prefix in (UNDELIVERED_WEBHOOKS, UNDELIVERED_PUSHES)
        )
        return Undelivered(
            webhooks=len(webhooks),
            oldest_webhook_seconds=self._age_among(webhooks),
            pushes=len(pushes),
            oldest_push_seconds=self._age_among(pushes),
        )

    def _age_of_first(self, prefix: str) -> int | None:
        return self._age_among(index.scan(self.table, prefix, 1))

    def _age_among(self, oldest_first: list[str]) -> int | None:
        for key in oldest_first:
            return max(0, int((self.clock.now() - keys.moment_of(key.partition(".")[0])).total_seconds()))
        return None
