"""Real Chromium, a stack of this folder's own, and a plain site on another origin."""

import os
import shutil
from pathlib import Path

import pytest
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from filelock import FileLock
from playwright.sync_api import expect, sync_playwright

from devkit.serving import BackgroundServer, free_ports, local_url
from tests.support.stack import require_centrifugo, run_dev
from tests.support.users import User
from tests.web.group import running_group
from tests.web.helpers import WEB, documented, run

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def chromium():
    # The headless shell is the quickest, since it prepares no toolbar for each new window.
    first = os.environ.get("CHROMIUM", "chromium-headless-shell")
    names = [first, "chromium", "chromium-browser", "google-chrome"]
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("Needs Chromium: `apt-get install chromium-headless-shell`, or set CHROMIUM to its path")
    return program


@pytest.fixture(scope="package")
def browser(chromium):
    """Not for the session: Playwright occupies the thread's event loop, which other tests need."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def open_page(browser):
    """Each page has its own cookies and storage. An uncaught error in any of them fails the test."""
    contexts, errors = [], []

    def open_page(url, **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(error.stack or error.message))
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture(scope="session")
def workspace():
    if not (WEB / "node_modules").exists():
        pytest.skip("Needs the web workspace: run `npm ci` in web/")


@pytest.fixture(scope="session")
def site_port():
    return free_ports(1)[0]


@pytest.fixture(scope="package")
def dev(chromium, site_port, tmp_path_factory):
    """Not the shared `stack`: these tests need a review list that no other test fills."""
    require_centrifugo()
    with run_dev(tmp_path_factory.mktemp("web"), "--allow-origin", local_url(site_port)) as running:
        yield running


@pytest.fixture
def backend(dev):
    """What `window` and `colleague` use. A module may give `own_backend` in its place."""
    return dev


@pytest.fixture
def own_backend(start_app, storage, open_page):
    """An app of the test's own, whose lists start empty."""
    with running_group(start_app, storage, open_page) as group:
        group.app.web_url = group.web_url
        yield group.app


@pytest.fixture
def window(backend, open_page):
    """Opens the app as a sample user, and waits until push is connected."""

    def window(user, screen="files", **options):
        page = open_page(f"{backend.web_url}/?user={user}#{screen}", **options)
        if screen != "import":
            expect(page.get_by_label("Connection")).to_have_text("Live")
        return page

    return window


@pytest.fixture
def colleague(backend):
    """A moderator with no window."""
    return User(backend, roles=["moderator"])


@pytest.fixture(scope="package")
def project(workspace, dev, tmp_path_factory):
    """A plain Vite project with the packed client installed, and the manual's script, built."""
    folder = tmp_path_factory.mktemp("project")
    shutil.copytree(Path(__file__).with_name("project"), folder, dirs_exist_ok=True)
    (folder / "picture.js").write_text(documented("picture.js"))
    # Packing rebuilds client/dist, which parallel test processes share.
    with FileLock(WEB / "node_modules" / ".pack.lock"):
        run("npm", "pack", "--workspace", "client", "--pack-destination", folder)
    options = ["--prefer-offline", "--ignore-scripts", "--no-audit"]
    run("npm", "install", *options, *folder.glob("*.tgz"), cwd=folder)
    run("vite", "build", cwd=folder, VITE_AIRLOCK_URL=dev.api_url)
    return folder


@pytest.fixture(scope="package")
def site(project, site_port):
    """The address of a site that serves the project's pages under /pages."""
    app = FastAPI()
    app.mount("/pages", StaticFiles(directory=project / "dist", html=True))
    with BackgroundServer(app, site_port) as server:
        yield server.url
