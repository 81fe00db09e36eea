"""The routes of a document: what a PUT answers, its fields, who may use it, and its limits."""

import hashlib

import pytest

from shared.imports import planner
from shared.imports.manifest import MAX_LINKS, MAX_MARKDOWN_BYTES
from tests.imports.authors import Author, images, preview_status, previews, statuses, upload_ids
from tests.imports.origin import held, reply
from tests.support.users import Caller, User, body, card, download, http, photo, problem
from tests.support.waiting import wait_for

pytestmark = pytest.mark.tables("memory")


@pytest.mark.tables("azurite")
def test_a_link_becomes_an_upload_that_is_served_only_once_approved(app, author, origin, release):
    origin.serve("/static/a.PNG", held(release, reply(photo(), Content_Type="text/plain")))
    app.emulator.hold()

    answer = author.start(images("a.PNG"))

    [upload_id] = upload_ids(answer)
    preview_url = f"{app.api_url}/preview/{upload_id}.png"
    link = {"source": "/static/a.PNG", "upload_id": upload_id, "preview_url": preview_url, "error": None}
    link |= {"name": "a.PNG", "delayed": None}
    assert answer == {
        "key": "post",
        "owner": author.sub,
        "space": None,
        "visibility": "public",
        "version": 1,
        "status": "importing",
        "remote": False,
        "markdown": images("a.PNG"),
        "skipped": [],
        "warnings": [],
        "counts": {"total": 1, "pending": 1, "approved": 0, "review": 0, "rejected": 0, "failed": 0},
        "links": [link | {"status": "pending"}],
    }
    assert preview_status(link) == 404
    release.set()
    app.emulator.wait_for_held()
    assert preview_status(link) == 404
    assert author.document() == answer
    app.emulator.release()
    assert author.completed() == answer | {
        "version": 2,
        "status": "completed",
        "markdown": f"![]({preview_url})",
        "counts": answer["counts"] | {"pending": 0, "approved": 1},
        "links": [link | {"status": "approved"}],
    }
    upload = author.upload_of(link)
    assert (upload["name"], upload["document_key"], upload["preview_url"]) == ("a.PNG", "post", preview_url)
    assert (upload["size"], upload["sha256"]) == (len(photo()), hashlib.sha256(photo()).hexdigest())
    assert upload["file"]["content_type"] == "image/jpeg"
    assert download(http.get(preview_url).headers["location"]).startswith(b"\xff\xd8")
    assert author.quota_used() == len(photo())


def test_every_link_is_rewritten_whatever_its_verdict(app, author, origin):
    for name, content in {"fine": photo(), "unsure": card(severity=4), "bad": card(severity=6)}.items():
        origin.serve(f"/static/{name}", content)

    document = author.imported(images("fine", "unsure", "bad", "gone"))

    assert document["markdown"] == previews(document)
    assert statuses(document) == ["approved", "review", "rejected", "failed"]
    assert document["counts"] == {"total": 4, "pending": 0} | dict.fromkeys(statuses(document), 1)
    assert list(map(preview_status, document["links"])) == [302, 404, 404, 404]

    User(app, roles=["moderator"]).decide({"id": upload_ids(document)[1]}, "approve")

    later = author.document()
    assert (later["markdown"], later["version"], later["counts"]["approved"]) == (document["markdown"], 2, 2)
    assert preview_status(later["links"][1]) == 302


def test_a_link_template_is_written_and_recognised_even_after_it_changes(author, origin):
    origin.serve("/static/a", photo())

    first = author.imported("[a](/static/a#page=2)", link_template="/attachments/{id}")
    [upload_id] = upload_ids(first)

    assert first["markdown"] == f"[a](/attachments/{upload_id}#page=2)"
    assert author.edit("[a](/static/a#page=2)") == first
    moved = author.edit(first["markdown"], link_template="/f?id={id}")
    assert moved["markdown"] == f"[a](/f?id={upload_id}#page=2)"
    plain = author.edit(moved["markdown"], link_template=None)
    assert plain["markdown"] == f"[a]({first['links'][0]['preview_url']}#page=2)"
    assert origin.paths() == ["/static/a"]


def test_keep_failed_links_keeps_only_what_could_not_be_fetched(author, origin):
    origin.serve("/static/bad", card())

    document = author.imported(images("bad", "gone"), keep_failed_links=True)

    assert document["markdown"] == f"![]({document['links'][0]['preview_url']}) ![](/static/gone)"
    origin.serve("/static/gone", photo())
    author.edit(document["markdown"])
    mended = author.completed()
    assert (mended["markdown"], statuses(mended)) == (previews(document), ["rejected", "approved"])


def test_source_prefix_confines_a_document_and_its_edits_to_one_folder(author, origin):
    origin.serve("/static/job1/a", photo())
    others = images("job10/a", "job2/a")

    first = author.imported(f"{images('job1/a')} {others}", source_prefix="/static/job1")
    author.edit(images("job1/../job2/a", "job1/%2e%2e/job2/b", "job2/c"))
    edited = author.completed()

    assert first["markdown"] == f"{previews(first)} {others}"
    assert statuses(edited) == ["failed", "failed"]
    assert origin.paths() == ["/static/job1/a"]


