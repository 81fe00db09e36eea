"""The moderators' console in Chromium, against `airlock dev`."""

import re

from playwright.sync_api import expect

from tests.web.helpers import Network, card, photo, unique
from tests.web.moderating import decide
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
    console.keyboard.type("nbar brawl\n")
    console.keyboard.type("3mKeep it civil, 1 and all")
    expect(console.get_by_label("Your choice")).to_contain_text("Reject. Reason: Harassment.")
    console.keyboard.press("Control+Enter")
    expect(row(sender, name)).to_contain_text(
        "It harasses someone. A moderator rejected it. The moderator wrote: “Keep it civil, 1 and all”"
    )
    expect(console.get_by_role("article").get_by_role("heading", name=name)).to_have_count(0)
    row(sender, name).get_by_role("button", name="Appeal").click()
    answer(sender, "Send appeal", "It is a film still")
    expect(take_up(console, name)).to_contain_text("Appeal It is a film still")
    expect(case.get_by_label("History")).to_contain_text("bar brawl")
    decide(console, "a")
    expect(tile(sender, name)).to_be_visible()
    expect(row(sender, name)).to_have_count(0)


def test_a_reported_file_is_blocked_and_names_full_of_html_stay_text(window):
    sender, member, console = window("member-a"), window("member-b"), window("moderator", "review")
    file = photo(unique(HTML + "{}.jpg"))
    name = send(sender, file)
    tile(member, name).click()
    member.get_by_role("button", name="Report").click()
    member.get_by_label("Kind of problem").select_option(label="Spam")
    answer(member, "Send report", HTML)
    expect(take_up(console, name)).to_contain_text(f"Report Spam {HTML}")
    assert [page.locator("#injected").count() for page in (sender, member, console)] == [0, 0, 0]

    console.get_by_label("Note").fill(HTML)
    console.keyboard.type("\n")
    decide(console, "b")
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
    decide(console, "a")
    console.keyboard.press("j")
    expect(console.get_by_role("article")).to_be_visible()
    assert [request for request in network.requests if request.method == "POST"] == []
