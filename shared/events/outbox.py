"""Events are owed by the write that causes them, and stay owed until they are delivered."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from pydantic import BaseModel, Field

from shared.records.record import Record

OWNER = "owner"
MODERATORS = "moderators"
SERVICE = "service"
_SPACE = "space:"

# The attempt straight after the write has this long before the sweep steps in.
FIRST_ATTEMPT = timedelta(seconds=10)
GIVE_UP_AFTER = timedelta(hours=24)


def space_audience(space: str) -> str:
    return _SPACE + space


def space_of(audience: str) -> str | None:
    return audience.removeprefix(_SPACE) if audience.startswith(_SPACE) else None


class OutboxEntry(BaseModel):
    # Tells this debt from a later one to the same audience.
    since: datetime
    version: int
    due: datetime
    failures: int = 0


@dataclass(frozen=True)
class Destinations:
    """Which ways of telling are configured. Nothing is owed to the others."""

    push: bool
    webhook: bool


class OutboxRecord(Record):
    """A record whose changes are told. A debt holds no content: the event is built when it is sent."""

    owner: str
    version: int = 0
    debts: dict[str, OutboxEntry] = Field(default_factory=dict)

    def add_event(self, audience: str, destinations: Destinations, now: datetime) -> None:
        if destinations.webhook if audience == SERVICE else destinations.push:
            self.debts[audience] = OutboxEntry(since=now, version=self.version, due=now + FIRST_ATTEMPT)

    def duties(self) -> dict[str, datetime]:
        return {"events": min(debt.due for debt in self.debts.values())} if self.debts else {}

    @property
    def changes_soon(self) -> bool:
        """True where the next write will probably owe a newer event, which spares noting this one as sent."""
        return False
