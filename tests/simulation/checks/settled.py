"""What must hold once the faults have stopped and the app has had time."""

import json

from tests.simulation.checks.documents import check_documents
from tests.simulation.checks.spending import waits_for_a_limit
from tests.simulation.model.people import ADMIN, ANN, BOB
from tests.simulation.model.samples import PERSONAL
from tests.simulation.model.state import OUTCOMES, UNFINISHED
from tests.simulation.model.verdicts import blocked, uncovered_objections


def check_settled(simulation):
    model = simulation.model
    check_documents(simulation, is_settled=True)
    for upload in model.live_uploads():
        was_sent = upload.id in model.transfers and model.transfers[upload.id].sent
        is_waiting = upload.status == "processing" or (upload.status in UNFINISHED and was_sent)
        is_waiting &= not waits_for_a_limit(simulation, upload)
        simulation.expect(not is_waiting, "a completed upload gets an outcome", upload.shown)
        is_in_erased_space = upload.goes_with_space and upload.place.space == upload.goes_with_space
        simulation.expect(not (upload.goes_with_job or is_in_erased_space), "a removal finishes", upload.id)
        _check_takedowns(simulation, upload)
        _check_block_list(simulation, upload)
    _check_owner_takedowns(simulation)
    _check_events(simulation)


def check_no_orphans(simulation):
    """Check that each blob with an upload's id in its name is one that the upload may still need."""
    for upload in simulation.model.uploads.values():
        for path in simulation.world.memory.blobs.committed:
            if upload.id not in path.name:
                continue
            is_needed = {"served": upload.status == "approved", "incoming": upload.status in UNFINISHED}
            is_needed = is_needed.get(path.container, upload.status != "deleted") or upload.status == "failed"
            simulation.expect(is_needed, "no blob is an orphan", f"{path} of a file that is {upload.status}")


def check_nothing_stays(simulation):
    """Check the storage, once every owner has been erased."""
    memory = simulation.world.memory
    simulation.expect(not memory.blobs.committed, "an erasure leaves no blob", list(memory.blobs.committed))
    for _, row in (*memory.records.rows(), *memory.pacing.rows()):
        text = str(row.values)
        has_stayed = any(trace in text for trace in (PERSONAL, ANN.id, BOB.id))
        simulation.expect(not has_stayed, "an erasure leaves nothing personal", text)


def _check_takedowns(simulation, upload):
    model = simulation.model
    for takedown in model.takedowns:
        request = takedown.request
        if not (request.succeeded and takedown.reaches(upload)) or upload.found_at > request.began:
            continue
        is_lifted = model.listed.possible((takedown.upload.sample.sha256,) * 2, request.ended + 1) != {True}
        may_be_missed = is_lifted or takedown.upload.may_be_cut_short
        if upload.approved_at > request.began or (takedown.upload not in upload.ancestors and may_be_missed):
            continue
        simulation.expect(upload.status != "approved", "a takedown reaches every copy", upload.id)


def _check_block_list(simulation, upload):
    model = simulation.model
    if upload.status == "approved" and model.listed:
        found = uncovered_objections(model, upload, upload.place, model.step_began)
        # An approval of the same bytes may have settled a likeness while the pass ran.
        approved = {objection for *_, objection in model.covered}
        resembles = any(found[each] and each.rule == "resembles" for each in found.keys() - approved)
        is_blocked = blocked(model, upload, model.step_began) == {True}
        simulation.expect(not (resembles or is_blocked), "a block reaches stored files", upload.id)


def _check_owner_takedowns(simulation):
    model = simulation.model
    for takedown in model.running_takedowns:
        for upload in takedown.must_reject if takedown.undo is None else ():
            is_touched = any(each.touched_at > takedown.request.began for each in (upload, *upload.ancestors))
            is_erased = any(each.may_be_erased for each in upload.ancestors)
            is_down = upload.status in ("rejected", "deleted") or is_touched or is_erased
            simulation.expect(is_down, "a takedown reaches all of an owner's files", upload.id)
    for takedown in model.running_undos:
        for upload in model.live_uploads() if takedown.undo.succeeded else ():
            is_down = (upload.shown["moderation"] or {}).get("message") == takedown.message
            is_excused = upload.touched_at > takedown.request.began or upload.status == "failed"
            is_kept = upload.surely_keeps_original(simulation.world.now)
            simulation.expect(
                not is_down or is_excused or not is_kept, "an undo brings files back", upload.id
            )


def _check_events(simulation):
    memory = simulation.world.memory
    events = [each.data for each in memory.centrifugo.published]
    events += [json.loads(each.body) for each in memory.webhook.delivered]
    latest = {
        (event["audience"], event["data"]["id"], event["data"].get("created_at")): event["data"]
        for event in sorted(events, key=lambda event: event["data"]["version"])
        if event["type"] == "upload.updated"
    }
    untold = 0
    for upload in simulation.model.live_uploads():
        if upload.status not in OUTCOMES:
            continue
        # The back end is told of outcomes, and not of every version.
        compared = {"owner": "version", "service": "status"}
        if upload.status == "approved" and upload.place.moderated_in:
            compared["space"] = "version"
        for audience, field in compared.items():
            told = latest.get((audience, upload.id, upload.shown["created_at"]), {}).get(field)
            if audience == "service" and simulation.world.is_back_end_down:
                untold += told != upload.shown[field]
                continue
            simulation.expect(
                told == upload.shown[field],
                "each audience is told the latest state",
                f"{audience} of {upload.id} was told the {field} {told}, and it is {upload.shown[field]}",
            )
    if untold:
        shown = simulation.look(ADMIN, "/stats").body["undelivered"]["webhooks"]
        simulation.expect(shown >= untold, "no event is dropped in silence", f"{shown} of {untold} are shown")
