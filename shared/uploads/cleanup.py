"""Deleting uploads, and the blobs that their records no longer hold."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from shared import logs
from shared.errors import Unavailable
from shared.gateways.blobs import Blobs
from shared.records.lease import Lease
from shared.resources import Container
from shared.settings import Settings
from shared.threads import in_parallel
from shared.timing import FUNCTION_TIMEOUT
from shared.uploads import claims, paths, transitions
from shared.uploads.record import Upload
from shared.uploads.states import Status
from shared.uploads.store import UploadStore


class Cleanup:
    def __init__(self, store: UploadStore, blobs: Blobs, settings: Settings) -> None:
        self._store = store
        self._blobs = blobs
        self.retention = timedelta(days=settings.rejected_retention_days)

    def delete(self, upload: Upload, *, unless_published: bool = False, actor: str | None = None) -> Upload:
        """Delete an upload. When this returns, its bytes are gone, unless they are kept as evidence."""

        def delete(draft: Upload, now: datetime) -> None:
            if unless_published:
                transitions.refuse_if_published(draft)
            transitions.delete(draft, self.retention, actor, now)

        return self._remove_deleted(self._store.update(upload, delete).after)

    def discard(self, upload: Upload) -> None:
        """Delete a draft that was never sent. The sweep calls this."""
        upload = self._store.update(upload, transitions.discard, self.retention).after
        if upload.status is Status.DELETED:
            self._remove_deleted(upload)

    def erase(self, upload: Upload) -> bool:
        """Remove all that a deleted upload has left, or return False if a legal hold lets it only be hidden.

        It leaves its lists last, so a repeat finds it.
        """
        is_held = self._store.accounts.of(upload.owner).hold is not None

        def hide(draft: Upload, _: datetime) -> None:
            # Another worker may have erased it already, and an import may have taken its id since.
            if draft.status is Status.DELETED:
                transitions.drop_original(draft)
                draft.awaits_erasure, draft.preserved = True, draft.preserved if is_held else []

        upload = self._remove_deleted(self._store.update(upload, hide).after)
        if not upload.awaits_erasure:
            return True
        if is_held or upload.preserved:
            return False
        self._store.history.erase(upload.id)
        self._store.reports.erase(upload)
        self._store.update(upload, transitions.erase)
        return True

    def release(self, upload: Upload) -> bool:
        """Remove the originals that only a legal hold has kept, unless there is a new hold."""
        upload = self._store.update(upload, lambda draft, _: draft.preserved.clear()).after
        self.withdraw(upload)
        return not upload.preserved

    def _remove_deleted(self, upload: Upload) -> Upload:
        self.withdraw(upload)
        if upload.transfer:
            self._blobs.delete(paths.incoming(upload.id))
        return upload

    def withdraw(self, upload: Upload) -> None:
        """Remove the retired copies, so that no URL that was issued for them works any more."""
        self._remove(upload, ((retired.container, retired.generation) for retired in upload.retired))

    def tidy(self, claimed: Upload, latest: Upload) -> None:
        """Remove at once what a worker's attempt has made needless. The sweep would do so later."""
        try:
            self._remove(latest, claimed.generations() - latest.generations())
            if latest.transfer and claimed.needs_incoming and not latest.needs_incoming:
                self._blobs.delete(paths.incoming(latest.id))
        except Unavailable as error:
            logs.warning("blobs.left_to_sweep", upload_id=latest.id, cause=error)

    def abandon(self, lease: Lease[Upload]) -> None:
        """Remove what an ended claim may have written, an original's views too, unless the record has it."""
        written = {(Container.ORIGINALS, lease.token), (Container.SERVED, lease.token)}
        written |= lease.record.generations()
        latest = self._store.get(lease.record.id)
        self._remove(lease.record, written - latest.generations() if latest else written)

    @contextmanager
    def undoing_on_failure(self, lease: Lease[Upload]) -> Iterator[None]:
        """Keep a request's claim alive while it writes blobs, and leave nothing behind if it fails.

        If the claim was taken away, the failure becomes `ClaimLost`.
        """
        try:
            with lease.kept_alive():
                yield
        except Exception:
            try:
                lease.write(claims.release)
            finally:
                self.abandon(lease)
            raise

    def remove_retired(self, upload: Upload) -> None:
        """Remove each retired generation: once soon, and once more when no stale worker can be writing."""
        started = self._store.clock.now()
        due = {
            (retired.container, retired.generation) for retired in upload.retired if retired.due <= started
        }
        self._remove(upload, due)

        def note_removal(draft: Upload, _: datetime) -> None:
            for retired in list(draft.retired):
                if (retired.container, retired.generation) in due:
                    retired.due = retired.since + FUNCTION_TIMEOUT
                    if retired.due <= started:
                        draft.retired.remove(retired)

        self._store.update(upload, note_removal)

    def drop_evidence(self, upload: Upload) -> None:
        """Remove an original whose time as evidence is over. The sweep calls this."""
        self.withdraw(self._store.update(upload, transitions.drop_evidence).after)

    def _remove(self, upload: Upload, generations: Iterable[tuple[Container, str]]) -> None:
        blobs = []
        for container, generation in generations:
            blobs += paths.in_generation(upload, container, generation)
            if container is Container.ORIGINALS:
                blobs += self._blobs.under(paths.views(upload.id, generation))
        in_parallel(self._blobs.delete, blobs)
