"""Applies a list of removals to a catalog, before that is restored. It only ever restricts.

The same list and the same time give the same rows, so a restore that was interrupted can go on.
"""

from collections import Counter, defaultdict
from datetime import datetime
from functools import partial

from airlock_cli.backup import layout
from airlock_cli.backup.amending_uploads import UploadAmendments
from airlock_cli.backup.catalog import Catalog
from airlock_cli.backup.catalog_table import CatalogTable, StoppedClock
from airlock_cli.backup.removal_list import RemovalList
from shared.checks.block_index import BlockIndex
from shared.checks.hash_records import HashRecord
from shared.imports.record import Document
from shared.policy.spaces import SpacePolicy
from shared.records import keys
from shared.records.store import R, Store, writes_of
from shared.review.rescans import block_rescan
from shared.review.takedown_record import OwnerTakedown
from shared.uploads.account import Account, Hold, Suspension
from shared.uploads.record import Upload
from shared.uploads.restrictions import (
    AccountState,
    BlockedHashes,
    BlockedKind,
    DocumentSharing,
    Erasure,
    Precedent,
    digest_of,
)
from shared.uploads.rulings import Ruling
from shared.verdicts.precedents import Precedents, SpaceRuling

# The list does not say who acted, nor what they wrote.
ACTOR, NOTE = "restore", "Made after the backup, and carried over by a restore."


def amend(catalog: Catalog, listed: RemovalList, now: datetime) -> Counter[str]:
    """Change the catalog, and return how often each kind of change was made."""
    return _Amendments(catalog, listed, now).apply()


