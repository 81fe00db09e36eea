"""Has a file's views scored, in parallel, paying for each at most once."""

import hashlib
import threading
from collections.abc import Sequence
from dataclasses import dataclass

from shared.errors import Unavailable
from shared.formats.model import View
from shared.gateways.content_safety import InputRefused, Score
from shared.moderation.lanes import Lane
from shared.moderation.policy import Finding, Policy
from shared.moderation.scores import ScoreStore
from shared.threads import KeyedLocks, in_parallel

# Under the free tier's 5 a second. It also bounds the calls wasted once a view has rejected the file.
VIEWS_AT_ONCE = 4


class Interrupted(Unavailable):
    """Some views were judged and are remembered, so the back-off starts afresh."""


@dataclass(frozen=True)
class Assessment:
    findings: list[Finding]
    # The service refused a view, so part of the file stays unseen.
    is_incomplete: bool


class Judge:
    def __init__(self, lane: Lane, scores: ScoreStore, policy: Policy) -> None:
        self.lane = lane
        self._scores = scores
        self._policy = policy
        self._files = KeyedLocks()

    def assess(self, sha256: str, views: Sequence[View]) -> Assessment:
        """Stops at a view that rejects the file. Otherwise all are judged, or it raises `Unavailable`."""
        if not views:
            return Assessment([], is_incomplete=False)
        keyed = [(self._key(view), view) for view in views]
        # Copies of one file that arrive together take turns, and all but the first find the scores.
        with self._files.holding(sha256):
            recalled = self._scores.recall(sha256)
            known = dict(recalled.by_view)
            bought: dict[str, Score] = {}
            failure = None
            if not any(map(self._policy.rejects, _findings(keyed, known))):
                bought, failure = self._buy({key: view for key, view in keyed if key not in known})
            if bought:
                self._scores.remember(recalled, bought)
        findings = _findings(keyed, known | bought)
        if failure and not any(map(self._policy.rejects, findings)):
            if bought:
                raise Interrupted("Content Safety", "some views are left", retry_after=failure.retry_after)
            raise failure
        return Assessment(findings, is_incomplete=len(findings) < len(views))

    def _buy(self, views: dict[str, View]) -> tuple[dict[str, Score], Unavailable | None]:
        bought: dict[str, Score] = {}
        failures: list[Unavailable] = []
        stop = threading.Event()

        def buy(key: str) -> None:
            if stop.is_set():
                return
            try:
                bought[key] = self.lane.score(views[key].content)
            except InputRefused:
                return
            except Unavailable as error:
                failures.append(error)
            if failures or self._policy.rejects(Finding(views[key].label, bought[key])):
                stop.set()

        in_parallel(buy, views, at_once=VIEWS_AT_ONCE)
        return bought, max(failures, key=lambda failure: failure.retry_after or 0, default=None)

    def _key(self, view: View) -> str:
        """By what is sent, so a change of limits or blocklists never reuses a score that does not apply."""
        content = view.content
        if isinstance(content, str):
            content = "\n".join([*self.lane.service.blocklists, content]).encode()
        return hashlib.sha256(content).hexdigest()[:32]


def _findings(keyed: list[tuple[str, View]], scores: dict[str, Score]) -> list[Finding]:
    return [Finding(view.label, scores[key]) for key, view in keyed if key in scores]
