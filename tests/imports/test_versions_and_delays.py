"""What a document tells its writer: that someone has edited it since, and why its import waits."""

from tests.simulation.model.people import ANN, PRIVATE

PATH, STALE = "/documents/post", (409, "stale_version")


def test_an_edit_of_an_older_version_is_refused_and_a_repeat_is_not(forum):
    read = forum.ask(ANN, "PUT", PATH, {"markdown": "One", "visibility": "private", "version": 0})
    edit = {"markdown": "Two", "version": read["version"]}
    later = forum.ask(ANN, "PUT", PATH, edit)

    assert forum.ask(ANN, "PUT", PATH, edit) == later
    for version in (0, read["version"], later["version"] + 1):
        assert forum.refusal(ANN, "PUT", PATH, {"markdown": "Three", "version": version}) == STALE
    assert forum.refusal(ANN, "PUT", PATH, edit | {"visibility": "public"}) == STALE
    assert forum.ask(ANN, "GET", PATH) == later

    forum.ask(ANN, "DELETE", PATH)
    assert forum.refusal(ANN, "PUT", PATH, edit | {"version": later["version"]}) == STALE
    assert forum.ask(ANN, "PUT", PATH, {"markdown": "New", "visibility": "private", "version": 0})


def test_the_end_of_an_import_is_no_edit(forum):
    importing = forum.put_document(ANN, ["beach"], PRIVATE)
    forum.settle()
    assert forum.ask(ANN, "GET", PATH)["version"] > importing["version"]

    edited = forum.ask(ANN, "PUT", PATH, {"markdown": "Edited", "version": importing["version"]})

    assert edited["markdown"] == "Edited"


def test_a_link_that_waits_for_a_limit_says_so(forum):
    def links():
        return {(each["status"], each["delayed"]) for each in forum.ask(ANN, "GET", PATH)["links"]}

    forum.restart(checks_per_hour=1)
    forum.put_document(ANN, ["beach", "recipe"], PRIVATE)
    forum.settle()
    assert links() == {("approved", None), ("pending", "budget")}

    forum.settle(is_long=True)
    assert links() == {("approved", None)}
