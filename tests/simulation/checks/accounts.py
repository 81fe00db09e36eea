"""A suspended user posts nothing, and a legal hold loses no original."""

from tests.simulation.model.state import OUTCOMES


def check_suspension(simulation, person, answer):
    """Check the answer to a request that a suspended user may not make."""
    suspended = simulation.model.suspended.possible(person.id, simulation.model.step_began)
    simulation.expect(False in suspended or not answer.is_success, "a suspended user is refused", answer)
    is_refused = answer.status == 403 and answer.body["code"] == "suspended"
    simulation.expect(True in suspended or not is_refused, "only a suspended user is refused", answer)
    return is_refused


def check_holds(simulation):
    model = simulation.model
    if not model.held:
        return
    blobs = simulation.world.memory.blobs.committed
    originals = {path.name.partition("/")[0] for path in blobs if path.name.endswith("/original")}
    for upload in model.uploads.values():
        is_kept = upload.status in OUTCOMES and upload.surely_keeps_original(simulation.world.now)
        is_held = model.held.possible(upload.owner.id, model.step_began) == {True}
        upload.is_preserved = is_held and (upload.is_preserved or is_kept)
        simulation.expect(
            upload.id in originals or not upload.is_preserved, "a hold keeps every original", upload.id
        )
