"""A document's files have its audience, however its PUTs overlap with their work."""

import pytest

from shared.imports import documents
from shared.verdicts.sharing import Sharing
from tests.imports.authors import Author, preview_status, statuses
from tests.imports.origin import reply
from tests.support.users import body
from tests.support.waiting import wait_for

pytestmark = pytest.mark.tables("memory")

PUTS, LINKS = 30, 4


def links_from(first):
    return " ".join(f"[](/static/{number}.txt)" for number in range(first, first + LINKS))


def test_after_puts_that_shift_the_links_and_flip_the_visibility_every_file_is_private(
    start_importing, origin, backstage, gate, monkeypatch
):
    author = Author(start_importing(CENTRIFUGO_API_URL=None))
    origin.otherwise = reply(b"A note")
    author.imported(links_from(0), visibility="private")
    # As on a busy host, workers do each PUT's work, and the first is slower than all the later ones.
    monkeypatch.setattr(documents, "MOST_LINKS_EXPANDED_AT_ONCE", 0)
    slow = gate(Sharing, "change")
    for number in range(1, PUTS + 1):
        author.edit(links_from(number), visibility="public" if number % 2 else "private")
        slow.wait_until_reached()

    def files():
        return body(author.get("/uploads", limit=100))["items"]

    assert statuses(author.completed()) == ["approved"] * LINKS
    # A link that was dropped may still be waiting for its worker, who gives it the audience first.
    assert {file["visibility"] for file in files() if file["status"] == "approved"} == {"private"}
    slow.open()
    wait_for(lambda: backstage.queue_length("imports") == 0, "every worker to end", timeout=60)
    assert len(files()) >= 2 * LINKS
    assert {(file["visibility"], preview_status(file)) for file in files()} == {("private", 404)}
