"""Limits hold before the cost: the user's hour, their share of the day, and the site's budget."""

import pytest

from shared.errors import Unavailable
from tests.simulation.model.people import ADMIN, ANN, BACK_END, BOB, MODERATOR, PRIVATE, UNMETERED_BACK_END

A_DOLLAR_EACH = "image=1,text=1,speech=1"
APPROVED, WAITING = ("approved", None), ("processing", "budget")


def send_photos(forum, owner, count):
    """Upload photos that each need a call, since the answers about them are forgotten in between."""
    uploads = []
    for _ in range(count):
        uploads.append(forum.upload(owner, "beach"))
        forum.run_all_background_work()
        forum.forget_answers()
    return uploads


def states(forum, uploads):
    return [(shown["status"], shown["delayed"]) for shown in map(forum.latest, uploads)]


def test_one_account_gets_a_tenth_of_the_budget_and_the_rest_waits_for_the_next_day(forum):
    forum.restart(daily_budget=20, prices=A_DOLLAR_EACH)
    uploads = send_photos(forum, ANN, 3)

    assert states(forum, uploads) == [APPROVED, APPROVED, WAITING]
    assert states(forum, send_photos(forum, BOB, 1) + send_photos(forum, ADMIN, 3)) == [APPROVED] * 4
    told = [each.data["data"] for each in forum.memory.centrifugo.published]
    assert [each["delayed"] for each in told if each["id"] == uploads[2]["id"]][-1] == "budget"

    forum.settle(is_long=True)
    assert states(forum, uploads[2:]) == [WAITING] and not any(forum.memory.queues.messages.values())
    stats = forum.ask(ADMIN, "GET", "/stats")
    assert (stats["waiting_for_budget"], stats["oldest_waiting_seconds"]) == (1, None)

    forum.pass_time(days=1)
    forum.settle()
    assert states(forum, uploads[2:]) == [APPROVED]
    assert forum.ask(ADMIN, "GET", "/stats")["waiting_for_budget"] == 0


def test_files_wait_for_days_without_reaching_the_review_list_and_go_on_when_the_budget_is_raised(forum):
    forum.restart(daily_budget=5, prices=A_DOLLAR_EACH)
    [upload] = send_photos(forum, ANN, 1)
    decodings = forum.memory.calls.counts["sandbox", "run"]
    for _ in range(3):
        forum.pass_time(days=1)
        forum.settle()
    assert states(forum, [upload]) == [WAITING] and forum.paid_calls == 0
    assert forum.memory.calls.counts["sandbox", "run"] == decodings > 0

    # The days of waiting do not count towards the 24 hours of an outage.
    forum.memory.content_safety.script(b"pixels", Unavailable("Content Safety", "status 500"))
    forum.restart(daily_budget=10)
    forum.settle()
    assert states(forum, [upload]) == [("processing", "service_unavailable")]
    assert forum.ask(MODERATOR, "GET", "/reviews")["total"] == 0

    forum.memory.content_safety.script(b"pixels", {})
    forum.settle()
    assert states(forum, [upload]) == [APPROVED]


def test_the_budget_holds_over_both_instances_and_warns_at_four_fifths(forum):
    forum.restart(daily_budget=10, prices=A_DOLLAR_EACH)
    warnings = []
    for number in range(12):
        forum.current = number % 2
        uploads = send_photos(forum, ADMIN, 1)
        warnings.append(forum.ask(MODERATOR, "GET", "/limits")["budget_is_nearly_used"])

    assert (forum.paid_calls, states(forum, uploads)) == (10, [WAITING])
    assert warnings == [False] * 7 + [True] * 5
    assert forum.ask(ADMIN, "GET", "/stats")["budget"] == {"limit": 10, "used": 10, "is_nearly_used": True}
    assert forum.ask(ANN, "GET", "/limits")["budget_is_nearly_used"] is None
    assert forum.refusal(UNMETERED_BACK_END, "POST", "/text-checks", {"text": "Hello"}) == (
        503,
        "unavailable",
    )

    forum.restart(daily_budget=0)
    forum.settle()
    assert states(forum, uploads) == [APPROVED] and forum.ask(ADMIN, "GET", "/stats")["budget"] is None


def test_the_budgets_row_is_written_once_for_many_photos(forum):
    send_photos(forum, ANN, 40)

    assert (forum.paid_calls, forum.memory.calls.counts["pacing", "commit"]) == (40, 3)


def test_imports_and_text_checks_count_against_the_hour(forum):
    forum.restart(checks_per_hour=1)
    forum.put_document(ANN, ["beach", "recipe"], PRIVATE)
    forum.settle()
    assert forum.paid_calls == forum.ask(ANN, "GET", "/documents/post")["counts"]["pending"] == 1

    checks = [forum.request(BACK_END, "POST", "/text-checks", {"text": "Hello"}) for _ in range(2)]
    assert [each.status for each in checks] == [200, 503] and "CHECKS_PER_HOUR" in checks[1].body["detail"]

    forum.settle(is_long=True)
    assert forum.ask(ANN, "GET", "/documents/post")["counts"]["approved"] == 2


def test_a_call_that_was_reserved_in_an_earlier_hour_counts_in_the_one_in_which_it_is_made(forum):
    forum.restart(checks_per_hour=1)
    early = forum.send(ANN, "recipe")
    forum.pass_time(minutes=61)
    send_photos(forum, ANN, 1)

    assert forum.ask(ANN, "POST", f"/uploads/{early['id']}/complete?wait=true")["delayed"] == "budget"


def test_calls_that_a_service_refuses_use_up_no_limit(forum):
    forum.restart(daily_budget=20, prices=A_DOLLAR_EACH)
    forum.memory.content_safety.script(b"pixels", Unavailable("Content Safety", "status 500"))
    uploads = send_photos(forum, ANN, 1)
    forum.settle(is_long=True)
    forum.memory.content_safety.script(b"pixels", {})
    forum.settle()
    forum.sweep()

    assert states(forum, uploads) == [APPROVED]
    assert forum.ask(ADMIN, "GET", "/usage")["days"][-1]["cost"] == 1


@pytest.mark.parametrize("label", ["beach", "clip"])
def test_a_file_that_needs_no_call_is_judged_past_the_limit_and_counts_as_one_check(forum, label):
    forum.upload(BOB, label)
    forum.settle()
    forum.restart(daily_budget=1, prices=A_DOLLAR_EACH, checks_per_hour=1)
    upload = forum.upload(ANN, label)
    forum.settle()

    assert forum.latest(upload)["status"] in ("approved", "review")
    assert forum.refusal(ANN, "POST", "/uploads", {"name": "a", "size": 1}) == (429, "rate_limited")
