"""Changing who may see an upload."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import partial

from shared.errors import Code, Refusal, Unavailable
from shared.gateways.blobs import Blobs
from shared.records.lease import ClaimLost, Lease
from shared.threads import KeyedLocks
from shared.uploads import access, paths, transitions
from shared.uploads.record import Upload
from shared.uploads.sections import Served, Step
from shared.uploads.states import Place
from shared.verdicts.applying import Verdicts

# Given a draft of the latest record, which it may edit, the place where that should be.
Choice = Callable[[Upload, datetime], Place]

ATTEMPTS = 10
# How long a request lets another instance finish moving the copy, before it takes that claim away.
LONGEST_WAIT_SECONDS, POLL_SECONDS = 2, 0.05


class _Narrows(Exception):
    """Someone loses the file. No SAS can be revoked, so its served copy must move to a new generation."""


class Sharing:
    def __init__(self, verdicts: Verdicts, blobs: Blobs) -> None:
        self._verdicts, self._store, self._blobs = verdicts, verdicts.store, blobs
        self._locks = KeyedLocks()

    def change(self, upload_id: str, choose: Choice) -> Upload:
        """Move an upload. Requests about one take turns, so that none undoes or repeats another's work."""
        with self._locks.holding(upload_id):
            for _ in range(ATTEMPTS):
                with suppress(ClaimLost):
                    return self._attempt(self._read(upload_id), choose)
        raise Unavailable("The upload", "other requests keep changing it", retry_after=1)

    def _attempt(self, upload: Upload, choose: Choice) -> Upload:
        try:
            return self._verdicts.write(upload, partial(self._move, choose, None))
        except _Narrows:
            return self._narrow(upload, choose)
        except Refusal as refusal:
            if refusal.code is not Code.QUOTA_EXCEEDED:
                raise

        # The site would no longer reject it, but its owner has no room for it. So it stays rejected.
        def move_unjudged(draft: Upload, now: datetime) -> None:
            if not draft.is_rejected_by_site:
                raise ClaimLost
            transitions.share(draft, choose(draft, now))
            transitions.move(draft, draft.status, Step(action="shared", actor=draft.owner), now)

        return self._store.update(upload, move_unjudged).after

    def _move(self, choose: Choice, moved: Served | None, draft: Upload, now: datetime) -> None:
        place = choose(draft, now)
        must_move = access.narrows(draft, place) and not moved
        if moved:
            draft.served, draft.claim = moved, None
        if place != draft.place:
            transitions.share(draft, place)
            self._verdicts.apply(draft, Step(action="shared", actor=draft.owner), now)
        if must_move and draft.served:
            raise _Narrows

    def _narrow(self, upload: Upload, choose: Choice) -> Upload:
        clock = self._store.clock
        deadline = clock.monotonic() + LONGEST_WAIT_SECONDS
        while upload.is_claimed(clock.now()) and clock.monotonic() < deadline:
            clock.sleep(POLL_SECONDS)
            upload = self._read(upload.id)

        def claim(draft: Upload, token: str, now: datetime) -> None:
            if draft.claim is None or (upload.claim and draft.is_held_by(upload.claim.token)):
                draft.claim_for(token, now)

        lease = Lease(self._store, upload)
        if not lease.acquire(claim):
            raise ClaimLost
        with self._verdicts.cleanup.undoing_on_failure(lease):
            if (served := lease.record.served) is None:
                raise ClaimLost
            moved = served.model_copy(update={"generation": lease.token})
            paths.copy_served(self._blobs, (upload.id, served), (upload.id, moved))
            upload = lease.write(partial(self._move, choose, moved))
        self._verdicts.cleanup.withdraw(upload)
        return upload

    def _read(self, upload_id: str) -> Upload:
        if upload := self._store.get(upload_id):
            return upload
        raise access.not_found()
