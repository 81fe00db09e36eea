"""No key or click decides a file that the moderator did not choose and see, and none is lost in silence."""

import itertools
import time

import pytest
from playwright.sync_api import expect

from tests.support.users import User, body
from tests.support.waiting import wait_for
from tests.web.helpers import card, unique
from tests.web.moderating import (
    button,
    decide,
    expect_message,
    hold_back,
    open_case,
    record_decisions,
    report,
    reported_photo,
    unblock,
)
from tests.web.screens import entry, held_for_review, take_up

pytestmark = pytest.mark.tables("memory")

# It holds every shortcut, and "jva" would open, show and approve the next file.
SENTENCE = "jva, a brawl in a bar, but check: I have a hunch"


@pytest.fixture
def backend(own_backend):
    return own_backend


def test_a_note_keeps_its_letters_while_a_colleague_decides_the_file(window, backend, colleague):
    first, _ = held_for_review(backend), held_for_review(backend)
    console = window("moderator", "review")
    decisions = record_decisions(console)
    case = take_up(console, first["name"])
    console.keyboard.type("nHm. ")
    colleague.decide(first, "reject")
    expect(case.get_by_role("alert")).to_contain_text(f"{colleague.sub} rejected it.")
    console.keyboard.type(SENTENCE)
    expect(case.get_by_label("Note")).to_have_value(f"Hm. {SENTENCE}")

    console.keyboard.type("\n")
    decide(console, "a")
    expect_message(console, f"No decision on {first['name']}. {colleague.sub} rejected it.")
    assert decisions == []


def test_a_sentence_typed_outside_the_note_decides_nothing(window, backend):
    upload = held_for_review(backend)
    console = window("moderator", "review")
    decisions = record_decisions(console)
    case, choice = take_up(console, upload["name"]), console.get_by_role("region", name="Your choice")
    open_case(console)
    # The page tells typing by the events' times. They are set here, so the machine's load does not count.
    devtools, now = console.context.new_cdp_session(console), itertools.count(time.time(), 0.2)

    def type_after_a_pause(text, seconds_between=0):
        for at, character in enumerate(text):
            for _ in range(5 * (seconds_between if at else 2)):
                next(now)
            key = (
                {"key": "Enter", "text": "\r"} if character == "\n" else {"key": character, "text": character}
            )
            for step in ("keyDown", "keyUp"):
                devtools.send("Input.dispatchKeyEvent", {"type": step, "timestamp": next(now), **key})

    for sentence in (
        "abusive picture",
        "blood everywhere",
        "vandalism",
        "i have a bar\n",
        "a rab",
        "3 men",
        "my 2",
    ):
        # A sentence's spaces and its Enter go to whichever button has the focus.
        button(case, "Approve").focus()
        type_after_a_pause(sentence)
        expect(choice).to_have_count(0)
        expect(button(case, "Show")).to_be_visible()
        for field in ("Note", "Message to the owner", "Reason for rejecting"):
            expect(case.get_by_label(field)).to_have_value("")
    expect_message(console, "That looked like typing, so nothing was decided.")
    console.keyboard.press("Control+Enter")
    expect_message(console, "Choose a verdict first")

    # Each key of a very slow typist counts by itself, and can still only choose.
    type_after_a_pause("a bar\n", seconds_between=2)
    expect(choice).to_contain_text("You have chosen: Approve")
    console.keyboard.press("Escape")
    expect(choice).to_have_count(0)
    assert decisions == []

    console.keyboard.press("r")
    button(choice, "Confirm").click()
    expect_message(console, f"Rejected {upload['name']}")


def test_a_file_that_arrives_is_not_put_under_the_keys(window, backend, colleague):
    first = held_for_review(backend)
    console = window("moderator", "review")
    decisions = record_decisions(console)
    take_up(console, first["name"])
    colleague.decide(first, "reject")
    expect(console.get_by_role("heading", name="0 waiting")).to_be_visible()
    second = held_for_review(backend)
    expect(button(entry(console, "Waiting", second["name"]), "")).to_have_attribute("aria-current", "false")
    decide(console, "a")
    expect_message(console, f"No decision on {first['name']}")

    take_up(console, second["name"])
    decide(console, "r")
    expect(console.get_by_text("Nothing to review")).to_be_visible()
    third = held_for_review(backend)
    expect(entry(console, "Waiting", third["name"])).to_be_visible()
    decide(console, "a")
    expect_message(console, "No file is open")
    assert decisions == [second["id"]]


