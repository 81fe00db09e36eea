"""Changing who may see an upload."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from shared.errors import Unavailable
from shared.gateways.blobs import Blobs
from shared.records.lease import ClaimLost, Lease
from shared.threads import Keyed
from shared.uploads import access, transitions
from shared.uploads.cleanup import Cleanup
from shared.uploads.record import Place, Status, Upload, Visibility
from shared.uploads.served import copy_served
from shared.uploads.store import UploadStore
from shared.uploads.transitions import Verdict

# Given the latest record, the space and visibility that it should have.
Choice = Callable[[Upload], tuple[str | None, Visibility]]
# Given an upload and where it goes, the verdict that it deserves there, or None if its own stands.
Judge = Callable[[Upload, Place], Verdict | None]

# An upload that is being sent and judged changes its status a few times, and each can cost an attempt.
ATTEMPTS = 10
# How long a request lets another instance finish moving the copy, before it takes that claim away.
LONGEST_WAIT_SECONDS, POLL_SECONDS = 2, 0.05


@dataclass
class _Turns:
    """What the requests about one upload share while they wait for each other."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    last_result: Upload | None = None


class Sharing:
    def __init__(self, store: UploadStore, blobs: Blobs, cleanup: Cleanup, judge: Judge) -> None:
        self._judge = judge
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
                if choose(last) == last.place and last.status is not Status.DELETED:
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
        deadline = self._store.clock.monotonic() + LONGEST_WAIT_SECONDS
        while (
            upload.served
            and upload.is_claimed(self._store.clock.now())
            and self._store.clock.monotonic() < deadline
        ):
            self._store.clock.sleep(POLL_SECONDS)
            upload = self._store.get(upload.id) or upload
        return upload

    def _attempt(self, upload: Upload, choose: Choice) -> Upload:
        """Make the change. Narrowing moves the served copy to a new generation, as no SAS can be revoked."""
        lease, place = Lease(self._store, upload), Place(*choose(upload))
        verdict = None if place == upload.place else self._judge(upload, place)

        def share(draft: Upload) -> None:
            if _grounds(draft) != _grounds(upload) or choose(draft) != place:
                raise ClaimLost
            transitions.share(draft, place, verdict, self._cleanup.retention, self._store.clock.now())

        stays_served = verdict is None or verdict.status is Status.APPROVED
        if not (upload.served and stays_served and access.narrows(upload, place)):
            return self._store.update(upload, share).after

        def claim(draft: Upload) -> None:
            if draft.served == upload.served and (
                draft.claim is None or (upload.claim and draft.is_held_by(upload.claim.token))
            ):
                draft.claim_for(lease.token, self._store.clock.now())

        if not lease.acquire(claim):
            raise ClaimLost
        moved = upload.served.model_copy(update={"generation": lease.token})

        def switch_copies(draft: Upload) -> None:
            draft.served, draft.claim = moved, None
            share(draft)

        with self._cleanup.undoing_on_failure(lease):
            copy_served(self._blobs, (upload.id, upload.served), (upload.id, moved))
            return lease.write(switch_copies).after


def _grounds(upload: Upload) -> tuple[object, ...]:
    """Return all that the verdict for a new place was worked out from."""
    return upload.place, upload.moderation, upload.moderation and upload.status
