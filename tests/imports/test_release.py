"""A large document's work is released at the rate at which it is done."""

from shared.imports import documents
from shared.imports.expansion import LINKS_FOR_EVERY_DOCUMENT
from shared.imports.manifest import MAX_LINKS
from shared.uploads.store import UploadStore
from tests.imports.authors import Author, images, statuses
from tests.imports.origin import held, reply
from tests.support.users import body, photo
from tests.support.waiting import wait_for


def uploads_of(author):
    return body(author.get("/uploads", limit=100))["items"]


def test_the_queue_holds_seconds_of_work_and_every_document_gets_a_share(
    start_importing, origin, release, backstage
):
    origin.otherwise = held(release, reply(status=404))
    app = start_importing(IMPORT_RATE=8)
    large, small = Author(app), Author(app)

    assert large.start(images(*range(MAX_LINKS)))["counts"]["pending"] == MAX_LINKS
    wait_for(lambda: backstage.queue_length("imports") == len(uploads_of(large)) == 24)
    small.start(images(*"abcdefghij"))

    assert (len(uploads_of(large)), len(uploads_of(small))) == (24, LINKS_FOR_EVERY_DOCUMENT)

    large.edit("The links that were still waiting are never fetched.", visibility="private")
    assert large.completed()["links"] == []
    assert [upload["visibility"] for upload in uploads_of(large)] == ["private"] * 24
    body(large.delete("/documents/post"), 204)
    release.set()
    assert statuses(small.completed()) == ["failed"] * 10


def test_an_upload_that_a_slow_round_makes_for_a_dropped_link_is_narrowed_too(
    author, origin, gate, monkeypatch
):
    origin.otherwise = reply(photo())
    monkeypatch.setattr(documents, "MOST_LINKS_EXPANDED_AT_ONCE", 0)
    slow = gate(UploadStore, "insert")
    author.start(images("a"))
    slow.wait_until_reached()

    author.edit("No links.", visibility="private")
    slow.open()

    wait_for(lambda: [upload["visibility"] for upload in uploads_of(author)] == ["private"])
