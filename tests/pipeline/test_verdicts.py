"""From a PUT to a verdict, by each of the three ways in."""

import hashlib
import io

import pytest
from PIL import Image

from devkit.cards import CATEGORIES
from shared.pipeline import express
from tests.support.users import Caller, User, body, card, download, http, photo, problem, unique


def pixels(data):
    return Image.open(io.BytesIO(data)).tobytes()


def test_a_photo_is_approved_through_the_queue_and_its_owner_hears_of_it(app, listen):
    user, data = User(app), photo()
    heard = listen(user)
    created = user.send(data, "Holiday.JPG", metadata={"message": "m42", "reply_to": None})

    assert user.complete(created)["status"] in ("processing", "approved")

    event = heard.hears(created, status="approved")
    upload = user.read(created)
    assert (event["type"], event["audience"]) == ("upload.updated", "owner")
    for field in upload.keys() - {"file"}:
        assert event["data"][field] == upload[field]
    assert upload == upload | {
        "version": 3,
        "owner": user.sub,
        "space": None,
        "visibility": "private",
        "document_key": None,
        "name": "Holiday.JPG",
        "size": len(data),
        "sha256": hashlib.sha256(data).hexdigest(),
        "metadata": {"message": "m42", "reply_to": None},
        "preview_url": f"{app.api_url}/preview/{created['id']}.jpg",
        "progress": {"bytes": len(data), "percent": 100},
        "error": None,
    }
    assert upload["moderation"] == {
        "by": "service",
        "reason": None,
        "message": None,
        "cause": None,
        "view": None,
        "views": {"checked": 1, "total": 1},
        "severities": dict.fromkeys(CATEGORIES, 0),
        "findings": [],
        "unchecked": ["picture_text"],
    }
    file = upload["file"]
    assert (file["content_type"], file["width"], file["height"]) == ("image/jpeg", 160, 120)
    assert pixels(download(event["data"]["file"]["url"])) == pixels(data)
    assert Image.open(io.BytesIO(download(file["thumbnail_url"]))).format == "WEBP"
    assert app.emulator.counts().paid == 1


def test_a_client_that_only_puts_gets_a_verdict(app, listen):
    user = User(app)
    heard = listen(user)
    heard.hears(user.send(photo()), status="approved")


def test_the_express_path_needs_no_other_function(start_app, backstage):
    user = User(start_app(disable=["moderate", "blob_arrived"]))
    assert user.complete(user.send(photo()), wait=True)["status"] == "approved"
    assert backstage.queue_length("moderation") == 0


def test_the_express_path_answers_when_its_wait_ends_and_works_on(start_app, emulator, monkeypatch):
    monkeypatch.setattr(express, "LONGEST_WAIT_SECONDS", 0)
    user = User(start_app(disable=["moderate", "blob_arrived"]))
    with emulator.holding():
        upload = user.complete(user.send(photo()), wait=True)
    assert upload["status"] == "processing"
    assert user.outcome(upload)["status"] == "approved"


def test_each_category_rejects_and_holds_in_any_order_of_reply(app, listen):
    user = User(app)
    heard = listen(user)
    for turn in range(len(CATEGORIES)):
        app.emulator.configure(category_order=(CATEGORIES[turn:] + CATEGORIES[:turn]))
        for category in CATEGORIES:
            upload = user.upload(card(category, 6, side=128 + turn), "card.png")
            assert (upload["status"], upload["moderation"]["reason"]) == ("rejected", category)
            assert upload["moderation"]["severities"] == dict.fromkeys(CATEGORIES, 0) | {category: 6}
            assert heard.hears(upload, status="rejected")["data"]["file"] is None
        held = user.upload(card(CATEGORIES[turn], 4), "card.png")
        assert (held["status"], held["moderation"]["reason"]) == ("review", CATEGORIES[turn])
        heard.hears(held, status="review")


def test_a_category_can_have_thresholds_of_its_own(start_app):
    user = User(start_app(REVIEW_SEVERITY_VIOLENCE=6, REJECT_SEVERITY_VIOLENCE=8, REJECT_SEVERITY_SEXUAL=2))
    expected = {
        ("violence", 4): "approved",
        ("violence", 6): "review",
        ("sexual", 2): "rejected",
        ("hate", 2): "approved",
        ("hate", 4): "review",
    }
    assert {shown: user.upload(card(*shown), "card.png")["status"] for shown in expected} == expected


def test_a_review_threshold_of_0_holds_a_harmless_photo_and_blames_no_category(start_app):
    held = User(start_app(REVIEW_SEVERITY=0)).upload(photo())
    assert (held["status"], held["moderation"]["reason"]) == ("review", "held_for_review")


@pytest.mark.parametrize(("severity", "outcome"), [(4, "review"), (6, "rejected")])
def test_nothing_is_readable_without_approval(app, backstage, severity, outcome):
    user = User(app, spaces=[space := unique("space")])

    def assert_unreadable():
        assert user.read(created)["file"] is None
        assert backstage.blobs("served") == []
        assert body(user.get("/uploads", space=space))["items"] == []
        for caller in (user, Caller(app)):
            preview = caller.get(f"/preview/{created['id']}.png")
            assert problem(preview) == (404, "not_found")
            assert preview.headers["cache-control"] == "no-store"
        assert http.get(created["target"]["url"]).status_code == 403

    with app.emulator.holding():
        created = user.send(card("hate", severity), "card.png", space=space, visibility="public")
        assert_unreadable()
        user.complete(created)
        app.emulator.wait_for_held()
        assert_unreadable()
    assert user.outcome(created)["status"] == outcome
    assert_unreadable()


def test_an_upload_url_writes_one_blob_and_does_nothing_else(app, backstage):
    user = User(app)
    first, second = user.create(5), user.create(5)
    url, headers = first["target"]["url"], first["target"]["headers"]
    for elsewhere in (url.replace(first["id"], second["id"]), url.replace("/incoming/", "/served/")):
        assert http.put(elsewhere, content=b"hello", headers=headers).status_code == 403
    assert http.get(f"{url}&comp=blocklist").status_code == 403
    assert http.delete(url).status_code == 403
    assert backstage.blobs("incoming") == backstage.blobs("served") == []


def test_without_centrifugo_clients_poll(start_app, backstage):
    user = User(start_app(CENTRIFUGO_API_URL=None))
    assert problem(user.post("/realtime/token")) == (503, "unavailable")
    upload = user.upload(photo())
    assert upload["status"] == "approved"
    assert backstage.record(upload).outbox == {}
