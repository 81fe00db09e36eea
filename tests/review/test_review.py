"""The review list, decisions, and the history that they leave."""

import threading
from io import BytesIO

import pytest
from PIL import Image

from shared.pipeline.intake import FromIncoming
from shared.pipeline.publish import Publisher
from shared.review import decisions
from shared.uploads import transitions
from testkit.builders import saved
from tests.support.users import User, body, card, download, http, photo, problem
from tests.support.waiting import wait_for

pytestmark = pytest.mark.tables("memory")


def decision(moderator, upload, verdict, **fields):
    sent = {"verdict": verdict, "version": upload["version"], **fields}
    return moderator.post(f"/uploads/{upload['id']}/decision", sent)


@pytest.mark.tables("azurite")
def test_the_list_is_oldest_first_across_owners_and_shows_why(app, moderator, owner, member, space):
    held = [User(app).upload(card("hate", 4, side), "card.png") for side in (128, 129, 130)]
    reported = owner.upload(photo(), space=space)
    body(member.post(f"/uploads/{reported['id']}/reports", {"reason": "spam"}), 204)
    owner.upload(photo(1))
    owner.upload(card("hate", 6), "card.png")

    first = body(moderator.get("/reviews", limit=3))
    rest = body(moderator.get("/reviews", limit=3, cursor=first["next_cursor"]))

    assert [item["id"] for item in first["items"] + rest["items"]] == [u["id"] for u in [*held, reported]]
    assert rest["next_cursor"] is None
    item = first["items"][0]
    assert (item["moderation"]["reason"], item["moderation"]["severities"]["hate"]) == ("hate", 4)
    assert item["moderation"]["view"]
    assert download(item["review"]["url"]) == card("hate", 4)
    assert [report["reason"] for report in rest["items"][0]["review"]["reports"]] == ["spam"]


def test_a_review_link_never_lets_a_browser_run_the_file(moderator, owner):
    upload = owner.upload(b"<html><script>alert(1)</script></html>", "page.html")
    opened = http.get(moderator.read(upload)["review"]["url"])
    assert opened.headers["content-type"] == "application/octet-stream"
    assert opened.headers["content-disposition"].startswith("attachment")


@pytest.mark.tables("azurite")
def test_an_approval_serves_the_file_and_everyone_is_told(moderator, owner, member, space, listen):
    desk_hears, owner_hears, space_hears = listen(moderator), listen(owner), listen(member)
    upload = owner.upload(card("hate", 4), "card.png", space=space)
    assert desk_hears.hears(upload, audience="moderators", status="review")["data"]["review"]["since"]

    approved = moderator.decide(upload, "approve", note="It is only colour bars.")

    assert (approved["moderation"]["by"], approved["moderation"]["reason"]) == ("moderator", None)
    assert download(member.read(upload)["file"]["url"])
    assert body(moderator.get("/reviews"))["items"] == []
    assert desk_hears.hears(upload, status="approved")["data"]["review"]["since"] is None
    space_hears.hears(upload, audience="space", status="approved")
    told = owner_hears.hears(upload, audience="owner", status="approved")
    for seen in (str(told), str(owner.read(upload))):
        assert moderator.sub not in seen and "colour bars" not in seen


@pytest.mark.tables("azurite")
def test_history_says_when_who_and_why(moderator, owner):
    upload = owner.upload(card("hate", 4), "card.png")
    moderator.decide(upload, "reject", note="No.")
    body(owner.post(f"/uploads/{upload['id']}/appeal", {"message": "Please."}))
    moderator.decide(upload, "approve")
    body(owner.delete(f"/uploads/{upload['id']}"), 204)

    first = body(moderator.get(f"/uploads/{upload['id']}/history", limit=4))
    rest = body(moderator.get(f"/uploads/{upload['id']}/history", cursor=first["next_cursor"]))

    history = first["items"] + rest["items"]
    assert [(e["version"], e["status"], e["action"], e["actor"], e["note"]) for e in history] == [
        (1, "pending", "created", owner.sub, None),
        (2, "processing", "submitted", None, None),
        (3, "review", "judged", None, None),
        (4, "rejected", "rejected", moderator.sub, "No."),
        (5, "review", "appealed", owner.sub, "Please."),
        (6, "approved", "approved", moderator.sub, None),
        (7, "deleted", "deleted", owner.sub, None),
    ]
    assert history[2]["moderation"]["severities"]["hate"] == 4
    assert [entry["at"] for entry in history] == sorted(entry["at"] for entry in history)


def test_a_decision_on_an_older_version_is_refused(moderator, owner):
    upload = owner.upload(card("hate", 4), "card.png")
    body(decision(moderator, upload, "reject"))
    assert problem(decision(moderator, upload, "approve")) == (409, "stale_version")
    assert owner.read(upload)["status"] == "rejected"


