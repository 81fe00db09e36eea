"""What moderators have decided about a file's bytes, by SHA-256. Those that block form the block list."""

from collections.abc import Iterator
from datetime import datetime
from typing import ClassVar

from shared.records import keys
from shared.records.record import Record

BLOCK_LIST = "blocked."


class HashDecision(Record):
    kind: ClassVar[str] = "ruling"

    rejected: bool = False
    decided_at: datetime | None = None
    blocked_at: datetime | None = None
    unblocked_at: datetime | None = None
    upload_id: str | None = None
    moderator: str | None = None
    note: str | None = None

    def index_prefixes(self) -> Iterator[str]:
        if self.blocked_at:
            yield f"{BLOCK_LIST}{keys.newest_first(self.blocked_at)}."
