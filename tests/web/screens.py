"""Finding and using the parts of the web app's screens."""

from playwright.sync_api import expect

from tests.support.users import User
from tests.web.helpers import card

HTML = "<img src=x onerror=alert(1)><b id=injected>&amp;"


def send(page, file):
    page.set_input_files("input[type=file]", file)
    return file["name"] if isinstance(file, dict) else file.name


def entry(page, list_name, text):
    return page.get_by_role("list", name=list_name).get_by_role("listitem").filter(has_text=text)


def tile(page, name):
    return entry(page, "Shared files", name)


def row(page, name):
    return entry(page, "Your uploads", name)


def answer(page, verb, message=None):
    dialog = page.get_by_role("dialog").filter(has=page.locator("form"))
    if message:
        dialog.get_by_role("textbox").fill(message)
    dialog.get_by_role("button", name=verb).click()
    expect(page.get_by_role("dialog")).to_have_count(0)


def held_for_review(dev):
    file = card(4)
    return User(dev).upload(file["buffer"], file["name"])


def take_up(console, name):
    entry(console, "Waiting", name).click()
    case = console.get_by_role("article")
    expect(case.get_by_role("heading", level=2)).to_have_text(name)
    return case
