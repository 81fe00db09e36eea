"""The block list: adding files and lists of hashes, taking down what is blocked, and lifting a block."""

import heapq
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import partial
from itertools import groupby, islice

from pydantic import BaseModel

from shared.checks.block_index import HashKind
from shared.checks.hash_records import BLOCK_LIST, HashRecord
from shared.errors import Code, FaultCode, Refusal
from shared.jobs.record import Job
from shared.jobs.stages import KEYS_IN_ONE_ROUND, NotYet, Selection, Stage, wait_until
from shared.records import index
from shared.records.index import Page, PageRequest
from shared.review.rescans import Rescans
from shared.uploads import indexes, responses, transitions
from shared.uploads.record import Upload
from shared.uploads.restrictions import BlockedHashes, BlockedKind
from shared.uploads.rulings import Ruling
from shared.uploads.sections import Step
from shared.verdicts.applying import Verdicts

# A served copy's hash is listed only by the write of its verdict, so a first search can miss a file that was
# being approved at that moment.
SECOND_SEARCH_AFTER = timedelta(seconds=20)
SECONDS_BETWEEN_LOOKS = 2


class Block(BaseModel):
    """A moderator's block of one file."""

    sha256: str
    upload_id: str | None
    moderator: str | None
    note: str | None
    at: datetime


class BlockList:
    def __init__(self, verdicts: Verdicts, rescans: Rescans) -> None:
        self._verdicts, self._uploads, self._rescans = verdicts, verdicts.store, rescans
        self._index, self._entries = verdicts.lookup.block_index, verdicts.lookup.block_index.entries

    def in_force(self, entry_id: str) -> HashRecord | None:
        entry = self._entries.get(entry_id)
        return entry if entry and entry.blocked_at else None

    def page(self, request: PageRequest) -> Page[HashRecord]:
        return self._entries.page(BLOCK_LIST, request)

    def hashes_of(self, entry_id: str, kind: HashKind) -> list[str]:
        return sorted(self._index.hashes_of(self._existing(entry_id), kind))

    def add_list(
        self, entry_id: str, moderator: str, note: str | None, kind: HashKind, hashes: list[str]
    ) -> None:
        """Add hashes to the entry of an imported list. They bar new files, and a job finds stored ones."""

        def open_entry(draft: HashRecord, now: datetime) -> None:
            if draft.upload_id:
                raise Refusal(Code.INVALID_REQUEST, "This id is that of a blocked file, and not of a list.")
            if not draft.blocked_at:
                draft.is_list, draft.blocked_at, draft.moderator, draft.note = True, now, moderator, note

        self._add(self._entries.update(HashRecord(id=entry_id), open_entry).after, kind, hashes)
        self._rescans.apply_block_list()

    def add_file(self, block: Block, hashes: Iterable[str] = ()) -> None:
        """List a file's hashes and those of its pictures, unless the block was lifted meanwhile."""

        def open_entry(draft: HashRecord, _: datetime) -> None:
            if not (draft.blocked_at or (draft.unblocked_at and draft.unblocked_at > block.at)):
                draft.blocked_at, draft.upload_id, draft.is_list = block.at, block.upload_id, False
                draft.moderator, draft.note = block.moderator, block.note

        entry = self._entries.update(HashRecord(id=block.sha256), open_entry).after
        if entry.blocked_at:
            upload = self._uploads.get(block.upload_id or "")
            self._add(entry, "sha256", [entry.id, *hashes, *(upload.hashes if upload else ())])
            if upload and (extracts := self._verdicts.lookup.extracts.read(upload)):
                self._index.add_pictures(entry, extracts.pictures)
                _log(entry, "pdq", self._index.hashes_of(entry, "pdq"))
                _log(entry, "centre", self._index.hashes_of(entry, "centre"))

    def apply_to_stored_files(self) -> None:
        if self.page(PageRequest(1)).items:
            self._rescans.apply_block_list()

    def unblock(self, entry_id: str) -> None:
        """Lift a block. A file's bytes stay known as rejected, so a new upload of them goes to review."""

        def lift(draft: HashRecord, now: datetime) -> None:
            draft.blocked_at, draft.unblocked_at, draft.edition = None, now, draft.edition + 1

        restriction_of(self._entries.update(self._existing(entry_id), lift).after).log()

    def takedown_stages(self, block: Block, job: Job) -> list[Stage]:
        search = Selection(partial(self._copies_after, block.sha256), partial(self._take_down, block))

        def add_once_decoded() -> None:
            upload = self._uploads.get(block.upload_id or "")
            if upload and upload.awaits_worker and not upload.evidence.is_extracted:
                raise NotYet(SECONDS_BETWEEN_LOOKS)
            self.add_file(block)
            self._rescans.apply_block_list()

        wait = partial(wait_until, job.created_at + SECOND_SEARCH_AFTER, self._uploads.clock)
        return [search, add_once_decoded, wait, search]

    def _add(self, entry: HashRecord, kind: HashKind, hashes: list[str]) -> None:
        self._index.add(entry, kind, hashes)
        _log(entry, kind, hashes)

    def _existing(self, entry_id: str) -> HashRecord:
        if entry := self.in_force(entry_id):
            return entry
        raise Refusal(Code.NOT_FOUND, "There is no such entry on the block list.")

    def _copies_after(self, entry_id: str, after: str) -> list[str]:
        entry = self.in_force(entry_id)
        found = [
            index.scan(self._uploads.table, indexes.live_copies(sha256), KEYS_IN_ONE_ROUND, after=after)
            for sha256 in (self._index.hashes_of(entry, "sha256") if entry else ())
        ]
        return [upload_id for upload_id, _ in islice(groupby(heapq.merge(*found)), KEYS_IN_ONE_ROUND)]

    def _take_down(self, block: Block, upload_id: str) -> bool:
        upload, entry = self._uploads.get(upload_id), self.in_force(block.sha256)
        if not (upload and entry):
            return False
        # Members have only served copies, and another release may have made another one of these bytes.
        if upload.served and upload.served.sha256:
            self._add(entry, "sha256", [upload.served.sha256])

        def take_down(draft: Upload, now: datetime) -> None:
            if draft.is_being_forwarded:
                transitions.fail(draft, FaultCode.SOURCE_WITHDRAWN, transitions.SOURCE_WITHDRAWN, now)
            elif draft.is_rejected_by_site and draft.rulings.is_final:
                # A restore that has read the list already must read it again, and any write sees to that.
                if draft.claim:
                    draft.claim_for(draft.claim.token, now)
            elif draft.may_be_served:
                transitions.rule(draft, Ruling(approves=False, at=now, by="blocklist", reason="blocklist"))
                self._verdicts.apply(draft, Step(action="blocked_copy", actor=block.moderator), now)

        return self._verdicts.write(upload, take_down).version != upload.version


def restriction_of(entry: HashRecord) -> BlockedHashes:
    """Return what a restore must know of an entry, with none of its hashes."""
    fields = entry.model_dump(include={"id", "edition", "blocked_at", "upload_id", "is_list"})
    return BlockedHashes(**fields, hashes=None, kind="sha256")


def _log(entry: HashRecord, kind: BlockedKind, hashes: Iterable[str]) -> None:
    for line in restriction_of(entry).with_hashes(kind, hashes):
        line.log()


def describe(entry: HashRecord, now: datetime) -> responses.BlocklistEntry:
    return responses.BlocklistEntry(
        id=entry.id,
        sha256=entry.id,
        is_list=entry.is_list,
        upload_id=entry.upload_id,
        note=entry.note,
        by=entry.moderator,
        created_at=entry.blocked_at or now,
    )
