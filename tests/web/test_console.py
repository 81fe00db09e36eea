"""The moderators' console in Chromium, against `airlock dev`."""

import re
import time

import pytest
from playwright.sync_api import expect

from tests.web.helpers import WEB, Network, card, photo, run, unique
from tests.web.screens import HTML, answer, entry, held_for_review, row, send, take_up, tile


def test_decisions_from_the_keyboard_reach_the_uploader_live(window):
    sender, console = window("member-b"), window("moderator", "review")
    name = send(sender, card(4))
    expect(row(sender, name)).to_contain_text("In review")
    case = take_up(console, name)
    expect(case.get_by_label("Scores")).to_contain_text("Violence 4")
    expect(case.get_by_label("History")).to_contain_text("In review")
    expect(case.locator(".picture")).to_have_css("filter", re.compile("blur"))
    console.keyboard.press("v")
    expect(case.locator(".picture")).to_have_css("filter", "none")
    expect(case.locator("img")).to_have_js_property("naturalWidth", 512)

    # The note's own letters are shortcuts too.
    console.keyboard.type("nbar brawl\nr")
    expect(row(sender, name)).to_contain_text("A moderator rejected it.")
    row(sender, name).get_by_role("button", name="Appeal").click()
    answer(sender, "Send appeal", "It is a film still")
    expect(take_up(console, name)).to_contain_text("Appeal It is a film still")
    expect(case.get_by_label("History")).to_contain_text("bar brawl")
    console.keyboard.press("a")
    expect(tile(sender, name)).to_be_visible()
    expect(row(sender, name)).to_have_count(0)


def test_a_reported_file_is_blocked_and_names_full_of_html_stay_text(window):
    sender, member, console = window("member-a"), window("member-b"), window("moderator", "review")
    file = photo(unique(HTML + "{}.jpg"))
    name = send(sender, file)
    tile(member, name).click()
    member.get_by_role("button", name="Report").click()
    answer(member, "Send report", HTML)
    expect(take_up(console, name)).to_contain_text(f"Report {HTML}")
    assert [page.locator("#injected").count() for page in (sender, member, console)] == [0, 0, 0]

    console.get_by_label("Note").fill(HTML)
    console.keyboard.type("\nb")
    expect(tile(member, name)).to_have_count(0)
    expect(row(sender, send(sender, {**file, "name": "again.jpg"}))).to_contain_text("On the block list")
    console.get_by_role("button", name="Block list").click()
    expect(entry(console, "Blocked files", name)).to_contain_text(f"{name} {HTML}")
    entry(console, "Blocked files", name).get_by_role("button", name="Unblock").click()
    expect(console.get_by_text("Nothing is blocked")).to_be_visible()


def test_someone_elses_decision_does_not_put_another_file_under_the_keys(window, dev, colleague):
    console = window("moderator", "review")
    first, second = held_for_review(dev), held_for_review(dev)
    expect(entry(console, "Waiting", second["name"])).to_be_visible()
    take_up(console, first["name"])
    colleague.decide(first, "reject")
    expect(console.get_by_text("That file has left the list")).to_be_visible()
    network = Network(console)
    console.keyboard.type("aj")
    expect(console.get_by_role("article")).to_be_visible()
    assert [request for request in network.requests if request.method == "POST"] == []


@pytest.fixture(scope="module")
def static_console(site, project):
    run("vite", "build", "--mode", "console", "--outDir", project / "dist" / "console", cwd=WEB / "app")
    return f"{site}/pages/console/"


def test_the_static_console_works_from_another_origin_with_a_moderators_token(
    dev, static_console, open_page, colleague
):
    upload, console = held_for_review(dev), open_page(static_console)
    console.get_by_label("Airlock address").fill(dev.api_url.removesuffix("api"))
    for token, complaint in {"hello": "not a token", dev.token(): "moderator"}.items():
        console.get_by_label("Token").fill(token)
        console.keyboard.press("Enter")
        expect(console.get_by_role("alert")).to_contain_text(complaint)
    console.get_by_label("Token").fill(f" Bearer {dev.token('版主', roles=['moderator'])} ")
    console.keyboard.press("Enter")
    expect(console.get_by_role("banner")).to_contain_text("版主")
    take_up(console, upload["name"]).get_by_role("button", name="Approve").click()
    expect(console.get_by_text(f"Approved {upload['name']}")).to_be_visible()
    assert colleague.read(upload)["status"] == "approved"


def test_an_expired_token_is_named_and_a_new_one_leads_back_to_the_note(dev, static_console, open_page):
    upload, console = held_for_review(dev), open_page(static_console)
    console.get_by_label("Airlock address").fill(dev.api_url)
    console.get_by_label("Token").fill(dev.token("night-shift", roles=["moderator"], seconds=600))
    console.keyboard.press("Enter")
    take_up(console, upload["name"]).get_by_label("Note").fill("Ask the owner")

    # The API's clock cannot be moved on, so from here it is sent a token that has expired by its own.
    expired = {"authorization": f"Bearer {dev.token('night-shift', roles=['moderator'], seconds=-60)}"}
    console.clock.set_system_time(time.time() + 660)
    console.route("**/api/**", lambda route: route.continue_(headers=route.request.headers | expired))
    console.keyboard.type("\nr")
    expect(console.get_by_role("alert")).to_contain_text("Your token has expired.")
    expect(console.get_by_label("Connection")).to_have_count(0)

    console.unroute("**/api/**")
    console.get_by_label("Token").fill(dev.token("night-shift", roles=["moderator"]))
    console.keyboard.press("Enter")
    expect(take_up(console, upload["name"]).get_by_label("Note")).to_have_value("Ask the owner")
