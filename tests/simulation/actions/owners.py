"""What people do with their own files."""

from tests.simulation.actions.registry import action
from tests.simulation.checks.accounts import check_suspension
from tests.simulation.model.facts import Request
from tests.simulation.model.samples import PERSONAL, WORDS
from tests.simulation.model.state import OUTCOMES, UNFINISHED, Standing, Transfer

MOST_LIVE_UPLOADS = 8


@action(8)
def upload(simulation, dice):
    model, owner = simulation.model, simulation.pick_owner(dice)
    if owner is None or len(model.live_uploads()) >= MOST_LIVE_UPLOADS:
        return False
    sample, place = dice.choice(simulation.samples), dice.choice(simulation.places)
    name = f"{PERSONAL} {dice.choice(WORDS) if dice.random() < 0.15 else 'file'}"
    body = {"name": name, "size": len(sample.content), **place._asdict()}
    answer = simulation.send(owner, "POST", "/uploads", body)
    check_suspension(simulation, owner, answer)
    if answer.is_success:
        upload_id, simulation.focus = answer.body["id"], model.discover(answer.body, owner)
        model.transfers[upload_id] = Transfer(answer.body["target"]["url"])
        _put(simulation, upload_id, sample)
        if dice.random() < 0.9:
            _submit(simulation, dice, owner, upload_id)
    return True


@action(1)
def overwrite_blob(simulation, dice):
    if chosen := simulation.pick_upload(dice, lambda each: each.id in simulation.model.transfers):
        _put(simulation, chosen.id, dice.choice(simulation.samples))
    return bool(chosen)


@action(1)
def submit_again(simulation, dice):
    if chosen := simulation.pick_upload(dice, lambda each: each.id in simulation.model.transfers):
        _submit(simulation, dice, chosen.owner, chosen.id)
    return bool(chosen)


@action(8)
def share(simulation, dice):
    if not (
        chosen := simulation.pick_upload(
            dice, _is_live, mostly=lambda each: each.surely_keeps_original(simulation.world.now)
        )
    ):
        return False
    place, request = dice.choice(simulation.places), Request()
    chosen.sharing.write(place, request)
    chosen.may_be_judged = chosen.left_its_document = True
    chosen.goes_with_space, chosen.touched_at = None, request.began
    answer = simulation.send(chosen.owner, "PATCH", f"/uploads/{chosen.id}", place._asdict(), request)
    if simulation.is_disturbed:
        return True
    is_new_audience = place != chosen.place and place.visibility != "private"
    is_wider = place.is_wider_than(chosen.place) if chosen.status == "approved" else is_new_audience
    is_refused = is_wider and check_suspension(simulation, chosen.owner, answer)
    if chosen.status in OUTCOMES and not is_refused:
        simulation.expect(answer.is_success, "an owner can move a file", answer)
    return True


@action(2.5)
def delete(simulation, dice):
    if not (chosen := simulation.pick_upload(dice, _is_live)):
        return False
    chosen.may_be_deleted = True
    if simulation.send(chosen.owner, "DELETE", f"/uploads/{chosen.id}").is_success:
        chosen.must_be_deleted = True
    return True


@action(4)
def appeal(simulation, dice):
    model = simulation.model
    chosen = simulation.pick_upload(
        dice,
        lambda each: each.status == "rejected",
        mostly=lambda each: each.shown["can_appeal"],
    )
    if not chosen:
        return False
    earlier = [
        each.id
        for each in model.uploads.values()
        if (each.owner, each.sample) == (chosen.owner, chosen.sample)
        and each.bars_another_appeal
        and each.surely_keeps_original(simulation.world.now)
        and (each.status == "deleted" or not simulation.is_disturbed)
    ]
    request = Request()
    chosen.standing.write(Standing.APPEALED, request)
    chosen.may_be_judged, chosen.touched_at = True, request.began
    model.may_pass_quota.add(chosen.owner.id)
    body = {"message": "Please look again"}
    answer = simulation.send(chosen.owner, "POST", f"/uploads/{chosen.id}/appeal", body, request)
    check_suspension(simulation, chosen.owner, answer)
    if answer.is_success:
        simulation.expect(not earlier, "one appeal of the same bytes", f"{chosen.id} after {earlier}")
        chosen.must_be_judged = chosen.bars_another_appeal = True
    return True


def _is_live(upload):
    return upload.status != "deleted"


def _put(simulation, upload_id, sample):
    transfer, headers = simulation.model.transfers[upload_id], {"x-ms-blob-type": "BlockBlob"}
    if simulation.world.memory.signer.put(transfer.url, content=sample.content, headers=headers).is_success:
        simulation.journal.note(f"  the blob of {upload_id} gets {sample.label} {sample.sha256[:6]}")
        transfer.sent.append(sample)


def _submit(simulation, dice, owner, upload_id):
    query = dice.choice(("?wait=true", "?wait=true", "?wait=true", "", None))
    if query is None:
        simulation.journal.note(f"  the blob event of {upload_id} arrives")
        simulation.world.announce_blob(upload_id)
        return
    answer = simulation.send(owner, "POST", f"/uploads/{upload_id}/complete{query}")
    if answer.is_success:
        simulation.expect(answer.body["status"] not in UNFINISHED, "complete submits the file", answer)
