"""What a list of removals means for each upload in a catalog: it is left out, narrowed or held.

A restore does not know the app's settings, so it gives no verdict. Where one is called for, it leaves the
upload to a worker, which makes no paid call for a file that has been checked.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import datetime, timedelta

from airlock_cli.backup import layout
from airlock_cli.backup.account import TableRow
from airlock_cli.backup.catalog import Catalog
from airlock_cli.backup.catalog_table import CatalogTable
from airlock_cli.backup.removal_list import RemovalList
from shared.imports.record import Document
from shared.migration import moving
from shared.migration.rows import record_in
from shared.records import keys
from shared.records.record import FORMAT
from shared.records.store import writes_of
from shared.uploads import paths, transitions
from shared.uploads.account import Account
from shared.uploads.evidence import Finding
from shared.uploads.history import History
from shared.uploads.listings import note_listings
from shared.uploads.preservation import all_originals
from shared.uploads.record import Upload
from shared.uploads.restrictions import (
    CopiesTakedown,
    DocumentSharing,
    FilesTakedown,
    UploadState,
    Withdrawal,
    digest_of,
    withdrawal_of,
)
from shared.uploads.sections import Preserved, Reports, Step
from shared.uploads.states import Place, Status, Visibility

# The finding that holds a file in place of the reports or the words that the backup lacks.
CHECK, SEVERITY = "restore", 2
_WITHHELD = (Status.REVIEW, Status.REJECTED)


class UploadAmendments:
    def __init__(
        self,
        table: CatalogTable,
        catalog: Catalog,
        listed: RemovalList,
        erased: Collection[tuple[str, str]],
        documents: Mapping[str, DocumentSharing],
        blocked: set[str],
    ) -> None:
        self._table, self._catalog, self._ids, self._erased = table, catalog, listed.ids, erased
        self._documents, self._blocked = documents, blocked
        self._states = listed.latest(UploadState, lambda each: (each.version, each.withdrawal.rank))
        self._copies = listed.latest(CopiesTakedown, lambda each: each.at)
        takedowns = listed.latest(FilesTakedown, lambda each: (each.is_undone, each.at)).values()
        self._takedowns = [each for each in takedowns if not each.is_undone]
        self._owners_taken_down = {each.owner for each in self._takedowns}
        self._held_owners = {each.id for each in layout.every(catalog, Account) if each.hold}
        # Copies are matched with their sources as the backup has them, and those may be left out first.
        self._sources = {
            each.id: (keys.digest(each.owner), self._place_of(each))
            for each in (layout.every(catalog, Upload) if self._takedowns else ())
            if each.was_forwarded and keys.digest(each.owner) in self._owners_taken_down
        }

    def apply(self, now: datetime) -> Counter[str]:
        made = Counter[str]()
        for partition in keys.PARTITIONS:
            for key in [row.key for row in self._catalog.rows(Upload.row_key(partition))]:
                if row := self._catalog.row(key):
                    made.update(self._amend(row, now))
        return made

    def _amend(self, row: TableRow, now: datetime) -> list[str]:
        """Change one upload, and return the kinds of change."""
        upload = record_in(row, Upload)
        state, place = self._state_of(upload), self._place_of(upload)
        is_erased = ("owner", digest_of(upload.owner)) in self._erased or (
            ("space", digest_of(place.space)) in self._erased
        )
        has_document = upload.origin and self._catalog.row(Document.row_key(upload.origin.document_id))
        withdrawal = self._withdrawal_of(upload, place)
        if upload.id in self._ids or is_erased or withdrawal.removes(upload):
            return ["left out", *self._leave_out(row, upload, now, is_linked=bool(has_document))]
        if upload.origin and not has_document:
            return self._leave_out(row, upload, now, is_linked=False)
        if upload.status is Status.DELETED:
            return []

        is_withheld = upload.status in _WITHHELD
        is_held_already = is_withheld and withdrawal_of(upload).rank >= Withdrawal.HELD.rank
        must_hold = withdrawal is Withdrawal.HELD and not is_held_already
        must_keep_back = withdrawal is Withdrawal.KEPT_BACK and not (is_withheld and place == upload.place)
        is_blocked = not (self._blocked.isdisjoint(upload.hashes) or upload.is_rejected_by_site)
        is_current = row.values["format"] >= FORMAT
        is_held = must_hold and is_current and _can_be_held(upload)
        if must_keep_back or (must_hold and not is_held) or (is_blocked and not is_current):
            place = Place(place.space, Visibility.PRIVATE)
        is_moved = place != upload.place
        if not is_current:
            self._catalog.add_rows([replace(row, values=moving.narrowed(row, place))] if is_moved else [])
            return ["narrowed"] * is_moved

        before = upload.model_copy(deep=True)
        if upload.origin and (document := self._document_to_follow(upload)):
            upload.origin.sharing_number = document.sharing_number
        if is_held:
            reason = (state.reason if state else None) or "held_for_review"
            finding = Finding(check=CHECK, category=reason, severity=SEVERITY, action="review")
            upload.evidence.findings.append(finding)
        if is_moved:
            transitions.share(upload, place)
        had_space_a_say = upload.verdict and upload.verdict.status is not upload.verdict.site_status
        can_be_judged = upload.original and upload.verdict and upload.status is not Status.FAILED
        if can_be_judged and (is_held or is_blocked or (is_moved and had_space_a_say)):
            transitions.conclude(upload, None, Step(action="restored"), timedelta(), now)
        elif is_moved:
            transitions.move(upload, upload.status, Step(action="restored"), now)
        if upload != before:
            self._save(upload, now, is_new_version=upload.version != before.version)
        return ["narrowed"] * is_moved + ["held"] * is_held

    def _state_of(self, upload: Upload) -> UploadState | None:
        state = self._states.get(upload.id)
        return state if state and state.version >= upload.version else None

    def _document_to_follow(self, upload: Upload) -> Document | None:
        """Return a listed file's document if a change of sharing was under way, which could widen it."""
        if not (upload.origin and self._state_of(upload)):
            return None
        document = layout.find(self._catalog, Document, upload.origin.document_id)
        return document if document and document.sharing_number > upload.origin.sharing_number else None

    def _place_of(self, upload: Upload) -> Place:
        place, state = upload.place, self._state_of(upload)
        if document := self._document_to_follow(upload):
            place = sharing_of(document).narrow(place)
        if upload.origin and (line := self._documents.get(upload.origin.document_id)):
            place = line.narrow(place)
        return state.narrow(place) if state else place

    def _withdrawal_of(self, upload: Upload, place: Place) -> Withdrawal:
        """Return how far the list takes an upload from view. A takedown may not have reached it in time."""
        state = self._state_of(upload)

        def is_missed_by(takedown: CopiesTakedown | FilesTakedown) -> bool:
            return upload.created_at <= takedown.at and not (state and state.at >= takedown.at)

        found = [state.withdrawal if state else Withdrawal.NONE]
        if any(is_missed_by(self._copies[each]) for each in upload.ancestors if each in self._copies):
            found.append(Withdrawal.REJECTED)
        files = [(keys.digest(upload.owner), place), *filter(None, map(self._sources.get, upload.ancestors))]
        for owner, source in (each for each in files if each[0] in self._owners_taken_down):
            for takedown in filter(is_missed_by, self._takedowns):
                is_reached = not takedown.is_for_space or _covers(takedown, place)
                if takedown.owner == owner and _covers(takedown, source) and is_reached:
                    found.append(Withdrawal.HELD)
        return max(found, key=lambda each: each.rank)

    def _leave_out(self, row: TableRow, upload: Upload, now: datetime, *, is_linked: bool) -> list[str]:
        """Remove an upload. Under a legal hold it is hidden instead, with its original and its history.

        A file that a document links to stays as a deleted one, so that it is not fetched again. A row of an
        older format does not, because the backup may be going back to the release that wrote it.
        """
        is_held, version = keys.digest(upload.owner) in self._held_owners, upload.version
        if not is_held:
            layout.remove(self._catalog, Upload, upload.id)
            if not is_linked or row.values["format"] < FORMAT:
                return []
            upload.reports = Reports()
        upload.preserved = (all_originals(upload) or self._seal(upload)) if is_held else []
        transitions.drop_original(upload)
        transitions.delete(upload, timedelta(), None, now)
        upload.awaits_erasure |= not is_linked
        self._save(upload, now, is_new_version=is_held and upload.version != version)
        return ["preserved"] * is_held

    def _seal(self, upload: Upload) -> list[Preserved]:
        """Keep as an original the bytes that were still waiting in `incoming`."""
        if not (blob := self._catalog.blob(paths.incoming(upload.id))):
            return []
        generation = keys.digest(blob.sha256)
        self._catalog.add_blob(replace(blob, path=paths.original(upload.id, generation)), blob.sha256)
        return [Preserved(generation=generation, name=upload.name, size=blob.size, sha256=blob.sha256)]

    def _save(self, upload: Upload, now: datetime, *, is_new_version: bool) -> None:
        note_listings(upload, now)
        history = [History.append(upload)] if is_new_version else []
        self._table.commit(keys.partition_of(upload.id), [*writes_of(upload), *history])


def sharing_of(document: Document) -> DocumentSharing:
    space, visibility = document.options.place
    return DocumentSharing(
        id=document.id, version=document.sharing_number, space=digest_of(space), visibility=visibility
    )


def _can_be_held(upload: Upload) -> bool:
    """Return whether a new finding would last, and would not count as one that a moderator has seen."""
    evidence = upload.evidence
    is_settled = any(each.is_provisional for each in upload.rulings.approvals)
    is_repeat = any(each.check == CHECK for each in evidence.findings)
    return upload.original is not None and evidence.is_checked and not (is_settled or is_repeat)


def _covers(takedown: FilesTakedown, place: Place) -> bool:
    is_out_of_reach = takedown.is_for_space and place.visibility is not Visibility.SPACE
    return takedown.space in (None, digest_of(place.posted_in)) and not is_out_of_reach
