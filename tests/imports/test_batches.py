"""Repeats, edits, races and dead workers: the text is rewritten once, by its latest PUT."""

import json
import threading

import pytest
from standardwebhooks import Webhook

from shared.imports import documents, expansion
from shared.imports.batches import Batches
from shared.imports.expansion import Expander
from shared.imports.intake import FromLink
from shared.imports.store import DocumentStore
from shared.uploads.store import UploadStore
from tests.imports.authors import Author, images, preview_status, previews, statuses, upload_ids
from tests.imports.origin import held, reply
from tests.support.users import User, body, photo
from tests.support.waiting import wait_for

pytestmark = pytest.mark.tables("memory")

WEBHOOK_SECRET = "whsec_YSBzZWNyZXQgZm9yIHRoZSB0ZXN0cw=="


@pytest.fixture(autouse=True)
def photos(origin):
    origin.otherwise = reply(photo())


@pytest.fixture
def expanded_by_a_worker(monkeypatch):
    """Treats a document of a few links as a large one."""
    monkeypatch.setattr(documents, "MOST_LINKS_EXPANDED_AT_ONCE", 0)
    monkeypatch.setattr(expansion, "SECONDS_OF_WORK_QUEUED", 0)
    monkeypatch.setattr(expansion, "FEWEST_LINKS_QUEUED", 2)
    monkeypatch.setattr(expansion, "LINKS_FOR_EVERY_DOCUMENT", 2)


def is_rewriting(_store, _document, manifest, _adopt):
    return b"/preview/" in manifest.markdown


def test_the_text_stays_as_sent_until_the_last_outcome(author, origin, release):
    origin.serve("/static/slow", held(release, reply(photo())))
    author.start(images("slow", "a", "b"))

    waiting = author.document_when(lambda document: document["counts"]["pending"] == 1)
    author.app.sweep()

    assert author.document() == waiting
    assert (waiting["status"], waiting["markdown"]) == ("importing", images("slow", "a", "b"))
    release.set()
    document = author.completed()
    assert (document["version"], document["markdown"]) == (2, previews(waiting))


@pytest.mark.tables("azurite")
def test_of_two_that_finish_a_document_only_one_rewrites_it(app, author, gate, backstage):
    first = gate(DocumentStore, "revise", when=is_rewriting)
    author.start(images("a", "b"))
    first.wait_until_reached()

    backstage.let_pass(minutes=1)
    app.sweep()
    document = author.completed()
    first.open()

    assert author.document() == document
    assert (document["version"], document["markdown"]) == (2, previews(document))


def test_the_sweep_rewrites_if_the_worker_dies_after_the_last_outcome(app, author, backstage, monkeypatch):
    monkeypatch.setattr(Batches, "check_soon", lambda *_: None)
    author.start(images("a"))
    assert author.document_when(lambda document: document["counts"]["approved"])["status"] == "importing"

    app.sweep()

    document = author.document()
    assert (document["status"], document["version"], document["markdown"]) == (
        "completed",
        2,
        previews(document),
    )


def test_a_link_whose_worker_dies_is_taken_over(app, author, origin, gate, backstage):
    dead = gate(FromLink, "take")
    author.start(images("a"))
    dead.wait_until_reached()

    backstage.let_pass(minutes=2)
    app.sweep()

    assert (statuses(author.completed()), origin.paths()) == (["approved"], ["/static/a"])


def test_an_expansion_that_dies_halfway_is_resumed(
    app, author, origin, gate, backstage, expanded_by_a_worker
):
    dead = gate(Expander, "_expand_link")
    author.start(images(*"abcde"))
    dead.wait_until_reached()
    author.document_when(lambda document: document["counts"]["approved"] == 1)

    backstage.let_pass(minutes=1)
    app.sweep()
    document = author.completed()
    dead.open()

    assert author.document() == document
    assert (document["version"], statuses(document), len(origin.asked)) == (2, ["approved"] * 5, 5)


def test_lost_and_repeated_messages_change_nothing(start_importing, origin, backstage, expanded_by_a_worker):
    author = Author(start_importing(disable=["import_link"]))
    author.start(images("a", "b"))
    [lost] = backstage.take_messages("imports")
    backstage.let_pass(minutes=1)
    app = start_importing()

    app.sweep()
    document = author.completed()
    wakes = [{"id": upload_id, "wake": 1} for upload_id in upload_ids(document)]
    for repeat in [json.loads(lost), *wakes, b"not ours"]:
        backstage.send_message("imports", repeat)
    wait_for(lambda: backstage.queue_length("imports") == 0)

    assert (author.document(), document["version"], len(origin.asked)) == (document, 2, 2)


def test_the_same_put_fetches_only_the_links_that_failed(author, origin):
    origin.serve("/static/flaky", reply(status=404), reply(status=410), photo())
    markdown = images("a", "flaky")
    first = author.imported(markdown)

    again = author.start(markdown)
    second = author.completed()
    third = author.imported(markdown)

    assert (again["status"], again["markdown"], statuses(again)) == (
        "importing",
        markdown,
        ["approved", "pending"],
    )
    assert "404" in first["links"][1]["error"]["message"] and "410" in second["links"][1]["error"]["message"]
    assert (third["markdown"], statuses(third)) == (first["markdown"], ["approved"] * 2)
    assert author.start(markdown) == third
    assert sorted(origin.paths()) == ["/static/a"] + ["/static/flaky"] * 3


