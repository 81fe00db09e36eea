"""Guards of the app, each with the source edit that removes it. The simulation must notice each edit."""

import inspect
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from types import CodeType
from typing import NamedTuple


class Guard(NamedTuple):
    location: str
    text: str
    replacement: str

    @property
    def function(self):
        return resolve_name(self.location)

    @contextmanager
    def removed(self):
        """Give the function the code of its edited source. No file is written."""
        function = self.function
        source, path = inspect.getsource(function), inspect.getfile(function)
        if source.count(self.text) != 1:
            raise LookupError(f"{self.location} does not have exactly one {self.text!r}")
        edited = Path(path).read_text().replace(source, source.replace(self.text, self.replacement))
        original = function.__code__
        codes = {code.co_qualname: code for code in _nested_in(compile(edited, path, "exec"))}
        function.__code__ = codes[original.co_qualname]
        try:
            yield
        finally:
            function.__code__ = original


def _nested_in(code):
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested_in(constant)


GUARDS = {
    "a takedown removes the served copy": Guard(
        "shared.verdicts.applying:Verdicts.write", "self.cleanup.withdraw(upload)", "pass"
    ),
    "narrowing moves the served copy": Guard(
        "shared.verdicts.sharing:Sharing._move", "raise _Narrows", "pass"
    ),
    "the quota refuses a file": Guard(
        "shared.uploads.quota:Quota.adjust", "if can_be_refused and", "if False and"
    ),
    "the sweep replaces a lost message": Guard(
        "shared.uploads.claims:wake_if_overdue", "work.reminders += 1", "pass"
    ),
    "every verdict reads the block list": Guard(
        "shared.verdicts.lookup:Lookup.listings", "self.block_index.refresh", "lambda: None"
    ),
    "reading a copy applies a takedown": Guard(
        "shared.verdicts.lineages:Lineages.current", "self.enforce(upload)", "upload"
    ),
    "a space's policy destroys no file": Guard(
        "shared.uploads.transitions:conclude",
        "upload.is_rejected_by_site or upload.rulings.rejection",
        "True",
    ),
    "an owner cannot close their own case": Guard(
        "shared.review.transitions:answers_reports_for_space", "moderator != upload.owner", "True"
    ),
    "a job kills the copies' URLs": Guard(
        "shared.review.consequences:Consequences._take_down", "self.lineages.enforce(copy)", "copy"
    ),
    "a new block reaches stored files": Guard(
        "shared.review.rescans:Rescans.block_stages",
        "is_listed and self._rescan(everything, upload)",
        "False",
    ),
    "a suspension fails what is under way": Guard(
        "shared.uploads.transitions:fail_if_unjudged", "fail(upload, code, message, now)", "pass"
    ),
    "an undo spares a later decision": Guard(
        "shared.uploads.rulings:Rulings.add", "else ruling, []", "else ruling, self.undoable"
    ),
    "a legal hold keeps an original": Guard(
        "shared.uploads.store:UploadStore._quota_rows", "upload.preserved += at_risk", "pass"
    ),
    "the day's budget refuses a call": Guard(
        "shared.usage.budget:DailyBudget._reserve", "< needed:", "< needed - 10**9:"
    ),
    "an owner's limits refuse a call": Guard(
        "shared.usage.reservations:Reservations.exchange",
        "raise obstacle",
        "return Reservation(calls, allowance.valid_until), []",
    ),
    "an event outlasts a long outage": Guard(
        "shared.events.outbox:OutboxEntry.is_too_old", "GIVE_UP_AFTER", "SLOW_DOWN_AFTER"
    ),
    "a post meets the site's words": Guard(
        "shared.review.text_checks:TextChecks.check", "self.lookup.lists", "()"
    ),
    "a document's files follow it": Guard(
        "shared.imports.expansion:follow_document", "sharing.change(upload.id, choose)", "pass"
    ),
}
