"""Acting on a person, through the real app and the Python client."""

import base64
import json
import zipfile
from datetime import UTC, datetime, timedelta

import pytest

from airlock_client import Client
from tests.support.receiver import Receiver
from tests.support.stack import airlock
from tests.support.users import User, body, card, http, photo, problem, unique
from tests.support.waiting import wait_for

SUSPENDED = 403, "suspended"


@pytest.fixture(scope="module")
def webhook():
    with Receiver() as running:
        yield running


@pytest.fixture(scope="module")
def app(start_shared_app, webhook):
    secret = base64.b64encode(b"a secret for the webhook, in tests").decode()
    return start_shared_app(disable=["blob_arrived"], WEBHOOK_URL=webhook.url, WEBHOOK_SECRET=secret)


@pytest.fixture
def staff(app):
    with Client(app.api_url, app.token("staff", roles=["moderator", "admin"])) as client:
        yield client


def test_a_suspension_bars_every_way_to_post_and_leaves_reading_and_deleting(
    app, staff, member, space, listen, webhook
):
    user = User(app, spaces=[space], roles=["importer"])
    shared, private, rejected = user.upload(photo(1), space=space), user.upload(photo(2)), user.upload(card())
    staff.set_policy(space, hold_all=True)
    kept_back = user.upload(photo(1), space=space, visibility="public")
    under_way, heard = user.send(photo(3), space=space), listen(user)

    account = staff.suspend(user.sub, "spam", message="No adverts, please.")

    assert (account["files"], account["rejected"], account["bytes"]) == (
        5,
        1,
        2 * shared["size"] + private["size"],
    )
    refused = [
        user.post("/uploads", {"name": "a", "size": 1}),
        user.post(f"/uploads/{shared['id']}/copies"),
        user.patch(f"/uploads/{private['id']}", {"space": space}),
        user.patch(f"/uploads/{shared['id']}", {"visibility": "public"}),
        user.patch(f"/uploads/{kept_back['id']}", {"space": None}),
        user.put("/documents/post", {"markdown": "Hello", "space": space}),
        user.post(f"/uploads/{shared['id']}/reports", {"reason": "Rude"}),
        user.post(f"/uploads/{rejected['id']}/appeal", {"message": "Please"}),
    ]
    assert {problem(each) for each in refused} == {SUSPENDED}
    assert "No adverts, please." in refused[0].json()["detail"]
    assert user.read(under_way)["error"]["code"] == "suspended"
    assert user.share(shared, visibility="private")["status"] == "approved"
    body(user.delete(f"/uploads/{private['id']}"), 204)
    assert body(user.get("/account"))["suspension"] == account["suspension"]

    def updates():
        events = [*heard.events, *(json.loads(each.body) for each in webhook.received)]
        about = (
            each for each in events if each["type"] == "account.updated" and each["data"]["owner"] == user.sub
        )
        return {
            (each["audience"], each["data"]["version"], bool(each["data"]["suspension"])) for each in about
        }

    wait_for(lambda: updates() == {("owner", 1, True), ("service", 1, True)})
    staff.lift_suspension(user.sub)
    assert user.upload(photo(3))["status"] == "approved"
    wait_for(lambda: updates() >= {("owner", 2, False), ("service", 2, False)})


def test_a_file_that_is_being_judged_is_not_published_and_a_suspension_ends_by_itself(app, staff, owner):
    with app.emulator.holding():
        upload = owner.complete(owner.send(photo(4)))
        app.emulator.wait_for_held()
        staff.suspend(owner.sub, "spam", until=datetime.now(UTC) + timedelta(seconds=3))

    wait_for(lambda: staff.get_account(owner.sub)["suspension"] is None, interval=0.3)
    assert (owner.read(upload)["status"], owner.upload(photo(4))["status"]) == ("failed", "approved")
    past = {"reason": "spam", "until": "2020-01-01T00:00:00Z"}
    assert problem(User(app, roles=["admin"]).put(f"/suspension?owner={owner.sub}", past)) == (
        422,
        "invalid_request",
    )


