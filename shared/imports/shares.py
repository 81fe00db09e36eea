"""Shares an instance's downloads between owners, so that one slow site holds up only its own links.

An owner may use every place while nobody else wants one. But no more of their requests than that stand in
line, so another owner's request gets the next place that comes free.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial

from shared.errors import Busy
from shared.imports.expansion import FEWEST_LINKS_QUEUED
from shared.threads import Keyed

# Besides the wait that the rate alone explains.
PATIENCE_SECONDS = 5


class DownloadShares:
    def __init__(self, concurrency: int, rate: float) -> None:
        self._shares = Keyed(partial(threading.Semaphore, concurrency))
        self._patience = PATIENCE_SECONDS + FEWEST_LINKS_QUEUED / rate

    def for_one_link(self, owner: str) -> Callable[[], AbstractContextManager[None]]:
        """Return what each request for one link must hold.

        If the first waits too long, it raises `Busy`. That sends the link back to the queue, and frees its
        worker for other owners' messages. Redirects and retries wait, so that a link that has begun ends.
        """
        share, has_begun = self._shares.of(owner), False

        @contextmanager
        def hold() -> Iterator[None]:
            nonlocal has_begun
            if not share.acquire(timeout=None if has_begun else self._patience):
                raise Busy("The import", "its owner's other downloads are slow", retry_after=self._patience)
            has_begun = True
            try:
                yield
            finally:
                share.release()

        return hold
