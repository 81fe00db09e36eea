"""Noting a moderator's decision against a file's bytes, and enforcing the block list on every copy."""

import time

from shared.checks.hash_decisions import BLOCK_LIST, HashDecision
from shared.errors import Code, Refusal
from shared.gateways.tables import TableGateway
from shared.records import index
from shared.records.index import Page, PageRequest
from shared.records.store import Store
from shared.review import transitions as review
from shared.threads import in_parallel
from shared.timing import now
from shared.uploads import indexes
from shared.uploads.cleanup import Cleanup
from shared.uploads.record import PendingDecision, Upload
from shared.uploads.store import UploadStore

COPIES_IN_ONE_ROUND = 100
# A moderator's request takes copies down for this long. The sweep does the rest.
SECONDS_FOR_TAKEDOWNS = 20


class BlockList:
    def __init__(self, table: TableGateway, uploads: UploadStore, cleanup: Cleanup) -> None:
        self._store = Store(table, HashDecision)
        self._uploads = uploads
        self._cleanup = cleanup

    def decision_on(self, sha256: str) -> HashDecision:
        """Return the decision. Ask once the upload's hash row is written, so that a later block finds it."""
        return self._store.get(sha256) or HashDecision(id=sha256)

    def page(self, request: PageRequest) -> Page[HashDecision]:
        return self._store.page(BLOCK_LIST, request)

    def unblock(self, sha256: str) -> None:
        """Lift a block. The bytes stay known as rejected, so a new upload of them goes to review."""
        decision = self._store.get(sha256)
        if decision is None or decision.blocked_at is None:
            raise Refusal(Code.NOT_FOUND, "There is no such entry on the block list.")

        def lift(draft: HashDecision) -> None:
            draft.blocked_at, draft.unblocked_at = None, now()

        self._store.update(decision, lift)

    def apply_pending(self, upload: Upload) -> None:
        """Note an upload's pending decision against its bytes, and enforce a block."""
        pending = upload.pending_decision
        if pending is None:
            return
        # An approval is noted too, since an earlier rejection may be noted after it.
        decision = self._store.update(
            self.decision_on(pending.sha256), lambda draft: _note(draft, pending, upload.id)
        ).after
        if decision.blocked_at and not self.take_down_copies(decision):
            return

        def note_applied(draft: Upload) -> None:
            if draft.pending_decision and draft.pending_decision.at == pending.at:
                draft.pending_decision = None

        self._uploads.update(upload, note_applied)

    def take_down_copies(self, decision: HashDecision) -> bool:
        """Reject every live copy, and return whether that was done in time. A later call goes on."""

        def take_down(copy: Upload) -> None:
            def block(draft: Upload) -> None:
                if draft.sha256 == decision.id:
                    review.block(draft, decision.moderator, self._cleanup.retention, now())

            self._cleanup.withdraw(self._uploads.update(copy, block).after)

        deadline = time.monotonic() + SECONDS_FOR_TAKEDOWNS
        while copies := index.scan(
            self._uploads.table, indexes.live_copies(decision.id), COPIES_IN_ONE_ROUND
        ):
            if time.monotonic() > deadline:
                return False
            in_parallel(take_down, self._uploads.get_many(copies), at_once=8)
        return True


def _note(decision: HashDecision, pending: PendingDecision, upload_id: str) -> None:
    """Note a decision, which may come late or twice. The latest counts, but only `unblock` lifts a block."""
    if decision.blocked_at:
        return
    if pending.verdict == "block" and not (decision.unblocked_at and decision.unblocked_at > pending.at):
        decision.rejected, decision.blocked_at = True, pending.at
        decision.upload_id, decision.moderator, decision.note = upload_id, pending.moderator, pending.note
    elif not (decision.decided_at and decision.decided_at > pending.at):
        decision.rejected, decision.decided_at = pending.verdict != "approve", pending.at
