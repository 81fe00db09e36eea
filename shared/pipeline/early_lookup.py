"""Reads a file's listings while its paid calls are out, so that the verdict need not wait for them."""

from contextlib import suppress

from shared.pipeline.attempt import Attempt
from shared.pipeline.examination import Examination
from shared.threads import Once
from shared.uploads.record import Upload
from shared.verdicts.lookup import Listings, Lookup

# A photo is judged well within this. Slower work looks again, so that it sees what was ruled meanwhile.
FRESH_SECONDS = 2


class EarlyLookup:
    def __init__(self, lookup: Lookup, attempt: Attempt, examination: Examination) -> None:
        self._lookup, self._attempt, self._examination = lookup, attempt, examination
        self._stale_at = attempt.lease.clock.monotonic() + FRESH_SECONDS
        self._listings = Once(self._read)
        examination.extraction.rendered.add_done_callback(lambda _: self._try())

    def listings_for(self, draft: Upload) -> Listings | None:
        """Return the listings, unless they are stale or the upload has changed since its claim."""
        is_fresh = self._attempt.lease.clock.monotonic() < self._stale_at
        return self._listings() if is_fresh and draft.version == self._attempt.claimed.version else None

    def _try(self) -> None:
        with suppress(Exception):  # The verdict reads them again, and meets the failure itself.
            self.listings_for(self._attempt.claimed)

    def _read(self) -> Listings:
        self._attempt.wait_for_seal()
        upload, rendered = self._attempt.upload, self._examination.extraction.finished()
        hashes = dict.fromkeys(filter(None, [*upload.hashes, rendered.sha256 if rendered else None]))
        return self._lookup.listings(upload, list(hashes), self._examination.hash_record)
