"""Judges a post, a caption or a name at once, as a text file's passages would be. Nothing is stored."""

from dataclasses import dataclass

from shared.checks.cache import CacheEntry
from shared.checks.model import KnownFile
from shared.checks.runner import CheckRunner
from shared.checks.words import reused_check
from shared.formats.model import Coverage
from shared.formats.text import passages
from shared.pipeline.check import Checker
from shared.policy.decide import decide, gravest_of_each_kind
from shared.policy.facts import Circumstances, Facts
from shared.policy.spaces import SpaceRules
from shared.review.policies import Policies
from shared.uploads.access import Caller
from shared.uploads.evidence import Evidence, Extracts, Views
from shared.uploads.states import Place, Status, Visibility
from shared.uploads.verdict import Verdict
from shared.usage.meter import Meters
from shared.verdicts.lookup import Lookup

# A space's other rules are about files.
_RULES_FOR_TEXT = {"words", "review_severity", "reject_severity"}


@dataclass(frozen=True)
class TextChecks:
    checker: Checker
    lookup: Lookup
    policies: Policies
    meters: Meters

    def check(self, caller: Caller, text: str, space: str | None) -> Verdict:
        """Return the verdict, with the space's words among its findings, or raise `Unavailable`."""
        if not (views := passages(text)):
            return Verdict(status=Status.APPROVED, site_status=Status.APPROVED, by="policy")
        self.lookup.block_index.refresh()
        of_space = self.policies.get(space).rules if space else SpaceRules()
        of_space = SpaceRules(**of_space.model_dump(include=_RULES_FOR_TEXT))
        known = KnownFile("", [], Extracts(passages=[(view.label, str(view.content)) for view in views]))
        matches = [finding for check in self.lookup.lists for finding in check.match(known)]
        space_matches = reused_check(tuple(of_space.words)).match(known)

        rules = self.checker.rules
        with self.meters.of_caller(caller) as meter:
            runner = CheckRunner(self.checker.checks, meter, rules.rejects)
            results = runner.check_views(views, CacheEntry.unstored())
        is_refused = runner.has_classifier and results.checked < len(views)
        evidence = Evidence(
            findings=results.findings,
            views=Views(checked=results.checked, total=len(views)),
            coverage=Coverage.UNDECODABLE if is_refused else Coverage.COMPLETE,
            is_checked=True,
        )
        place = Place(space, Visibility.SPACE if space else Visibility.PUBLIC)
        facts = Facts(
            evidence,
            circumstances=Circumstances(place),
            matches=matches,
            space_rules=of_space,
            space_matches=space_matches,
        )
        verdict = decide(facts, rules)
        assert verdict
        verdict.findings = gravest_of_each_kind([*verdict.findings, *space_matches], rules)
        return verdict
