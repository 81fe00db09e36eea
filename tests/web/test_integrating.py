"""The example forum, started by `make forum` and driven in Chromium."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from filelock import FileLock
from playwright.sync_api import Page, expect

from devkit.serving import free_ports, local_url
from devkit.sounds import sound_saying
from devkit.stack.process import end_with_parent, is_listening
from devkit.stack.state import StackInfo
from tests.support import CHECKOUT
from tests.support.stack import Running, clean_environment, require_centrifugo
from tests.support.users import User, body, http
from tests.support.waiting import has_ended, wait_for
from tests.web.helpers import WEB, card, photo, unique
from tests.web.moderating import button, expect_message, hold_back, refuse_token_once
from tests.web.screens import HTML, entry, held_for_review, take_up

FORUM = CHECKOUT / "examples" / "forum"
# The tests' own set-up has made these.
MADE = [".venv/.bootstrapped", ".venv/.installed", "web/node_modules/.package-lock.json"]


@dataclass
class Forum:
    url: str
    stack: Running


@pytest.fixture(scope="module")
def forum(workspace, chromium, tmp_path_factory):
    require_centrifugo()
    data, [port] = tmp_path_factory.mktemp("forum"), free_ports(1)
    variables = [f"BIN={Path(sys.executable).parent}", f"FORUM_PORT={port}", f"ARGS=--port 0 --data {data}"]
    environment = clean_environment() | {"FORUM_DATABASE": str(data / "forum.sqlite3"), "MAKEFLAGS": ""}
    # So that one voice note is past the day's budget.
    environment["PRICES"] = "speech=100000"
    command = ["make", "forum", *variables, *(f"--assume-old={name}" for name in MADE)]
    with (
        (data / "screen").open("wb") as screen,
        subprocess.Popen(
            command, cwd=CHECKOUT, env=environment, stdout=screen, stderr=screen, preexec_fn=end_with_parent()
        ) as make,
    ):
        try:
            # It rebuilds client/dist, which parallel test processes share.
            with FileLock(WEB / "node_modules" / ".pack.lock"):
                wait_for(lambda: is_listening(port) or make.poll() is not None, "the forum", 180)
            assert make.poll() is None, (data / "screen").read_text()
            info = StackInfo.read(data)
            yield Forum(local_url(port), Running(info.api_url, info.settings, emulator=None))
        finally:
            make.terminate()
    wait_for(lambda: all(map(has_ended, info.pids.values())), "the stack and the forum to stop")


@dataclass
class Member:
    page: Page
    url: str

    def call(self, method, path, json=None):
        """Asks the forum with this member's cookie, and no browser."""
        [cookie] = self.page.context.cookies()
        return http.request(
            method, self.url + path, json=json, headers={"Cookie": f"session={cookie['value']}"}
        )

    def choose(self, label, file):
        with self.page.expect_response("**/complete?wait=true") as completed:
            self.page.get_by_label(label).set_input_files(file)
        return completed.value.json()

    def send(self, text, notice="Sent"):
        self.page.get_by_label("Message").fill(text)
        self.page.get_by_role("button", name="Send").click()
        expect(self.page.locator("#notice")).to_contain_text(notice)

    def post(self, text):
        return entry(self.page, "Posts", text)


@pytest.fixture
def sign_up(forum, open_page):
    def sign_up(*groups, name=None):
        """Makes an account that joins these groups, and shows the last."""
        page = open_page(forum.url)
        page.get_by_label("Name").fill(name or unique("member-{}"))
        page.get_by_label("Password").fill("a password")
        page.get_by_role("button", name="Sign in").click()
        for group in groups:
            page.get_by_role("link", name=group).click()
            page.get_by_role("button", name="Join this group").click()
            expect(page.get_by_label("Message")).to_be_visible()
        return Member(page, forum.url)

    return sign_up


@pytest.fixture
def moderator(forum):
    return User(forum.stack, roles=["moderator"])


def test_from_a_file_input_to_a_moderated_picture(dev, site, open_page):
    page = open_page(f"{site}/pages/picture.html")
    page.route("**/airlock-token", lambda route: route.fulfill(body=dev.token(unique("user-{}"))))
    page.set_input_files("input", card(6))
    expect(page.locator("output")).to_have_text("Not shown: rejected")
    page.set_input_files("input", photo())
    expect(page.locator("img")).to_have_js_property("naturalWidth", 320)