def test_a_repeated_key_or_click_does_not_decide_the_next_file(window, backend):
    first, second = held_for_review(backend), held_for_review(backend)
    console = window("moderator", "review")
    decisions = record_decisions(console)
    release_decision = hold_back(console, "**/decision")
    release_second = hold_back(console, f"**/uploads/{second['id']}")
    take_up(console, first["name"])
    decide(console, "a")
    decide(console, "a")
    expect_message(console, "Your last decision is still on its way.")
    release_decision()
    expect(console.get_by_role("heading", name=f"Opening {second['name']}")).to_be_visible()
    decide(console, "a")
    expect_message(console, "The file is still loading.")
    release_second()
    button(open_case(console, second["name"]), "Approve").click(force=True)
    expect_message(console, "Show the file first")
    console.keyboard.press("v")
    button(open_case(console), "Approve").dispatch_event("click", {"detail": 2})
    assert decisions == [first["id"]]

    decide(console, "r")
    expect_message(console, f"Rejected {second['name']}")


def test_a_note_outlasts_another_file_a_reload_and_a_decision_under_way(window, backend, colleague):
    first, second = held_for_review(backend), held_for_review(backend)
    console = window("moderator", "review")
    note = take_up(console, first["name"]).get_by_label("Note")
    console.keyboard.type("nAsk the owner\nj")
    expect(open_case(console, second["name"]).get_by_label("Note")).to_have_value("")
    console.reload()
    take_up(console, first["name"])
    expect(note).to_have_value("Ask the owner")

    release = hold_back(console, "**/decision")
    decide(console, "r")
    console.keyboard.press("n")
    release()
    expect_message(console, f"Rejected {first['name']}")
    console.keyboard.type(SENTENCE)
    expect(note).to_have_value(SENTENCE)
    assert body(colleague.get(f"/uploads/{first['id']}/history"))["items"][-1]["note"] == "Ask the owner"


def test_a_decision_whose_answer_was_lost_is_shown_as_done(window, backend, colleague):
    upload = held_for_review(backend)
    console = window("moderator", "review")

    def lose_the_answer(route):
        route.fetch()
        route.abort()

    console.route("**/decision", lose_the_answer, times=1)
    button(take_up(console, upload["name"]), "Approve").click()
    expect_message(console, f"Approved {upload['name']}")
    expect(console.get_by_text("Nothing to review")).to_be_visible()
    assert colleague.read(upload)["status"] == "approved"


def test_the_loser_of_a_race_is_told_the_verdict(window, backend, colleague):
    upload = held_for_review(backend)
    console = window("moderator", "review")
    release = hold_back(console, "**/decision")
    button(take_up(console, upload["name"]), "Approve").click()
    colleague.decide(upload, "reject")
    release()
    expect_message(console, f"No decision on {upload['name']}. {colleague.sub} rejected it.")
    assert colleague.read(upload)["status"] == "rejected"


def test_a_file_that_is_decided_while_it_loads_is_not_decided_again(window, backend, colleague):
    first, second = held_for_review(backend), held_for_review(backend)
    console = window("moderator", "review")
    decisions = record_decisions(console)
    open_case(console, first["name"])
    release = hold_back(console, f"**/uploads/{second['id']}")
    console.keyboard.type("jv")
    colleague.decide(second, "reject")
    release()
    open_case(console, second["name"])
    decide(console, "a")
    expect_message(console, f"{colleague.sub} rejected it.")
    assert decisions == []


def test_an_approval_dismisses_only_the_reports_that_were_on_screen(window, backend, colleague):
    upload = reported_photo(backend, "Too bright")
    console = window("moderator", "review")
    case = take_up(console, upload["name"])
    report(backend, upload, "That is my house")
    expect(case.get_by_role("alert")).to_contain_text("A new report has come")
    expect(case).not_to_contain_text("That is my house")
    decide(console, "a")
    expect_message(console, "A newer report keeps it on the list.")

    expect(entry(console, "Waiting", upload["name"])).to_contain_text("1 report")
    expect(take_up(console, upload["name"]).get_by_label("Appeal and reports")).to_have_text(
        "Report That is my house"
    )
    report(backend, upload, "And my car")
    button(case, "Show the changes").click()
    expect(case).to_contain_text("And my car")
    decide(console, "a")
    expect(console.get_by_text("Nothing to review")).to_be_visible()
    assert colleague.read(upload)["review"]["reports"] == []


