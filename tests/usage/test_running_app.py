"""Limits and usage, through the real app."""

import base64
from datetime import UTC, datetime

import pytest

from devkit.tokens import mint_token
from shared import wiring
from shared.threads import in_parallel
from shared.uploads.access import Caller as AppCaller
from tests.support.users import Caller, User, body, card, photo, problem, unique
from tests.support.waiting import wait_for

QUIET = ["blob_arrived"]


def long_text(passages):
    return " ".join(unique("word") for _ in range(660 * passages)).encode()


def today(admin):
    """Return today's counts, once the workers have ended and the sweep has added them up."""
    admin.app.sweep()
    return body(admin.get("/usage"))["days"][-1]


def test_uploads_that_are_created_first_and_completed_later_stay_within_the_hour(start_app, listen):
    owner = User(app := start_app(disable=QUIET, CHECKS_PER_HOUR=30))
    heard, sent = listen(owner), [owner.send(long_text(15), "long.txt") for _ in range(8)]

    uploads = in_parallel(lambda each: owner.complete(each, wait=True), sent, at_once=4)
    waiting = [each for each in uploads if each["status"] == "processing"]

    assert len(waiting) >= 6 and 23 <= app.emulator.counts().paid <= 30
    assert heard.hears(waiting[0], delayed="budget")["data"]["file"] is None


def test_a_burst_on_two_instances_keeps_the_budget_and_raising_it_lets_the_rest_go_on(start_app):
    app = start_app(disable=QUIET, DAILY_BUDGET=30, PRICES="image=1")
    second = another_instance()
    greedy, others = User(app), [User(app) for _ in range(49)]
    sent = [(each, each.send(photo(seed))) for seed, each in enumerate([greedy] * 6 + others)]

    def complete(number):
        user, upload = sent[number]
        if number % 2:
            return user.complete(upload, wait=True)["status"]
        caller = AppCaller(user.sub, frozenset(), frozenset(), datetime.now(UTC))
        return second.pipelines.express.complete_and_wait(caller, upload["id"]).status

    statuses = in_parallel(complete, range(len(sent)), at_once=6)
    assert app.emulator.counts().paid == statuses.count("approved") == 30
    assert statuses[:6].count("approved") == 3

    admin = User(app := start_app(disable=QUIET, DAILY_BUDGET=60, PRICES="image=1"), roles=["admin"])
    app.sweep()
    wait_for(lambda: today(admin)["approved"] == today(admin)["calls"]["image"] == 55, interval=0.5)
    assert app.emulator.counts().paid == body(admin.get("/stats"))["budget"]["used"] == 55


def another_instance():
    first = wiring.services()
    return wiring.Services(first.settings, first.gateways, first.clock)


def test_a_day_counts_verdicts_people_and_calls_and_outlasts_an_erasure(
    app, owner, member, moderator, admin, space
):
    files = [photo(1), photo(1), card("hate", 4), card("violence", 6), ("Minutes. " * 200 + "😀").encode()]
    shown, _, held, rejected, _ = (owner.upload(each, space=space) for each in files)
    body(member.post(f"/uploads/{shown['id']}/reports", {"reason": "Spam"}), 204)
    moderator.decide(held, "reject", reason="spam")
    body(owner.post(f"/uploads/{rejected['id']}/appeal", {"message": "It is a test card"}))
    moderator.decide(rejected, "approve")
    copy = member.forward(shown)
    expected = {
        "date": datetime.now(UTC).date().isoformat(),
        "uploads": 6,
        "bytes": sum(map(len, files)) + copy["size"],
        "approved": 5,
        "held": 1,
        "rejected": {"spam": 1, "violence": 1},
        "decided_by_people": 2,
        "reports": 1,
        "appeals": 1,
        "appeals_upheld": 1,
        "calls": {"image": 3, "text": 1, "speech_seconds": 0},
        "cost": pytest.approx(3 * 0.00075 + 2 * 0.000375),
    }
    wait_for(lambda: today(admin) == expected, interval=0.3)
    assert app.emulator.counts().paid == 4

    kept = {"bytes": sum(map(len, files)) - len(files[2]), "files": 4}
    assert body(admin.get("/usage/top"))["items"] == [
        {"id": owner.sub, **kept},
        {"id": member.sub, "bytes": copy["size"], "files": 1},
    ]
    assert body(admin.get("/usage/top", by="space"))["items"] == [{"id": space, **kept}]

    erasure = body(admin.post("/erasures", {"owner": owner.sub}), 202)
    wait_for(lambda: body(admin.get(f"/erasures/{erasure['id']}"))["status"] == "completed")
    assert today(admin) == expected
    assert [each["id"] for each in body(admin.get("/usage/top"))["items"]] == [member.sub]
    assert body(admin.get("/usage/top", by="space"))["items"] == []


def test_the_days_are_those_asked_for(admin):
    def dates(**days):
        return [day["date"] for day in body(admin.get("/usage", **days))["days"]]

    assert len(dates()) == 30
    assert dates(**{"from": "2024-02-28", "to": "2024-03-01"}) == ["2024-02-28", "2024-02-29", "2024-03-01"]
    for days in ({"from": "2024-03-02", "to": "2024-03-01"}, {"from": "1990-01-01"}, {"to": "0001-01-01"}):
        assert problem(admin.get("/usage", **days)) == (422, "invalid_request")


def test_the_claim_quota_bytes_takes_the_place_of_the_setting_for_uploads_forwards_and_imports(start_app):
    app, size = start_app(enable=["import_link"], QUOTA_BYTES=10), len(photo())

    def with_quota(quota_bytes):
        user = User(app, "ada")
        user.headers = Caller(
            app, mint_token(app.settings, "ada", roles=["importer"], quota_bytes=quota_bytes)
        ).headers
        return user

    def imported(user, key):
        markdown = f"![](data:image/jpeg;base64,{base64.b64encode(photo()).decode()})"
        [link] = body(user.put(f"/documents/{key}", {"markdown": markdown, "visibility": "private"}))["links"]
        return user.outcome({"id": link["upload_id"]})["status"]

    assert problem(with_quota(0).post("/uploads", {"name": "a", "size": 1})) == (403, "quota_exceeded")
    upload = with_quota(size).upload(photo())
    assert body(with_quota(size).get("/limits"))["quota"] == {"limit": size, "used": size}
    assert problem(with_quota(size).post(f"/uploads/{upload['id']}/copies")) == (403, "quota_exceeded")
    assert with_quota(2 * size).forward(upload)["status"] == "approved"
    assert [imported(with_quota(each * size), each) for each in (2, 3)] == ["failed", "approved"]
    assert problem(with_quota(-1).get("/limits")) == (401, "unauthorized")
