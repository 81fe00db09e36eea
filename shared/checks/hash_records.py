"""What the site's moderators have ruled about some bytes. The records that block form the block list."""

from collections.abc import Iterator
from datetime import datetime
from typing import ClassVar

from shared.records import keys
from shared.records.record import Record
from shared.uploads.rulings import Ruling

BLOCK_LIST = "blocked."


class HashRecord(Record):
    kind: ClassVar[str] = "ruling"

    ruling: Ruling | None = None
    # Whether any space has ruled on these bytes, so that no other file pays for looking.
    has_space_rulings: bool = False

    blocked_at: datetime | None = None
    unblocked_at: datetime | None = None
    # Rises when the block is lifted, which voids every hash that the entry has had.
    edition: int = 0
    upload_id: str | None = None
    moderator: str | None = None
    note: str | None = None
    # Whether this entry stands for an imported list of hashes, and not for a file.
    is_list: bool = False

    def index_prefixes(self) -> Iterator[str]:
        if self.blocked_at:
            yield f"{BLOCK_LIST}{keys.newest_first(self.blocked_at)}."
