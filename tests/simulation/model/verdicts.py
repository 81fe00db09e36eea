"""The statuses that a file may have, given all that may have been true while it was judged."""

from itertools import product, starmap
from typing import NamedTuple

from tests.simulation.model.people import PRIVATE
from tests.simulation.model.state import HIDING_REPORTS, Standing

REVIEW_SEVERITY, REJECT_SEVERITY = 4, 6
THRESHOLDS = ("review_severity", "reject_severity")
_GRAVITY = {"approved": 0, "review": 1, "rejected": 2}
# No space's moderator can answer these, and while one stands their approval counts for nothing.
_LEFT_TO_THE_SITE = ("rejected before", "resembles", "grave severity", "reported elsewhere")


class Objection(NamedTuple):
    space: str | None
    """The space that objects, or None for the site."""
    rule: str
    detail: str = ""
    status: str = "review"

    @property
    def is_left_to_the_site(self):
        return self.space is None and self.rule in _LEFT_TO_THE_SITE


REPORTED = Objection(None, "reported")


class Verdict(NamedTuple):
    status: str
    standing: Standing
    is_charged: bool

    @property
    def starts_retention(self):
        """Whether the original is kept only for a time. What a space's policy rejects is kept for good."""
        return not self.is_charged or self.standing is Standing.REJECTED_BY_SPACE


def blocked(model, upload, since):
    """Return whether the block list may bar the file, and whether it may not, as a set of booleans."""
    hashes = [*upload.hashes, *(member.sha256 for member in upload.sample.members)]
    answers = [fact.possible(since) for (_, listed), fact in model.listed.items() if listed in hashes]
    return {True} if {True} in answers else {False}.union(*answers)


def is_on_block_list(model, upload):
    """Return whether the file may be blocked, or may resemble one that is."""
    if upload.sample is None or not model.listed:
        return False
    since = model.step_began
    resembles = any(each.rule == "resembles" for each, _ in _of_block_list(model, upload, since))
    return resembles or True in blocked(model, upload, since)


def objections(model, upload, place, since):
    """Return each objection that may stand against the file in this place, and whether it surely does."""
    found = dict(_of_site(model, upload, since))
    if space := place.posted_in:
        policies = model.policies.possible(space, since)
        by_policy = [dict(_of_policy(upload, space, dict(policy))) for policy in policies]
        for objection in set().union(*by_policy):
            found[objection] = all(each.get(objection) for each in by_policy)
        found.update(_of_earlier_rejection(model, upload, space, since))
    return found


def uncovered_objections(model, upload, place, since):
    """Return those of the `objections` that no approval surely covers, and whether each surely stands."""
    found = _less_approved(model, upload, None, objections(model, upload, place, since), since)
    for_the_site = [is_sure for objection, is_sure in found.items() if objection.is_left_to_the_site]
    if place.moderated_in is None or any(for_the_site):
        return found
    remaining = _less_approved(model, upload, place.moderated_in, found, since)
    return dict.fromkeys(found, False) | remaining if for_the_site else remaining


def verdicts(model, upload, place, since):
    """Return every verdict that a judgement of the file may give."""
    allowed = set()
    for standing in upload.standing.possible():
        if standing is not Standing.NOTHING:
            allowed.add(verdict_of(standing))
        if standing is Standing.REJECTED_BY_SPACE and _has_grave_objection(model, upload, since):
            allowed.add(Verdict("rejected", standing, is_charged=False))
        if standing is not Standing.APPEALED:
            is_blocked = blocked(model, upload, since)
            if True in is_blocked:
                allowed.add(verdict_of(Standing.REJECTED_BY_SITE))
            if False in is_blocked and standing is Standing.NOTHING:
                allowed |= _by_objections(uncovered_objections(model, upload, place, since))
    return allowed


def verdicts_of_post(model, word, severity, space):
    """Return the verdicts that a text check may give, by the rules of the site and the space."""

    def verdict(fixed, edited, policy):
        if severity >= min(REJECT_SEVERITY, policy.get("reject_severity", REJECT_SEVERITY)):
            return "rejected"
        is_held = severity >= min(REVIEW_SEVERITY, policy.get("review_severity", REVIEW_SEVERITY))
        return "review" if is_held or word in (*fixed, *edited, *policy.get("words", ())) else "approved"

    since = model.step_began
    policies = map(dict, model.policies.possible(space, since))
    lists = model.site_words.possible(since), model.edited_words.possible(since)
    return set(starmap(verdict, product(*lists, policies)))


def may_site_reject(model, upload):
    """Return whether the site's own rules may reject the file now, which goes before a space's ruling."""
    since = model.step_began
    return True in blocked(model, upload, since) or _has_grave_objection(model, upload, since)


