"""Shares something that is limited, such as memory or the sandbox's slots, between threads."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

CHECK_SECONDS = 0.25


@dataclass(frozen=True, eq=False)
class _Request:
    owner: str
    amount: int


class Capacity:
    """Serves requests in the order of their arrival, so that many small ones cannot starve a large one.

    One owner holds at most `share`. A request that waits only for its owner's share holds up nobody else.
    """

    def __init__(self, total: int, share: int | None = None) -> None:
        self._total, self._share = total, share or total
        self._held: Counter[str] = Counter()
        self._waiting: list[_Request] = []
        self._changed = threading.Condition()

    @contextmanager
    def reserve(self, amount: int, owner: str, check_wanted: Callable[[], object]) -> Iterator[None]:
        """Wait for room, calling `check_wanted` meanwhile, which may raise. What is too large runs alone."""
        request = _Request(owner, min(amount, self._share))
        with self._changed:
            self._waiting.append(request)
            try:
                while request.amount and self._next() is not request:
                    check_wanted()
                    self._changed.wait(CHECK_SECONDS)
            finally:
                self._waiting.remove(request)
                self._changed.notify_all()
            self._held += Counter({owner: request.amount})
        try:
            yield
        finally:
            with self._changed:
                self._held -= Counter({owner: request.amount})
                self._changed.notify_all()

    def has_waiting(self, owner: str) -> bool:
        with self._changed:
            return any(request.owner == owner for request in self._waiting)

    def _next(self) -> _Request | None:
        for request in self._waiting:
            if self._held[request.owner] + request.amount <= self._share:
                return request if self._held.total() + request.amount <= self._total else None
        return None
