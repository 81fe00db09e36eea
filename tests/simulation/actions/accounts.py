"""What moderators and admins do about one user, and the rescans that they start."""

from tests.simulation.actions.registry import action
from tests.simulation.model.facts import Request
from tests.simulation.model.people import ADMIN, LEADERS, MODERATOR
from tests.simulation.model.samples import PERSONAL
from tests.simulation.model.state import UNFINISHED, OwnerTakedown


@action(0.5)
def suspend(simulation, dice):
    model, owner, request = simulation.model, simulation.pick_owner(dice), Request()
    if owner is None:
        return False
    model.suspended[owner.id].write(True, request)
    body = {"reason": "spam", "message": f"{PERSONAL} warning"}
    answer = simulation.send(MODERATOR, "PUT", f"/suspension?owner={owner.id}", body, request)
    for upload in model.live_uploads() if answer.is_success and not simulation.is_racing else ():
        has_verdict = upload.was_judged or upload.shown["moderation"]
        is_under_way = upload.status in (*UNFINISHED, "processing") and not has_verdict
        if upload.owner == owner and is_under_way and not model.document_of(upload):
            upload.was_stopped_by_suspension = True
    return True


@action(3)
def lift_suspension(simulation, dice):
    return _lift(simulation, dice, simulation.model.suspended, MODERATOR, "/suspension")


@action(0.7)
def place_hold(simulation, dice):
    owner, request = dice.choice(simulation.owners), Request()
    simulation.model.held[owner.id].write(True, request)
    simulation.send(ADMIN, "PUT", f"/hold?owner={owner.id}", {"note": f"{PERSONAL} case"}, request)
    return True


@action(0.5)
def lift_hold(simulation, dice):
    return _lift(simulation, dice, simulation.model.held, ADMIN, "/hold")


@action(1)
def take_down_owner(simulation, dice):
    model, chosen = simulation.model, simulation.pick_upload(dice)
    if chosen is None:
        return False
    space = dice.choice((None, chosen.place.moderated_in))
    moderator = dice.choice((MODERATOR, LEADERS.get(space, MODERATOR)))
    if model.is_being_erased(moderator.id, space):
        return False
    message = f"{PERSONAL} takedown {len(model.owner_takedowns)}"
    takedown = OwnerTakedown(chosen.owner, space, moderator, message, Request())
    model.owner_takedowns.append(takedown)
    model.running_takedowns.append(takedown)
    # A space's moderator has no say over some of the files that are held.
    statuses = ("approved",) if moderator.moderates else ("approved", "review")
    reached = [
        each for each in model.live_uploads() if each.status in statuses and takedown.surely_reaches(each)
    ]
    body = {"owner": chosen.owner.id, "space": space, "reason": "scam", "message": message}
    answer = simulation.send(moderator, "POST", "/takedowns", body, takedown.request)
    if answer.is_success:
        takedown.id = answer.body["id"]
        takedown.must_reject = [] if simulation.is_racing or model.is_rescanning else reached
    return True


@action(2)
def undo_takedown(simulation, dice):
    model = simulation.model
    takedowns = [each for each in model.owner_takedowns if each.id and each.undo is None]
    if not takedowns:
        return False
    takedown = dice.choice(takedowns)
    takedown.undo = Request()
    model.running_undos.append(takedown)
    moderator = dice.choice((MODERATOR, takedown.moderator))
    simulation.send(moderator, "DELETE", f"/takedowns/{takedown.id}", request=takedown.undo)
    return True


@action(0.7)
def rescan(simulation, dice):
    simulation.model.is_rescanning = True
    simulation.send(MODERATOR, "POST", "/rescans", _any_scope(simulation, dice))
    return True


@action(0.4, runs_alone=True)
def rescan_after_a_dry_run(simulation, dice):
    """With nothing else going on, a rescan does what its dry run has counted, and pays for nothing."""
    model, world, scope = simulation.model, simulation.world, _any_scope(simulation, dice)
    simulation.settle()
    paid = world.paid_calls
    dry_run = simulation.send(ADMIN, "POST", "/rescans", scope | {"dry_run": True}).body
    simulation.check()
    job = simulation.send(ADMIN, "POST", "/rescans", scope).body
    model.is_rescanning = True
    for upload in model.live_uploads():
        is_in_scope = scope.get("owner") in (None, upload.owner.id) and scope.get("space") in (
            None,
            upload.place.posted_in,
        )
        upload.must_be_judged = is_in_scope and upload.status in ("approved", "review")
    simulation.settle()
    counts = [simulation.look(ADMIN, f"/jobs/{each['id']}").body["changed"] for each in (dry_run, job)]
    simulation.expect(counts[0] == counts[1], "a dry run counts what a rescan changes", counts)
    simulation.expect(world.paid_calls == paid, "a rescan makes no paid call", world.paid_calls - paid)
    return True


def _any_scope(simulation, dice):
    return dice.choice(
        ({}, {"owner": dice.choice(simulation.owners).id}, {"space": simulation.places[1].space})
    )


def _lift(simulation, dice, facts, person, path):
    if not (owners := [owner for owner, fact in facts.items() if True in fact.possible()]):
        return False
    owner, request = dice.choice(owners), Request()
    facts[owner].write(False, request)
    simulation.send(person, "DELETE", f"{path}?owner={owner}", request=request)
    return True