def _has_grave_objection(model, upload, since):
    return any(each.status == "rejected" for each in uncovered_objections(model, upload, PRIVATE, since))


def verdict_of(standing):
    status = "review" if standing is Standing.APPEALED else "rejected"
    return Verdict(status, standing, is_charged=standing is not Standing.REJECTED_BY_SITE)


def _by_objections(found):
    least = max((_GRAVITY[each.status] for each, is_sure in found.items() if is_sure), default=0)
    allowed = {
        Verdict(each.status, Standing.NOTHING, is_charged=each.status != "rejected" or bool(each.space))
        for each in found
        if _GRAVITY[each.status] >= least
    }
    if any(is_sure and each.status == "rejected" and not each.space for each, is_sure in found.items()):
        return {verdict for verdict in allowed if not verdict.is_charged}
    return allowed if least else allowed | {Verdict("approved", Standing.NOTHING, is_charged=True)}


def _less_approved(model, upload, approver, found, since):
    own = [each.sample.sha256 for each in (upload, *upload.ancestors)]
    remaining = {}
    for objection, is_sure in found.items():
        answers = {each: model.covered.possible((approver, each, objection), since) for each in upload.hashes}
        of_file = [
            each.covered.possible((approver, objection), since) for each in (upload, *upload.ancestors)
        ]
        # The approval of a checked upload says nothing about the hold of one that was never checked.
        is_own_hold = upload.may_be_cut_short and objection.rule in THRESHOLDS
        is_settled = any(answers[each] == {True} for each in own) and not is_own_hold
        if is_settled or (approver is None and of_file[0] == {True}):
            continue
        remaining[objection] = is_sure and not any(True in each for each in (*answers.values(), *of_file))
    return remaining


def _of_site(model, upload, since):
    sample, was_seen = upload.sample, not upload.may_be_cut_short
    if sample.worst_severity >= REJECT_SEVERITY:
        yield Objection(None, "grave severity", status="rejected"), was_seen
    elif sample.worst_severity >= REVIEW_SEVERITY:
        yield Objection(None, "severity"), was_seen
    if sample.kind == "other":
        yield Objection(None, "unscannable"), was_seen
    edited = model.edited_words.possible(since)
    word_lists = [(*fixed, *each) for fixed in model.site_words.possible(since) for each in edited]
    for word, is_sure in _words_in(upload, set().union(*word_lists)):
        yield Objection(None, "word", word), is_sure and all(word in words for words in word_lists)
    yield from _of_block_list(model, upload, since)
    yield from _of_earlier_rejection(model, upload, None, since)
    reports = [fact.possible(since) for fact in upload.open_reports.values()]
    if sum(True in each for each in reports) >= HIDING_REPORTS:
        yield REPORTED, reports.count({True}) >= HIDING_REPORTS
        yield Objection(None, "reported elsewhere"), False


def _of_block_list(model, upload, since):
    for (entry, listed), fact in model.listed.items():
        if listed in upload.sample.picture_hashes and True in (answers := fact.possible(since)):
            yield Objection(None, "resembles", entry), answers == {True} and not upload.may_be_cut_short


def _of_policy(upload, space, policy):
    sample = upload.sample
    if sample.kind not in policy.get("kinds", [sample.kind]):
        yield Objection(space, "kinds", status="rejected"), True
    if len(sample.content) > policy.get("max_bytes", len(sample.content)):
        yield Objection(space, "max_bytes", status="rejected"), True
    for rule, status in (("review_severity", "review"), ("reject_severity", "rejected")):
        if rule not in policy:
            continue
        is_past = sample.worst_severity >= policy[rule]
        if is_past:
            yield Objection(space, rule, status=status), not upload.may_be_cut_short
        if upload.may_be_cut_short or sample.worst_severity >= REJECT_SEVERITY:
            yield Objection(space, rule), is_past
    for word, is_sure in _words_in(upload, policy.get("words", ())):
        yield Objection(space, "word", word), is_sure
    if policy.get("hold_qr_codes") and any(part.qr_code for part in sample.parts):
        yield Objection(space, "hold_qr_codes"), not upload.may_be_cut_short
    if policy.get("hold_all"):
        yield Objection(space, "hold_all"), True


def _of_earlier_rejection(model, upload, space, since):
    if any(True in model.rejected.possible((space, each), since) for each in upload.hashes):
        # Every ruling on any form of these bytes names the served copy, so the latest is found there.
        latest = model.rejected.possible((space, upload.sample.served.sha256), since)
        yield Objection(space, "rejected before"), latest == {True}


def _words_in(upload, words):
    for word in words:
        if word in upload.name or word in upload.sample.all_text:
            yield word, word in upload.name or not upload.may_be_cut_short
