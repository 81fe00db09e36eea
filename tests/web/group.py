"""The Files screen on an app of the test's own, so that a test can fill a feed or break a service."""

from contextlib import contextmanager

from playwright.sync_api import expect

from devkit.serving import BackgroundServer, free_ports, local_url
from devkit.stack.azurite import allow_browsers
from devkit.webapp import create_app
from tests.support.users import User, body
from tests.support.waiting import wait_for
from tests.web.helpers import Network, large_photo, unique
from tests.web.screens import row, send

PHONE = {"viewport": {"width": 360, "height": 700}, "is_mobile": True, "has_touch": True}


class Group:
    """Member A, who posts, and a moderator, both through the API, and windows for anyone."""

    def __init__(self, app, web_url, open_page):
        self.app, self.web_url, self._open_page = app, web_url, open_page
        self.author = User(app, "member-a", spaces=["hiking", "book-club"])
        self.moderator = User(app, roles=["moderator"])

    def window(self, user="member-a", screen="files", **options):
        """A browser of its own, which shares no storage with any other."""
        return _once_live(self._open_page(f"{self.web_url}/?user={user}#{screen}", **options))

    def post(self, file, space="hiking"):
        return self.author.upload(file["buffer"], file["name"], space=space)

    def post_notes(self, count):
        for _ in range(count):
            self.author.upload(b"A note", unique("note-{}.txt"), space="hiking")

    def statuses(self):
        """The status of each of Member A's uploads, with the deleted ones last."""
        pages = [self.author.get("/uploads"), self.author.get("/uploads", status="deleted")]
        return [upload["status"] for page in pages for upload in body(page)["items"]]

    def latest(self):
        return wait_for(lambda: body(self.author.get("/uploads"))["items"], "an upload")[0]


@contextmanager
def running_group(start_app, storage, open_page, **settings):
    web_url = local_url(port := free_ports(1)[0])
    allow_browsers(storage, [web_url])
    app = start_app(cors=[web_url], **settings)
    with BackgroundServer(create_app(app.api_url, app.settings, emulated=True), port):
        yield Group(app, web_url, open_page)


def another_tab(page, url=None):
    """A tab in the same browser. It shares the first one's storage."""
    tab = page.context.new_page()
    tab.goto(url or page.url)
    return _once_live(tab)


def send_half(page, folder):
    """Starts a file of two parts whose second cannot get through. Returns the file and the page's network."""
    file, network = large_photo(folder, parts=2), Network(page)
    network.block_parts(1)
    with page.expect_response(lambda response: "blockid=" in response.url and response.status == 201):
        send(page, file)
    expect(row(page, file.name)).to_contain_text("4 MB of 7 MB")
    return file, network


def toast(page):
    return page.locator(".toast")


def _once_live(page):
    expect(page.get_by_label("Connection")).to_have_text("Live")
    return page
