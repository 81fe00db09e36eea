"""Looks at every upload after a step, and checks that each change is one that the model allows."""

from tests.simulation.checks import serving
from tests.simulation.checks.quota import may_lack_room
from tests.simulation.model import jobs, rulings
from tests.simulation.model.facts import Request
from tests.simulation.model.people import BACK_END, OWNERS, Place
from tests.simulation.model.state import OUTCOMES, UNFINISHED, Standing
from tests.simulation.model.verdicts import Verdict, blocked, uncovered_objections, verdict_of, verdicts


def check_uploads(simulation):
    model = simulation.model
    listed = {
        shown["id"]: shown
        for owner in simulation.owners
        for shown in simulation.poll(BACK_END, f"/uploads?owner={owner.id}")["items"]
    }
    for shown in sorted(listed.values(), key=lambda shown: shown["created_at"]):
        known = model.uploads.get(shown["id"])
        if known:
            simulation.expect(
                shown["version"] >= known.shown["version"], "a version never falls", shown["id"]
            )
        if known is None or _is_imported_anew(known, shown):
            model.discover(shown, OWNERS[shown["owner"]])
    # First, since an approval of one upload bears on the others with the same bytes.
    for upload in model.uploads.values():
        _cover_until_published(simulation, upload)
    for upload in model.uploads.values():
        if upload.id in listed:
            _check_change(simulation, upload, listed[upload.id])
        elif upload.status != "deleted":
            _check_deletion(simulation, upload)
        elif upload.may_be_judged:
            upload.shown = _tombstone(simulation, upload)
        if model.is_being_erased(upload.owner.id, upload.place.space):
            upload.may_be_erased, upload.bars_another_appeal = True, False
        upload.may_be_judged = upload.must_be_judged = False


def _is_imported_anew(upload, shown):
    """An import's id follows from its document and its link, so an erased file's id can be used again."""
    return upload.may_be_erased and shown["document_key"] and shown["created_at"] > upload.shown["created_at"]


def _check_change(simulation, upload, shown):
    model, place = simulation.model, Place.of(shown)
    is_gone = upload.status == "deleted" or upload.must_be_deleted
    simulation.expect(not is_gone, "a deleted file stays deleted", upload.id)
    model.identify(upload, shown)
    if upload.status == "failed" and shown["status"] != "failed" and shown["document_key"]:
        # A link that is imported again gets a new copy, which an earlier takedown has no need to reach.
        upload.found_at = model.step_began
    jobs.note_running_jobs(model, upload)
    is_stopped = shown["status"] == "failed" or not upload.was_stopped_by_suspension
    simulation.expect(is_stopped, "a suspension stops what is under way", upload.id)
    if not model.document_of(upload):
        simulation.expect(place in upload.sharing.possible(), "a file is where it was put", upload.id)
    if shown["status"] in OUTCOMES:
        _check_verdict(simulation, upload, shown)
    elif shown["status"] == "failed":
        simulation.expect(_may_fail(simulation, upload, shown), "no file fails without cause", shown)
        _doubt_own_approvals(upload)
    else:
        upload.may_be_charged = {True}
    serving.check_urls(simulation, upload, shown)
    upload.shown, upload.may_be_deleted = shown, False
    upload.sharing.narrow_to([place])
    if shown["status"] in (*OUTCOMES, *UNFINISHED):
        upload.judged_since = None
        upload.being_approved_by.clear()
    elif upload.judged_since is None:
        upload.judged_since = model.step_began


def _check_verdict(simulation, upload, shown):
    model, status, place = simulation.model, shown["status"], Place.of(shown)
    since = upload.judged_since or model.step_began
    is_first = not upload.was_judged
    must_be_judged = upload.must_be_judged or upload.status not in OUTCOMES or place != upload.place
    # A document may have moved its file away and back.
    has_moved = model.document_of(upload) and shown["version"] > upload.shown["version"] + 1

    if model.may_be_taken_down(upload):
        _doubt_own_approvals(upload)

    allowed = set()
    if must_be_judged or upload.may_be_judged or has_moved:
        allowed |= verdicts(model, upload, place, since)
    if not must_be_judged or _may_have_expired(simulation, upload):
        allowed |= upload.verdicts
    if status == "rejected" and place != upload.place and may_lack_room(simulation, upload):
        allowed |= {verdict for verdict in upload.verdicts if not verdict.is_charged}
    if model.may_be_taken_down(upload):
        allowed.add(verdict_of(Standing.REJECTED_BY_SITE))
    matching = {verdict for verdict in allowed if verdict.status == status}
    if not matching:
        simulation.expect(False, *_describe(simulation, upload, shown, allowed, since))
        matching = {Verdict(status, Standing.NOTHING, is_charged=True)}
    if status != "approved":
        simulation.expect(shown["moderation"]["reason"], "a file that is kept back has a reason", upload.id)

    if is_first and status == "rejected" and not upload.source:
        upload.may_be_cut_short |= True in blocked(model, upload, since)
    _adopt(simulation, upload, matching)


