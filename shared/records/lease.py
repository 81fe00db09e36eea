"""The one way to work on a record for longer than a write: claim it, renew the claim, and write under it."""

import secrets
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from datetime import datetime, timedelta
from functools import partial
from typing import Generic, TypeVar

from shared import threads
from shared.errors import Code, Refusal, Unavailable
from shared.records.record import Record, Stored
from shared.records.store import Arguments, Store
from shared.timing import FUNCTION_TIMEOUT

LEASE = timedelta(seconds=60)
RENEWAL_SECONDS = LEASE.total_seconds() / 4
# How soon a busy holder learns that its claim is lost.
TICK_SECONDS = 2


class ClaimLost(Exception):
    """Someone else has claimed, decided or deleted the record, so this holder's result no longer counts."""


class Claim(Stored):
    token: str
    until: datetime


class Claimable(Record):
    claim: Claim | None = None

    def claim_for(self, token: str, now: datetime) -> None:
        """Give the claim to this token for one lease, in place of any other."""
        self.claim = Claim(token=token, until=now + LEASE)

    def is_claimed(self, now: datetime) -> bool:
        return self.claim is not None and self.claim.until > now

    def is_held_by(self, token: str) -> bool:
        return self.claim is not None and self.claim.token == token


C = TypeVar("C", bound=Claimable)


class Lease(Generic[C]):
    """One holder's claim. `record` is the record as this holder last wrote it."""

    def __init__(self, store: Store[C], record: C) -> None:
        self.record = record
        self.token = secrets.token_hex(8)
        self.clock = store.clock
        self._store = store
        self._is_lost = self._was_checked = False
        self._renew_at = 0.0

    def acquire(self, edit: Callable[[C, str, *Arguments, datetime], object], *arguments: *Arguments) -> bool:
        """Write an edit that is given `token` and may claim the record for it, and return whether it did."""
        self.record = self._store.update(
            self.record, lambda draft, now: edit(draft, self.token, *arguments, now)
        ).after
        return self.record.is_held_by(self.token)

    def write(self, edit: Callable[[C, *Arguments, datetime], object], *arguments: *Arguments) -> C:
        """Write an edit, or raise `ClaimLost` if the claim is gone."""
        self.record = self._write(lambda draft, now: edit(draft, *arguments, now))
        return self.record

    def renew(self) -> None:
        renewed = self._write(lambda draft, now: draft.claim_for(self.token, now))
        # The holder's own thread may have written since.
        if self.record.operations[-1] in renewed.operations:
            self.record = renewed

    def check(self) -> None:
        """Raise `ClaimLost` if the claim is known to be gone.

        This does no I/O, so a loop may call it often. While one does, the record is read at every tick.
        """
        self._was_checked = True
        if self._is_lost:
            raise ClaimLost

    def kept_alive(self) -> AbstractContextManager[None]:
        # A holder that hangs must lose its claim in the end.
        deadline = self.clock.monotonic() + FUNCTION_TIMEOUT.total_seconds()
        self._renew_at = self.clock.monotonic() + RENEWAL_SECONDS
        return threads.runner.repeating(TICK_SECONDS, partial(self._keep_alive, deadline))

    def _write(self, edit: Callable[[C, datetime], object]) -> C:
        def edit_if_held(draft: C, now: datetime) -> None:
            if not draft.is_held_by(self.token):
                raise ClaimLost
            edit(draft, now)

        try:
            return self._store.update(self.record, edit_if_held).after
        except Refusal as refusal:
            if refusal.code is Code.NOT_FOUND:
                raise ClaimLost from None
            raise

    def _keep_alive(self, deadline: float) -> None:
        if self._is_lost or self.clock.monotonic() >= deadline:
            return
        try:
            with suppress(Unavailable):
                if self.clock.monotonic() >= self._renew_at:
                    self.renew()
                    self._renew_at = self.clock.monotonic() + RENEWAL_SECONDS
                elif self._was_checked:
                    self._confirm()
        except ClaimLost:
            self._is_lost = True

    def _confirm(self) -> None:
        self._was_checked = False
        latest = self._store.get(self.record.id)
        if latest is None or not latest.is_held_by(self.token):
            raise ClaimLost
