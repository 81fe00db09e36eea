"""A group runs itself in the web app: its rules, its own moderator, forwarding, and the hourly limit."""

import pytest
from playwright.sync_api import expect

from shared.uploads import allowances
from testkit import lettering
from testkit.builders import saved
from testkit.edits import EDITS_TO_CATCH, detailed_photo, jpeg
from testkit.office_files import zipped
from tests.support.users import User, body
from tests.support.users import card as card_bytes
from tests.web.group import running_group, toast
from tests.web.helpers import card, photo
from tests.web.moderating import button, expect_message, open_case
from tests.web.screens import HTML, entry, row, send, take_up, tile

pytestmark = pytest.mark.tables("memory")


@pytest.fixture
def group(start_app, storage, open_page):
    with running_group(start_app, storage, open_page, CHECKS_PER_HOUR=5, BLOCKED_WORDS="raffle") as group:
        yield group


def test_a_leader_sets_rules_and_decides_what_members_post_and_forward(group):
    elsewhere, source = group.post(card(4), "book-club"), group.post(photo("spoiler.jpg"), "book-club")
    console = group.window("leader", "review")
    expect(console.get_by_role("navigation", name="Lists").get_by_role("button")).to_have_text(
        ["Waiting", "Rejected", "Users", "Group rules"]
    )
    button(console, "Group rules").click()
    console.get_by_label("Reject: Violence").select_option(label="Medium (4) or worse")
    console.get_by_label("Videos").uncheck()
    console.get_by_label("Largest file").fill("2.5")
    console.get_by_label("Words that hold a file").fill(f" Spoiler，{HTML}\n\n")
    button(console, "Save the rules").click()
    expect_message(console, "Saved.")
    policy = body(group.moderator.get("/policy", space="hiking"))
    assert (policy["reject_severity"], policy["max_bytes"], policy["words"]) == (
        {"violence": 4},
        2621440,
        ["Spoiler", HTML],
    )
    assert len(policy["kinds"]) == 7 and policy["review_severity"] is None

    page = group.window(screen=f"files/book-club/{source['id']}")
    button(page, "Forward").click()
    page.get_by_role("dialog", name="Forward this file").get_by_role("button", name="Forward").click()
    expect(toast(page)).to_contain_text("Sent to Hiking, which cannot see it yet")
    page.goto(page.url.partition("#")[0] + "#files/hiking")
    expect(page.get_by_text("of up to 2.5 MB")).to_be_visible()
    expect(row(page, send(page, card(4)))).to_contain_text("the group is stricter about violence")

    button(console, "Waiting").click()
    case = take_up(console, "spoiler.jpg")
    expect(open_case(console)).to_contain_text("Found in it: Spoiler")
    expect(entry(console, "Waiting", elsewhere["name"])).to_have_count(0)
    expect(button(case, "Block")).to_have_count(0)
    button(case, "Approve").click()
    expect(tile(page, "spoiler.jpg")).to_be_visible()

    [copy] = body(group.moderator.get("/uploads", space="hiking"))["items"]
    group.moderator.decide(copy, "reject")
    button(entry(console, "Your latest decisions", "spoiler.jpg"), "Undo").click()
    expect(open_case(console, "spoiler.jpg")).to_contain_text("left to the moderators of the whole site")
    expect(case.get_by_role("button")).to_have_text(["Member A"])
    expect(case).not_to_contain_text("Restor")


def test_no_moderator_s_words_or_rules_are_lost_to_another_s(group):
    body(group.moderator.put("/words", {"words": ["old", "yes, sir"]}))
    console = group.window("moderator", "review")
    button(console, "Words").click()
    words = console.get_by_label("Words that hold a file")
    expect(words).to_have_value("old\nyes, sir")
    body(group.moderator.put("/words", {"words": ["old", "yes, sir", "theirs"]}))
    words.fill(f"yes, sir\nmine，{HTML}")
    button(console, "Save the words").click()
    expect_message(console, "Saved, together with a colleague’s changes.")
    assert body(group.moderator.get("/words"))["words"] == ["yes, sir", "theirs", "mine", HTML]

    console = group.window("leader", "review")
    button(console, "Group rules").click()
    console.get_by_label("Hold every file that shows a QR code").check()
    console.get_by_label("Largest file").fill("1")
    group.moderator.set_policy("hiking", words=["theirs"], max_bytes=2 * 1024**2)
    button(console, "Save the rules").click()
    expect(console.get_by_role("alert")).to_contain_text("A colleague has just changed the largest file too")
    button(console, "Save the rules").click()
    expect_message(console, "Saved.")
    policy = body(group.moderator.get("/policy", space="hiking"))
    assert (policy["hold_qr_codes"], policy["max_bytes"], policy["words"]) == (True, 2 * 1024**2, ["theirs"])

    group.moderator.set_policy("hiking", words=["theirs", "more"])
    console.get_by_label("Words that hold a file").fill("theirs\nmine")
    button(console, "Save the rules").click()
    expect_message(console, "Saved, together with a colleague’s changes.")
    expect(console.get_by_label("Words that hold a file")).to_have_value("theirs\nmore\nmine")