def _cover_until_published(simulation, upload):
    """An approval covers whatever has come up by the time that the file is published, however briefly."""
    model = simulation.model
    since = upload.judged_since or model.step_began
    for moderator in (
        upload.being_approved_by if upload.status == "processing" or simulation.is_disturbed else ()
    ):
        rulings.cover_objections(model, upload, moderator, Request.done(), is_sure=False, since=since)


def _adopt(simulation, upload, matching):
    upload.verdicts, upload.was_judged = matching, True
    upload.standing.narrow_to({verdict.standing for verdict in matching})
    upload.may_be_charged = {verdict.is_charged for verdict in matching}
    if Standing.REJECTED_BY_SITE in upload.standing.possible():
        _doubt_own_approvals(upload)
    if not any(verdict.starts_retention for verdict in matching):
        upload.evidence_since = None
    elif upload.evidence_since is None:
        upload.evidence_since = simulation.step_began_at
    # The manual leaves open whether a rejection that no person made of this upload answers its reports.
    if any(
        each.status == "rejected" and each.standing is not Standing.REJECTED_BY_SPACE for each in matching
    ):
        for fact in upload.open_reports.values():
            fact.narrow_to(fact.possible() | {False})


def _doubt_own_approvals(upload):
    """A takedown or a block undoes a file's approvals, and a failure limits them to what they have seen."""
    for fact in upload.covered.values():
        fact.narrow_to(fact.possible() | {False})


def _may_have_expired(simulation, upload):
    return upload.status == "rejected" and not upload.surely_keeps_original(simulation.world.now)


def _describe(simulation, upload, shown, allowed, since):
    """Return the name of the check that an unexpected status breaks, and what the model knows."""
    place = Place.of(shown)
    found = uncovered_objections(simulation.model, upload, place, since)
    expected = " or ".join(sorted({verdict.status for verdict in allowed}))
    return "a status follows from what is known", (
        f"{upload.id} ({upload.sample.label}, {place}) went from {upload.status} to {shown['status']} "
        f"for {shown['moderation']['reason']}, and should be {expected}. "
        f"Standing: {sorted(each.value for each in upload.standing.possible())}. "
        f"Blocked: {sorted(blocked(simulation.model, upload, since))}. "
        f"Objections, and whether each is sure: {sorted(map(str, found.items()))}"
    )


def _may_fail(simulation, upload, shown):
    transfer = simulation.model.transfers.get(upload.id)
    sent = transfer.sent if transfer else []
    match shown["error"]["code"]:
        case _ if upload.status == "failed":
            return True
        case "size_mismatch":
            return any(len(sample.content) != shown["size"] for sample in sent)
        case "expired":
            return not sent and upload.status in UNFINISHED
        case "suspended":
            return True in simulation.model.suspended.possible(upload.owner.id, simulation.model.step_began)
        case "quota_exceeded":
            return shown["document_key"] is not None
        case "download_failed" | "processing_failed" | "source_withdrawn":
            return not simulation.world.is_calm or simulation.is_settling
    return False


def _check_deletion(simulation, upload):
    model, document = simulation.model, simulation.model.document_of(upload)
    spaces = [place.space for place in upload.sharing.possible(model.step_began)]
    if document:
        spaces += [place.space for place in document.sharing.possible(0) if place]
    may_be_erased = model.is_being_erased(upload.owner.id, *spaces)
    goes_with_document = document is not None and document.may_be_deleted
    simulation.expect(
        upload.may_be_deleted or may_be_erased or goes_with_document, "no file vanishes", upload.id
    )
    upload.may_be_erased |= may_be_erased
    # A block may have rejected it just before, within the same step, and so have answered its reports.
    if simulation.is_racing and upload.sample and True in blocked(model, upload, model.step_began):
        for fact in upload.open_reports.values():
            fact.narrow_to(fact.possible() | {False})
    jobs.note_running_jobs(model, upload)
    is_sure = not (simulation.is_racing or goes_with_document or may_be_erased)
    upload.deleted_in_review.narrow_to([upload.status == "review"] if is_sure else [True, False])
    is_evidence = upload.status == "review" or Standing.NOTHING not in upload.standing.possible()
    upload.bars_another_appeal &= is_sure and is_evidence
    upload.evidence_since = upload.evidence_since or simulation.step_began_at
    upload.shown = _tombstone(simulation, upload)
    serving.check_urls(simulation, upload, upload.shown)


def _tombstone(simulation, upload):
    answer = simulation.look(BACK_END, f"/uploads/{upload.id}")
    if not answer.is_success:
        return upload.shown | {"status": "deleted", "file": None}
    simulation.expect(answer.body["status"] == "deleted", "every file is in its owner's list", answer)
    return answer.body
