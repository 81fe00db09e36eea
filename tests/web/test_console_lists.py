"""The console's lists: their order and filters, sharing a backlog between moderators, and the block list."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.support.users import User, body
from tests.web.helpers import card, unique
from tests.web.moderating import (
    button,
    decide,
    expect_message,
    held,
    open_case,
    report,
    reported_photo,
    title_of,
    unblock,
)
from tests.web.screens import entry, held_for_review, take_up

pytestmark = pytest.mark.tables("memory")

PROGRAM = b"\x7fELF\x02\x01\x01" + bytes(64)


@pytest.fixture
def backend(own_backend):
    return own_backend


def listed_names(console):
    return console.get_by_role("list", name="Waiting").locator("bdi").all_inner_texts()


def test_two_moderators_share_a_backlog(window, backend, colleague):
    with ThreadPoolExecutor(4) as pool:
        backlog = list(pool.map(lambda _: held(backend, PROGRAM + unique().encode(), ".bin"), range(52)))
    console, other = window("moderator", "review"), window("moderator", "review")
    expect(console.get_by_role("heading", name="52 waiting")).to_be_visible()
    expect(other.get_by_role("heading", name="52 waiting")).to_be_visible()
    mine, theirs = listed_names(console), listed_names(other)
    # At one pace, they meet where both lists have the same file. By chance, that is once or twice.
    assert sorted(mine) == sorted(theirs) and sum(a == b for a, b in zip(mine, theirs, strict=True)) < 15
    other.close()

    console.keyboard.type("j" * 50)
    expect(entry(console, "Waiting", ".bin")).to_have_count(52)
    names = listed_names(console)
    assert names[:50] == mine
    open_case(console, names[50])
    console.keyboard.type("jj")
    expect_message(console, "There is no next file.")

    take_up(console, names[20])
    colleague.decide(next(upload for upload in backlog if upload["name"] == names[20]), "reject")
    expect(console.get_by_role("heading", name="51 waiting")).to_be_visible()
    console.keyboard.press("j")
    assert title_of(open_case(console)) == names[21]
    console.keyboard.type("v")
    decide(console, "1")
    open_case(console, names[22])
    console.keyboard.press("k")
    open_case(console, names[19])


def test_the_worst_come_first_and_events_keep_the_order_the_filters_and_the_open_case(
    window, backend, colleague
):
    photo, text = (
        reported_photo(backend),
        held(backend, unique("airlock test card hate 4 {}").encode(), ".txt"),
    )
    picture = held_for_review(backend)
    console = window("moderator", "review")

    def expect_list(*uploads):
        names = console.get_by_role("list", name="Waiting").locator("bdi")
        expect(names).to_have_text([upload["name"] for upload in uploads])
        expect(console.get_by_role("heading", name=f"{len(uploads)} waiting")).to_be_visible()

    expect_list(text, picture, photo)
    take_up(console, text["name"])
    for _ in range(4):
        report(backend, photo, "A fake prize", category="scam")
    expect_list(photo, text, picture)
    expect(entry(console, "Waiting", photo["name"])).to_contain_text("Priority 5 Hidden by 5 reports")
    open_case(console, text["name"])
    decide(console, "a")
    case = open_case(console, photo["name"])
    expect(case).to_contain_text("it is hidden until you decide")
    expect(case.get_by_label("Appeal and reports")).to_contain_text("Report Scam A fake prize")
    expect(case.get_by_label("Reason for rejecting")).to_have_value("scam")

    console.get_by_label("Why it is listed").select_option(label="Violence")
    expect_list(picture)
    mild, other = reported_photo(backend), held_for_review(backend)
    expect_list(picture, other)
    console.get_by_label("Owner’s id").fill(other["owner"])
    console.keyboard.press("Enter")
    expect_list(other)
    console.get_by_label("Kind of file").select_option(label="PDFs")
    expect(console.get_by_text("No file matches")).to_be_visible()
    button(console, "Clear the filters").click()
    expect_list(photo, picture, other, mild)
    console.get_by_label("Order", exact=True).select_option(label="Oldest first")
    expect_list(photo, picture, mild, other)


def test_a_double_click_lifts_one_block(window, backend, colleague):
    uploads = [colleague.decide(held_for_review(backend), "reject", block=True) for _ in range(2)]
    console = window("moderator", "review")
    button(console, "Block list").click()
    buttons = button(console.get_by_role("list", name="Blocked files"), "Unblock")
    expect(buttons).to_have_count(2)
    box = buttons.first.bounding_box()
    console.mouse.click(box["x"] + 9, box["y"] + 9)
    # However quickly the API answers, the second click finds the same entry.
    expect(buttons).to_have_text(["Unblocked", "Unblock"])
    console.mouse.click(box["x"] + 9, box["y"] + 9, click_count=2)
    expect(buttons.last).to_be_enabled()
    [left] = body(colleague.get("/blocklist"))["items"]

    unblock(colleague, next(upload for upload in uploads if upload["id"] == left["upload_id"]))
    buttons.last.click()
    expect(console.get_by_text("Nothing is blocked")).to_be_visible()


def test_the_appeal_of_a_blocked_copy_leads_to_its_entry(window, backend, colleague):
    owner, file = User(backend), card(4)
    first = colleague.decide(
        User(backend).upload(file["buffer"], file["name"]), "reject", block=True, note="Gore"
    )
    copy = owner.upload(file["buffer"], unique("copy-{}.png"))
    body(owner.post(f"/uploads/{copy['id']}/appeal", {"message": "It is a film still"}))
    console = window("moderator", "review")
    case = take_up(console, copy["name"])
    expect(case).to_contain_text(f"This file is blocked: {colleague.sub} blocked another copy of it.")
    decide(console, "a")
    expect_message(console, "Remove its entry first.")

    button(case, "Go to the entry").click()
    expect(console.get_by_text(f"The marked entry bars {copy['name']}.")).to_be_visible()
    blocked = entry(console, "Blocked files", f"{first['name']} Gore")
    expect(blocked).to_have_attribute("aria-current", "true")
    button(blocked, "Unblock").click()
    expect(button(blocked, "Unblocked")).to_be_visible()
    button(console, "Back to the file").click()
    button(open_case(console, copy["name"]), "Approve").click()
    expect_message(console, f"Approved {copy['name']}")
