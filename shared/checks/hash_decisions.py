"""What moderators have decided about a file's bytes, by SHA-256. Those that block form the block list."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import ClassVar

from pydantic import Field

from shared.records import keys
from shared.records.record import Record
from shared.records.store import Store
from shared.uploads.moderation import Clearance

BLOCK_LIST = "blocked."


class HashDecision(Record):
    kind: ClassVar[str] = "ruling"

    rejected: bool = False
    clearance: Clearance | None = None
    decided_at: datetime | None = None
    blocked_at: datetime | None = None
    unblocked_at: datetime | None = None
    search_again_at: datetime | None = None
    upload_id: str | None = None
    moderator: str | None = None
    note: str | None = None
    # Whether this entry stands for an imported list of hashes, and not for a file.
    is_list: bool = False
    # The entries whose served copy these bytes are. Each counts for as long as it blocks.
    copy_of: list[str] = Field(default_factory=list)

    def index_prefixes(self) -> Iterator[str]:
        if self.blocked_at:
            yield f"{BLOCK_LIST}{keys.newest_first(self.blocked_at)}."

    def duties(self) -> dict[str, datetime]:
        return {"copies": self.search_again_at} if self.search_again_at else {}


def first_in_force(store: Store[HashDecision], entry_ids: Iterable[str]) -> HashDecision | None:
    """Return the first of these block-list entries that has not been lifted."""
    return next((entry for entry in map(store.get, entry_ids) if entry and entry.blocked_at), None)