def test_the_sharing_holds_for_every_file_and_narrowing_kills_issued_urls(app, origin):
    origin.serve("/static/a", photo(1))
    origin.serve("/static/dropped", photo(2))
    author, member, stranger = Author(app, spaces=["g7"]), User(app, spaces=["g7"]), User(app)
    public = author.imported(images("a", "dropped"))
    issued = [http.get(link["preview_url"]).headers["location"] for link in public["links"]]

    author.edit(images("a"), space="g7", visibility="space")
    shared = author.completed()

    assert (shared["space"], shared["visibility"]) == ("g7", "space")
    assert [http.get(url).status_code for url in issued] == [404, 404]
    for upload_id in upload_ids(public):
        assert member.get(f"/preview/{upload_id}").status_code == 302
        assert stranger.get(f"/preview/{upload_id}").status_code == 404
    assert Author(app, author.sub).edit("No links.")["visibility"] == "space"
    assert len(origin.asked) == 2


def test_only_an_importer_has_documents_and_each_has_their_own(app, author, origin):
    origin.serve("/static/a", photo())
    mine = author.imported(images("a"), visibility="private")
    other = Author(app)
    requests = [("PUT", "post"), ("POST", "post/dry-run"), ("GET", "post"), ("DELETE", "post")]

    for method, path in requests:
        for caller, refusal in [
            (Caller(app), (401, "unauthorized")),
            (User(app, author.sub, roles=["admin", "moderator", "service"]), (403, "forbidden")),
        ]:
            assert problem(caller.request(method, f"/documents/{path}", json={"markdown": ""})) == refusal
    assert (
        problem(other.get("/documents/post"))
        == problem(other.delete("/documents/post"))
        == (404, "not_found")
    )

    theirs = other.imported(f"{images('a')} {mine['markdown']}")
    assert upload_ids(theirs) != upload_ids(mine)
    assert theirs["markdown"] == f"{previews(theirs)} {mine['markdown']}"
    body(other.delete("/documents/post"), 204)
    assert author.document() == mine
    assert author.upload_of(mine["links"][0])["visibility"] == "private"


@pytest.mark.tables("azurite")
def test_a_wrong_request_is_refused_by_name_and_stores_nothing(author, backstage):
    good = {"markdown": images("a"), "visibility": "public"}
    for key, fields, cause in [
        ("post", {"visibility": "public"}, "markdown"),
        ("post", {"markdown": "x"}, "visibility or a space"),
        ("post", good | {"visibility": "space"}, "space"),
        ("post", good | {"remote": "yes"}, "remote"),
        ("post", good | {"link_template": "/attachments/"}, "link_template"),
        ("post", good | {"link_template": '/{id}"><script>'}, "link_template"),
        ("post", good | {"source_prefix": "/"}, "inside /static/"),
        ("post", good | {"source_prefix": "/static/../private"}, "inside /static/"),
        ("post", good | {"source_prefix": "/staticky"}, "inside /static/"),
        ("a b", good, "key"),
        ("a%0D", good, "key"),
        ("k" * 129, good, "key"),
    ]:
        response = author.put(f"/documents/{key}", fields)
        assert problem(response) == (422, "invalid_request"), fields
        assert cause in response.json()["detail"]
    half_an_emoji = {"content": rb'{"markdown": "\ud83d"}', "headers": {"Content-Type": "application/json"}}
    assert problem(author.request("PUT", "/documents/post", **half_an_emoji)) == (422, "invalid_request")
    assert problem(author.put("/documents/post", good | {"space": "not mine"})) == (403, "forbidden")
    assert (backstage.rows(), backstage.blobs("documents")) == ({}, [])


@pytest.mark.tables("azurite")
def test_past_a_limit_the_answer_is_413_before_any_work(start_importing, backstage, monkeypatch):
    author = Author(start_importing(disable=["import_link"]))
    most_text, most_links = "é" * (MAX_MARKDOWN_BYTES // 2), images(*range(MAX_LINKS))

    def refusal(markdown):
        response = author.put("/documents/post", {"markdown": markdown, "visibility": "public"})
        assert problem(response) == (413, "too_large")
        return response.json()["detail"]

    with monkeypatch.context() as patch:
        patch.setattr(planner, "scan", lambda _: pytest.fail("Too much text is not even parsed"))
        assert "5242881 bytes" in refusal(most_text + ".")
    assert "2000 distinct" in refusal(most_links + images("one-more"))
    assert (backstage.rows(), backstage.blobs("documents")) == ({}, [])

    assert author.start(most_text, "long")["markdown"] == most_text
    assert author.start(most_links * 2)["counts"]["pending"] == MAX_LINKS
    assert backstage.queue_length("imports") == 1
    assert len(backstage.rows()) < 10


def test_imports_use_the_quota_but_are_not_open_uploads(start_importing, origin, release):
    author = Author(start_importing(QUOTA_BYTES=len(photo()) + 1, MAX_OPEN_UPLOADS=1))
    origin.otherwise = held(release, reply(photo()))
    author.start(images("a", "b"))
    wait_for(lambda: len(origin.asked) == 2)

    author.create(1)
    release.set()

    links = sorted(author.completed()["links"], key=lambda link: link["status"])
    assert (links[0]["status"], links[1]["error"]["code"]) == ("approved", "quota_exceeded")


def test_a_dry_run_tells_what_a_put_would_do_and_does_nothing(author, origin):
    origin.serve("/static/old", photo())
    before = author.imported(images("old", "gone"))

    plan = body(author.post("/documents/post/dry-run", {"markdown": images("old", "gone", "new", "../x")}))

    assert [link["action"] for link in plan["links"]] == ["keep", "import", "import", "refuse"]
    assert "leads out of /static/" in plan["links"][3]["reason"]
    assert (author.document(), len(origin.asked)) == (before, 2)