def test_a_change_of_sharing_stops_an_approval_but_not_a_rejection(window, backend):
    owner, file = User(backend), card(4)
    upload = owner.upload(file["buffer"], file["name"])
    console = window("moderator", "review")
    case = take_up(console, upload["name"])
    body(owner.patch(f"/uploads/{upload['id']}", {"visibility": "public"}))
    expect(case.get_by_role("alert")).to_contain_text("This file has changed")
    decide(console, "a")
    expect_message(console, "The file changed while you had it open.")
    decide(console, "r")
    expect_message(console, f"Rejected {upload['name']}")


def test_a_file_that_its_owner_deleted_can_still_be_seen_and_blocked(window, backend, colleague):
    owner, file = User(backend), card(4)
    upload = owner.upload(file["buffer"], file["name"])
    body(owner.delete(f"/uploads/{upload['id']}"), 204)
    console = window("moderator", "review")
    case = take_up(console, "A deleted file")
    expect(case).to_contain_text("the file stays deleted")
    expect(case.get_by_role("img", name="image")).to_have_js_property("naturalWidth", 512)
    decide(console, "b")
    expect(console.get_by_text("Nothing to review")).to_be_visible()
    assert colleague.read(upload)["status"] == "deleted"
    assert owner.upload(file["buffer"])["moderation"]["reason"] == "blocklist"
    unblock(colleague, upload)


def test_the_appeal_of_a_reported_text_says_so_and_its_approval_opens_again_with_the_text(
    window, backend, colleague
):
    owner, text = User(backend), unique("Minutes {}")
    upload = owner.upload(text.encode(), unique("minutes-{}.txt"), visibility="public")
    report(backend, upload, "Dull")
    colleague.decide(upload, "reject")
    body(owner.post(f"/uploads/{upload['id']}/appeal", {"message": "It is accurate"}))
    console = window("moderator", "review")
    expect(entry(console, "Waiting", upload["name"])).to_contain_text("Appealed")
    take_up(console, upload["name"])
    open_case(console)
    decide(console, "a")
    expect(console.get_by_text("Nothing to review")).to_be_visible()
    console.keyboard.type("uv")
    expect(open_case(console).get_by_role("region", name="passage 1")).to_have_text(text)


def test_a_mistake_is_undone_at_once_or_from_the_list_of_rejections(window, backend, colleague):
    earlier, upload = held_for_review(backend), held_for_review(backend)
    colleague.decide(earlier, "reject")
    console = window("moderator", "review")
    take_up(console, upload["name"])
    decide(console, "r")
    expect(entry(console, "Your latest decisions", upload["name"])).to_contain_text("Rejected")
    console.keyboard.press("u")
    button(open_case(console, upload["name"]), "Restore").click()
    expect(entry(console, "Your latest decisions", upload["name"])).to_contain_text("Approved")
    assert colleague.read(upload)["status"] == "approved"

    button(entry(console, "Your latest decisions", upload["name"]), "Undo").click()
    button(open_case(console, upload["name"]), "Reject").click()
    # Nothing holds the file any more, so there is no reason for it to keep.
    choice = console.get_by_role("region", name="Your choice")
    console.keyboard.press("Control+Enter")
    expect_message(console, f"No decision on {upload['name']}. Choose a reason")
    button(choice, "Privacy").click()
    button(choice, "Confirm").click()
    wait_for(lambda: colleague.read(upload)["moderation"]["reason"] == "privacy")

    button(console.get_by_label("Lists"), "Rejected").click()
    entry(console, "Rejected", earlier["name"]).click()
    case = open_case(console, earlier["name"])
    expect(case.get_by_label("History")).to_contain_text(f"Rejected {colleague.sub}")
    button(case, "Restore").click()
    expect(entry(console, "Rejected", earlier["name"])).to_have_count(0)
    assert colleague.read(earlier)["status"] == "approved"
