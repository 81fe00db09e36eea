"""Reading a group's feed, and moving about the app while doing so."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.users import User, body
from tests.support.waiting import wait_for
from tests.web.group import PHONE, running_group, send_half, toast
from tests.web.helpers import card, photo
from tests.web.screens import answer, entry, row, send, tile

pytestmark = pytest.mark.tables("memory")

NEWS = "News of your files elsewhere"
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


def wait_until_read(group, page):
    """Playwright handles a page's events only while it is asked something."""
    wait_for(
        lambda: page.evaluate("1") and not body(group.author.get("/uploads", notice="unread"))["items"],
        "the notices to be read",
    )


def test_a_late_approval_leads_the_feed_and_each_outcome_is_told_once_wherever_the_owner_is(group):
    laptop = group.window()
    name = send(laptop, card(4))
    expect(row(laptop, name)).to_contain_text("In review")
    wait_until_read(group, laptop)
    url, held = laptop.url, group.latest()
    laptop.goto("about:blank")
    source = group.post(photo("forwarded.jpg"))
    # More than a page of the feed.
    group.post_notes(25)
    group.moderator.set_policy("book-club", hold_all=True)
    for upload in (held, group.author.forward(source, space="book-club")):
        group.moderator.decide(upload, "approve")
    group.post(card(6, "severe.png"), "book-club")

    phone = group.window(**PHONE)
    expect(tile(phone, "").first).to_contain_text(name)
    expect(entry(phone, NEWS, "severe.png")).to_contain_text("Rejected Book club · Flagged for violence.")
    expect(entry(phone, NEWS, "forwarded.jpg")).to_contain_text("Book club · A moderator approved it.")
    approval = entry(phone, "Just approved", name)
    expect(approval).to_contain_text("A moderator approved it. The group can see it.")
    approval.evaluate("row => row.scrollIntoView()")
    wait_until_read(group, phone)
    entry(phone, NEWS, "severe.png").get_by_label("Dismiss").tap()
    expect(entry(phone, NEWS, "")).to_have_count(1)
    approval.get_by_role("button", name="View").tap()
    expect(phone.get_by_role("dialog").get_by_alt_text(name)).to_have_js_property("naturalWidth", 512)
    phone.close()

    # This browser sent the file, and still has its ticket.
    laptop.clock.install()
    laptop.goto(url)
    is_dismissed = "Object.entries(localStorage).some((entry) => /dismissed,true$/.test(entry))"
    wait_for(lambda: laptop.evaluate(is_dismissed), "the page to have read the ticket's upload")
    assert toast(laptop).inner_text() == ""
    assert (entry(laptop, NEWS, "").count(), entry(laptop, "Just approved", "").count()) == (0, 0)

    laptop.get_by_role("link", name="Import").click()
    group.moderator.decide(source, "reject", reason="spam")
    expect(entry(laptop, NEWS, "Hiking")).to_contain_text("It is spam.")
    wait_until_read(group, laptop)
    laptop.get_by_role("link", name="Files").click()
    expect(row(laptop, "forwarded.jpg")).to_contain_text("Rejected")
    expect(entry(laptop, NEWS, "")).to_have_count(0)
    # A restored file keeps its old place, far down.
    member = group.window("member-b")
    expect(tile(member, "note-")).to_have_count(23)
    group.moderator.decide(source, "approve")
    expect(member.get_by_text("An earlier file from Member A is now in the feed.")).to_be_visible()


def test_refused_files_fold_away_and_neither_an_appeal_nor_a_second_choice_is_lost(group):
    for number in range(14):
        group.author.upload(f"airlock test card hate {4 + number % 2 * 2}".encode(), space="hiking")
    shared, page, file = group.post(photo()), group.window(**PHONE), card(6)
    expect(row(page, send(page, file))).to_contain_text("Rejected")
    expect(row(page, "")).to_have_count(3)
    expect(row(page, "").last).to_contain_text(re.compile(r"7 in review, 6 rejected\s+1\d new"))
    assert tile(page, shared["name"]).bounding_box()["y"] < 800

    row(page, file["name"]).get_by_role("button", name="Appeal").tap()
    page.get_by_role("textbox").fill("It is a film still")
    page.touchscreen.tap(5, 5)
    expect(page.get_by_role("textbox")).to_have_value("It is a film still")
    page.get_by_role("dialog").get_by_role("button", name="Cancel").tap()
    send(page, file)
    expect(toast(page)).to_contain_text(f"You have sent {file['name']} before, and it was rejected.")
    row(page, "").get_by_role("button", name="Show").tap()
    expect(row(page, "")).to_have_count(16)


def test_forwarding_makes_one_copy_and_each_dialog_says_what_stays(group):
    source = group.author.upload(b"The route", "route.txt", space="hiking")
    page = group.window(screen=f"files/hiking/{source['id']}")
    form = page.get_by_role("dialog").filter(has=page.locator("form"))

    def press(name, scope=None):
        (scope or page.get_by_role("dialog", name="File", exact=True)).get_by_role(
            "button", name=name
        ).click()

    link = page.get_by_role("link", name="Download")
    link.evaluate("link => link.href = link.href.replace('sig=', 'sig=expired')")
    with page.expect_download() as started:
        link.click()
    assert started.value.path().read_bytes() == b"The route"

    group.moderator.set_policy("book-club", kinds=["image"])
    press("Forward")
    for _ in range(2):
        with page.expect_response(lambda response: response.request.method == "DELETE"):
            press("Forward", form)
        expect(form).to_contain_text("the group does not take this kind of file")
    group.moderator.set_policy("book-club")
    page.route(
        "**/copies", lambda route: route.abort() if route.fetch().json()["file"] else route.continue_()
    )
    press("Forward", form)
    expect(form).to_contain_text("No answer from the server")
    page.unroute_all()
    page.reload()
    press("Forward")
    press("Forward", form)
    expect(toast(page)).to_have_text("Forwarded to Book club.")
    assert group.statuses() == ["approved", "approved", "deleted", "deleted"]
    press("Delete")
    expect(form).to_contain_text("any copies that have been forwarded stay")

    page.goto(f"{group.web_url}/?user=leader#files/hiking/{source['id']}")
    press("Take down")
    expect(form).to_contain_text("Any forwarded copies stay up. Only a moderator of the whole site")

    reader = User(group.app, spaces=["book-club"])
    last = reader.forward(group.latest(), space="book-club")
    page.goto(f"{group.web_url}/?user=moderator#files/book-club/{last['id']}")
    press("Take down")
    expect(form).to_contain_text("The file that it was forwarded from is not taken down")
    form.get_by_label("Take down the source too").check()
    press("Spam", form)
    form.get_by_label("Message").fill("Not here")
    press("Take down", form)
    expect(toast(page)).to_have_text("Taken down, with the source and all its copies.")
    assert group.statuses() == ["rejected", "rejected", "deleted", "deleted"]
    assert [each["moderation"]["message"] for each in (reader.read(last), group.author.read(source))] == [
        "Not here",
        None,
    ]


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
