"""The checker. It compares a run's ledger with its survey, by rules of its own and none of the app's code."""

from collections.abc import Callable, Iterator

from chaos.checks import accounts, audiences, content, documents, groups, storage, verdicts
from chaos.ledger import Ledger
from chaos.survey import Survey

# Yields each breach that it finds.
Check = Callable[[Ledger, Survey], Iterator[str]]

CHECKS: dict[str, Check] = {
    "nothing is served unjudged": verdicts.nothing_is_served_unjudged,
    "what is served was judged": verdicts.what_is_served_was_judged,
    "every upload has its outcome": verdicts.every_upload_has_its_outcome,
    "repeats are harmless": verdicts.repeats_are_harmless,
    "people's decisions hold": verdicts.decisions_hold,
    "nobody holds up the rest": verdicts.nobody_holds_up_the_rest,
    "every audience is told": audiences.every_audience_is_told,
    "imports change only links": documents.imports_change_only_links,
    "approvals stay in their space": groups.approvals_stay_in_their_space,
    "policies hold": groups.policies_hold,
    "takedowns reach copies": groups.takedowns_reach_copies,
    "drafts and erased spaces go": groups.drafts_and_erased_spaces_go,
    "suspensions hold": accounts.suspensions_hold,
    "takedowns of owners hold": accounts.takedowns_of_owners_hold,
    "legal holds keep originals": accounts.legal_holds_keep_originals,
    "limits hold before the cost": accounts.limits_hold_before_the_cost,
    "new words apply": content.new_words_apply,
    "posts are judged as files are": content.posts_are_judged_as_files_are,
    "reports hide a file": content.reports_hide_a_file,
    "no hidden metadata is served": content.no_hidden_metadata_is_served,
    "quotas are exact": storage.quotas_are_exact,
    "usage is counted": storage.usage_is_counted,
    "no orphan blob": storage.no_orphan_blob,
    "no orphan row": storage.no_orphan_row,
    "no unexpected error": lambda ledger, _: iter(ledger.surprises),
}


def breaches(ledger: Ledger, survey: Survey) -> dict[str, list[str]]:
    """By the name of the check. Empty if all hold."""
    return {name: found for name, check in CHECKS.items() if (found := list(check(ledger, survey)))}