@pytest.mark.tables("azurite")
def test_puts_that_arrive_together_fetch_each_link_once(author, origin, meanwhile):
    answers = [meanwhile(author.start, images("a", "b")) for _ in range(4)]

    assert len({tuple(upload_ids(answer.result())) for answer in answers}) == 1
    assert (statuses(author.completed()), len(origin.asked)) == (["approved"] * 2, 2)


def test_an_edit_keeps_the_links_that_it_has_and_dropped_files_live_on(author, origin):
    first = author.imported(images("original", "rewritten", "dropped"))
    original, rewritten, dropped = first["links"]

    author.edit(f"{images('new')} ![]({rewritten['preview_url']}) {images('original')}")
    edited = author.completed()

    assert edited["links"][1:] == [rewritten, original]
    assert (edited["markdown"], edited["version"]) == (previews(edited), 4)
    assert preview_status(dropped) == 302
    assert author.edit(images("dropped"))["links"] == [dropped]
    assert len(origin.asked) == 4


def test_a_file_that_its_owner_deleted_is_not_brought_back(author, origin):
    [upload_id] = upload_ids(author.imported(images("a")))
    body(author.delete(f"/uploads/{upload_id}"), 204)

    again = author.start(images("a"))

    assert (statuses(again), again["counts"]["failed"], len(origin.asked)) == (["deleted"], 1, 1)


def test_an_edit_does_not_wait_for_a_link_that_it_dropped(author, origin, release):
    origin.serve("/static/slow", held(release, reply(photo())))
    [slow] = author.start(images("slow"))["links"]

    author.edit(images("a"))
    edited = author.completed()
    release.set()
    wait_for(lambda: preview_status(slow) == 302)

    assert (author.document(), edited["markdown"]) == (edited, previews(edited))


def test_an_older_batch_never_overwrites_an_edit(author, gate):
    older = gate(DocumentStore, "revise", when=is_rewriting)
    author.start(f"Old {images('a')}")
    older.wait_until_reached()

    edited = author.edit(f"New {images('a')}")
    older.open()

    assert (author.document(), edited["markdown"]) == (edited, f"New {previews(edited)}")


def test_an_older_batch_never_widens_what_an_edit_narrowed(author, gate, backstage, expanded_by_a_worker):
    older = gate(UploadStore, "insert")
    [link] = author.start(images("a"))["links"]
    older.wait_until_reached()

    author.edit(images("a"), visibility="private")
    author.completed()
    older.open()
    wait_for(lambda: backstage.queue_length("imports") == 0)

    assert author.upload_of(link)["visibility"] == "private"


def test_a_link_that_crashes_its_worker_fails_through_the_poison_queue(author, origin, monkeypatch):
    crashing = threading.Event()
    crashing.set()
    take = FromLink.take

    def crash(intake, upload, generation):
        if upload.name == "crash" and crashing.is_set():
            raise RuntimeError("A fault of our own")
        return take(intake, upload, generation)

    monkeypatch.setattr(FromLink, "take", crash)

    document = author.imported(images("crash", "a"))

    assert statuses(document) == ["failed", "approved"]
    assert document["links"][0]["error"]["code"] == "processing_failed"
    crashing.clear()
    retried = body(User(author.app, roles=["admin"]).post(f"/uploads/{upload_ids(document)[0]}/retry"))
    assert author.outcome(retried)["status"] == "approved"


def test_a_poisoned_document_message_is_made_good(start_importing, backstage, expanded_by_a_worker):
    author = Author(start_importing(disable=["import_link"]))
    author.start(images("a"))
    [message] = backstage.take_messages("imports")
    backstage.send_message("imports-poison", json.loads(message))
    wait_for(lambda: backstage.queue_length("imports-poison") == 0)

    backstage.let_pass(minutes=1)
    start_importing().sweep()

    assert statuses(author.completed()) == ["approved"]


def test_the_owner_hears_each_version_and_the_webhook_the_completion(
    start_importing, origin, release, listen
):
    app = start_importing(WEBHOOK_URL=f"{origin.url}/hook", WEBHOOK_SECRET=WEBHOOK_SECRET)
    origin.serve("/static/a", held(release, reply(photo())))
    author = Author(app)
    owner, stranger = listen(author), listen(User(app))

    def about_documents(events):
        return [(event["audience"], event["data"]) for event in events if event["type"] == "document.updated"]

    def posted():
        return about_documents(Webhook(WEBHOOK_SECRET).verify(*post) for post in origin.posted)

    def summary(document):
        details = ("remote", "markdown", "links", "skipped", "warnings")
        return {name: value for name, value in document.items() if name not in details}

    started = author.start(images("a"))
    release.set()
    completed = author.completed()
    wait_for(lambda: posted() and len(about_documents(owner.events)) == 2)

    assert about_documents(owner.events) == [("owner", summary(started)), ("owner", summary(completed))]
    assert posted() == [("service", summary(completed))]
    assert owner.hears({"id": upload_ids(completed)[0]}, status="approved")["data"]["document_key"] == "post"
    body(author.delete("/documents/post"), 204)
    _, deleted = wait_for(lambda: about_documents(owner.events)[2:])[0]
    assert (deleted["status"], deleted["version"], stranger.events) == ("deleted", 3, [])