@pytest.mark.tables("azurite")
def test_racing_decisions_have_one_winner(app, owner, backstage, meanwhile):
    verdicts = ["approve", "reject", "approve", "reject"]
    for side in range(128, 133):
        upload = owner.upload(card("hate", 4, side), "card.png")
        together = threading.Barrier(len(verdicts))

        def decide(verdict, upload=upload, together=together):
            moderator = User(app, roles=["moderator"])
            together.wait()
            return decision(moderator, upload, verdict)

        answers = [call.result() for call in [meanwhile(decide, verdict) for verdict in verdicts]]

        (winner,) = [answer.json() for answer in answers if answer.is_success]
        assert {problem(answer) for answer in answers if answer.is_error} == {(409, "stale_version")}
        assert owner.read(upload)["status"] == winner["status"]
        assert len(backstage.blobs("served", upload)) == (2 if winner["status"] == "approved" else 0)


@pytest.mark.parametrize("person", ["moderator", "owner"])
def test_a_slow_machine_approval_changes_nothing_after_a_person_has_acted(
    moderator, owner, backstage, gate, caplog, person
):
    caplog.set_level("INFO", "airlock")
    slow = gate(Publisher, "write_blobs")
    upload = owner.complete(owner.send(photo(), visibility="public"))
    slow.wait_until_reached()
    if person == "moderator":
        moderator.decide(upload, "reject")
    else:
        body(owner.delete(f"/uploads/{upload['id']}"), 204)
    before = owner.read(upload)

    slow.open()

    wait_for(lambda: "work.superseded" in caplog.text and backstage.blobs("served") == [])
    assert owner.read(upload) == before
    assert before["status"] == {"moderator": "rejected", "owner": "deleted"}[person]


def test_a_moderator_can_decide_a_file_that_waits_out_an_outage(app, moderator, owner, backstage):
    app.emulator.fail(503, retry_after=60)
    upload = owner.complete(owner.send(photo()))
    wait_for(lambda: backstage.record(upload).work.setbacks)
    approved = moderator.decide(upload, "approve")
    assert (approved["status"], approved["moderation"]["severities"]) == ("approved", None)
    assert download(approved["file"]["url"])


def test_a_file_cannot_be_decided_before_it_is_sealed(moderator, owner, gate):
    sealing = gate(FromIncoming, "take")
    created = owner.create(5)
    assert problem(decision(moderator, created, "approve")) == (409, "wrong_status")
    upload = owner.complete(owner.send(photo()))
    sealing.wait_until_reached()
    assert problem(decision(moderator, owner.read(upload), "approve")) == (409, "wrong_status")


def test_a_large_file_passes_through_processing_while_it_is_copied(moderator, owner, monkeypatch):
    monkeypatch.setattr(decisions, "SMALL_FILE_BYTES", 100)
    archive = b"PK\x03\x04" + bytes(range(256))
    upload = owner.upload(archive, "photos.zip")
    assert (upload["status"], upload["moderation"]["reason"]) == ("review", "unscannable")

    assert moderator.decide(upload, "approve")["status"] == "processing"

    approved = owner.outcome(upload)
    assert (approved["status"], approved["moderation"]["by"]) == ("approved", "moderator")
    assert download(approved["file"]["url"]) == archive


def test_stats_show_the_backlog_and_the_longest_waits(start_app, backstage):
    app = start_app(disable=["moderate", "blob_arrived"])
    user, admin = User(app), User(app, roles=["admin"])
    idle = body(admin.get("/stats"))
    assert (idle["oldest_waiting_seconds"], idle["oldest_review_seconds"]) == (None, None)
    user.upload(card("hate", 4), "card.png")
    backstage.let_pass(hours=1)
    user.complete(user.send(photo()))
    backstage.let_pass(hours=1)
    user.complete(user.send(photo(1)))

    stats = body(admin.get("/stats"))

    assert stats["backlog"] == {"moderation": 2, "heavy": 0, "imports": 0, "webhooks": 0, "jobs": 0}
    assert (stats["oldest_waiting_seconds"] // 3600, stats["oldest_review_seconds"] // 3600) == (1, 2)


def test_the_preview_of_a_worker_that_was_overtaken_goes_with_the_original(
    app, moderator, owner, backstage, gate
):
    verdict = gate(transitions, "conclude")
    upload = owner.complete(owner.send(saved(Image.open(BytesIO(photo())), "TIFF"), "scan.tiff"))
    verdict.wait_until_reached()
    moderator.decide(upload, "reject")
    verdict.open()
    assert sorted(name.rpartition("/")[2] for name in backstage.blobs("originals")) == ["original", "preview"]

    backstage.let_pass(days=31)
    app.sweep()

    assert backstage.blobs("originals") == []
