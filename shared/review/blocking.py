"""What people have decided about a file's bytes, by SHA-256. The block list is the rulings that block."""

import time
from collections.abc import Iterator
from datetime import datetime
from typing import ClassVar

from shared.errors import Code, Refusal
from shared.gateways.tables import TableGateway
from shared.records import index, keys
from shared.records.index import Page, PageRequest
from shared.records.record import Record
from shared.records.store import Store
from shared.review import transitions as review
from shared.threads import in_parallel
from shared.timing import now
from shared.uploads import indexes
from shared.uploads.cleanup import Cleanup
from shared.uploads.record import OwedRuling, Upload
from shared.uploads.store import UploadStore

BLOCK_LIST = "blocked."
COPIES_IN_ONE_ROUND = 100
# A moderator's request takes copies down for this long. The sweep does the rest.
SECONDS_FOR_TAKEDOWNS = 20


class Ruling(Record):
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


class Rulings:
    def __init__(self, table: TableGateway, uploads: UploadStore, cleanup: Cleanup) -> None:
        self._store = Store(table, Ruling)
        self._uploads = uploads
        self._cleanup = cleanup

    def on(self, sha256: str) -> Ruling:
        """Ask only once the upload's hash row is written: a block that is not seen here sees that row."""
        return self._store.get(sha256) or Ruling(id=sha256)

    def block_list(self, request: PageRequest) -> Page[Ruling]:
        return self._store.page(BLOCK_LIST, request)

    def unblock(self, sha256: str) -> None:
        """The bytes stay known as rejected by a person, so a new upload of them goes to review."""
        ruling = self._store.get(sha256)
        if ruling is None or ruling.blocked_at is None:
            raise Refusal(Code.NOT_FOUND, "There is no such entry on the block list.")

        def lift(draft: Ruling) -> None:
            draft.blocked_at, draft.unblocked_at = None, now()

        self._store.update(ruling, lift)

    def settle(self, upload: Upload) -> None:
        """Notes the ruling that a decision owes, and enforces a block. Also the sweep's duty."""
        owed = upload.owed_ruling
        if owed is None:
            return
        # An approval is noted too, since an earlier rejection may be noted after it.
        ruling = self._store.update(self.on(owed.sha256), lambda draft: _note(draft, owed, upload.id)).after
        if ruling.blocked_at and not self._take_down_copies(ruling):
            return

        def note_settled(draft: Upload) -> None:
            if draft.owed_ruling and draft.owed_ruling.at == owed.at:
                draft.owed_ruling = None

        self._uploads.update(upload, note_settled)

    def _take_down_copies(self, ruling: Ruling) -> bool:
        """Whether none is left. A copy that is taken down leaves the index, so any later call goes on."""

        def take_down(copy: Upload) -> None:
            change = self._uploads.update(
                copy, lambda draft: review.block(draft, ruling.moderator, self._cleanup.retention, now())
            )
            self._cleanup.withdraw(change.after)

        deadline = time.monotonic() + SECONDS_FOR_TAKEDOWNS
        while copies := index.scan(self._uploads.table, indexes.live_copies(ruling.id), COPIES_IN_ONE_ROUND):
            if time.monotonic() > deadline:
                return False
            in_parallel(take_down, self._uploads.get_many(copies), at_once=8)
        return True


def _note(ruling: Ruling, owed: OwedRuling, upload_id: str) -> None:
    """Rulings can be noted late and twice. The latest counts, but only removing its entry lifts a block."""
    if ruling.blocked_at:
        return
    if owed.verdict == "block" and not (ruling.unblocked_at and ruling.unblocked_at > owed.at):
        ruling.rejected, ruling.blocked_at = True, owed.at
        ruling.upload_id, ruling.moderator, ruling.note = upload_id, owed.moderator, owed.note
    elif not (ruling.decided_at and ruling.decided_at > owed.at):
        ruling.rejected, ruling.decided_at = owed.verdict != "approve", owed.at
