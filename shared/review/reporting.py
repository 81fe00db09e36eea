"""Taking members' reports."""

from contextlib import suppress

from shared.review import transitions
from shared.threads import KeyedLocks
from shared.timing import now
from shared.uploads import access
from shared.uploads.record import Upload
from shared.uploads.store import UploadStore


class _Overtaken(Exception):
    """Another report came first, and it may be this reporter's own."""


class Reporting:
    def __init__(self, store: UploadStore) -> None:
        self._store = store
        self._turns = KeyedLocks()

    def report(self, upload_id: str, reporter: str, reason: str) -> None:
        """Store a report, unless this user has made one before.

        One file's reporters take turns, so that a moderator's write has only one rival in each instance.
        """
        with self._turns.holding(upload_id):
            while upload := self._store.get(upload_id):
                with suppress(_Overtaken):
                    return self._add_if_new(upload, reporter, reason)
        raise access.not_found()

    def _add_if_new(self, upload: Upload, reporter: str, reason: str) -> None:
        def add(draft: Upload) -> None:
            if draft.reports.made != upload.reports.made:
                raise _Overtaken
            transitions.report(draft, reporter, reason, now())

        transitions.check_reportable(upload)
        if self._store.reports.state_of(upload, reporter) is None:
            self._store.update(upload, add)