def test_saved_words_and_rules_are_tried_on_stored_files_and_applied_on_request(group):
    lottery, bingo = (
        group.author.upload(text.encode(), f"{text}.txt", space="hiking") for text in ("lottery", "bingo")
    )
    for user, tab, verb, upload in (
        ("moderator", "Words", "Save the words", lottery),
        ("leader", "Group rules", "Save the rules", bingo),
    ):
        console = group.window(user, "review")
        button(console, tab).click()
        console.get_by_label("Words that hold a file").fill(upload["name"].removesuffix(".txt"))
        button(console, verb).click()
        offer = console.get_by_role("region", name="Files that are here already")
        expect(offer).to_contain_text("1 stored file would get another verdict.")
        button(offer, "Show which").click()
        button(offer, upload["name"]).click()
        open_case(console, upload["name"])
        assert group.author.read(upload)["status"] == "approved"

        console.reload()
        button(console, tab).click()
        button(offer, "Apply to stored files").click()
        expect(offer.get_by_role("progressbar")).to_be_visible()
        expect(offer).to_contain_text("Done. 1 file has got another verdict.", timeout=90_000)
        button(console, "Waiting").click()
        expect(take_up(console, upload["name"]).get_by_label("History")).to_contain_text(
            "Checked again by newer rules"
        )
        assert group.author.read(upload)["status"] == "review"


def test_the_rules_reach_the_real_group_offer_what_is_allowed_and_are_never_lost(group):
    User(group.app, spaces=["chess-club"]).upload(card_bytes("hate", 4), "a.png", space="chess-club")
    console = group.window("moderator", "review")
    form, size = console.get_by_role("form", name="Rules"), console.get_by_label("Largest file")
    expect(open_case(console)).to_contain_text("chess-club")
    button(console, "Group rules").click()
    for typed, space in {"Chess": "Chess", "Book club": "book-club", "Chess Club": "chess-club"}.items():
        console.get_by_label("A group’s id").fill(typed)
        expect(form).to_have_count(0)
        console.keyboard.press("Enter")
        expect(form.get_by_role("heading", level=2)).to_have_text(f"Rules for {space}")
        expect(form.get_by_text("No group with this id has any files")).to_have_count(int(typed == "Chess"))

    hold = console.get_by_label("Hold: Every category")
    expect(hold.locator("option")).to_have_text(["As the site", "Low (2) or worse", "Medium (4) or worse"])
    hold.select_option(label="Low (2) or worse")
    size.fill("9000")
    button(console, "Save the rules").click()
    expect(form.get_by_role("alert")).to_contain_text("at most the site’s 4,096 MB")
    size.fill("0.1")
    for kind in form.locator(".kinds input").all():
        kind.uncheck()
    expect(form).to_contain_text("With no kind ticked, the group rejects every file.")
    console.get_by_label("PDFs").check()

    button(console, "Words").click()
    console.get_by_role("form", name="The site’s words").get_by_role("textbox").fill("half a wo")
    console.reload()
    button(console, "Words Unsaved").click()
    expect(console.get_by_role("textbox")).to_have_value("half a wo")
    button(console, "Discard changes").click()
    button(console, "Group rules Unsaved").click()
    button(console, "Save the rules").click()
    expect_message(console, "Saved. The rules apply")
    expect(size).to_have_value("0.1")
    expect(console.get_by_text("Unsaved")).to_have_count(0)
    policy = body(group.moderator.get("/policy", space="chess-club"))
    assert (policy["review_severity"], policy["kinds"], policy["max_bytes"]) == (2, ["pdf"], 104858)


def test_a_picture_is_shown_beside_what_was_read_in_it_with_the_word_marked(start_app, storage, open_page):
    picture = lettering.chat(["See you at six", "Try our c.a.s.i.n.o today"], size=(720, 640))
    picture.paste(lettering.qr_code("https://c\u0430sino.example"), (40, 340))
    with running_group(start_app, storage, open_page, READ_PICTURE_TEXT=None) as group:
        group.moderator.set_policy("hiking", words=["casino"])
        group.author.upload(saved(picture, "PNG"), "advert.png", space="hiking")
        console = group.window("leader", "review")
        case = take_up(console, "advert.png")
        expect(case).not_to_contain_text("See you at six")
        console.keyboard.press("v")
        expect(case.get_by_role("img", name="image")).to_have_js_property("naturalWidth", 720)
        reading = case.get_by_role("region", name="Read in the picture")
        expect(reading).to_contain_text("See you at six")
        expect(reading.locator("mark")).to_have_text(["c.a.s.i.n.o", "c\u0430sino"])


def test_a_file_past_the_hourly_limit_says_so_and_then_goes_by_itself(group, monkeypatch):
    monkeypatch.setattr(allowances, "HOUR_SECONDS", 1)
    page, start_hour = group.window(), allowances.Allowance.start_afresh_if_over
    monkeypatch.setattr(allowances.Allowance, "start_afresh_if_over", lambda *_: None)
    for _ in range(5):
        group.author.create(1)

    name = send(page, photo())
    expect(row(page, name)).to_contain_text("You have sent many files in the last hour")
    monkeypatch.setattr(allowances.Allowance, "start_afresh_if_over", start_hour)
    expect(tile(page, name)).to_be_visible()


def test_the_console_shows_what_a_file_resembles_its_words_and_a_zip_s_member(group):
    original = detailed_photo(7)
    group.moderator.decide(
        User(group.app).upload(jpeg(original), "first.jpg"), "reject", block=True, note=HTML
    )
    User(group.app).upload(EDITS_TO_CATCH["halved"](original), "again.jpg")
    User(group.app).upload(zipped({"trip/card.png": card_bytes("hate", 4)}), "raffle.zip")
    console = group.window("moderator", "review")

    take_up(console, "raffle.zip")
    for text in ("Found in it: raffle", "trip/card.png"):
        expect(open_case(console)).to_contain_text(text)
    take_up(console, "again.jpg")
    expect(open_case(console)).to_contain_text(f"It looks like a blocked file: {HTML}")
    button(console, "Go to the entry").click()
    expect(entry(console, "Blocked files", "first.jpg")).to_have_attribute("aria-current", "true")
