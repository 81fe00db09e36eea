"""Nothing is served before it is approved or after it is taken down, and what is served was judged."""

from tests.simulation.model.people import Place


def check_urls(simulation, upload, shown):
    is_approved = shown["status"] == "approved"
    is_withdrawn = not is_approved or Place.of(shown).is_narrower_than(upload.place)
    if is_withdrawn and not simulation.is_disturbed:
        _expect_dead_urls(simulation, upload)
    if is_withdrawn:
        upload.urls.clear()
    if not is_approved:
        simulation.expect(shown["file"] is None, "only an approved file is served", upload.id)
    elif shown["file"] is None:
        simulation.expect(simulation.model.may_be_taken_down(upload), "an approved file is whole", upload.id)
    else:
        upload.urls.add(url := shown["file"]["url"])
        served = simulation.world.memory.signer.get(url)
        simulation.expect(served.is_success, "an approved file is whole", upload.id)
        simulation.expect(served.content == upload.sample.served.content, "what is served was judged", url)
        if transfer := simulation.model.transfers.get(upload.id):
            simulation.expect(upload.sample in transfer.sent, "what is served was sent", upload.id)


def check_takedown(simulation, upload, *, with_copies):
    """Check what must hold at the moment that a rejection is answered."""
    _expect_dead_urls(simulation, upload)
    copies = [each for each in simulation.model.live_uploads() if with_copies and upload in each.ancestors]
    # Reading a copy takes it down, so the job's own work shows only before any read.
    if copies and simulation.world.is_calm and simulation.steps % 2:
        simulation.world.catch_up()
        for copy in copies:
            _expect_dead_urls(simulation, copy)
    for copy in copies:
        answer = simulation.look(copy.owner, f"/preview/{copy.id}")
        simulation.expect(answer.status == 404, "a takedown hides every copy at once", copy.id)


def _expect_dead_urls(simulation, upload):
    alive = [url for url in sorted(upload.urls) if simulation.world.memory.signer.get(url).is_success]
    simulation.expect(not alive, "a withdrawn file's URLs are dead", alive)