def test_a_takedown_kills_the_urls_tells_the_owner_why_and_is_undone(app, staff, owner, member, space):
    uploads = [owner.upload(photo(seed), space=space) for seed in (5, 6)]
    copy = member.forward(uploads[0])

    job = staff.take_down(owner.sub, "scam", message="请勿发广告", wait=60)

    assert (job["status"], job["changed"]) == ("completed", 3)
    assert [http.get(each["file"]["url"]).status_code for each in (*uploads, copy)] == [404] * 3
    told = owner.read(uploads[0])["moderation"]
    assert (told["by"], told["reason"], told["message"]) == ("moderator", "scam", "请勿发广告")
    leader = User(app, moderates=[space])
    assert len(body(leader.get("/uploads", space=space, owner=owner.sub))["items"]) == 2
    assert [each["id"] for each in staff.list_takedowns(owner.sub)] == [job["id"]]

    staff.undo_takedown(job["id"], wait=60)
    for user, upload in ((owner, uploads[0]), (owner, uploads[1]), (member, copy)):
        assert http.get(user.wait_until(upload, "approved")["file"]["url"]).is_success


def test_five_reporters_hide_a_file_and_its_rejection_has_a_reason(app, staff, moderator, owner, space):
    upload = owner.upload(photo(7), space=space)
    for _ in range(5):
        assert owner.read(upload)["status"] == "approved"
        report = {"reason": "An advert", "category": "spam"}
        body(User(app, spaces=[space]).post(f"/uploads/{upload['id']}/reports", report), 204)

    assert http.get(upload["file"]["url"]).status_code == 404
    page = staff.list_reviews(space=space, order="priority").page()
    [case] = page["items"]
    assert (page["total"], case["moderation"]["reason"], case["review"]["priority"]) == (1, "reported", 5)
    assert case["review"]["reports"][0]["category"] == "spam"
    for wrong in ({"verdict": "reject", "reason": "ugly"}, {"verdict": "approve", "message": "Fine"}):
        answer = moderator.post(f"/uploads/{upload['id']}/decision", wrong | {"version": case["version"]})
        assert problem(answer) == (422, "invalid_request")
    staff.decide(case, "reject", reason="spam", message="No adverts", note="Known spammer")
    assert owner.read(upload)["moderation"]["message"] == "No adverts"
    assert "Known spammer" not in str(owner.read(upload))


def test_a_rescan_and_a_list_of_hashes_reach_stored_files(app, staff, owner):
    word = unique("word")
    with_word, listed = owner.upload(f"Buy {word} today".encode(), "a.txt"), owner.upload(photo(8))
    staff.set_words([word])

    assert staff.rescan(owner=owner.sub, dry_run=True, wait=60)["sample"] == [with_word["id"]]
    staff.add_hashes("a" * 64, "sha256", [listed["sha256"]])
    assert staff.rescan(owner=owner.sub, wait=60)["status"] == "completed"
    assert owner.read(with_word)["moderation"]["reason"] == "word_list"
    assert owner.wait_until(listed, "rejected")["moderation"]["by"] == "blocklist"


def test_an_erased_user_cannot_upload_with_an_old_token_and_their_held_originals_are_exported(
    app, staff, owner, tmp_path
):
    upload = owner.upload(content := photo(9), "证据.jpg")
    staff.place_hold(owner.sub, "Case 12")

    assert staff.erase(owner=owner.sub, wait=60)["status"] == "deferred"

    assert problem(owner.post("/uploads", {"name": "a", "size": 1})) == SUSPENDED
    assert User(app, owner.sub).create(1)
    options = "--url", app.api_url, "--token", app.token(roles=["admin"]), "--out", tmp_path / "all.zip"
    done = airlock("export", "--owner", owner.sub, "--originals", *options)
    assert done.returncode == 0, done.stderr
    with zipfile.ZipFile(tmp_path / "all.zip") as archive:
        entry = next(each for each in json.loads(archive.read("index.json")) if each["id"] == upload["id"])
        [original] = entry["originals"]
        assert (original["name"], archive.read(original["file"])) == ("证据.jpg", content)
        assert "sig=" not in archive.read("index.json").decode()
    assert [each["action"] for each in entry["history"]] == ["created", "submitted", "judged", "deleted"]
