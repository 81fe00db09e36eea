"""Changing who may see a file, and the URLs that they read it by."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from shared import wiring
from shared.gateways.blobs import Blobs
from tests.support.users import Caller, User, body, download, http, photo, problem, unique

pytestmark = pytest.mark.tables("memory")


def share(user, upload, **change):
    return body(user.patch(f"/uploads/{upload['id']}", change))


def statuses(upload):
    return {http.get(upload["file"][url]).status_code for url in ("url", "thumbnail_url")}


def test_a_drafts_attachment_is_private_until_it_is_shared(owner, member, space, listen):
    heard = listen(member)
    draft = owner.upload(photo())
    assert problem(member.get(f"/uploads/{draft['id']}")) == (404, "not_found")

    sent = share(owner, draft, space=space)

    assert (sent["visibility"], sent["version"]) == ("space", draft["version"] + 1)
    assert download(heard.hears(draft, audience="space", version=sent["version"])["data"]["file"]["url"])
    assert [upload["id"] for upload in body(member.get("/uploads", space=space))["items"]] == [draft["id"]]
    assert statuses(draft) == {200}
    assert share(owner, draft, space=space)["version"] == share(owner, draft)["version"] == sent["version"]


def test_a_file_shared_before_its_verdict_appears_on_approval(app, owner, member, space, listen):
    heard = listen(member)
    with app.emulator.holding():
        upload = owner.complete(owner.send(photo()))
        app.emulator.wait_for_held()
        share(owner, upload, space=space)
    heard.hears(upload, status="approved")
    assert len(heard.about(upload)) == 1


def test_each_narrowing_kills_the_urls_issued_and_keeps_the_link(app, space, member, listen, backstage):
    owner, heard = User(app, spaces=[space, other := unique("space")]), listen(member)
    upload = owner.upload(photo(), space=space, visibility="public")
    content = download(upload["file"]["url"])

    for change in ({"visibility": "space"}, {"space": other}, {"space": None}):
        narrowed = share(owner, upload, **change)
        assert statuses(upload) == {404}
        assert (narrowed["preview_url"], download(narrowed["file"]["url"])) == (
            upload["preview_url"],
            content,
        )
        assert problem(Caller(app).get(f"/preview/{upload['id']}")) == (404, "not_found")
        upload = narrowed

    assert (upload["visibility"], upload["space"], len(backstage.blobs("served"))) == ("private", None, 2)
    withdrawn = heard.hears(upload, type="upload.withdrawn")
    assert withdrawn["data"] == {"id": upload["id"], "version": upload["version"] - 1, "space": space}
    assert body(member.get("/uploads", space=space))["items"] == []


def test_a_takedown_during_a_narrowing_leaves_no_copy(owner, moderator, backstage, gate, meanwhile):
    upload = owner.upload(b"Minutes of the meeting.", "minutes.txt", visibility="public")
    copying = gate(Blobs, "copy")
    narrowing = meanwhile(share, owner, upload, visibility="private")
    copying.wait_until_reached()
    moderator.decide(upload, "reject")
    copying.open()
    assert narrowing.result().items() >= {"status": "rejected", "visibility": "private", "file": None}.items()
    assert backstage.blobs("served") == []


def test_sharing_needs_membership_and_withdrawing_does_not(app, owner, space):
    upload = owner.upload(photo(), space=space)
    path = f"/uploads/{upload['id']}"
    assert problem(owner.patch(path, {"space": "not-mine"})) == (403, "forbidden")
    assert problem(owner.patch(path, {"space": None, "visibility": "space"})) == (422, "invalid_request")

    removed = User(app, owner.sub)
    assert share(removed, upload, visibility="private")["visibility"] == "private"
    assert problem(removed.patch(path, {"visibility": "space"})) == (403, "forbidden")
    body(removed.delete(path), 204)
    assert problem(owner.patch(path, {"visibility": "public"})) == (409, "wrong_status")


def test_a_delete_removes_the_bytes_and_tells_the_space(owner, member, space, listen, backstage):
    heard = listen(member)
    upload = owner.upload(photo(), space=space, metadata={"message": "m42"})
    for _ in range(2):
        body(owner.delete(f"/uploads/{upload['id']}"), 204)

    assert statuses(upload) == {404}
    assert [backstage.blobs(container) for container in ("incoming", "originals", "served")] == [[], [], []]
    gone = {
        "status": "deleted",
        "version": upload["version"] + 1,
        "name": None,
        "metadata": None,
        "file": None,
    }
    assert owner.read(upload).items() >= gone.items()
    heard.hears(upload, type="upload.withdrawn")


def test_the_permanent_link_redirects_to_the_file_or_its_thumbnail(app, owner):
    upload, text = owner.upload(photo(), visibility="public"), owner.upload(b"Hello", "a.txt")
    link = upload["preview_url"]
    for address, variant in (
        (link, "url"),
        (link + ".exe", "url"),
        (link + "?variant=thumbnail", "thumbnail_url"),
    ):
        assert http.get(address, follow_redirects=True).content == download(upload["file"][variant])
    assert http.head(link).status_code == 302
    assert problem(owner.get(f"/preview/{text['id']}", variant="thumbnail")) == (404, "not_found")


def test_a_read_url_serves_ranges_and_cannot_write(owner):
    url = owner.upload(b"0123456789", "digits.txt")["file"]["url"]
    piece = http.get(url, headers={"Range": "bytes=2-5"})
    assert (piece.status_code, piece.content, piece.headers["content-range"]) == (
        206,
        b"2345",
        "bytes 2-5/10",
    )
    assert http.put(url, content=b"other", headers={"x-ms-blob-type": "BlockBlob"}).status_code == 403


def test_a_read_url_stays_the_same_for_five_minutes_and_then_lives_ten_more(owner, monkeypatch):
    upload = owner.upload(photo())
    hour = datetime.now(UTC).replace(minute=0, second=0, microsecond=0)

    def file_at(**later):
        monkeypatch.setattr(
            wiring.services().uploads.presenter,
            "clock",
            SimpleNamespace(now=lambda: hour + timedelta(**later)),
        )
        return owner.read(upload)["file"]

    first = file_at(seconds=0)
    assert first == file_at(seconds=299) != file_at(seconds=300)
    assert datetime.fromisoformat(first["expires_at"]) == hour + timedelta(minutes=15)
    assert http.get(file_at(hours=1)["url"]).headers["cache-control"] == "private, max-age=300"
    assert http.get(file_at(hours=-1)["url"]).status_code == 403
