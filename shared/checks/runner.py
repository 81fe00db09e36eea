"""Runs the checks in order, each behind the cache, the meter and its limiter, until one rejects the file."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from shared.checks.cache import CacheEntry, answer_key
from shared.checks.model import Check, File, FileCheck, NotApplicable, ViewCheck
from shared.checks.rate_limit import Limiter
from shared.errors import InputRefused, Interrupted, OverLimit, Unavailable
from shared.formats.model import View
from shared.gateways import probes
from shared.prices import NO_CALLS, Calls
from shared.threads import in_parallel
from shared.uploads.evidence import Finding
from shared.usage.meter import Meter

# Under Content Safety's free rate of 5 a second. It also bounds the calls wasted on a rejected file.
VIEWS_AT_ONCE = 4


@dataclass
class ViewResults:
    findings: list[Finding] = field(default_factory=list)
    checked: int = 0
    """How many views were judged by a classifier, and left unanswered by none that applies to them."""


class CheckRunner:
    """Runs the checks on one file. `rejects` says which findings end the run."""

    def __init__(
        self, limiters: Mapping[Check, Limiter], meter: Meter, rejects: Callable[[Finding], bool]
    ) -> None:
        self._file_checks = [check for check in limiters if isinstance(check, FileCheck)]
        self._classifiers = [check for check in limiters if isinstance(check, ViewCheck)]
        self.has_classifier = bool(self._classifiers)
        self._limiters, self._meter = limiters, meter
        self._rejects = rejects

    def rejects(self, findings: Sequence[Finding]) -> bool:
        return any(map(self._rejects, findings))

    def check_file(self, file: File) -> list[Finding]:
        findings: list[Finding] = []
        for check in self._file_checks:
            if not self.rejects(findings):
                findings += self._limiters[check].call(partial(check.check_file, file))
        return findings

    def admit_views(self) -> None:
        """Raise `Unavailable` if a classifier cannot answer now, so that no file is decoded in vain."""
        for check in self._classifiers:
            self._limiters[check].admit()

    def check_views(self, views: Sequence[View], cache: CacheEntry) -> ViewResults:
        """Have every view checked, or raise `Unavailable`. A view that a check refuses is left unchecked."""
        findings: list[Finding] = []
        judged, unanswered = set[int](), set[int]()
        for check in self._classifiers:
            if self.rejects(findings):
                break
            for number, answer in self._answers(check, views, cache).items():
                (unanswered if answer is None else judged).add(number)
                findings += _placed_in(views[number], answer or [])
        return ViewResults(findings, len(judged - unanswered))

    def _answers(
        self, check: ViewCheck, views: Sequence[View], cache: CacheEntry
    ) -> dict[int, list[Finding] | None]:
        """Return, by position, the answer for each view that the check applies to, or None if it has none."""
        view_keys = [answer_key(check, view.content) for view in views]

        def is_rejected() -> bool:
            return any(self.rejects(cache.get(key) or []) for key in view_keys)

        with cache.fresh.turn:
            unknown = {
                key: view for key, view in zip(view_keys, views, strict=True) if cache.get(key) is None
            }
            failure, not_applicable = self._ask(check, {} if is_rejected() else unknown, cache)
        if failure and not is_rejected():
            if cache.to_store and not isinstance(failure, OverLimit):
                raise Interrupted(check.name, "some views are left", retry_after=failure.retry_after)
            raise failure
        return {number: cache.get(key) for number, key in enumerate(view_keys) if key not in not_applicable}

    def _ask(
        self, check: ViewCheck, views: dict[str, View], cache: CacheEntry
    ) -> tuple[Unavailable | None, set[str]]:
        """Add the check's answers to the cache, up to a rejection or a failure.

        Return that failure, and the keys of the views that the check does not apply to.
        """
        failures: list[Unavailable] = []
        not_applicable: set[str] = set()
        stop, view_keys = threading.Event(), list(views)
        prices = [self._price(check, view.content) for view in views.values()]
        refused: list[View] = []

        def ask(number: int) -> None:
            if stop.is_set():
                return
            key = view_keys[number]
            call = partial(self._limiters[check].call, partial(check.check_view, views[key].content))
            try:
                cache.add(key, self._meter.pay(prices[number], call, prices[number + 1 :]))
            except InputRefused:
                refused.append(views[key])
            except NotApplicable:
                not_applicable.add(key)
            except Unavailable as error:
                failures.append(error)
            if failures or self.rejects(cache.get(key) or []):
                stop.set()

        in_parallel(ask, range(len(views)), at_once=VIEWS_AT_ONCE)
        try:
            for is_text in sorted({isinstance(view.content, str) for view in refused}):
                self._probe(check, probes.TEXT if is_text else probes.PICTURE)
        except Unavailable as error:
            failures.append(error)
        return max(failures, key=lambda failure: failure.retry_after or 0, default=None), not_applicable

    def _probe(self, check: ViewCheck, content: bytes | str) -> None:
        send = partial(probes.require_acceptance, check.name, partial(check.check_view, content))
        with suppress(NotApplicable):
            self._meter.pay(self._price(check, content), partial(self._limiters[check].call, send))

    def _price(self, check: ViewCheck, content: bytes | str) -> Calls:
        return sum(map(self._meter.prices.of_view, check.requests_for(content)), NO_CALLS)


def _placed_in(view: View, findings: Sequence[Finding]) -> list[Finding]:
    return [finding.model_copy(update={"view": view.label}) for finding in findings]
