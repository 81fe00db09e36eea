"""Deleting a document with its files, and erasing an owner's documents."""

from collections.abc import Iterable
from dataclasses import dataclass

from shared.events.outbox import Destinations
from shared.imports.files import Files
from shared.imports.record import REPLACED_BLOB_STAYS, Document, documents_in, documents_of
from shared.imports.sent_files import SentFiles
from shared.imports.store import DocumentStore
from shared.records import keys
from shared.records.index import PageRequest
from shared.threads import in_parallel
from shared.uploads import transitions
from shared.uploads.cleanup import Cleanup
from shared.uploads.record import Status, Upload
from shared.uploads.store import UploadStore

# What is left after this, of a very large document, the sweep deletes.
SECONDS_IN_A_REQUEST = 45
SECONDS_IN_A_SWEEP = 20
FILES_AT_ONCE = 8
DOCUMENTS_IN_ONE_ROUND = 48


@dataclass(frozen=True)
class Removal:
    documents: DocumentStore
    files: Files
    uploads: UploadStore
    cleanup: Cleanup
    sent_files: SentFiles
    destinations: Destinations

    def delete(self, document: Document) -> None:
        document = self.documents.update(
            document, lambda draft: draft.delete(self.destinations, self.documents.clock.now())
        ).after
        # A revision that is due later than this belongs to a PUT that is under way.
        horizon = self.documents.clock.now() + REPLACED_BLOB_STAYS
        replaced = [revision for revision, due in document.loose_revisions.items() if due <= horizon]
        self._remove_blobs(document, replaced)
        self.delete_files(document, SECONDS_IN_A_REQUEST)

    def delete_files(self, document: Document, seconds: float = SECONDS_IN_A_SWEEP) -> None:
        """Delete the files of dropped series for this long. The sweep goes on with the rest."""
        deadline = self.documents.clock.monotonic() + seconds

        def delete_in_time(upload_id: str) -> bool:
            in_time = self.documents.clock.monotonic() < deadline
            if in_time and (upload := self.uploads.get(upload_id)):
                self.cleanup.delete(upload)
            return in_time

        def is_emptied(series: str) -> bool:
            states = self.files.states(document, series)
            left = [upload_id for upload_id, state in states.items() if state.status is not Status.DELETED]
            # A file whose status changes during the read can be missed, so only an empty read is proof.
            return not left or (
                all(in_parallel(delete_in_time, left, at_once=FILES_AT_ONCE)) and is_emptied(series)
            )

        emptied = list(filter(is_emptied, document.dropped_series))
        self.documents.update(
            document, lambda draft: [draft.dropped_series.pop(each, None) for each in emptied]
        )

    def delete_orphan(self, upload: Upload, *, owner_is_erased: bool) -> None:
        """Delete an upload that a slow expansion made after its document had gone."""
        upload = self.cleanup.delete(upload)
        if owner_is_erased:
            self.uploads.history.erase(upload.id)
            self.uploads.update(upload, transitions.erase)

    def erase_some(self, owner_digest: str) -> bool:
        """Erase some of an owner's documents, but not their files. Return False once none is left."""
        page = self.documents.page(
            documents_of(owner_digest), PageRequest(DOCUMENTS_IN_ONE_ROUND), [keys.partition_of(owner_digest)]
        )
        in_parallel(self._erase, page.items, at_once=FILES_AT_ONCE)
        return bool(page.items)

    def delete_some_in(self, space_digest: str) -> bool:
        """Delete some of a space's documents, with their files. Return False once none is left."""
        page = self.documents.page(documents_in(space_digest), PageRequest(FILES_AT_ONCE))
        in_parallel(self.delete, page.items)
        return bool(page.items)

    def _erase(self, document: Document) -> None:
        nobody = Destinations(push=False, webhook=False)
        document = self.documents.update(
            document, lambda draft: draft.delete(nobody, self.documents.clock.now())
        ).after
        self._remove_blobs(document, document.loose_revisions)
        self.documents.remove(document)

    def _remove_blobs(self, document: Document, revisions: Iterable[str]) -> None:
        self.documents.remove_blobs(document, revisions)
        if document.sent_files_kept_until:
            self.sent_files.remove(document.id)
