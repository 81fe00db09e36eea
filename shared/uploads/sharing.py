"""Changing who may see an upload."""

from collections.abc import Callable

from shared.errors import Unavailable
from shared.gateways.blobs import Blobs
from shared.records.lease import ClaimLost, Lease
from shared.threads import in_parallel
from shared.timing import now
from shared.uploads import access, paths, transitions
from shared.uploads.cleanup import Cleanup
from shared.uploads.record import Served, Upload, Visibility
from shared.uploads.store import UploadStore

# Given the latest record, the space and visibility that it should have.
Choice = Callable[[Upload], tuple[str | None, Visibility]]

ATTEMPTS = 5


class Sharing:
    def __init__(self, store: UploadStore, blobs: Blobs, cleanup: Cleanup) -> None:
        self._store = store
        self._blobs = blobs
        self._cleanup = cleanup

    def change(self, upload: Upload, choose: Choice) -> Upload:
        for _ in range(ATTEMPTS):
            try:
                upload = self._attempt(upload, choose)
            except ClaimLost:
                upload = self._store.get(upload.id) or upload
            else:
                self._cleanup.withdraw(upload)
                return upload
        raise Unavailable("The upload", "other requests keep changing it", retry_after=1)

    def _attempt(self, upload: Upload, choose: Choice) -> Upload:
        """Make the change. Narrowing moves the served copy to a new generation, as no SAS can be revoked."""
        lease = Lease(self._store, upload)

        def share_or_claim(draft: Upload) -> None:
            space, visibility = choose(draft)
            if draft.served and access.narrows(draft, space, visibility):
                draft.claim_for(lease.token, now())
            else:
                transitions.share(draft, space, visibility, now())

        is_claimed = lease.acquire(share_or_claim)
        upload = lease.record
        if not (upload.served and is_claimed):
            if upload.served and access.narrows(upload, *choose(upload)):
                raise ClaimLost
            return upload
        moved = upload.served.model_copy(update={"generation": lease.token})

        def switch_copies(draft: Upload) -> None:
            draft.served, draft.claim = moved, None
            transitions.share(draft, *choose(draft), now())

        with self._cleanup.undoing_on_failure(lease):
            self._copy(upload.id, upload.served, lease.token)
            return lease.write(switch_copies).after

    def _copy(self, upload_id: str, served: Served, generation: str) -> None:
        in_parallel(
            lambda path: self._blobs.copy(path(upload_id, served.generation), path(upload_id, generation)),
            [paths.served, paths.thumbnail] if served.has_thumbnail else [paths.served],
        )
