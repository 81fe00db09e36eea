"""The site's review list has every open case with its evidence, and nothing else."""

from tests.simulation.model.people import MODERATOR


def check_cases(simulation):
    page = simulation.poll(MODERATOR, "/reviews")
    cases = {each["id"]: each for each in page["items"]}
    is_true = page["total"] == len(cases) or page["next_cursor"]
    simulation.expect(is_true, "the total is the length of the list", f"{page['total']}, not {len(cases)}")
    for upload in simulation.model.uploads.values():
        grounds = [
            {upload.status == "review"},
            upload.deleted_in_review.possible(),
            *(fact.possible() for fact in upload.open_reports.values()),
        ]
        if case := cases.get(upload.id):
            simulation.expect(any(True in each for each in grounds), "a closed case is not listed", upload.id)
            url = case["review"]["url"]
            is_kept = url and simulation.world.memory.signer.get(url).is_success
            simulation.expect(is_kept or _may_be_gone(simulation, upload), "a case has evidence", upload.id)
        elif {True} in grounds:
            simulation.expect(_may_be_gone(simulation, upload), "an open case is listed", upload.id)


def _may_be_gone(simulation, upload):
    return upload.may_be_erased or not upload.surely_keeps_original(simulation.world.now)
