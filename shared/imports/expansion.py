"""Expanding a PUT into uploads. It works out what is missing, so it can be repeated or resumed."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from shared.gateways.queues import Queues
from shared.imports.files import FileStatuses
from shared.imports.manifest import Entry
from shared.imports.record import Document
from shared.imports.store import DocumentStore
from shared.records.lease import ClaimLost, Lease
from shared.resources import Queue
from shared.threads import in_parallel
from shared.timing import now
from shared.uploads import transitions
from shared.uploads.origin import Origin
from shared.uploads.record import Status, Step, Upload, Visibility
from shared.uploads.sharing import Sharing
from shared.uploads.store import UploadStore

LINKS_IN_ONE_ROUND = 50
LINKS_AT_ONCE = 4
# However high the rate, a file must also be judged.
SLOWEST_USUAL_LINK_SECONDS = 0.25


def links_to_expand(statuses: FileStatuses, reshare: bool) -> list[str]:
    return [
        upload_id for upload_id in statuses.manifest.entries if reshare or upload_id in statuses.unexpanded
    ]


@dataclass(frozen=True)
class Expander:
    documents: DocumentStore
    uploads: UploadStore
    sharing: Sharing
    queues: Queues
    rate: float

    def expand(self, document: Document, read_statuses: Callable[[], FileStatuses]) -> None:
        """Give each link its upload. Raise `ClaimLost` if a later PUT or another worker has the work."""
        lease, version = Lease(self.documents, document), document.version

        def claim(draft: Document) -> None:
            is_open = draft.version == version and draft.batch and not draft.batch.expanded
            if is_open and not draft.is_claimed(now()):
                draft.claim_for(lease.token, now())

        if not lease.acquire(claim):
            raise ClaimLost
        document, statuses = lease.record, read_statuses()
        upload_ids = links_to_expand(statuses, bool(document.batch and document.batch.reshare))
        for start in range(0, len(upload_ids), LINKS_IN_ONE_ROUND):
            if start:
                lease.renew()
            in_parallel(
                partial(self._expand_link, document, statuses, self._time_in_queue()),
                upload_ids[start : start + LINKS_IN_ONE_ROUND],
                at_once=LINKS_AT_ONCE,
            )
        lease.write(_note_expanded)

    def _time_in_queue(self) -> timedelta:
        """Guess generously how long a link will wait, so that the sweep leaves a backlog alone."""
        each = max(2 / self.rate, SLOWEST_USUAL_LINK_SECONDS)
        return timedelta(seconds=self.queues.length(Queue.IMPORTS) * each)

    def _expand_link(
        self, document: Document, statuses: FileStatuses, wait: timedelta, upload_id: str
    ) -> None:
        entry = statuses.manifest.entries[upload_id]
        upload = self.uploads.get(upload_id) if upload_id in statuses.states else None
        if upload is None:
            created = self.uploads.insert(_new_upload(document, upload_id, entry, wait, now()))
            if created.written:
                return
            upload = created.after

        def take_over(draft: Upload) -> None:
            if draft.origin:
                draft.origin.document_version = max(draft.origin.document_version, document.version)
            if draft.work.wake == entry.retry_after_wake and draft.status is Status.FAILED:
                transitions.import_again(draft, now())
                draft.work.overdue_at = now() + transitions.FIRST_REMINDER + wait

        def choose(latest: Upload) -> tuple[str | None, Visibility]:
            # A slow worker must not widen again what a later PUT has narrowed.
            if latest.origin and latest.origin.document_version == document.version:
                return document.options.space, document.options.visibility
            return latest.space, latest.visibility

        upload = self.uploads.update(upload, take_over).after
        if document.batch and document.batch.reshare and upload.status is not Status.DELETED:
            self.sharing.change(upload, choose)


def _new_upload(document: Document, upload_id: str, entry: Entry, wait: timedelta, now: datetime) -> Upload:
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
    upload.work.overdue_at = now + transitions.FIRST_REMINDER + wait
    return upload


def _note_expanded(draft: Document) -> None:
    draft.claim = None
    if batch := draft.batch:
        batch.expanded, batch.reshare, batch.check_at = True, False, now()
