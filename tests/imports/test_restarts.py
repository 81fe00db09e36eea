"""A batch whose link cannot be given its upload is started over less and less often."""

from shared.imports.expansion import Expander
from tests.simulation.model.people import ANN, PRIVATE


def test_the_pauses_double_up_to_six_hours_and_the_import_still_ends(forum, monkeypatch):
    def version_after(steps, **step):
        for _ in range(steps):
            forum.pass_time(**step)
            forum.sweep()
            forum.catch_up()
        return forum.ask(ANN, "GET", "/documents/post")["version"]

    with monkeypatch.context() as patch:
        # As while an erased upload holds its id.
        patch.setattr(Expander, "_expand_link", lambda *_: None)
        forum.put_document(ANN, ["recipe"], PRIVATE)
        forum.catch_up()
        # After 0, 30, 90, 210 and 450 s.
        assert version_after(20, seconds=31) == 1 + 5
        version = version_after(8, hours=7)
        assert version_after(6, hours=2.1) == version + 2

    version_after(2, hours=6.1)
    assert forum.ask(ANN, "GET", "/documents/post")["counts"]["approved"] == 1