def test_a_draft_is_private_until_sent_is_forwarded_and_goes_everywhere_when_taken_down(
    forum, sign_up, moderator
):
    author, member, outsider = sign_up("Hiking"), sign_up("Book club", "Hiking"), sign_up("Book club")
    upload, text = author.choose("Attachment", photo()), unique(HTML + " {}")
    link = f"/attachments/{upload['id']}"
    assert member.call("GET", link).status_code == 404 and upload["discard_at"]

    author.send(text)
    expect(member.post(text).locator(".picture")).to_have_js_property("naturalWidth", 320)
    assert outsider.call("GET", link).status_code == 404
    assert outsider.call("GET", "/moderate").status_code == 403
    assert outsider.call("GET", "/groups/hiking/posts").status_code == 403
    assert http.get(forum.url + link).status_code == 401

    posted = []
    member.page.on(
        "response",
        lambda response: (
            response.status == 204 and response.url.endswith("/posts") and posted.append(response)
        ),
    )
    member.post(text).get_by_role("button", name="Forward to Book club").dblclick()
    wait_for(lambda: member.page.evaluate("1") and len(posted) == 2, "both presses to end")
    assert [post["text"] for post in body(outsider.call("GET", "/groups/book-club/posts"))].count(text) == 1
    expect(outsider.post(text).locator(".picture")).to_have_js_property("naturalWidth", 320)

    moderator.decide(upload, "reject", reason="spam", message=HTML)
    expect(author.post(text).locator("em")).to_have_text(f"The file has been removed. It is spam. {HTML}")
    for reader in (member, outsider):
        expect(reader.post(text).locator("em")).to_have_text("The file has been removed.")
    [post] = [post for post in body(member.call("GET", "/groups/hiking/posts")) if post["text"] == text]
    assert post["file_status"] == "rejected"
    assert member.call("GET", link).status_code == 404


def test_the_back_end_refuses_a_rejected_file_and_an_id_that_is_not_the_posters_or_the_groups(sign_up):
    author, other, text = sign_up("Book club", "Hiking"), sign_up("Hiking"), unique()

    def refusal(member, upload_id, group="hiking"):
        draft = {"text": text, "upload_id": upload_id}
        return body(member.call("POST", f"/groups/{group}/posts", draft), 422)["detail"]

    upload_id = author.choose("Attachment", card(6))["id"]
    author.send(text, "That file cannot be posted here. Flagged for violence.")
    assert "its status is rejected" in refusal(author, upload_id)
    for claimed in (upload_id, "../limits", f"{upload_id},{upload_id}", ""):
        assert refusal(other, claimed) == "You have no such file."
    author.page.get_by_role("button", name="Remove file").click()
    author.send(unique("Without the file {}"))

    upload_id = author.choose("Attachment", photo())["id"]
    assert refusal(author, upload_id) == "That file is not shared with this space."
    author.send("For the hikers")
    assert refusal(author, upload_id, "book-club") == "That file is not shared with this space."
    assert author.call("PUT", "/account/avatar", {"upload_id": upload_id}).status_code == 422
    for group in ("hiking", "book-club"):
        assert text not in author.call("GET", f"/groups/{group}/posts").text


def test_a_held_file_appears_when_approved_and_goes_with_the_avatars_when_the_account_does(
    sign_up, moderator
):
    author, text = sign_up("Hiking"), unique()
    first = author.choose("Avatar", photo())
    expect(author.page.locator("#notice")).to_have_text("Your avatar is saved.")
    avatar = author.choose("Avatar", photo())
    moderator.wait_until(first, "deleted")
    note = {"name": "me.txt", "mimeType": "text/plain", "buffer": b"This is me"}
    for file, why in ((card(4), "Flagged for violence."), (note, "That file is not a picture.")):
        refused = author.choose("Avatar", file)
        expect(author.page.locator("#notice")).to_have_text(f"Your avatar stays as it was. {why}")
        assert moderator.read(refused)["status"] == "deleted"
    public_note = User(moderator.app, avatar["owner"]).upload(b"Also me", "me.txt", visibility="public")
    assert author.call("PUT", "/account/avatar", {"upload_id": public_note["id"]}).status_code == 422
    held = author.choose("Attachment", card(4))
    author.send(text)
    expect(author.post(text)).to_contain_text("The file is waiting for a moderator.")
    expect(author.post(text).locator(".avatar")).to_have_js_property("naturalWidth", 128)
    moderator.decide(held, "approve")
    expect(author.post(text).locator(".picture")).not_to_have_js_property("naturalWidth", 0)

    author.page.on("dialog", lambda dialog: dialog.accept())
    author.page.get_by_role("button", name="Delete my account").click()
    expect(author.page.get_by_role("button", name="Sign in")).to_be_visible()
    assert author.call("POST", "/airlock-token").status_code == 401
    wait_for(lambda: body(moderator.get("/uploads", owner=held["owner"]))["items"] == [], "the erasure")
    assert http.get(avatar["preview_url"]).status_code == 404


