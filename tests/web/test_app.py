"""The web app in Chromium, against `airlock dev`."""

import hashlib
import re
from functools import partial

from playwright.sync_api import expect

from devkit.serving import BackgroundServer, free_ports, local_url
from devkit.stack.azurite import allow_browsers
from devkit.webapp import create_app
from tests.support.users import User
from tests.support.waiting import wait_for
from tests.web.helpers import Network, card, large_photo, photo, unique
from tests.web.screens import HTML, answer, entry, row, send, take_up, tile


def test_a_file_reaches_another_members_window_and_leaves_it_live(window):
    sender, member = window("member-a"), window("member-b")
    expect(sender.get_by_text("An emulator is judging")).to_be_visible()
    refused, name = send(sender, card(6)), send(sender, photo())
    expect(tile(member, name).locator("img:not(.placeholder)")).to_have_js_property("naturalWidth", 320)
    expect(tile(member, name).locator(".placeholder")).to_have_attribute("src", re.compile("^data:image/"))
    expect(row(sender, refused)).to_contain_text("Rejected Flagged for violence.")
    expect(member.get_by_text(refused)).to_have_count(0)

    tile(member, name).click()
    tile(sender, name).click()
    sender.get_by_role("button", name="Delete").last.click()
    answer(sender, "Delete")
    expect(member.get_by_text(name)).to_have_count(0)


def test_files_can_be_dropped_pasted_or_sent_by_a_sample_button(window):
    page = window("member-a", "files/book-club")
    page.evaluate("""() => {
        const [dataTransfer, clipboardData] = ["dropped", "pasted"].map((name) => {
            const data = new DataTransfer();
            data.items.add(new File([`Some ${name} notes`], `${name}.txt`));
            return data;
        });
        dispatchEvent(new DragEvent("drop", { dataTransfer }));
        dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
    }""")
    for button in ("Photo", "Mild card", "Severe card", "Text card"):
        page.get_by_role("button", name=button).first.click()
    for name in ("dropped.txt", "pasted.txt", "hills-"):
        expect(tile(page, name)).to_be_visible()
    for name, outcome in {
        "violence-4": "In review",
        "hate-6": "Rejected",
        "self-harm-4": "In review",
    }.items():
        expect(row(page, name)).to_contain_text(outcome)


def test_an_upload_survives_a_pause_an_offline_spell_and_a_reload(window, colleague, tmp_path):
    page, file = window("member-a"), large_photo(tmp_path, parts=5)
    network = Network(page)
    network.block_parts(2, 3, 4)
    with page.expect_response(lambda response: response.status == 201) as created:
        sending = row(page, send(page, file))
    stored = partial(colleague.read, created.value.json())
    expect(sending).to_contain_text("8 MB of 19 MB")
    sending.get_by_label("Pause").click()
    wait_for(lambda: stored()["status"] == "paused")
    page.context.set_offline(True)
    sending.get_by_label("Resume").click()
    expect(sending).to_contain_text("It will carry on when you are back online")

    network.block_parts(3, 4)
    page.context.set_offline(False)
    wait_for(lambda: stored()["parts"]["missing"] == [3, 4])

    page.reload()
    expect(sending).to_contain_text("Choose the same file again")
    network.requests.clear()
    network.block_parts()
    expect(tile(page, send(page, file))).to_be_visible()
    assert network.parts_sent() == [3, 4]
    assert stored()["sha256"] == hashlib.sha256(file.read_bytes()).hexdigest()


def test_an_import_shows_each_link_and_the_text_before_and_after(window):
    page = window("member-a", "import")
    editor = page.get_by_label("Markdown")
    page.get_by_role("button", name="Use the sample").click()
    expect(editor).to_have_value(re.compile("Field notes"))
    markdown = f"{editor.input_value()}\n![](/static/missing.png)\n\n<script>alert(1)</script>{HTML}\n"
    editor.fill(markdown)
    page.get_by_role("button", name="Import", exact=True).click()

    expect(page.get_by_text("Finished 6 links")).to_be_visible()
    expect(entry(page, "Links", "harbour.jpg").locator("img")).not_to_have_js_property("naturalWidth", 0)
    expect(entry(page, "Links", "test-card.png")).to_contain_text("Rejected")
    expect(entry(page, "Links", "missing.png")).to_contain_text(re.compile("404.*Failed"))
    before, after = (page.get_by_label(side).locator("pre").text_content() for side in ("Before", "After"))
    assert before == markdown
    assert re.sub(r"http://\S+?/api/preview/[\w.-]+|/static/[\w/.-]+", "", after) == re.sub(
        r"/static/[\w/.-]+", "", markdown
    )
    assert after.count("/api/preview/") == 6
    expect(page.locator("#injected")).to_have_count(0)


def test_every_screen_fits_a_phone(window):
    page = window("moderator", viewport={"width": 360, "height": 700}, is_mobile=True, has_touch=True)
    name = send(page, card(4, unique("W" * 200 + "{}.png")))
    expect(row(page, name)).to_contain_text("In review")
    for screen in ("Files", "Import", "Review"):
        page.get_by_role("link", name=screen, exact=True).tap()
        if screen == "Review":
            take_up(page, name)
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_windows_poll_when_centrifugo_stops_and_say_so_when_the_api_does(
    start_app, storage, private_centrifugo, open_page
):
    web_url = local_url(port := free_ports(1)[0])
    allow_browsers(storage, [web_url])
    api = start_app(cors=[web_url], **private_centrifugo.settings)
    with BackgroundServer(create_app(api.api_url, api.settings, emulated=False), port):
        member = open_page(f"{web_url}/?user=member-b")
        expect(member.get_by_label("Connection")).to_have_text("Live")
        expect(member.get_by_text("Nothing shared yet")).to_be_visible()
        expect(member.get_by_text("An emulator is judging")).to_have_count(0)
        private_centrifugo.stop()
        expect(member.get_by_label("Connection")).to_have_text("Polling")
        name = User(api, spaces=["hiking"]).upload(photo()["buffer"], space="hiking")["name"]
        expect(tile(member, name)).to_be_visible()

        api.stop()
        expect(member.get_by_role("alert")).to_contain_text("No answer from")
        expect(tile(member, name)).to_be_visible()
