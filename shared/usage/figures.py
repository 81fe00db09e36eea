"""Reads the counts of each day, and who stores the most."""

import heapq
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

from pydantic import BaseModel, Field

from shared.prices import dollars
from shared.records import index, keys, tallies
from shared.threads import in_parallel
from shared.uploads import counts, indexes
from shared.uploads.store import UploadStore

Holder = Literal["owner", "space"]


class UsageCalls(BaseModel):
    image: int
    text: int
    speech_seconds: int


class UsageDay(BaseModel):
    date: date
    uploads: int = Field(description="Files that got their first verdict, imports and forwards included.")
    bytes: int = Field(description="The size of those files.")
    approved: int
    held: int = Field(description="Files that began to wait for a moderator, other than by an appeal.")
    rejected: dict[str, int] = Field(description="By reason.")
    decided_by_people: int = Field(description="Moderators' decisions, and files that a takedown rejected.")
    reports: int
    appeals: int
    appeals_upheld: int
    calls: UsageCalls
    cost: float = Field(description="Of the calls, in dollars, at the PRICES of that day.")


class Usage(BaseModel):
    days: list[UsageDay]


class StorageUse(BaseModel):
    id: str
    bytes: int
    files: int


class TopStorage(BaseModel):
    items: list[StorageUse]


@dataclass(frozen=True)
class Figures:
    uploads: UploadStore

    def of_days(self, first: date, last: date) -> Usage:
        """Return every day from the first to the last. Each costs one row in each partition at most."""
        after = counts.day_key(first - timedelta(days=1))
        sums = tallies.read(self.uploads.table, after, counts.day_key(last) + keys.END)
        days = (first + timedelta(days=number) for number in range((last - first).days + 1))
        return Usage(days=[_day(day, sums.get(counts.day_key(day), {})) for day in days])

    def top(self, by: Holder, limit: int) -> TopStorage:
        """Return the owners or spaces that store the most. This reads a row for each that stores anything."""
        prefix = f"{counts.STORED}{by}."
        sums = tallies.read(self.uploads.table, prefix, prefix + keys.END)
        largest = heapq.nlargest(limit, sums, key=lambda key: (sums[key].get("bytes", 0), key))
        names = in_parallel(lambda key: self._name(by, keys.id_in(key)), largest, at_once=4)
        return TopStorage(
            items=[StorageUse(id=name, **sums[key]) for key, name in zip(largest, names, strict=True) if name]
        )

    def _name(self, by: Holder, digest: str) -> str | None:
        """Return the name that a digest stands for, from one of its uploads. An erasure leaves none."""
        if by == "owner":
            found = index.scan(
                self.uploads.table, indexes.ever_owned_by(digest), 1, partitions=[keys.partition_of(digest)]
            )
        else:
            found = index.scan(self.uploads.table, indexes.naming_space(digest), 1)
        names = (getattr(upload, by) for upload in self.uploads.get_many(map(keys.id_in, found)))
        return next((name for name in names if name and keys.digest(name) == digest), None)


def _day(day: date, numbers: Mapping[str, int]) -> UsageDay:
    counted = Counter(numbers)
    reasons = sorted(name for name in counted if name.startswith(counts.REJECTED_FOR))
    plain = {name: counted[name] for name, field in UsageDay.model_fields.items() if field.annotation is int}
    return UsageDay(
        date=day,
        rejected={name.removeprefix(counts.REJECTED_FOR): counted[name] for name in reasons},
        calls=UsageCalls(**{name: counted[name] for name in UsageCalls.model_fields}),
        cost=dollars(counted["cost"]),
        **plain,
    )
