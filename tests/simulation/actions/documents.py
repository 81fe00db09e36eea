"""Importing, editing and deleting documents."""

from tests.simulation.actions.owners import MOST_LIVE_UPLOADS
from tests.simulation.actions.registry import action
from tests.simulation.checks.accounts import check_suspension
from tests.simulation.model.facts import Request
from tests.simulation.model.samples import PERSONAL
from tests.simulation.model.state import Document
from tests.simulation.world import link_to

_KEY = "post"


@action(4)
def import_document(simulation, dice):
    samples = dice.sample(simulation.samples, min(dice.randint(1, 3), len(simulation.samples)))
    return _put(simulation, dice, map(link_to, samples))


@action(2)
def paste_result(simulation, dice):
    """The document gets a copy of the file, if its owner may see that."""
    source = simulation.pick_upload(dice, lambda upload: upload.status == "approved")
    if not (source and _put(simulation, dice, [source.shown["preview_url"]])):
        return False
    # As for a forward, the model lets a source go before its copy is made only when something has gone wrong.
    simulation.world.catch_up()
    return True


def _put(simulation, dice, addresses):
    model, owner = simulation.model, simulation.pick_owner(dice)
    if owner is None or "importer" not in owner.roles:
        return False
    if (owner.id, _KEY) not in model.documents and len(model.live_uploads()) >= MOST_LIVE_UPLOADS:
        return False
    document = model.documents.setdefault((owner.id, _KEY), Document(owner, _KEY))
    markdown = " ".join([PERSONAL, *(f"[file]({address})" for address in addresses)])
    place, request = dice.choice(simulation.places), Request()
    is_moved = place not in document.sharing.possible()
    document.sharing.write(place, request)
    body = {"markdown": markdown, **place._asdict()}
    answer = simulation.send(owner, "PUT", f"/documents/{_KEY}", body, request)
    check_suspension(simulation, owner, answer)
    for upload in model.files_of(document) if answer.is_success and not simulation.is_racing else ():
        # Asking for `private` also takes back what the owner has shared of single files.
        if is_moved or (place.visibility == "private" and upload.place.visibility != "private"):
            upload.left_its_document = False
    return True


@action(1)
def delete_document(simulation, dice):
    model = simulation.model
    documents = [each for each in model.documents.values() if not model.is_being_erased(each.owner.id)]
    if not documents:
        return False
    document, request = dice.choice(documents), Request()
    document.may_be_deleted = True
    document.sharing.write(None, request)
    files = model.files_of(document)
    answer = simulation.send(document.owner, "DELETE", f"/documents/{document.key}", request=request)
    for upload in files:
        upload.left_its_document = True
        upload.goes_with_job |= answer.is_success
    return True
