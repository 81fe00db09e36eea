"""A list that has changed since a file was approved meets it on every way to a wider audience."""

import hashlib

import pytest

from testkit.edits import detailed_photo, jpeg
from testkit.office_files import zipped
from tests.support.users import User, body, http, photo

pytestmark = pytest.mark.tables("memory")

BLOCKED = ("rejected", "blocklist")


@pytest.fixture(scope="module")
def app(start_shared_app):
    return start_shared_app(disable=["blob_arrived"], CENTRIFUGO_API_URL=None)


def verdict(upload):
    return upload["status"], upload["moderation"]["reason"]


def on_every_way(owner, stored, content):
    """The verdicts of a forwarded copy, of the file once it is public, and of a new upload of its bytes."""
    assert verdict(stored) == ("approved", None)
    paid = owner.app.emulator.counts().paid
    forwarded, shared = owner.forward(stored, visibility="public"), owner.share(stored, visibility="public")
    assert owner.app.emulator.counts().paid == paid
    for url in (forwarded["preview_url"], shared["preview_url"], stored["file"]["url"]):
        assert http.get(url).status_code == 404
    return {
        verdict(each)
        for each in (forwarded, shared, owner.upload(content, stored["name"], visibility="public"))
    }


def test_an_imported_hash_bars_a_forward_and_wider_sharing(owner, moderator):
    stored = owner.upload(content := photo(1))
    listed = {"kind": "sha256", "hashes": [hashlib.sha256(content).hexdigest()]}
    body(moderator.post(f"/blocklist/{'a' * 64}/hashes", listed), 204)
    assert on_every_way(owner, stored, content) == {BLOCKED}


def test_a_blocked_picture_holds_a_forward_and_wider_sharing_of_one_like_it(owner, moderator):
    stored = owner.upload(content := jpeg(detailed_photo(0), 70))
    moderator.decide(owner.upload(jpeg(detailed_photo(0))), "reject", block=True)
    assert on_every_way(owner, stored, content) == {("review", "similar_to_blocked")}


def test_a_blocked_picture_bars_a_forward_and_wider_sharing_of_an_archive_with_it(owner, moderator):
    stored = owner.upload(content := zipped({"a.jpg": photo(2)}), "photos.zip")
    moderator.decide(owner.upload(photo(2)), "reject", block=True)
    assert on_every_way(owner, stored, content) == {BLOCKED}


def test_a_new_word_of_the_site_holds_a_forward_and_wider_sharing(start_shared_app, owner):
    stored = owner.upload(content := b"A recipe with rhubarb.", "recipe.txt")
    owner = User(start_shared_app(BLOCKED_WORDS="rhubarb", CENTRIFUGO_API_URL=None), owner.sub)
    assert on_every_way(owner, stored, content) == {("review", "word_list")}
