"""A large document's work is released at the rate at which it is done."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from shared.capacity import Capacity
from shared.errors import Busy
from shared.imports import documents, expansion, pacing, shares
from shared.imports.expansion import LINKS_FOR_EVERY_DOCUMENT
from shared.imports.manifest import MAX_LINKS
from shared.uploads.store import UploadStore
from tests.imports.authors import Author, images, statuses
from tests.imports.origin import held, reply
from tests.support.users import body, photo
from tests.support.waiting import wait_for

pytestmark = pytest.mark.tables("memory")


def uploads_of(author):
    return body(author.get("/uploads", limit=100))["items"]


def test_the_queue_holds_seconds_of_work_and_every_document_gets_a_share(
    start_importing, origin, release, backstage, monkeypatch, no_delays
):
    for name, value in {"SECONDS_OF_WORK_QUEUED": 0.3, "FEWEST_LINKS_QUEUED": 1, "SMALLEST_ROUND": 3}.items():
        monkeypatch.setattr(expansion, name, value)
    origin.otherwise = held(release, reply(status=404))
    app = start_importing(IMPORT_RATE=20)
    large, small = Author(app), Author(app)

    assert large.start(images(*range(MAX_LINKS)))["counts"]["pending"] == MAX_LINKS
    # The rate allows six, and the document's own message was one of them when the room was counted.
    queued = 5
    wait_for(lambda: backstage.queue_length("imports") == len(uploads_of(large)) == queued)
    small.start(images(*"abcdef"))

    assert (len(uploads_of(large)), len(uploads_of(small))) == (queued, LINKS_FOR_EVERY_DOCUMENT)

    large.edit("The links that were still waiting are never fetched.", visibility="private")
    assert large.completed()["links"] == []
    assert [upload["visibility"] for upload in uploads_of(large)] == ["private"] * queued
    body(large.delete("/documents/post"), 204)
    release.set()
    assert statuses(small.completed()) == ["failed"] * 6


def test_an_upload_that_a_slow_round_makes_for_a_dropped_link_is_narrowed_too(
    author, origin, gate, monkeypatch, no_delays
):
    origin.otherwise = reply(photo())
    monkeypatch.setattr(documents, "MOST_LINKS_EXPANDED_AT_ONCE", 0)
    slow = gate(UploadStore, "insert")
    author.start(images("a"))
    slow.wait_until_reached()

    author.edit("No links.", visibility="private")
    slow.open()

    wait_for(lambda: [upload["visibility"] for upload in uploads_of(author)] == ["private"])


def test_a_link_gives_way_while_its_owner_has_every_place_unless_it_has_begun(monkeypatch):
    monkeypatch.setattr(shares, "PATIENCE_SECONDS", 0)
    places = shares.DownloadShares(concurrency=1, rate=1e6)
    redirected, new = places.for_one_link("ada"), places.for_one_link("ada")

    def request(share):
        with share():
            return "made"

    request(redirected)
    with ThreadPoolExecutor(1) as thread, places.for_one_link("ada")():
        second_request = thread.submit(request, redirected)
        with pytest.raises(Busy):
            request(new)
        assert request(places.for_one_link("bob")) == "made"
        assert not second_request.done()

    assert second_request.result() == request(new) == "made"


def test_another_owner_gets_the_next_place_when_one_site_is_slow(
    start_importing, origin, release, monkeypatch, no_delays
):
    first_ends, places = threading.Event(), Capacity(1)
    monkeypatch.setattr(pacing, "Capacity", lambda _: places)
    origin.serve("/static/first", held(first_ends, reply(status=404)))
    origin.serve("/static/other", reply(status=404))
    origin.otherwise = held(release, reply(status=404))
    app = start_importing(IMPORT_CONCURRENCY=1)
    slow, other = Author(app), Author(app)
    slow.start(images("first"), "first")
    wait_for(lambda: origin.asked)
    slow.start(images(*"ab"))
    wait_for(lambda: [upload["status"] for upload in uploads_of(slow)] == ["processing"] * 3)
    other.start(images("other"))
    wait_for(lambda: places.has_waiting(""))

    first_ends.set()

    other.completed()
    assert origin.paths()[:2] == ["/static/first", "/static/other"]
