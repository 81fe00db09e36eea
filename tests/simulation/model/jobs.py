"""What the jobs that are running may have done to each upload since the last check."""

from tests.simulation.model.state import OUTCOMES
from tests.simulation.model.verdicts import is_on_block_list


def note_running_jobs(model, upload):
    for takedown in model.running_takedowns:
        if takedown.may_reach(upload):
            upload.standings_before_takedowns |= upload.standing.possible(model.step_began)
            upload.may_be_cut_short |= upload.status not in OUTCOMES
            _doubt_rulings(upload, {takedown.standing})
    if model.running_undos and upload.standings_before_takedowns:
        _doubt_rulings(upload, upload.standings_before_takedowns)
        upload.bars_another_appeal = False
    # Any new block starts a pass over all that is listed, and so does the end of the migration.
    upload.may_be_judged |= model.is_rescanning or is_on_block_list(model, upload)
    if model.is_rescanning or model.running_undos:
        model.may_pass_quota.add(upload.owner.id)


def _doubt_rulings(upload, standings):
    upload.may_be_judged = True
    upload.standing.narrow_to(upload.standing.possible() | standings)
    for fact in (*upload.covered.values(), *upload.open_reports.values()):
        fact.narrow_to(fact.possible() | {False})
