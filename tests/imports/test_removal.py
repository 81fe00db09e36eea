"""Deleting a document, and erasing its owner or the space of one of its files."""

import json

import pytest

from shared.gateways.blobs import Blobs
from shared.imports import removal
from shared.uploads.store import UploadStore
from tests.imports.authors import Author, images, preview_status, statuses, upload_ids
from tests.imports.origin import held, reply
from tests.support.users import User, body, card, photo, problem
from tests.support.waiting import wait_for

pytestmark = pytest.mark.tables("memory")

CONTAINERS = ("documents", "originals", "served")


@pytest.fixture(autouse=True)
def photos(origin):
    origin.otherwise = reply(photo())


def stored_blobs(backstage):
    return [name for container in CONTAINERS for name in backstage.blobs(container)]


def erase(app, owner=None, space=None):
    admin = User(app, roles=["admin"])
    erasure = body(admin.post("/erasures", {"owner": owner.sub} if owner else {"space": space}), 202)
    wait_for(lambda: body(admin.get(f"/erasures/{erasure['id']}"))["status"] == "completed")


def rows_left(app, backstage):
    """Once every deadline has passed. Cached answers, the days' counts and jobs' receipts name nobody."""
    # The last is the end of the bar on the erased user's tokens.
    for hours in (1, 31 * 24, 1):
        backstage.let_pass(hours=hours)
        app.sweep()
        backstage.wait_for_jobs()
    return [
        key
        for key, row in backstage.rows().items()
        if not (".answers" in key or key.startswith("usage.") or is_receipt(key, row))
    ]


def is_receipt(key, row):
    job = json.loads(row["json00"]) if key.startswith("job.") else None
    return job and job["has_receipt"] and "subject" not in job and not job["progress"]["sample"]


def test_a_delete_takes_the_text_and_every_file_and_the_version_goes_on(author, origin, backstage):
    first = author.imported(images("a", "dropped"))
    version = author.edit(images("a"))["version"]

    body(author.delete("/documents/post"), 204)

    assert problem(author.get("/documents/post")) == (404, "not_found")
    assert [author.upload_of(link)["status"] for link in first["links"]] == ["deleted"] * 2
    assert (stored_blobs(backstage), author.quota_used()) == ([], 0)
    body(author.delete("/documents/post"), 204)
    assert problem(author.put("/documents/post", {"markdown": ""})) == (422, "invalid_request")
    again = author.start(images("a"))
    assert again["version"] > version
    assert statuses(author.completed()) == ["approved"]
    assert [preview_status(first["links"][0]), preview_status(again["links"][0])] == [404, 302]


def test_the_queue_deletes_what_a_request_had_no_time_for(author, backstage, monkeypatch):
    monkeypatch.setattr(removal, "SECONDS_IN_A_REQUEST", 0)
    [link] = author.imported(images("a"))["links"]
    body(author.delete("/documents/post"), 204)
    [successor] = author.imported(images("a"))["links"]

    backstage.wait_for_jobs()

    assert (preview_status(link), preview_status(successor)) == (404, 302)


def test_a_download_that_ends_after_the_delete_leaves_nothing(author, origin, release, backstage):
    origin.otherwise = held(release, reply(photo()))
    [link] = author.start(images("a"))["links"]
    wait_for(lambda: origin.asked)

    body(author.delete("/documents/post"), 204)
    release.set()
    wait_for(lambda: backstage.queue_length("imports") == 0)

    assert (author.upload_of(link)["status"], stored_blobs(backstage)) == ("deleted", [])
    assert problem(author.get("/documents/post")) == (404, "not_found")


def test_erasure_leaves_no_text_row_or_blob(app, author, origin, backstage):
    origin.serve("/static/evidence", card())
    origin.serve("/static/gone", reply(status=404))
    author.imported(images("a", "evidence", "gone"), "my-diary")
    author.edit("An edit", "my-diary")
    author.start("Deleted before", "my-draft")
    body(author.delete("/documents/my-draft"), 204)

    erase(app, author)

    assert stored_blobs(backstage) == []
    rows = str(backstage.rows())
    assert [trace for trace in (author.sub, "my-", "/static/") if trace in rows] == []
    assert problem(author.get("/documents/my-diary")) == (404, "not_found")
    assert rows_left(app, backstage) == []


def test_erasure_spares_other_peoples_documents(app, author):
    other = Author(app)
    theirs = other.imported(images("a"))
    author.imported(images("a"))

    erase(app, author)

    assert (other.document(), preview_status(theirs["links"][0])) == (theirs, 302)


@pytest.mark.tables("azurite")
@pytest.mark.parametrize("has_its_record_gone", [False, True])
def test_a_file_that_was_erased_with_a_space_is_imported_again_above_its_old_version(
    app, backstage, has_its_record_gone
):
    author = Author(app, spaces=["hiking"])
    [link] = author.imported(images("a"))["links"]
    moved = body(author.patch(f"/uploads/{link['upload_id']}", {"visibility": "space", "space": "hiking"}))
    erase(app, space="hiking")
    if has_its_record_gone:
        assert f"upload.{moved['id']}" not in rows_left(app, backstage)
    document = author.document()
    assert (document["status"], document["counts"]["pending"], statuses(document)) == (
        "completed",
        0,
        ["deleted"],
    )

    assert statuses(author.imported(images("a"))) == ["approved"]

    version_of_deletion = moved["version"] + 1
    assert author.upload_of(link)["version"] > version_of_deletion
    assert preview_status(link) == 302


def test_an_upload_made_after_the_erasure_is_erased_unfetched(
    app, author, origin, gate, meanwhile, backstage
):
    slow = gate(UploadStore, "insert")
    answer = meanwhile(author.start, images("a"))
    slow.wait_until_reached()

    erase(app, author)
    slow.open()

    assert len(upload_ids(answer.result())) == 1
    wait_for(lambda: backstage.queue_length("imports") == 0)
    assert (rows_left(app, backstage), stored_blobs(backstage), origin.asked) == ([], [], [])


def test_a_rewrite_that_ends_after_the_erasure_leaves_no_text(app, author, gate, backstage):
    slow = gate(Blobs, "write", when=lambda _blobs, _path, content, *_: b"/preview/" in content)
    author.start(images("a"))
    slow.wait_until_reached()

    erase(app, author)
    slow.open()

    wait_for(lambda: stored_blobs(backstage) == [])
    assert rows_left(app, backstage) == []
