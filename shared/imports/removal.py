"""Deleting a document with its files, and erasing an owner's or a space's documents."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from pydantic import BaseModel

from shared.errors import Refusal
from shared.events.outbox import Destinations
from shared.imports.record import REPLACED_BLOB_STAYS, Document, documents_in, documents_of
from shared.imports.sent_files import SentFiles
from shared.imports.store import DocumentStore
from shared.jobs.record import Job, JobKind
from shared.jobs.runner import Jobs
from shared.jobs.stages import Selection, Stage
from shared.records import keys
from shared.uploads.cleanup import Cleanup
from shared.uploads.origin import files_in
from shared.uploads.record import Upload
from shared.uploads.states import Status
from shared.uploads.store import UploadStore

# What is left after this, of a very large document, the queue deletes.
SECONDS_IN_A_REQUEST = 45


class Subject(BaseModel):
    series: str


@dataclass(frozen=True)
class Removal:
    documents: DocumentStore
    uploads: UploadStore
    cleanup: Cleanup
    sent_files: SentFiles
    jobs: Jobs
    destinations: Destinations

    def delete(self, document: Document) -> bool:
        """Delete a document, and return whether it was still there. A job deletes its files."""
        job_id = keys.new_id_beside(document.id)

        def delete(draft: Document, now: datetime) -> None:
            if draft.series:
                draft.companions.append(
                    Job.new(job_id, JobKind.DOCUMENT_REMOVAL, Subject(series=draft.series), now)
                )
                draft.delete(self.destinations, now)

        change = self.documents.update(document, delete)
        # A revision that is due later than this belongs to a PUT that is under way.
        horizon = self.documents.clock.now() + REPLACED_BLOB_STAYS
        self._remove_blobs(
            change.after, [each for each, due in change.after.loose_revisions.items() if due <= horizon]
        )
        self.jobs.run_now(job_id, SECONDS_IN_A_REQUEST)
        return change.written

    def stages(self, job: Job) -> list[Stage]:
        prefix, partition = files_in(Subject.model_validate(job.subject).series), keys.partition_of(job.id)
        return [Selection.of(self.uploads, prefix, self._delete_file, [partition], until_unchanged=True)]

    def delete_orphan(self, upload: Upload, *, owner_is_erased: bool) -> None:
        """Delete an upload that a slow expansion made after its document had gone."""
        upload = self.cleanup.delete(upload)
        if owner_is_erased:
            self.cleanup.erase(upload)

    def note_erasure_of(self, upload: Upload) -> None:
        """Have a file's document remember its last version, which the erased record soon takes away."""
        origin = upload.origin

        def remember(draft: Document, _: datetime) -> None:
            draft.erased_file_version = max(draft.erased_file_version, upload.version)

        if (
            origin
            and (document := self.documents.get(origin.document_id))
            and document.series == origin.series
        ):
            with suppress(Refusal):  # It has just been erased too.
                self.documents.update(document, remember)

    def erasing_those_of(self, owner_digest: str) -> Selection:
        """Return the stage that erases an owner's documents, but not their files."""
        partitions = [keys.partition_of(owner_digest)]
        return Selection.of(
            self.documents, documents_of(owner_digest), self._erase, partitions, until_unchanged=True
        )

    def deleting_those_in(self, space_digest: str) -> Selection:
        """Return the stage that deletes a space's documents, with their files."""
        return Selection.of(self.documents, documents_in(space_digest), self.delete, until_unchanged=True)

    def _delete_file(self, upload: Upload) -> bool:
        return upload.status is not Status.DELETED and bool(self.cleanup.delete(upload))

    def _erase(self, document: Document) -> bool:
        document = self.documents.update(
            document, Document.delete, Destinations(push=False, webhook=False)
        ).after
        self._remove_blobs(document, document.loose_revisions)
        self.documents.remove(document)
        return True

    def _remove_blobs(self, document: Document, revisions: Iterable[str]) -> None:
        self.documents.remove_blobs(document, revisions)
        if document.sent_files_kept_until:
            self.sent_files.remove(document.id)
