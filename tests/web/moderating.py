"""Setting up cases, and finding the parts of the moderators' console."""

from playwright.sync_api import expect

from tests.support.users import User, body
from tests.web.helpers import photo, unique


def unblock(colleague, upload):
    body(colleague.delete(f"/blocklist/{upload['sha256']}"), 204)


def report(backend, upload, reason, **fields):
    body(User(backend).post(f"/uploads/{upload['id']}/reports", {"reason": reason, **fields}), 204)


def reported_photo(backend, reason="Not for this group"):
    file = photo()
    upload = User(backend).upload(file["buffer"], file["name"], visibility="public")
    report(backend, upload, reason)
    return upload


def held(backend, content, extension):
    upload = User(backend).upload(content, unique("held-{}") + extension)
    assert upload["status"] == "review", upload
    return upload


def open_case(console, name=None):
    """Return the case on screen, once it has loaded."""
    case = console.get_by_role("article")
    if name:
        expect(case.get_by_role("heading", level=2)).to_have_text(name)
    expect(case).to_have_attribute("aria-busy", "false")
    return case


def title_of(case):
    return case.get_by_role("heading", level=2).inner_text()


def judged_views(case):
    return case.get_by_role("list", name="Judged views").get_by_role("button")


def button(scope, name):
    return scope.get_by_role("button", name=name)


def decide(console, key):
    """Choose a verdict by its key, and confirm it."""
    console.keyboard.press(key)
    console.keyboard.press("Control+Enter")


def expect_message(console, text):
    expect(console.get_by_role("status").filter(has_text=text)).to_be_visible()


def refuse_token_once(console, stack):
    """The API's clock cannot be moved on, so the next decision is sent with a token that has expired."""
    expired = {"authorization": f"Bearer {stack.token(seconds=-60)}"}
    console.route(
        "**/decision", lambda route: route.continue_(headers=route.request.headers | expired), times=1
    )


def record_decisions(console):
    """Return a list that gets the id of each upload on which the page sends a decision."""
    ids = []

    def record(request):
        if request.method == "POST" and request.url.endswith("/decision"):
            ids.append(request.url.split("/")[-2])

    console.on("request", record)
    return ids


def hold_back(console, pattern):
    """Keep the page's matching requests waiting, and return a function that lets them all go."""
    waiting, released = [], []
    console.route(pattern, lambda route: route.continue_() if released else waiting.append(route))

    def release():
        released.append(True)
        for route in waiting:
            route.continue_()

    return release
