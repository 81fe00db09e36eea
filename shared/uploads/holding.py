"""Keeping a claim alive while its holder works."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from shared.errors import Unavailable
from shared.threads import in_background
from shared.timing import FUNCTION_TIMEOUT, now
from shared.uploads import claims
from shared.uploads.claims import ClaimLost
from shared.uploads.cleanup import Cleanup
from shared.uploads.record import Upload
from shared.uploads.store import UploadStore

RENEWALS_IN_ONE_LEASE = 4


@contextmanager
def renewing(store: UploadStore, upload: Upload, token: str) -> Iterator[None]:
    done = threading.Event()
    # A holder that hangs must lose its claim in the end.
    deadline = time.monotonic() + FUNCTION_TIMEOUT.total_seconds()

    def renew_until_done() -> None:
        interval = claims.LEASE.total_seconds() / RENEWALS_IN_ONE_LEASE
        with suppress(ClaimLost):
            while not done.wait(interval) and time.monotonic() < deadline:
                with suppress(Unavailable):
                    store.update(upload, lambda draft: claims.renew(draft, token, now()))

    with ThreadPoolExecutor(1, "lease") as executor:
        in_background(executor, renew_until_done)
        try:
            yield
        finally:
            done.set()


@contextmanager
def holding_for_request(store: UploadStore, cleanup: Cleanup, upload: Upload, token: str) -> Iterator[None]:
    """For a request that writes blobs. If it fails, nothing has changed; if it was displaced, `ClaimLost`."""
    try:
        with renewing(store, upload, token):
            yield
    except Exception:
        try:
            store.update(upload, lambda draft: claims.release(draft, token, now()))
        finally:
            cleanup.abandon(upload.id, token)
        raise