class _Amendments:
    def __init__(self, catalog: Catalog, listed: RemovalList, now: datetime) -> None:
        self._catalog, self._listed, self._clock = catalog, listed, StoppedClock(now)
        self._table, self._made = CatalogTable(catalog, self._clock), Counter[str]()
        # An earlier erasure is in the backup, done or under way, and its user may have begun again since.
        self._erased = {(each.of, each.id) for each in listed.every(Erasure) if each.at >= catalog.began_at}

    def apply(self) -> Counter[str]:
        self._restrict_accounts()
        self._note_rejected_bytes()
        blocked = self._block()
        sharing = self._narrow_documents()
        self._leave_out_records()
        uploads = UploadAmendments(self._table, self._catalog, self._listed, self._erased, sharing, blocked)
        self._made += uploads.apply(self._clock.now())
        layout.remove_unused_blobs(self._catalog)
        return self._made

    def _store(self, record_type: type[R]) -> Store[R]:
        return Store(self._table, record_type, self._clock)

    def _restrict_accounts(self) -> None:
        store, states = self._store(Account), self._listed.latest(AccountState, lambda each: each.at)

        def account_of(digest: str) -> Account:
            return store.get(digest) or Account(id=digest, updated_at=self._clock.now())

        for erasure in self._listed.every(Erasure):
            if erasure.of == "owner":
                store.update(account_of(erasure.id), self._bar, erasure)
        # The events of a suspension need the user's id, which only their files can tell.
        suspended = {each.id for each in states.values() if each.suspended_at}
        uploads = layout.every(self._catalog, Upload) if suspended else ()
        owners = {digest: each.owner for each in uploads if (digest := keys.digest(each.owner)) in suspended}
        for state in states.values():
            if state.held_at or state.suspended_at:
                store.update(account_of(state.id), self._restrict, state, owners.get(state.id, ""))

    def _bar(self, draft: Account, erasure: Erasure, _: datetime) -> None:
        draft.erased_at = max(erasure.at, draft.erased_at or erasure.at)
        if erasure.at >= self._catalog.began_at:
            draft.owner, draft.suspension, draft.outbox = "", None, {}

    def _restrict(self, draft: Account, state: AccountState, owner: str, _: datetime) -> None:
        if state.held_at and not draft.hold:
            draft.hold = Hold(note=NOTE, by=ACTOR, at=state.held_at)
            self._made["hold"] += 1
        earliest = draft.suspension.at if draft.suspension else draft.erased_at
        if state.suspended_at and not (earliest and earliest >= state.suspended_at):
            reason = state.reason or "other"
            draft.suspension = Suspension(reason=reason, until=state.until, by=ACTOR, at=state.suspended_at)
            draft.owner, draft.version = draft.owner or owner, max(draft.version, state.version)
            self._made["suspension"] += 1

    def _note_rejected_bytes(self) -> None:
        precedents = Precedents(self._store(HashRecord))
        rulings = self._listed.latest(Precedent, lambda each: each.at, lambda each: (each.id, each.space))
        for each in rulings.values():
            if not each.approves:
                ruling = Ruling(approves=False, scope="space" if each.space else "site", at=each.at)
                ruling.id = keys.digest(str(each))[: len(ruling.id)]
                precedents.note(ruling, each.id, each.space)

    def _block(self) -> set[str]:
        """Add the blocks that still stand, and return their SHA-256 hashes."""
        index = BlockIndex(self._table, self._clock)
        latest = self._listed.latest(BlockedHashes, lambda each: (each.edition, bool(each.blocked_at)))
        hashes: dict[str, dict[BlockedKind, set[str]]] = defaultdict(lambda: defaultdict(set))
        for line in self._listed.every(BlockedHashes):
            if line.hashes and line.edition == latest[line.id].edition:
                hashes[line.id][line.kind].update(line.hashes.split("."))
        blocked: set[str] = set()
        for line in sorted(latest.values(), key=lambda each: each.id):
            entry = index.entries.get(line.id) or HashRecord(id=line.id)
            if line.blocked_at and line.edition >= entry.edition:
                entry = index.entries.update(entry, _open_entry, line).after
                for kind, added in sorted(hashes[line.id].items()):
                    index.add(entry, kind, added)
                blocked |= {line.id, *hashes[line.id]["sha256"]}
                self._made["block"] += 1
        if blocked:
            # The app then looks for edited copies, and for files that have a blocked member.
            job = block_rescan(self._clock.now())
            self._table.commit(keys.partition_of(job.id), writes_of(job))
        return blocked

    def _narrow_documents(self) -> dict[str, DocumentSharing]:
        """Narrow each document's own sharing, and return the lines that its files must follow."""
        store, newer = self._store(Document), {}

        def narrow(line: DocumentSharing, draft: Document, _: datetime) -> None:
            draft.options.space, draft.options.visibility = line.narrow(draft.options.place)

        for line in self._listed.latest(DocumentSharing, lambda each: each.version).values():
            if (document := store.get(line.id)) and line.version > document.sharing_number:
                store.update(document, partial(narrow, line))
                newer[line.id] = line
        return newer

    def _leave_out_records(self) -> None:
        """Take out what is listed or erased, other than uploads."""
        catalog, ids, erased = self._catalog, self._listed.ids, self._erased
        gone = [each.row_key(one) for each in (Document, SpacePolicy, SpaceRuling) for one in ids]
        for document in layout.every(catalog, Document) if erased else ():
            if self._is_erased(document.owner, document.options.space):
                gone.append(Document.row_key(document.id))
        for key in filter(catalog.row, gone):
            catalog.remove_rows(key)
            self._made["left out"] += 1
        for takedown in list(layout.every(catalog, OwnerTakedown)):
            if self._is_erased(takedown.owner, takedown.space):
                catalog.remove_rows(OwnerTakedown.row_key(takedown.id))
        for space in (digest for of, digest in erased if of == "space"):
            catalog.remove_rows(SpacePolicy.row_key(space))
            catalog.remove_rows(SpaceRuling.row_key(space))

    def _is_erased(self, owner: str, space: str | None) -> bool:
        return not self._erased.isdisjoint({("owner", digest_of(owner)), ("space", digest_of(space))})


def _open_entry(draft: HashRecord, line: BlockedHashes, _: datetime) -> None:
    if not draft.blocked_at:
        draft.blocked_at, draft.upload_id, draft.is_list = line.blocked_at, line.upload_id, line.is_list
        draft.moderator, draft.note = ACTOR, NOTE
