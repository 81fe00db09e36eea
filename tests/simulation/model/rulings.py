"""What a moderator's decision changes in the model. Each is noted before its request is sent."""

import math

from tests.simulation.model.samples import stripped_alike
from tests.simulation.model.state import Standing, Takedown
from tests.simulation.model.verdicts import REPORTED, THRESHOLDS, Objection, objections


def note_approval(model, upload, moderator, request, *, is_sure):
    """Without `is_sure`, another request may change the file first."""
    _close_case(upload, moderator, request)
    upload.may_be_cut_short |= upload.status == "processing"
    if upload.status == "deleted":
        return
    is_sure = is_sure and not upload.may_be_deleted
    upload.standing.write(Standing.NOTHING, request)
    upload.being_approved_by.append(moderator)
    upload.approved_at = request.began
    cover_objections(model, upload, moderator, request, is_sure=is_sure, since=model.step_began)
    if not moderator.moderates:
        upload.covered[None, REPORTED].write(True, request, is_sure=is_sure)
        model.may_pass_quota.add(upload.owner.id)


def cover_objections(model, upload, moderator, request, *, is_sure, since):
    space = _space_of(moderator)
    places = upload.sharing.possible(model.step_began)
    is_sure = is_sure and len(places) == 1
    # Approvals of one file add up, so this one may bring back what a rejection of another upload undid.
    for file in (upload, *upload.ancestors):
        for (approver, objection), fact in file.covered.items():
            is_noted = approver == space and objection != REPORTED and True in fact.possible()
            for each in upload.hashes if is_noted else ():
                model.covered[space, each, objection].write(True, request, is_sure=False)
    for place in places:
        found = objections(model, upload, place, since)
        # A file that may not have been checked is held in place of this rejection, unless it was checked.
        held = {each._replace(status="review"): False for each in found if each.rule == "reject_severity"}
        # That hold is the same for either of a space's thresholds.
        if upload.may_be_cut_short and any(each.rule in THRESHOLDS for each in found):
            held |= {Objection(place.posted_in, rule): False for rule in THRESHOLDS}
        for objection, stands in (held | found).items():
            if objection.rule.startswith("reported") or (space and objection.is_left_to_the_site):
                continue
            # Only a worker searches a long text, and none is needed to approve a file that is served already.
            stands &= not (objection.rule == "word" and upload.sample.is_long and upload.status == "approved")
            if objection.rule != "rejected before":
                upload.covered[space, objection].write(True, request, is_sure=is_sure and stands)
            for each in upload.hashes:
                is_own = each == upload.sample.sha256
                if objection.rule == "rejected before":
                    is_known = is_own or not upload.may_be_cut_short
                    model.rejected[objection.space, each].write(False, request, is_sure=is_sure and is_known)
                    if objection.space and not space:
                        model.overruled.add((objection.space, each))
                else:
                    fact = model.covered[space, each, objection]
                    # An approval of an unchecked file does not settle what a check finds in another upload.
                    was_seen = stands and not (upload.may_be_cut_short and "severity" in objection.rule)
                    fact.write(True, request, is_sure=is_sure and was_seen and is_own)


def note_rejection(model, upload, moderator, request, *, is_block):
    space = _space_of(moderator)
    _close_case(upload, moderator, request)
    upload.may_be_cut_short |= upload.status == "processing"
    for (approver, _), fact in upload.covered.items():
        if space is None or approver:
            fact.write(False, request)
    upload.standing.write(Standing.REJECTED_BY_SPACE if space else Standing.REJECTED_BY_SITE, request)
    known = [upload.sample.sha256] if upload.may_be_cut_short else upload.hashes
    for each in upload.hashes:
        model.rejected[space, each].write(True, request, is_sure=each in known)
    alike = stripped_alike(upload.sample)
    for (approver, each, _), fact in model.covered.items():
        if each in alike and (space is None or approver in (None, space)):
            fact.write(False, request, is_sure=space is None and approver is None and each in known)
    if space is None:
        # The site takes back its approval, so a space's rejection that this had settled may count again.
        for overruled_in, each in model.overruled:
            if each in alike:
                model.rejected[overruled_in, each].write(True, request, is_sure=False)
        model.takedowns.append(Takedown(upload, is_block, request))
    if is_block:
        _list_hashes(model, upload, request)


def leave_to_job(model, request):
    """Note that a request with no answer may go on to take effect until the app has settled."""
    request.ended = math.inf
    model.jobs.append(request)


def note_report(model, upload, reporter, request):
    """Each reporter counts once, even after a dismissal."""
    earlier = upload.reports.setdefault(reporter.id, [])
    if any(each.succeeded for each in earlier):
        return
    is_first = all(each.was_refused for each in earlier)
    earlier.append(request)
    upload.open_reports[reporter.id].write(True, request, is_sure=is_first)
    # A decision that is under way may yet come after this report.
    for decision in upload.answers_to_reports:
        upload.open_reports[reporter.id].write(False, decision, is_sure=False)
    note_places_of_report(model, upload, reporter)


def note_places_of_report(model, upload, reporter):
    spaces = {place.moderated_in for place in upload.sharing.possible(model.step_began)}
    upload.reported_in.setdefault(reporter.id, set()).update(spaces)


def _list_hashes(model, upload, request):
    entry = upload.sample.sha256
    for each in (*upload.hashes, *upload.sample.picture_hashes):
        model.listed[entry, each].write(True, request, is_sure=each == entry or not upload.may_be_cut_short)


def _close_case(upload, moderator, request):
    space = _space_of(moderator)
    upload.deleted_in_review.write(False, request, is_sure=space is None)
    if moderator == upload.owner:
        return
    upload.answers_to_reports.append(request)
    made_in = [
        (upload.reported_in[reporter], fact.possible())
        for reporter, fact in upload.open_reports.items()
        if True in fact.possible()
    ]
    if space and any(space not in spaces and is_open == {True} for spaces, is_open in made_in):
        return
    is_sure = space is None or all(spaces == {space} for spaces, _ in made_in)
    for fact in upload.open_reports.values():
        fact.write(False, request, is_sure=is_sure)


def _space_of(moderator):
    return moderator.moderates[0] if moderator.moderates else None
