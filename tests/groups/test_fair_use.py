"""One user can neither run up the bill nor take all the workers."""

import json
from contextlib import ExitStack
from datetime import timedelta
from types import SimpleNamespace

import pytest

from shared import wiring
from shared.pipeline.turns import QUEUED_FILES_FOR_ONE_OWNER, NoTurn, OwnerShares
from shared.timing import Clock
from shared.uploads import allowances
from tests.support.receiver import Receiver
from tests.support.stack import airlock
from tests.support.users import User, body, photo, problem, unique
from tests.support.waiting import wait_for

LIMIT = 12


@pytest.fixture(scope="module")
def webhook():
    with Receiver() as running:
        yield running


@pytest.fixture(scope="module")
def app(start_shared_app, webhook):
    hook = {"WEBHOOK_URL": webhook.url, "WEBHOOK_SECRET": "c2VjcmV0"}
    return start_shared_app(disable=["blob_arrived"], CHECKS_PER_HOUR=LIMIT, REPORTS_PER_HOUR=2, **hook)


def create(user, **options):
    return user.post("/uploads", {"name": "a", "size": 1}, **options)


def test_a_loop_of_create_and_delete_is_refused_until_the_hour_is_over(owner, member, admin, monkeypatch):
    key = {"headers": {"Idempotency-Key": "k"}}
    body(create(owner, **key), 201)
    for _ in range(LIMIT - 1):
        body(owner.delete(f"/uploads/{owner.create(1)['id']}"), 204)

    refused = create(owner)
    assert problem(refused) == (429, "rate_limited")
    assert 3500 < int(refused.headers["retry-after"]) == refused.json()["retry_after"] <= 3600
    public = member.upload(photo(), visibility="public")
    assert problem(owner.post(f"/uploads/{public['id']}/copies"))[0] == 429
    assert create(owner, **key).is_success
    assert body(owner.put("/documents/a", {"markdown": "![](data:image/png,x)", "visibility": "private"}))[
        "links"
    ]
    assert all(create(admin).is_success for _ in range(LIMIT + 1))

    an_hour_on = SimpleNamespace(now=lambda: Clock().now() + timedelta(hours=1))
    monkeypatch.setattr(wiring.services().uploads.store.quota, "_clock", an_hour_on)
    assert create(owner).is_success


def test_a_file_counts_as_its_paid_calls(app, owner):
    paid = app.emulator.counts().paid
    owner.upload(" ".join(unique("word") for _ in range(3000)).encode(), "long.txt")
    calls = app.emulator.counts().paid - paid

    assert calls > 1
    assert [create(owner).status_code for _ in range(LIMIT - calls + 1)] == [201] * (LIMIT - calls) + [429]


def test_the_command_waits_out_the_limit_and_says_so(app, owner, monkeypatch, tmp_path):
    monkeypatch.setattr(allowances, "HOUR_SECONDS", 2)
    monkeypatch.setattr(allowances.Allowance, "refuse_at", refusing_once(allowances.Allowance.refuse_at))
    (tmp_path / "a.jpg").write_bytes(photo())
    done = airlock("upload", tmp_path / "a.jpg", "--url", app.api_url, "--token", app.token(owner.sub))
    assert (done.returncode, "approved" in done.stdout) == (0, True)
    assert "checks an hour is used up" in done.stderr and "Waiting" in done.stderr


def refusing_once(refuse_at):
    counts = iter([LIMIT])
    return lambda usage, count, *rest: refuse_at(usage, next(counts, count), *rest)


def test_reports_are_limited_and_each_reaches_the_webhook(app, owner, member, webhook, backstage):
    uploads = [owner.upload(photo(seed), visibility="public") for seed in range(3)]
    answers = [member.post(f"/uploads/{each['id']}/reports", {"reason": "Spam"}) for each in uploads]
    assert [answer.status_code for answer in answers] == [204, 204, 429]
    backstage.wait_until_told(uploads[0])
    body(User(app).post(f"/uploads/{uploads[0]['id']}/reports", {"reason": "Spam"}), 204)
    backstage.wait_until_told(uploads[0])

    events = {each.headers["webhook-id"]: json.loads(each.body) for each in webhook.received}
    told = [
        each
        for each in events.values()
        if (each["type"], each["data"].get("id")) == ("upload.reported", uploads[0]["id"])
    ]
    assert [(each["audience"], each["data"]["report_count"]) for each in told] == [
        ("service", 1),
        ("service", 2),
    ]
    assert member.sub not in str(told)


def test_one_owner_s_backlog_leaves_the_queue_to_the_others(app, owner, member, backstage):
    sent = [owner.send(photo(seed)) for seed in range(100, 102 + QUEUED_FILES_FOR_ONE_OWNER)]
    other = member.send(photo(200))
    with app.emulator.holding():
        flood = [owner.complete(each) for each in sent]
        wait_for(lambda: sum(backstage.record(each).work.wake > 1 for each in flood) == 2)
        member.complete(other)
        app.emulator.wait_for_held(QUEUED_FILES_FOR_ONE_OWNER + 1)
    assert (
        {owner.outcome(each)["status"] for each in flood} == {member.outcome(other)["status"]} == {"approved"}
    )


def test_files_that_are_turned_away_come_back_spread_out():
    shares, delays = OwnerShares(2, Clock()), []
    with ExitStack() as at_work:
        for owner in ("ada", "ada", "bob"):
            at_work.enter_context(shares.take(owner))
        for _ in range(100):
            with pytest.raises(NoTurn) as refusal, shares.take("ada"):
                pass
            delays.append(refusal.value.seconds)
    assert delays[0] == pytest.approx(1) and delays[-1] > 20
    with shares.take("ada"):
        pass
