"""Deleting uploads, and the blobs that their records no longer hold."""

from collections.abc import Iterable
from datetime import timedelta

from shared import logs
from shared.errors import Unavailable
from shared.gateways.blobs import Blobs
from shared.records.store import Change
from shared.resources import Container
from shared.settings import Settings
from shared.threads import in_parallel
from shared.timing import FUNCTION_TIMEOUT, now
from shared.uploads import paths, transitions
from shared.uploads.record import Upload
from shared.uploads.store import UploadStore


class Cleanup:
    def __init__(self, store: UploadStore, blobs: Blobs, settings: Settings) -> None:
        self._store = store
        self._blobs = blobs
        self.retention = timedelta(days=settings.rejected_retention_days)

    def delete(self, upload: Upload) -> Upload:
        """When this returns, the bytes are gone, but for evidence."""
        upload = self._store.update(
            upload, lambda draft: transitions.delete(draft, self.retention, now())
        ).after
        self.withdraw(upload)
        if upload.transfer:
            self._blobs.delete(paths.incoming(upload.id))
        return upload

    def withdraw(self, upload: Upload) -> None:
        """When this returns, no URL that was issued for a retired copy works any more."""
        self._remove(upload, ((retired.container, retired.generation) for retired in upload.retired))

    def tidy(self, change: Change[Upload], *, clear_incoming: bool) -> None:
        """Removes at once what a worker's last write has made needless. The sweep would, later."""
        upload = change.after
        try:
            if change.before:
                self._remove(upload, change.before.generations() - upload.generations())
            if clear_incoming and upload.transfer and not upload.needs_incoming:
                self._blobs.delete(paths.incoming(upload.id))
        except Unavailable as error:
            logs.warning("blobs.left_to_sweep", upload_id=upload.id, cause=error)

    def abandon(self, upload_id: str, token: str) -> None:
        """For whoever has lost a claim: removes what it wrote, unless the record has adopted that."""
        if upload := self._store.get(upload_id):
            written = {(Container.ORIGINALS, token), (Container.SERVED, token)}
            self._remove(upload, written - upload.generations())

    def remove_retired(self, upload: Upload) -> None:
        """The sweep's duty: once soon, and once more when no stale worker can still be writing."""
        started = now()
        due = {
            (retired.container, retired.generation) for retired in upload.retired if retired.due <= started
        }
        self._remove(upload, due)

        def note_removal(draft: Upload) -> None:
            for retired in list(draft.retired):
                if (retired.container, retired.generation) in due:
                    retired.due = retired.since + FUNCTION_TIMEOUT
                    if retired.due <= started:
                        draft.retired.remove(retired)

        self._store.update(upload, note_removal)

    def drop_evidence(self, upload: Upload) -> None:
        """The sweep's duty."""
        self.withdraw(self._store.update(upload, lambda draft: transitions.drop_evidence(draft, now())).after)

    def _remove(self, upload: Upload, generations: Iterable[tuple[Container, str]]) -> None:
        blobs = [path for held in generations for path in paths.in_generation(upload.id, *held)]
        in_parallel(self._blobs.delete, blobs)
