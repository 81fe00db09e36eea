"""Shares an instance's workers between owners. A file takes its turn before it is claimed or downloaded."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from typing import Protocol

from shared.capacity import Capacity
from shared.errors import Busy
from shared.formats.sandbox.pool import SLOTS_FOR_ONE_OWNER, for_a_while
from shared.timing import Clock

# Under host.json's `newBatchThreshold`, so that the host goes on fetching messages, and finds other owners'.
QUEUED_FILES_FOR_ONE_OWNER = 6
SHORTEST_DELAY_SECONDS, LONGEST_DELAY_SECONDS = 1, 300
# How far the latest file moves the estimate of how long an owner's files take.
_WEIGHT_OF_LATEST = 0.2


class NoTurn(Exception):
    """Other files must go first. This one should ask again after `seconds`."""

    def __init__(self, seconds: float, *, needs_an_instance: bool = False) -> None:
        self.seconds, self.needs_an_instance = seconds, needs_an_instance


class Turns(Protocol):
    def take(self, owner: str) -> AbstractContextManager[None]:
        """Hold a turn for the length of a block, or raise `NoTurn`."""


@dataclass
class _Share:
    at_work: int = 0
    seconds_for_a_file: float = 0.5
    # When the last of the files that were turned away will be back, by `Clock.monotonic`.
    booked_until: float = 0


class OwnerShares:
    """Lets each owner have a few files at work, and turns the others away at once.

    They are told to come back at the pace of that owner's work, so that each is turned away about once.
    """

    def __init__(self, files_at_once: int, clock: Clock) -> None:
        self._files_at_once, self._clock = files_at_once, clock
        self._lock = threading.Lock()
        self._shares: dict[str, _Share] = {}

    @contextmanager
    def take(self, owner: str) -> Iterator[None]:
        started = self._clock.monotonic()
        with self._lock:
            share = self._shares.setdefault(owner, _Share())
            if share.at_work >= self._files_at_once:
                raise NoTurn(self._book(share, started))
            share.at_work += 1
        try:
            yield
        finally:
            ended = self._clock.monotonic()
            with self._lock:
                share.at_work -= 1
                share.seconds_for_a_file += _WEIGHT_OF_LATEST * (ended - started - share.seconds_for_a_file)
                self._shares = {
                    name: each
                    for name, each in self._shares.items()
                    if each.at_work or each.booked_until > ended
                }

    def _book(self, share: _Share, now: float) -> float:
        later = share.booked_until + share.seconds_for_a_file / self._files_at_once
        share.booked_until = min(max(later, now + SHORTEST_DELAY_SECONDS), now + LONGEST_DELAY_SECONDS)
        return share.booked_until - now


class HeavyTurns:
    """Lets in as many heavy files as the sandbox will take, and one of each owner. Others wait a while."""

    def __init__(self) -> None:
        self._capacity = Capacity(SLOTS_FOR_ONE_OWNER, share=1)

    @contextmanager
    def take(self, owner: str) -> Iterator[None]:
        with ExitStack() as turn:
            try:
                turn.enter_context(self._capacity.reserve(1, owner, for_a_while(lambda: None, "no turn")))
            except Busy:
                # To the back of the queue, so that other owners' files and other instances get their chance.
                raise NoTurn(0, needs_an_instance=True) from None
            yield
