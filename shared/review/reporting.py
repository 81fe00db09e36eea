"""Taking members' reports."""

import threading
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from queue import SimpleQueue

from shared.review import transitions
from shared.threads import Keyed, in_parallel
from shared.uploads import access
from shared.uploads.record import Upload
from shared.uploads.sections import Step
from shared.verdicts.applying import Verdicts

# A transaction holds 100 rows, and a report takes two. The upload's own rows can take thirty.
MOST_REPORTS_IN_ONE_WRITE = 30


class _Overtaken(Exception):
    """Another instance's report came first, and it may be by one of these reporters."""


@dataclass(frozen=True)
class _Request:
    reporter: str
    reason: str
    category: str | None
    stored: Future[None] = field(default_factory=Future)


@dataclass
class _Waiting:
    """The reports about one file that this instance has yet to store."""

    requests: SimpleQueue[_Request] = field(default_factory=SimpleQueue)
    writing: threading.Lock = field(default_factory=threading.Lock)


class Reporting:
    def __init__(self, verdicts: Verdicts) -> None:
        self._verdicts, self._store = verdicts, verdicts.store
        self._waiting = Keyed(_Waiting)

    def report(self, upload_id: str, reporter: str, reason: str, category: str | None = None) -> None:
        """Store a report, unless this user has made one before.

        Reports that arrive together are stored by one write, so a moderator's write has few rivals.
        """
        self._store.quota.count_report(reporter)
        request, waiting = _Request(reporter, reason, category), self._waiting.of(upload_id)
        waiting.requests.put(request)
        with waiting.writing:
            while not request.stored.done():
                count = min(waiting.requests.qsize(), MOST_REPORTS_IN_ONE_WRITE)
                self._answer(upload_id, [waiting.requests.get() for _ in range(count)])
        request.stored.result()

    def _answer(self, upload_id: str, requests: list[_Request]) -> None:
        try:
            self._store_reports(upload_id, {each.reporter: each for each in reversed(requests)})
        except Exception as error:
            for request in requests:
                request.stored.set_exception(error)
        else:
            for request in requests:
                request.stored.set_result(None)

    def _store_reports(self, upload_id: str, by_reporter: dict[str, _Request]) -> None:
        while upload := self._store.get(upload_id):
            with suppress(_Overtaken):
                return self._add_new(upload, by_reporter)
        raise access.not_found()

    def _add_new(self, upload: Upload, by_reporter: dict[str, _Request]) -> None:
        transitions.check_reportable(upload)
        states = in_parallel(partial(self._store.reports.state_of, upload), by_reporter)
        new = [each for each, state in zip(by_reporter.values(), states, strict=True) if state is None]

        def add(draft: Upload, now: datetime) -> None:
            if draft.reports.made != upload.reports.made:
                raise _Overtaken
            for each in reversed(new):
                transitions.report(draft, each.reporter, each.reason, now, each.category)
            self._verdicts.apply(draft, Step(action="judged"), now, if_changed=True)

        if new:
            self._verdicts.write(upload, add)
