"""A user's page in the console: suspending, taking down and undoing, and what each role is offered."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from shared.review import takedowns
from tests.support.users import User, body
from tests.support.waiting import wait_for
from tests.web.group import running_group, send_half
from tests.web.helpers import photo
from tests.web.moderating import button, expect_message, open_case
from tests.web.screens import HTML, answer, entry, row, send, tile

pytestmark = pytest.mark.tables("memory")

GROUPS = ["hiking", "book-club", "chess", "choir", "cycling"]
COUNT_ACTIONS = """() => {
    window.actions = 0;
    for (const type of ["click", "keydown"]) addEventListener(type, () => actions++, true);
}"""


@pytest.fixture
def group(start_app, storage, open_page):
    with running_group(start_app, storage, open_page) as group:
        yield group


def suspension_of(group):
    return body(group.author.get("/account"))["suspension"]


def lose_the_answer(route):
    route.fetch()
    route.abort()


def refuse(route):
    route.fulfill(
        status=403, json={"code": "forbidden", "detail": "No."}, headers={"Access-Control-Allow-Origin": "*"}
    )


def test_one_report_leads_to_a_spammer_stopped_in_four_actions_and_back_again(group, monkeypatch):
    spammer = User(group.app, "member-a", spaces=GROUPS)

    def post(number):
        return spammer.upload(b"Buy now", f"advert-{number:02}.txt", space=GROUPS[number % 5])

    with ThreadPoolExecutor(4) as pool:
        adverts = list(pool.map(post, range(40)))
    reader = User(group.app, spaces=GROUPS)
    body(reader.post(f"/uploads/{adverts[0]['id']}/reports", {"reason": "An advert"}), 204)

    def shown():
        return [len(body(reader.get("/uploads", space=space))["items"]) for space in GROUPS]

    # The job is left to the queue, and waits before its last stage, so that its progress can be seen.
    may_end, copies_after = threading.Event(), takedowns.Takedowns._copies_after
    monkeypatch.setattr(takedowns, "SECONDS_IN_THE_REQUEST", 0)
    monkeypatch.setattr(
        takedowns.Takedowns, "_copies_after", lambda *given: may_end.wait(90) and copies_after(*given)
    )
    assert shown() == [8] * 5

    console = group.window("moderator", "review")
    case, dialog = open_case(console, "advert-00.txt"), console.get_by_role("dialog")
    console.evaluate(COUNT_ACTIONS)
    button(case, "Member A").click()
    button(console, "Suspend and take down…").click()
    button(dialog, "Spam").click()
    button(dialog, "Suspend and take down").click()
    takedown = entry(console, "Takedowns", "Spam")
    expect(takedown).to_contain_text("Taking down: 40 files so far.", timeout=90_000)
    may_end.set()
    expect(takedown).to_contain_text("40 files taken down")
    assert console.evaluate("actions") == 4
    assert shown() == [0] * 5 and suspension_of(group)["reason"] == "spam"
    expect(console.get_by_label("User", exact=True)).to_contain_text(
        "Files 40 Rejected 40", use_inner_text=True
    )

    console.reload()
    expect(console.get_by_text("Suspended until it is lifted. Reason: Spam.")).to_be_visible()
    button(takedown, "Undo…").click()
    may_end.clear()
    restore = takedowns.Takedowns._restore
    monkeypatch.setattr(takedowns.Takedowns, "_restore", lambda *given: may_end.wait(90) and restore(*given))
    answer(console, "Undo the takedown")
    console.reload()
    expect(takedown).to_contain_text("Putting back: 0 files so far.")
    may_end.set()
    expect(takedown).to_contain_text("Undone", timeout=90_000)
    expect(entry(console, "Their files", "Approved")).to_have_count(20, timeout=90_000)
    wait_for(lambda: shown() == [8] * 5, "the files to be back", timeout=90)
    assert suspension_of(group) is None

    button(console, "Show more").click()
    button(entry(console, "Their files", "advert-00.txt"), "advert-00.txt").click()
    history = open_case(console, "advert-00.txt").get_by_label("History")
    for text in ("Taken down with all of a user’s files", "It is spam.", "The takedown was undone"):
        expect(history).to_contain_text(text)


def test_each_half_outlasts_trouble_with_the_other_and_the_user_is_told_at_once(group, tmp_path):
    name, member = group.post(photo())["name"], group.window()
    unfinished, _ = send_half(member, tmp_path)
    console = group.window("moderator", "review")
    dialog = console.get_by_role("dialog")
    button(console, "Users").click()
    console.get_by_label("A user’s id").fill("member-a")
    console.keyboard.press("Enter")
    button(console, "Suspend and take down…").click()
    button(dialog, "Scam").click()
    dialog.get_by_label("Message").fill(HTML)
    dialog.get_by_label("Suspend for").select_option(label="7 days")
    console.route("**/suspension?*", refuse, times=1)
    button(dialog, "Suspend and take down").click()
    expect(dialog.get_by_role("alert")).to_contain_text(
        "The suspension could not be confirmed. The takedown has begun."
    )
    expect(row(member, name)).to_contain_text(
        f"It is a scam. A moderator rejected it. The moderator wrote: “{HTML}”"
    )

    for path in ("**/suspension?*", "**/takedowns"):
        console.route(path, lose_the_answer, times=1)
    answer(console, "Suspend and take down")
    expect(entry(console, "Takedowns", "Scam")).to_have_count(1)
    expect(entry(console, "Past rejections", name)).to_contain_text("It is a scam")
    assert (datetime.fromisoformat(suspension_of(group)["until"]) - datetime.now(UTC)).days == 6
    notice = member.get_by_role("banner").get_by_role("alert")
    for text in ("Your account is suspended until", "Reason: Scam.", HTML):
        expect(notice).to_contain_text(text)
    expect(row(member, unfinished.name)).to_contain_text("because your account was suspended")
    creates = []
    member.on("request", lambda each: each.url.endswith("/uploads") and creates.append(each.method))
    refused = row(member, send(member, photo()))
    expect(refused).to_contain_text("Failed You cannot do that while your account is suspended.")
    assert creates.count("POST") == 1 and button(refused, "Try again").count() == 0

    console.route("**/takedowns/*", refuse, times=1)
    button(console, "Undo…").click()
    button(dialog, "Undo the takedown").click()
    expect(dialog.get_by_role("alert")).to_contain_text(
        "The undo could not be confirmed. The suspension is lifted."
    )
    expect(notice).to_have_count(0)
    console.route("**/takedowns/*", lose_the_answer, times=1)
    answer(console, "Undo the takedown")
    expect(tile(member, name)).to_be_visible()


def test_a_leader_acts_in_their_group_and_an_admin_holds_but_takes_nothing_down(group):
    here, elsewhere = group.post(photo("here.jpg")), group.post(photo("elsewhere.jpg"), "book-club")
    console, requests = group.window("leader"), []
    dialog = console.get_by_role("dialog", name="Act on Member A")
    console.on("request", lambda request: requests.append(request.url))
    console.get_by_role("link", name="Review").click()
    button(console, "Users").click()
    console.get_by_label("A user’s id").fill("Member A")
    console.keyboard.press("Enter")
    expect(entry(console, "Their files", ".jpg")).to_have_count(1)
    button(console, "Take down their files here…").click()
    expect(console.get_by_text("Suspend").or_(console.get_by_text("Legal hold"))).to_have_count(0)
    button(dialog, "Privacy").click()
    answer(console, "Take down their files here")
    expect(entry(console, "Past rejections", "here.jpg")).to_be_visible()
    assert [group.author.read(each)["status"] for each in (here, elsewhere)] == ["rejected", "approved"]
    button(console, "Undo…").click()
    answer(console, "Undo the takedown")
    expect(entry(console, "Their files", "here.jpg")).to_contain_text("Approved")
    assert not any("/account?owner" in url or "/suspension" in url for url in requests)

    console.get_by_role("link", name="Files").click()
    tile(console, "here.jpg").click()
    button(console, "Take down").click()
    button(console, "Copyright").click()
    console.get_by_label("Message").fill("It is not yours")
    answer(console, "Take down")
    told = group.author.read(here)["moderation"]
    assert (told["reason"], told["message"]) == ("copyright", "It is not yours")

    admin = User(group.app, roles=["admin"])
    console.goto(f"{group.web_url}/console/")
    console.get_by_label("Airlock address").fill(group.app.api_url)
    console.get_by_label("Token").fill(group.app.token(admin.sub, roles=["admin"]))
    console.keyboard.press("Enter")
    expect(console.get_by_label("Lists").get_by_role("button")).to_have_text(
        ["Users", "Words", "Group rules", "Usage"]
    )
    console.get_by_label("A user’s id").fill("member-a")
    console.keyboard.press("Enter")
    button(console, "Place a hold…").click()
    answer(console, "Place a hold", "Case 7")
    hold = console.get_by_role("region", name="Legal hold")
    expect(hold).to_contain_text("airlock export --owner member-a --originals")
    expect(button(console, "Suspend…")).to_be_visible()
    expect(
        button(console, "take down").or_(button(console, "Undo")).or_(button(console, ".jpg"))
    ).to_have_count(0)

    button(hold, "Lift the hold…").click()
    expect(console.get_by_role("dialog")).to_contain_text("This cannot be undone")
    assert body(admin.get("/account", owner="member-a"))["hold"]["note"] == "Case 7"
    answer(console, "Lift and destroy")
    expect_message(console, "The hold is lifted.")
    assert body(admin.get("/account", owner="member-a"))["hold"] is None
