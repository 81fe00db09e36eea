"""Expanding a PUT into uploads, a few at a time. Each step can be repeated or resumed.

Flex adds instances for the length of a queue, but they all share one rate. So the queue holds only a few
seconds of work, and each outcome makes room for more.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from shared.gateways.queues import Queues
from shared.imports.files import Files
from shared.imports.manifest import Entry, Manifest
from shared.imports.record import EXPANSION_GRACE, Batch, Document
from shared.imports.store import DocumentStore
from shared.records.lease import ClaimLost, Lease
from shared.resources import Queue
from shared.threads import in_parallel
from shared.uploads import transitions
from shared.uploads.origin import Origin
from shared.uploads.record import Status, Upload, Visibility
from shared.uploads.sections import Step
from shared.uploads.sharing import Sharing
from shared.uploads.store import UploadStore

# Enough to bridge a link's own time in the pipeline, and the pause before the next round.
SECONDS_OF_WORK_QUEUED = 3
# What one instance takes at once: host.json's `batchSize` and `newBatchThreshold`.
FEWEST_LINKS_QUEUED = 24
# A document may have this many at work however long the queue is, so that none waits for another to end.
LINKS_FOR_EVERY_DOCUMENT = 4
# A round costs two writes of the document, so it waits until it is worth them.
SMALLEST_ROUND = 12
LINKS_AT_ONCE = 4


@dataclass(frozen=True)
class Expander:
    documents: DocumentStore
    files: Files
    uploads: UploadStore
    sharing: Sharing
    queues: Queues
    rate: float

    def expand(self, document: Document) -> bool:
        """Give the next links their uploads, and return False if there is no room for any.

        Raise `ClaimLost` if a later PUT or another worker has the work.
        """
        batch, manifest = (
            _unclaimed_batch(document, self.documents.clock.now()),
            self.documents.manifest(document),
        )
        to_expand = manifest.in_order_of_release
        waiting = to_expand[batch.released :]
        upload_ids = waiting[: self._room(document, len(waiting))]
        must_reshare = batch.reshare and not batch.reshared
        if waiting and not (upload_ids or must_reshare):
            return False

        def note_round(draft: Document) -> None:
            draft.claim = None
            if draft.batch:
                draft.batch.released += len(upload_ids)
                draft.batch.reshared, draft.batch.check_at = (
                    True,
                    self.documents.clock.now() + EXPANSION_GRACE,
                )
                if upload_ids == waiting:
                    draft.batch.expanded, draft.batch.reshare, draft.batch.check_at = (
                        True,
                        False,
                        self.documents.clock.now(),
                    )

        lease = self._claim(document, batch)
        try:
            with lease.kept_alive():
                if must_reshare:
                    # A scan can miss a file whose status changes meanwhile, so the manifest is asked too.
                    older = manifest.entries.keys() - set(to_expand)
                    self._reshare(document, older.union(self.files.states(document)))
                in_parallel(partial(self._expand_link, document, manifest), upload_ids, at_once=LINKS_AT_ONCE)
            lease.write(note_round)
        except ClaimLost:
            self._follow_later_sharing(document, upload_ids)
            raise
        return True

    def _room(self, document: Document, waiting: int) -> int:
        if not waiting:
            return 0
        most_queued = max(FEWEST_LINKS_QUEUED, round(self.rate * SECONDS_OF_WORK_QUEUED))
        room = most_queued - self.queues.length(Queue.IMPORTS)
        if room >= min(waiting, SMALLEST_ROUND):
            return room
        return LINKS_FOR_EVERY_DOCUMENT - len(self.files.pending(document, LINKS_FOR_EVERY_DOCUMENT))

    def _claim(self, document: Document, batch: Batch) -> Lease[Document]:
        lease = Lease(self.documents, document)

        def claim(draft: Document) -> None:
            if (
                draft.version != document.version
                or _unclaimed_batch(draft, self.documents.clock.now()).released != batch.released
            ):
                raise ClaimLost
            draft.claim_for(lease.token, self.documents.clock.now())

        lease.acquire(claim)
        return lease

    def _expand_link(self, document: Document, manifest: Manifest, upload_id: str) -> None:
        entry = manifest.entries[upload_id]
        upload = self.uploads.get(upload_id) if entry.retry_after_wake else None
        if upload is None:
            created = self.uploads.insert(_new_upload(document, upload_id, entry, self.documents.clock.now()))
            if created.written:
                return
            upload = created.after

        def import_again(draft: Upload) -> None:
            if draft.work.wake == entry.retry_after_wake:
                transitions.import_again(draft, self.documents.clock.now())

        upload = self.uploads.update(upload, import_again).after
        if document.batch and document.batch.reshare:
            self._share(document, upload)

    def _follow_later_sharing(self, document: Document, upload_ids: list[str]) -> None:
        """A later PUT may have changed the sharing while these uploads were being made, and missed them."""
        latest = self.documents.get(document.id)
        if latest and latest.series == document.series and latest.options.sharing != document.options.sharing:
            self._reshare(latest, upload_ids)

    def _reshare(self, document: Document, upload_ids: Iterable[str]) -> None:
        def share(upload_id: str) -> None:
            if upload := self.uploads.get(upload_id):
                self._share(document, upload)

        in_parallel(share, upload_ids, at_once=LINKS_AT_ONCE)

    def _share(self, document: Document, upload: Upload) -> None:
        def take_over(draft: Upload) -> None:
            if draft.origin:
                draft.origin.document_version = max(draft.origin.document_version, document.version)

        def choose(latest: Upload) -> tuple[str | None, Visibility]:
            # A slow worker must not widen again what a later PUT has narrowed.
            if latest.origin and latest.origin.document_version == document.version:
                return document.options.sharing
            return latest.space, latest.visibility

        if upload.status is not Status.DELETED:
            self.sharing.change(self.uploads.update(upload, take_over).after, choose)


def _unclaimed_batch(document: Document, now: datetime) -> Batch:
    if document.batch is None or document.batch.expanded or document.is_claimed(now):
        raise ClaimLost
    return document.batch


def _new_upload(document: Document, upload_id: str, entry: Entry, now: datetime) -> Upload:
    upload = Upload(
        id=upload_id,
        version=1,
        owner=document.owner,
        space=document.options.space,
        visibility=document.options.visibility,
        name=entry.name,
        created_at=now,
        updated_at=now,
        step=Step(action="created", actor=document.owner),
        origin=Origin(
            document_id=document.id,
            document_key=document.key,
            series=str(document.series),
            document_version=document.version,
        ),
    )
    transitions.open_work(upload, now)
    return upload
