"""Changing who may see an upload."""

from collections.abc import Callable

from shared.errors import Unavailable
from shared.gateways.blobs import Blobs
from shared.threads import in_parallel
from shared.timing import now
from shared.uploads import access, claims, paths, transitions
from shared.uploads.claims import ClaimLost
from shared.uploads.cleanup import Cleanup
from shared.uploads.holding import holding_for_request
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
        """A SAS cannot be revoked, so narrowing moves the served copy to a new generation."""
        token = claims.new_token()

        def share_or_claim(draft: Upload) -> None:
            space, visibility = choose(draft)
            if draft.served and access.narrows(draft, space, visibility):
                claims.seize(draft, token, now())
            else:
                transitions.share(draft, space, visibility, now())

        upload = self._store.update(upload, share_or_claim).after
        if not (upload.served and claims.holds(upload, token)):
            if upload.served and access.narrows(upload, *choose(upload)):
                raise ClaimLost
            return upload
        moved = upload.served.model_copy(update={"generation": token})

        def switch_copies(draft: Upload) -> None:
            claims.require(draft, token)
            draft.served, draft.claim = moved, None
            transitions.share(draft, *choose(draft), now())

        with holding_for_request(self._store, self._cleanup, upload, token):
            self._copy(upload.id, upload.served, token)
            return self._store.update(upload, switch_copies).after

    def _copy(self, upload_id: str, served: Served, generation: str) -> None:
        in_parallel(
            lambda path: self._blobs.copy(path(upload_id, served.generation), path(upload_id, generation)),
            [paths.served, paths.thumbnail] if served.has_thumbnail else [paths.served],
        )
