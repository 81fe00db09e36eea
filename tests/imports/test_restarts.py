"""A batch whose link has lost its upload is started over by the sweep."""

from shared.imports.expansion import Expander
from tests.simulation.model.people import ANN, PRIVATE


def test_it_is_started_over_once_in_30_seconds_until_the_import_ends(forum, monkeypatch):
    def document_after(seconds):
        forum.pass_time(seconds=seconds)
        forum.sweep()
        forum.catch_up()
        return forum.ask(ANN, "GET", "/documents/post")

    with monkeypatch.context() as patch:
        # As if an erasure took each upload as soon as it was made.
        patch.setattr(Expander, "_expand_link", lambda *_: None)
        forum.put_document(ANN, ["recipe"], PRIVATE)
        forum.catch_up()
        assert [document_after(16)["version"] for _ in range(6)] == [2, 3, 3, 4, 4, 5]

    document = document_after(31)
    assert (document["status"], document["counts"]["approved"]) == ("completed", 1)
