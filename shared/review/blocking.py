"""Noting a moderator's decision against a file's bytes, and enforcing the block list on every copy."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import partial

from shared.checks.block_index import FRESH_SECONDS, BlockIndex, HashKind
from shared.checks.blocklist import blocking_entry
from shared.checks.hash_decisions import BLOCK_LIST, HashDecision, first_in_force
from shared.errors import Busy, Code, Refusal
from shared.pipeline.redecoding import Redecoder
from shared.records import index
from shared.records.index import Page, PageRequest
from shared.review import transitions as review
from shared.review.forwarded_copies import COPIES_IN_ONE_ROUND, SECONDS_FOR_TAKEDOWNS, ForwardedCopies
from shared.threads import in_parallel
from shared.uploads import indexes, responses
from shared.uploads.cleanup import Cleanup
from shared.uploads.record import Upload
from shared.uploads.sections import PendingDecision
from shared.uploads.store import UploadStore

# An instance whose index is not fresh yet can approve a file whose served copy is blocked. So the copies
# are looked for once more, when every instance has seen the block.
SECOND_SEARCH_AFTER = timedelta(seconds=3 * FRESH_SECONDS)


class BlockList:
    def __init__(
        self, block_index: BlockIndex, uploads: UploadStore, cleanup: Cleanup, decoder: Redecoder
    ) -> None:
        self._decoder = decoder
        self._forwarded = ForwardedCopies(uploads, cleanup)
        self._index, self._store = block_index, block_index.entries
        self._uploads = uploads
        self._cleanup = cleanup

    def decision_on(self, sha256: str) -> HashDecision:
        """Return the decision. Ask once the upload's hash row is written, so that a later block finds it."""
        return self._store.get(sha256) or HashDecision(id=sha256)

    def entry_for(self, upload: Upload, copy_sha256: str | None = None) -> HashDecision | None:
        """Return the entry that blocks an upload's original or its served copy, if one does."""
        for sha256 in sorted(upload.hashes | {copy_sha256} if copy_sha256 else upload.hashes):
            if entry := blocking_entry(self._index, self.decision_on(sha256)):
                return entry
        return None

    def first_in_force(self, entry_ids: Iterable[str]) -> HashDecision | None:
        return first_in_force(self._store, entry_ids)

    def page(self, request: PageRequest) -> Page[HashDecision]:
        return self._store.page(BLOCK_LIST, request)

    def add_list(
        self, entry_id: str, moderator: str, note: str | None, kind: HashKind, hashes: list[str]
    ) -> None:
        """Add hashes to the entry of an imported list. They bar new uploads, and take down no earlier one."""

        def open_entry(draft: HashDecision) -> None:
            if draft.upload_id:
                raise Refusal(Code.INVALID_REQUEST, "This id is that of a blocked file, and not of a list.")
            if not draft.blocked_at:
                draft.is_list, draft.blocked_at, draft.moderator, draft.note = (
                    True,
                    self._store.clock.now(),
                    moderator,
                    note,
                )

        self._store.update(self.decision_on(entry_id), open_entry)
        self._index.add(entry_id, kind, hashes)

    def hashes_of(self, entry_id: str, kind: HashKind) -> list[str]:
        entry = self._entry(entry_id)
        # An entry of format 1 is not in the index.
        own = {entry.id} if kind == "sha256" and not entry.is_list else set()
        return sorted(own.union(self._index.hashes_of(entry.id, kind)))

    def unblock(self, sha256: str) -> None:
        """Lift a block. The bytes stay known as rejected, so a new upload of them goes to review."""
        decision = self._entry(sha256)

        def lift(draft: HashDecision) -> None:
            draft.blocked_at, draft.unblocked_at = None, self._store.clock.now()

        self._store.update(decision, lift)

    def apply_pending(self, upload: Upload) -> None:
        """Note an upload's pending decision against its bytes, and enforce it on the copies."""
        pending = upload.pending_decision
        if pending is None:
            return
        # An approval is noted too, since an earlier rejection may be noted after it.
        decision = self._note_against(pending.sha256, pending, upload.id)
        if pending.copy_sha256 not in (None, pending.sha256):
            verdict = "approve" if pending.verdict == "approve" else "reject"
            self._note_against(
                str(pending.copy_sha256), pending.model_copy(update={"verdict": verdict}), upload.id
            )
        if decision.blocked_at:
            if not self.take_down_copies(decision, pending.copy_sha256):
                return
            try:
                self._index.add(decision.id, "pdq", self._decoder.pdq_of(upload))
            except Busy:
                return
        if pending.verdict != "approve" and not self._forwarded.take_down(upload, pending.moderator):
            return

        def note_applied(draft: Upload) -> None:
            if draft.pending_decision and draft.pending_decision.at == pending.at:
                draft.pending_decision = None

        self._uploads.update(upload, note_applied)

    def search_again(self, entry: HashDecision) -> None:
        """Take down what has been approved since the block. The sweep calls this."""

        def note_searched(draft: HashDecision) -> None:
            if draft.search_again_at == entry.search_again_at:
                draft.search_again_at = None

        if entry.blocked_at is None or self.take_down_copies(entry, None):
            self._store.update(entry, note_searched)

    def take_down_copies(self, entry: HashDecision, copy_sha256: str | None) -> bool:
        """Reject every live copy, and return whether that was done in time. A later call goes on.

        Members have only served copies, so those of the entry's file and of its copies are blocked too.
        """
        deadline = self._store.clock.monotonic() + SECONDS_FOR_TAKEDOWNS
        hashes: list[str] = []

        def include(sha256: str | None) -> None:
            if sha256 and sha256 not in hashes:
                hashes.append(sha256)
                self._block_as_copy(sha256, entry)

        for sha256 in (entry.id, copy_sha256, *self._index.hashes_of(entry.id, "sha256")):
            include(sha256)
        for sha256 in hashes:
            while found := index.scan(self._uploads.table, indexes.live_copies(sha256), COPIES_IN_ONE_ROUND):
                if self._store.clock.monotonic() > deadline:
                    return False
                copies = self._uploads.get_many(found)
                for copy in copies:
                    include(copy.original.copy_sha256 if copy.original else None)
                in_parallel(partial(self._take_down, sha256, entry), copies, at_once=8)
        return True

    def _entry(self, entry_id: str) -> HashDecision:
        if entry := self.first_in_force([entry_id]):
            return entry
        raise Refusal(Code.NOT_FOUND, "There is no such entry on the block list.")

    def _note_against(self, sha256: str, pending: PendingDecision, upload_id: str) -> HashDecision:
        return self._store.update(
            self.decision_on(sha256), lambda draft: _note(draft, pending, upload_id, self._store.clock.now())
        ).after

    def _block_as_copy(self, sha256: str, entry: HashDecision) -> None:
        def link(draft: HashDecision) -> None:
            draft.copy_of = sorted({*draft.copy_of, entry.id})

        self._index.add(entry.id, "sha256", [sha256])
        if sha256 != entry.id:
            self._store.update(self.decision_on(sha256), link)

    def _take_down(self, sha256: str, entry: HashDecision, copy: Upload) -> None:
        def block(draft: Upload) -> None:
            if sha256 in draft.hashes:
                review.block(draft, entry.moderator, self._cleanup.retention, self._store.clock.now())

        self._cleanup.withdraw(self._uploads.update(copy, block).after)


def describe(entry: HashDecision, now: datetime) -> responses.BlocklistEntry:
    return responses.BlocklistEntry(
        id=entry.id,
        sha256=entry.id,
        is_list=entry.is_list,
        upload_id=entry.upload_id,
        note=entry.note,
        by=entry.moderator,
        created_at=entry.blocked_at or now,
    )


def _note(decision: HashDecision, pending: PendingDecision, upload_id: str, now: datetime) -> None:
    """Note a decision, which may come late or twice. The latest counts, but only `unblock` lifts a block."""
    if decision.blocked_at:
        return
    if pending.verdict == "block" and not (decision.unblocked_at and decision.unblocked_at > pending.at):
        decision.rejected, decision.clearance, decision.blocked_at = True, None, pending.at
        decision.search_again_at = now + SECOND_SEARCH_AFTER
        decision.upload_id, decision.moderator, decision.note = upload_id, pending.moderator, pending.note
    elif not (decision.decided_at and decision.decided_at > pending.at):
        decision.rejected, decision.decided_at = pending.verdict != "approve", pending.at
        decision.clearance = pending.clearance
