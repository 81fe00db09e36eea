"""The outbox. The write that causes an event adds it to the record, where it stays until it is delivered."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from pydantic import Field

from shared.records import keys
from shared.records.record import Duty, Record, Stored

OWNER = "owner"
MODERATORS = "moderators"
SERVICE = "service"
_SPACE, _SPACE_MODERATORS = "space:", "moderators:"
# An entry's key is its audience. With this before it, the entry tells of reports and not of the latest state.
_REPORTED = "reported:"

# The attempt straight after the write has this long before the sweep steps in.
FIRST_ATTEMPT = timedelta(seconds=10)
GIVE_UP_AFTER = timedelta(days=30)
# An outage that has lasted this long is not about to end, and its backlog must not keep the sweep busy.
SLOW_DOWN_AFTER, SLOW_INTERVAL = timedelta(days=1), timedelta(hours=6)

# A record is listed here, by its oldest such event, once an attempt has failed or has not come in time.
UNDELIVERED = "undelivered."
UNDELIVERED_WEBHOOKS, UNDELIVERED_PUSHES = f"{UNDELIVERED}webhook.", f"{UNDELIVERED}push."


def space_audience(space: str) -> str:
    return _SPACE + space


def space_of(audience: str) -> str | None:
    return audience.removeprefix(_SPACE) if audience.startswith(_SPACE) else None


def moderators_of(space: str) -> str:
    return _SPACE_MODERATORS + space


def space_moderated_by(audience: str) -> str | None:
    return audience.removeprefix(_SPACE_MODERATORS) if audience.startswith(_SPACE_MODERATORS) else None


def reported_to(audience: str) -> str:
    return _REPORTED + audience


def audience_of(key: str) -> str:
    return key.removeprefix(_REPORTED)


class OutboxEntry(Stored):
    """Says that one audience must be told. It holds no content: the event is built when it is sent."""

    # Tells this entry from a later one for the same audience.
    since: datetime
    version: int
    due: datetime
    failures: int = 0

    @property
    def is_late(self) -> bool:
        return self.due > self.since + FIRST_ATTEMPT

    def is_too_old(self, now: datetime) -> bool:
        return now - self.since >= GIVE_UP_AFTER

    def longest_pause(self, at_first: timedelta, now: datetime) -> float:
        """Return the most seconds between two attempts."""
        return (at_first if now - self.since < SLOW_DOWN_AFTER else SLOW_INTERVAL).total_seconds()


@dataclass(frozen=True)
class Destinations:
    """Which ways of sending events are configured. No entry is made for the others."""

    push: bool
    webhook: bool


class OutboxRecord(Record):
    """A record whose changes are sent as events."""

    owner: str
    version: int = 0
    outbox: dict[str, OutboxEntry] = Field(default_factory=dict)

    def add_event(self, key: str, destinations: Destinations, now: datetime) -> None:
        if destinations.webhook if audience_of(key) == SERVICE else destinations.push:
            # Two instances' clocks can give the same time.
            since = max(now, self.outbox[key].since + timedelta.resolution) if key in self.outbox else now
            self.outbox[key] = OutboxEntry(since=since, version=self.version, due=now + FIRST_ATTEMPT)

    def still_in_outbox(self, entries: dict[str, OutboxEntry]) -> list[str]:
        """Return the keys whose entries are still these very ones, and not newer ones."""
        return [
            key
            for key, entry in entries.items()
            if key in self.outbox and self.outbox[key].since == entry.since
        ]

    def remove_events(self, entries: dict[str, OutboxEntry], _: datetime) -> None:
        for key in self.still_in_outbox(entries):
            del self.outbox[key]

    def duties(self) -> dict[Duty, datetime]:
        return {Duty.EVENTS: min(entry.due for entry in self.outbox.values())} if self.outbox else {}

    def index_keys(self) -> frozenset[str]:
        late = sorted((entry.since, key) for key, entry in self.outbox.items() if entry.is_late)
        oldest = {
            UNDELIVERED_WEBHOOKS if audience_of(key) == SERVICE else UNDELIVERED_PUSHES: since
            for since, key in reversed(late)
        }
        listed = {f"{prefix}{keys.oldest_first(since)}.{self.id}" for prefix, since in oldest.items()}
        return super().index_keys() | listed

    @property
    def changes_soon(self) -> bool:
        """Whether another write will probably replace the outbox's entries within moments."""
        return False
