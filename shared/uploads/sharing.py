"""Changing who may see an upload."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from shared.errors import Unavailable
from shared.gateways.blobs import Blobs
from shared.records.lease import ClaimLost, Lease
from shared.threads import Keyed, in_parallel
from shared.timing import now
from shared.uploads import access, paths, transitions
from shared.uploads.cleanup import Cleanup
from shared.uploads.record import Served, Upload, Visibility
from shared.uploads.store import UploadStore

# Given the latest record, the space and visibility that it should have.
Choice = Callable[[Upload], tuple[str | None, Visibility]]

ATTEMPTS = 5
# How long a request lets another instance finish moving the copy, before it takes that claim away.
LONGEST_WAIT_SECONDS, POLL_SECONDS = 2, 0.05


@dataclass
class _Turns:
    """What the requests about one upload share while they wait for each other."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    last_result: Upload | None = None


class Sharing:
    def __init__(self, store: UploadStore, blobs: Blobs, cleanup: Cleanup) -> None:
        self._store = store
        self._blobs = blobs
        self._cleanup = cleanup
        self._turns = Keyed(_Turns)

    def change(self, upload: Upload, choose: Choice) -> Upload:
        """Change the sharing of an upload that has just been read.

        Requests about one upload take turns, so that none undoes another's work, and none repeats it.
        """
        turns = self._turns.of(upload.id)
        with turns.lock:
            if (last := turns.last_result) and last.version >= upload.version:
                if choose(last) == (last.space, last.visibility):
                    return last
                upload = last
            turns.last_result = self._change(upload, choose)
            return turns.last_result

    def _change(self, upload: Upload, choose: Choice) -> Upload:
        for _ in range(ATTEMPTS):
            try:
                upload = self._attempt(self._once_unclaimed(upload), choose)
            except ClaimLost:
                upload = self._store.get(upload.id) or upload
            else:
                self._cleanup.withdraw(upload)
                return upload
        raise Unavailable("The upload", "other requests keep changing it", retry_after=1)

    def _once_unclaimed(self, upload: Upload) -> Upload:
        deadline = time.monotonic() + LONGEST_WAIT_SECONDS
        while upload.served and upload.is_claimed(now()) and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
            upload = self._store.get(upload.id) or upload
        return upload

    def _attempt(self, upload: Upload, choose: Choice) -> Upload:
        """Make the change. Narrowing moves the served copy to a new generation, as no SAS can be revoked."""
        lease = Lease(self._store, upload)

        def share_or_claim(draft: Upload) -> None:
            space, visibility = choose(draft)
            if not (draft.served and access.narrows(draft, space, visibility)):
                transitions.share(draft, space, visibility, now())
            elif draft.claim is None or (upload.claim and draft.is_held_by(upload.claim.token)):
                draft.claim_for(lease.token, now())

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
