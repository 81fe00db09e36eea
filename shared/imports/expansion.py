"""Expanding a PUT into uploads, a few at a time. Each step can be repeated or resumed.

Flex adds instances for the length of a queue, but they all share one rate. So the queue holds only a few
seconds of work, and each outcome makes room for more.
"""

from dataclasses import dataclass
from datetime import datetime
from functools import partial

from shared.gateways.queues import Queues
from shared.imports.copies import CopySources
from shared.imports.files import Files
from shared.imports.manifest import Entry, Manifest
from shared.imports.record import EXPANSION_GRACE, Batch, Document
from shared.imports.sources import Kind
from shared.imports.store import DocumentStore
from shared.records.lease import ClaimLost, Lease
from shared.resources import Queue
from shared.threads import in_parallel
from shared.uploads import transitions
from shared.uploads.origin import Origin
from shared.uploads.record import Upload
from shared.uploads.sections import Forward, Step
from shared.uploads.states import Place, Status
from shared.uploads.store import UploadStore
from shared.verdicts.sharing import Sharing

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
    copy_sources: CopySources
    sharing: Sharing
    queues: Queues
    rate: float

    def expand(self, document: Document) -> bool:
        """Give the next links their uploads, and return False if there is no room for any.

        Raise `ClaimLost` if a later PUT or another worker has the work.
        """
        batch = _unclaimed_batch(document, self.documents.clock.now())
        manifest = self.documents.manifest(document)
        waiting = (manifest.to_expand or [])[batch.released :]
        upload_ids = waiting[: self._room(document, len(waiting))]
        if waiting and not (upload_ids or batch.reshare):
            return False

        def claim(draft: Document, token: str, now: datetime) -> None:
            if draft.version != document.version or _unclaimed_batch(draft, now).released != batch.released:
                raise ClaimLost
            draft.claim_for(token, now)

        def note_round(draft: Document, now: datetime) -> None:
            draft.claim = None
            if draft.batch:
                draft.batch.released += len(upload_ids)
                draft.batch.reshare, draft.batch.expanded = False, upload_ids == waiting
                draft.batch.check_at = now if draft.batch.expanded else now + EXPANSION_GRACE

        lease = Lease(self.documents, document)
        lease.acquire(claim)
        with lease.kept_alive():
            if batch.reshare:
                # A scan can miss a file whose status changes meanwhile, so the manifest is asked too.
                files = sorted(manifest.entries.keys() | self.files.states(document).keys())
                in_parallel(partial(self._reshare, lease), files, at_once=LINKS_AT_ONCE)
            in_parallel(partial(self._expand_link, lease, manifest), upload_ids, at_once=LINKS_AT_ONCE)
        lease.write(note_round)
        return True

    def _room(self, document: Document, waiting: int) -> int:
        if not waiting:
            return 0
        most_queued = max(FEWEST_LINKS_QUEUED, round(self.rate * SECONDS_OF_WORK_QUEUED))
        room = most_queued - self.queues.length(Queue.IMPORTS)
        if room >= min(waiting, SMALLEST_ROUND):
            return room
        return LINKS_FOR_EVERY_DOCUMENT - len(self.files.pending(document, LINKS_FOR_EVERY_DOCUMENT))

    def _expand_link(self, lease: Lease[Document], manifest: Manifest, upload_id: str) -> None:
        lease.check()
        document, entry = lease.record, manifest.entries[upload_id]
        is_copy = entry.source.kind is Kind.COPY
        forward = self.copy_sources.lineage_for_copy_of(entry.source.url) if is_copy else None
        new = _new_upload(document, upload_id, entry, forward, lease.clock.now())
        if not (upload := self.uploads.get(upload_id) if entry.retry_after_wake else None):
            upload = self.uploads.insert(new).after

        def import_again(draft: Upload, now: datetime) -> None:
            # An erased record stays for as long as the webhook is down, which no import should wait for.
            transitions.replace_erased(draft, new, now)
            if draft.work.wake == entry.retry_after_wake:
                transitions.import_again(draft, forward, now)
                draft.is_metered, draft.quota_bytes = document.is_metered, document.quota_bytes

        self.uploads.update(upload, import_again)

    def _reshare(self, lease: Lease[Document], upload_id: str) -> None:
        lease.check()
        if upload := self.uploads.get(upload_id):
            follow_document(self.sharing, lease.record, upload)


def follow_document(sharing: Sharing, document: Document, upload: Upload) -> None:
    """Give a file its document's audience. A slow worker never undoes what a later PUT has chosen."""

    def is_behind(file: Upload) -> bool:
        is_live = file.status is not Status.DELETED
        return is_live and file.origin is not None and file.origin.sharing_number < document.sharing_number

    def choose(draft: Upload, _: datetime) -> Place:
        if not (draft.origin and is_behind(draft)):
            return draft.place
        draft.origin.sharing_number = document.sharing_number
        return document.options.place

    # A move that failed halfway may have left URLs alive, which a repeat of it kills.
    if is_behind(upload) or upload.retired:
        sharing.change(upload.id, choose)


def _unclaimed_batch(document: Document, now: datetime) -> Batch:
    if document.batch is None or document.batch.expanded or document.is_claimed(now):
        raise ClaimLost
    return document.batch


def _new_upload(
    document: Document, upload_id: str, entry: Entry, forward: Forward | None, now: datetime
) -> Upload:
    upload = Upload(
        id=upload_id,
        version=document.erased_file_version + 1,
        owner=document.owner,
        space=document.options.space,
        visibility=document.options.visibility,
        name=entry.name,
        created_at=now,
        updated_at=now,
        step=Step(action="created", actor=document.owner),
        is_metered=document.is_metered,
        quota_bytes=document.quota_bytes,
        forward=forward,
        origin=Origin(
            document_id=document.id,
            document_key=document.key,
            series=str(document.series),
            sharing_number=document.sharing_number,
        ),
    )
    transitions.open_work(upload, now)
    return upload