def test_no_draft_is_lost_to_a_send_that_waits_a_cancelled_dialog_or_a_sign_out(forum, sign_up):
    author, (first, second, third) = sign_up("Hiking"), (unique() for _ in range(3))
    page, message, attachment = author.page, *map(author.page.get_by_label, ("Message", "Attachment"))
    release = hold_back(page, "**/complete?*")
    attachment.set_input_files(photo())
    message.fill(first)
    button(page, "Send").dblclick()
    expect(entry(page, "Not sent yet", "")).to_have_count(1)
    attachment.set_input_files(photo())
    message.fill(second)
    release()
    expect(author.post(first).locator(".picture")).to_have_js_property("naturalWidth", 320)
    page.once("dialog", lambda dialog: dialog.dismiss())
    button(page, "Delete my account").click()
    expect(message).to_have_value(second)
    button(page, "Send").click()
    expect(author.post(second).locator(".picture")).to_have_js_property("naturalWidth", 320)

    attachment.set_input_files(
        {"name": "hello.wav", "mimeType": "audio/wav", "buffer": sound_saying("hello")}
    )
    author.send(waiting := unique())
    expect(author.post(waiting)).to_contain_text("Your limit for checks, or the site’s, is used up")

    name = page.locator("#user").inner_text()
    page.reload()
    expect(message).to_be_visible()
    author.call("DELETE", "/session")
    attachment.set_input_files(photo())
    author.send(third, "Please sign in")
    expect(message).to_have_value(third)
    answer = page.request.post(f"{forum.url}/session", data={"name": "  ", "password": "a password"})
    assert answer.json() == {"detail": "A name must have 1 to 40 characters, and not only spaces."}
    page.request.post(f"{forum.url}/session", data={"name": name, "password": "a password"})
    button(page, "Send").click()
    expect(author.post(third).locator(".picture")).to_have_js_property("naturalWidth", 320)


def test_a_post_or_a_caption_with_a_listed_word_is_refused(sign_up, moderator):
    body(moderator.put("/words", {"words": ["casino"]}))
    author = sign_up("Hiking")
    author.send("Visit my c.a.s.i.n.o", "That message is not allowed here.")
    chosen = author.choose("Attachment", photo())
    author.send("airlock test card hate 6", "That message is not allowed here.")
    assert moderator.read(chosen)["visibility"] == "private"
    author.send(caption := unique("A view {}"))
    expect(author.post(caption).locator(".picture")).to_have_js_property("naturalWidth", 320)
    posts = author.call("GET", "/groups/hiking/posts").text
    assert "c.a.s" not in posts and "test card" not in posts


def test_a_moderators_link_opens_the_console_once_and_keeps_it_signed_in_until_they_sign_out(forum, sign_up):
    upload, chief, requests = held_for_review(forum.stack), sign_up(name="moderator"), []
    chief.page.context.on("request", lambda request: requests.append(request))
    with chief.page.context.expect_page() as opened:
        chief.page.get_by_role("link", name="Moderate").click()
    console = opened.value
    case = take_up(console, upload["name"])
    refuse_token_once(console, forum.stack)
    button(case, "Approve").click()
    expect_message(console, f"Approved {upload['name']}")

    exchange = f"{forum.url}/airlock/console/sign-in"
    from_link, lasting = (each.post_data for each in requests if each.url == exchange)
    assert console.url == f"{forum.url}/airlock/console/"
    addresses = " ".join(f"{each.url} {each.headers.get('referer')}" for each in requests)
    assert "eyJ" not in addresses and lasting not in addresses

    def status_for(ticket):
        return http.post(exchange, content=ticket, headers={"Content-Type": "text/plain"}).status_code

    assert (status_for(from_link), status_for(lasting)) == (401, 200)
    chief.call("DELETE", "/session")
    assert (status_for(lasting), chief.call("GET", "/moderate").status_code) == (401, 401)


def test_an_unsigned_webhook_is_refused(forum):
    assert http.post(f"{forum.url}/airlock-events", json={"type": "upload.updated"}).status_code == 401


def test_the_forums_python_for_airlock_is_one_file_and_with_its_calls_at_most_50_lines():
    sources = {path.name: path.read_text() for path in FORUM.glob("*.py")}
    own = [line for line in sources.pop("attachments.py").splitlines() if line]
    calls = [line for source in sources.values() for line in source.splitlines() if "attachments" in line]
    assert len(own) + len(calls) <= 50
    assert not any("airlock_client" in source for source in sources.values())
