"""Files that are sent with a document: they are the document's own, and leave nothing behind."""

import hashlib

from tests.imports.authors import preview_status, previews, statuses
from tests.imports.test_removal import erase, rows_left, stored_blobs
from tests.support.users import body, card, photo, put_blob


def declared(path, content):
    return {"path": path, "size": len(content), "sha256": hashlib.sha256(content).hexdigest()}


def offer(author, *files):
    return body(author.post("/documents/post/files", {"files": files}))["targets"]


def test_they_are_judged_shared_and_deleted_with_their_document(app, author, backstage):
    contents = {"a.jpg": photo(), "bad.png": card(), "swapped.jpg": photo(1), "unsent.jpg": photo(2)}
    files = [declared(*each) for each in contents.items()]
    markdown = " ".join(f"![]({path})" for path in contents)
    targets = list(offer(author, *files).items())
    for file, content in zip(files, [photo(), card(), photo(3)], strict=False):
        put_blob(dict(targets)[file["sha256"]], content)
    assert list(offer(author, *files)) == [files[3]["sha256"]]
    assert body(author.get("/documents"))["items"] == []

    document = author.imported(markdown, files=files)

    assert (statuses(document), document["markdown"]) == (
        ["approved", "rejected", "failed", "failed"],
        previews(document),
    )
    assert [link["error"]["code"] for link in document["links"][2:]] == ["checksum_mismatch", "invalid_blob"]
    assert author.upload_of(document["links"][0])["document_key"] == "post"
    assert author.quota_used() == len(photo())

    backstage.let_pass(hours=2)
    app.sweep()
    assert [name for name in backstage.blobs("documents") if "/sent/" in name] == []
    again = offer(author, *files)
    assert again.keys() == {file["sha256"] for file in files[2:]}
    for file in files[2:]:
        put_blob(again[file["sha256"]], contents[file["path"]])
    author.edit(markdown, visibility="private")
    mended = author.completed()
    assert statuses(mended) == ["approved", "rejected", "approved", "approved"]
    assert set(map(preview_status, mended["links"])) == {404}

    body(author.delete("/documents/post"), 204)
    assert (backstage.blobs("documents"), backstage.blobs("served"), author.quota_used()) == ([], [], 0)


def test_what_is_sent_after_an_erasure_is_cleared_too(app, author, backstage):
    early, late = offer(author, declared("a", b"early"), declared("b", b"late")).values()
    put_blob(early, b"early")

    erase(app, author)
    assert stored_blobs(backstage) == []
    put_blob(late, b"late")

    backstage.let_pass(hours=1)
    assert (rows_left(app, backstage), stored_blobs(backstage)) == ([], [])
