"""What people do with the files that they are shown."""

from tests.simulation.actions.owners import MOST_LIVE_UPLOADS
from tests.simulation.actions.registry import action
from tests.simulation.checks.accounts import check_suspension
from tests.simulation.model.facts import Request
from tests.simulation.model.people import ANN, BOB, CHESS_LEADER, STRANGER
from tests.simulation.model.rulings import note_places_of_report, note_report

_READERS = (ANN, BOB, CHESS_LEADER, STRANGER)


@action(2, runs_alone=True)
def read(simulation, dice):
    if not (chosen := simulation.pick_upload(dice, mostly=_is_approved)):
        return False
    reader = dice.choice(_READERS)
    is_shown = chosen.status == "approved" and (reader == chosen.owner or chosen.place.shows_to(reader))
    answer = simulation.send(reader, "GET", f"/preview/{chosen.id}")
    allowed = {302 if is_shown else 404} | ({404} if simulation.model.may_be_taken_down(chosen) else set())
    simulation.expect(answer.status in allowed, "only its audience sees a file", f"{chosen.id}: {answer}")
    return True


@action(10)
def forward(simulation, dice):
    source, sender = simulation.pick_upload(dice, _is_approved), simulation.pick_owner(dice)
    if not (source and sender) or len(simulation.model.live_uploads()) >= MOST_LIVE_UPLOADS:
        return False
    sender = sender if source.place.shows_to(sender) else source.owner
    place = dice.choice(simulation.places)._asdict()
    check_suspension(
        simulation, sender, simulation.send(sender, "POST", f"/uploads/{source.id}/copies", place)
    )
    return True


@action(4)
def report(simulation, dice):
    if not (chosen := simulation.pick_upload(dice, _is_approved)):
        return False
    readers = [each for each in _READERS if chosen.place.shows_to(each)]
    reporter, request = dice.choice(readers or [chosen.owner]), Request()
    if simulation.model.is_being_erased(reporter.id):
        return False
    is_new = reporter.id not in chosen.reports
    note_report(simulation.model, chosen, reporter, request)
    chosen.may_be_judged = True
    answer = simulation.send(reporter, "POST", f"/uploads/{chosen.id}/reports", {"reason": "Rude"}, request)
    check_suspension(simulation, reporter, answer)
    # A rival may have moved the file before the report was stored.
    note_places_of_report(simulation.model, chosen, reporter)
    chosen.must_be_judged |= is_new and answer.is_success
    return True


def _is_approved(upload):
    return upload.status == "approved"
