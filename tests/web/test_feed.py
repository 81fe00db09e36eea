"""Reading a group's feed, and moving about the app while doing so."""

import pytest
from playwright.sync_api import expect

from tests.web.group import PHONE, another_tab, running_group, send_half, toast
from tests.web.helpers import card, photo
from tests.web.screens import answer, entry, row, send, tile

GIVE_A_FILE = """(target, type) => {
    const data = new DataTransfer();
    data.items.add(new File(["Private notes"], "private.txt"));
    const options = { dataTransfer: data, clipboardData: data, bubbles: true, cancelable: true };
    return target.dispatchEvent(new (type === "paste" ? ClipboardEvent : DragEvent)(type, options));
}"""
SMALL_TARGETS = """() => [...document.querySelectorAll("button, a, select, textarea")]
    .map((target) => [target.outerHTML, target.getBoundingClientRect()])
    .filter(([, { width, height }]) => width > 0 && Math.min(width, height) < 44)
    .map(([html]) => html)"""


@pytest.fixture
def group(start_app, storage, open_page):
    with running_group(start_app, storage, open_page) as group:
        yield group


def test_a_late_approval_is_told_to_its_owner_and_leads_the_group_to_the_file(group):
    away = group.window()
    name = send(away, card(4))
    expect(row(away, name)).to_contain_text("In review")
    away.close()
    held = group.latest()
    # More than a page of the feed.
    group.post_notes(26)
    owner, member = group.window(), group.window("member-b")
    expect(row(owner, name)).to_contain_text("In review")
    expect(tile(member, "note-")).to_have_count(24)
    group.moderator.decide(held, "approve")

    for page in (owner, another_tab(away)):
        expect(entry(page, "Just approved", name)).to_contain_text("A moderator approved it")
    entry(owner, "Just approved", name).get_by_role("button", name="View").click()
    notice = member.get_by_role("status").filter(has_text="An earlier file from Member A has been approved")
    notice.get_by_role("button", name="View").click()
    for page in (owner, member):
        expect(page.get_by_role("dialog").get_by_alt_text(name)).to_have_js_property("naturalWidth", 512)
    group.moderator.decide(held, "reject")
    expect(notice).to_have_count(0)
    expect(member.get_by_role("dialog")).to_have_count(0)


def test_a_refresh_keeps_an_older_picture_in_the_feed_and_the_report_being_typed(group):
    name = group.post(photo())["name"]
    member = group.window("member-b")
    tile(member, name).click()
    member.get_by_role("button", name="Report").click()
    member.get_by_role("textbox").fill("Half a sent")
    group.post_notes(25)
    expect(tile(member, "note-")).to_have_count(25)
    with member.expect_response(lambda response: "cursor=" in response.url):
        member.evaluate("dispatchEvent(new Event('online'))")
    member.keyboard.type("ence")
    expect(member.get_by_role("textbox")).to_have_value("Half a sentence")
    expect(tile(member, name)).to_have_count(1)


def test_a_member_who_reports_again_is_told_that_a_moderator_has_already_looked(group):
    upload, member = group.post(photo()), group.window("member-b")

    def report():
        tile(member, upload["name"]).click()
        member.get_by_role("button", name="Report").click()
        answer(member, "Send report", "That is my house")

    report()
    expect(toast(member)).to_have_text("Reported. A moderator will look at it.")
    group.moderator.decide(upload, "approve")
    report()
    expect(toast(member)).to_contain_text("A moderator has already looked at your report")


def test_a_file_given_to_a_dialog_or_another_screen_is_not_posted_and_does_not_leave_the_page(group):
    page = group.window()
    row(page, group.post(card(6))["name"]).get_by_role("button", name="Appeal").click()
    for gesture in ("paste", "drop"):
        page.get_by_role("textbox").evaluate(GIVE_A_FILE, gesture)
    page.keyboard.press("Escape")
    for screen in ("Import", "Review"):
        page.get_by_role("link", name=screen, exact=True).click()
        expect(page.get_by_role("heading", name="Share files")).to_have_count(0)
        browser_acts = [page.locator("main").evaluate(GIVE_A_FILE, event) for event in ("dragover", "drop")]
        assert browser_acts == [False, False]
    page.get_by_role("link", name="Files").click()
    expect(tile(page, send(page, photo()))).to_be_visible()
    assert group.statuses() == ["approved", "rejected"]


def test_files_and_back_stay_in_the_same_group(group):
    name = group.post(photo(), space="book-club")["name"]
    page = group.window()
    heading, files = page.get_by_role("heading", level=1), page.get_by_role("link", name="Files")
    page.get_by_label("Group").select_option("book-club")
    expect(heading).to_have_text("Book club")
    files.click()
    tile(page, name).click()
    expect(page.get_by_role("dialog")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(heading).to_have_text("Book club")

    page.get_by_role("link", name="Import").click()
    expect(tile(page, name)).to_have_count(0)
    page.reload()
    files.click()
    expect(tile(page, send(page, photo()))).to_be_visible()
    assert group.latest()["space"] == "book-club"


def test_no_toast_calls_a_file_shared_after_it_was_taken_down(group, emulator):
    page = group.window()
    # With the clock stopped no toast fades, so one that is gone was taken back.
    page.clock.install()
    with emulator.holding():
        name = send(page, photo())
        emulator.wait_for_held()
        page.get_by_label("Group").select_option("book-club")
        expect(page.get_by_role("heading", level=1)).to_have_text("Book club")
        page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 1)
    expect(toast(page)).to_contain_text("is approved and shared")
    group.moderator.decide(group.latest(), "reject")
    page.get_by_label("Group").select_option("hiking")
    expect(row(page, name)).to_contain_text("Rejected")
    expect(toast(page)).to_be_empty()


def test_every_touch_target_is_at_least_44_pixels(group, tmp_path):
    shared, _ = group.post(photo()), group.post(card(6))
    page = group.window(**PHONE)
    send_half(page, tmp_path)
    tile(page, shared["name"]).tap()
    page.get_by_role("dialog").get_by_role("button", name="Delete").tap()
    expect(page.get_by_role("dialog")).to_have_count(2)
    assert page.evaluate(SMALL_TARGETS) == []
