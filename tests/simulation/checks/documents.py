"""A completed document's files are shared as the document is."""

from tests.simulation.checks.spending import waits_for_a_limit
from tests.simulation.model.people import Place


def check_documents(simulation, *, is_settled=False):
    model = simulation.model
    for document in model.documents.values():
        if not (shown := simulation.poll(document.owner, f"/documents/{document.key}")):
            continue
        place, is_completed = Place.of(shown), shown["status"] == "completed"
        simulation.expect(place in document.sharing.possible(), "a document is where it was put", place)
        if is_settled and not any(waits_for_a_limit(simulation, each) for each in model.live_uploads()):
            simulation.expect(is_completed, "an import comes to an end", shown)
        linked = {link["upload_id"] for link in shown["links"]}
        for upload in model.files_of(document) if is_completed else ():
            # A file that is not linked may belong to an earlier document of the same key.
            is_exempt = upload.left_its_document or (document.may_be_deleted and upload.id not in linked)
            simulation.expect(
                upload.place == place or is_exempt or upload.status == "failed",
                "a document's files are shared as it is",
                f"{upload.id} is at {upload.place}, and its document at {place}",
            )
