"""Runs the checks in order, each behind its limiter and the cache, until one of them rejects the file."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from shared.checks.cache import CacheEntry, answer_key
from shared.checks.model import Check, File, FileCheck, HashCheck, ViewCheck
from shared.checks.rate_limit import Limiter
from shared.errors import InputRefused, Unavailable
from shared.formats.model import PictureHash, View
from shared.threads import in_parallel
from shared.uploads.moderation import Finding

# Under Content Safety's free rate of 5 a second. It also bounds the calls wasted on a rejected file.
VIEWS_AT_ONCE = 4


class Interrupted(Unavailable):
    """A check failed after it had answered for some views, so the back-off starts afresh."""


@dataclass
class ViewResults:
    findings: list[Finding] = field(default_factory=list)
    checked: int = 0
    """How many views were answered by every check that ran."""


class CheckRunner:
    """Runs the checks on one file. `rejects` says which findings end the run."""

    def __init__(self, limiters: Mapping[Check, Limiter], rejects: Callable[[Finding], bool]) -> None:
        self._file_checks = [check for check in limiters if isinstance(check, FileCheck)]
        self._view_checks = [check for check in limiters if isinstance(check, ViewCheck)]
        self._hash_checks = [check for check in limiters if isinstance(check, HashCheck)]
        self.has_classifier = any(check.is_classifier for check in self._view_checks)
        self._limiters = limiters
        self._rejects = rejects

    def rejects(self, findings: Sequence[Finding]) -> bool:
        return any(map(self._rejects, findings))

    def check_file(self, file: File) -> list[Finding]:
        findings: list[Finding] = []
        for check in self._file_checks:
            if not self.rejects(findings):
                findings += self._limiters[check].call(partial(check.check_file, file))
        return findings

    def check_hashes(self, pictures: Sequence[PictureHash]) -> list[Finding]:
        return [finding for check in self._hash_checks for finding in check.check_hashes(pictures)]

    def admit_views(self) -> None:
        """Raise `Unavailable` if a view check cannot answer now, so that no file is decoded in vain."""
        for check in self._view_checks:
            self._limiters[check].admit()

    def check_views(self, views: Sequence[View], cache: CacheEntry) -> ViewResults:
        """Have every view checked, or raise `Unavailable`. A view that a check refuses is left unchecked."""
        findings: list[Finding] = []
        is_checked = [self.has_classifier] * len(views)
        for check in self._view_checks:
            for number, answer in enumerate(self._answers(check, views, cache)):
                is_checked[number] &= answer is not None
                findings += [each.model_copy(update={"view": views[number].label}) for each in answer or ()]
            if self.rejects(findings):
                break
        return ViewResults(findings, sum(is_checked))

    def _answers(
        self, check: ViewCheck, views: Sequence[View], cache: CacheEntry
    ) -> list[list[Finding] | None]:
        view_keys = [answer_key(check, view.content) for view in views]

        def is_rejected() -> bool:
            return any(self.rejects(cache.get(key) or []) for key in view_keys)

        with cache.fresh.turn:
            unknown = {
                key: view for key, view in zip(view_keys, views, strict=True) if cache.get(key) is None
            }
            failure = None if is_rejected() else self._ask(check, unknown, cache)
        if failure and not is_rejected():
            if cache.to_store:
                raise Interrupted(check.name, "some views are left", retry_after=failure.retry_after)
            raise failure
        return [cache.get(key) for key in view_keys]

    def _ask(self, check: ViewCheck, views: dict[str, View], cache: CacheEntry) -> Unavailable | None:
        """Add the check's answers to the cache, up to a rejection or a failure. Return that failure."""
        failures: list[Unavailable] = []
        stop = threading.Event()

        def ask(key: str) -> None:
            if stop.is_set():
                return
            try:
                with suppress(InputRefused):
                    cache.add(key, self._limiters[check].call(partial(check.check_view, views[key].content)))
            except Unavailable as error:
                failures.append(error)
            if failures or self.rejects(cache.get(key) or []):
                stop.set()

        in_parallel(ask, views, at_once=VIEWS_AT_ONCE)
        return max(failures, key=lambda failure: failure.retry_after or 0, default=None)
