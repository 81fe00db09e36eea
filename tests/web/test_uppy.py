"""Real Uppy, with its Dashboard and the packed plug-in, set up as the manual prints it."""

import hashlib
import re

import pytest
from playwright.sync_api import expect

from tests.support.users import User, body
from tests.support.waiting import wait_for
from tests.web.helpers import MIB, WEB, Network, card, documented, large_photo, photo, run, unique


@pytest.fixture(scope="module")
def uppy_url(dev, project, site):
    (project / "node_modules" / "@uppy").symlink_to(WEB / "node_modules" / "@uppy")
    (project / "uppy.js").write_text(documented("uppy.js"))
    config = 'export default { base: "./", build: { rolldownOptions: { input: "uppy.html" } } };'
    (project / "uppy.config.js").write_text(config)
    options = ["--config", "uppy.config.js", "--outDir", "dist/uppy"]
    run("vite", "build", *options, cwd=project, VITE_AIRLOCK_URL=dev.api_url)
    return f"{site}/pages/uppy/uppy.html"


@pytest.fixture
def user(dev):
    return User(dev)


@pytest.fixture
def page(dev, user, uppy_url, open_page):
    page = open_page(uppy_url)
    page.route("**/airlock-token", lambda route: route.fulfill(body=dev.token(user.sub)))
    return page


def send(page, *files):
    page.locator("input[type=file]").first.set_input_files(files)
    page.get_by_role("button", name=re.compile(r"Upload \+?\d file")).click()


def item(page, name):
    return page.locator(".uppy-Dashboard-Item").filter(has_text=name)


def statuses(user, **query):
    return sorted(upload["status"] for upload in body(user.get("/uploads", **query))["items"])


def test_a_large_file_is_paused_resumed_and_carried_on_after_a_reload(page, user, tmp_path):
    file, network = large_photo(tmp_path, parts=3), Network(page)

    def wait_until_server_has(status, missing):
        def has():
            [upload] = body(user.get("/uploads"))["items"]
            upload = user.read(upload)
            return (upload["status"], upload["parts"]["missing"]) == (status, missing)

        wait_for(has, f"{status}, less {missing}")

    def stored(response):
        return "blockid=" in response.url and response.status == 201

    network.block_parts(1, 2)
    with page.expect_response(stored):
        send(page, file)
    page.wait_for_function(f"uppy.getFiles()[0].progress.bytesUploaded === {4 * MIB}")
    item(page, file.name).get_by_label("Pause upload").click()
    wait_until_server_has("paused", [1, 2])

    network.block_parts(2)
    with page.expect_response(stored):
        page.locator(".uppy-StatusBar").get_by_label("Resume").click()
    page.locator(".uppy-StatusBar").get_by_label("Pause").click()
    wait_until_server_has("paused", [2])

    page.reload()
    network.requests.clear()
    network.block_parts()
    send(page, file)
    expect(page.locator("output")).to_have_text(f"{file.name}: approved")
    expect(page.locator(".uppy-StatusBar")).to_contain_text("Complete")
    [upload] = body(user.get("/uploads"))["items"]
    assert (network.parts_sent(), upload["sha256"]) == ([2], hashlib.sha256(file.read_bytes()).hexdigest())


def test_the_dashboard_shows_each_verdict_and_a_rejected_file_is_not_sent_again(dev, page, user, colleague):
    good, held, bad, removed = photo(), card(4), card(6, unique("<b>{}.png")), photo()
    empty = {**photo(), "buffer": b""}
    with dev.emulator.holding():
        send(page, good, held, bad, removed)
        expect(page.locator(".uppy-StatusBar")).to_contain_text("Checking")
        expect(page.locator("output")).to_be_empty()
        item(page, removed["name"]).get_by_label("Remove file").click()
        wait_for(lambda: page.evaluate("1") and statuses(user, status="deleted"), "the cancel")
    notices = page.locator(".uppy-Dashboard-progressindicators")
    rejection = f"{bad['name']} was rejected (violence)."
    expect(notices).to_contain_text(rejection)
    expect(notices).to_contain_text(f"{held['name']} will be shown once a moderator has approved it.")
    expect(item(page, bad["name"]).get_by_label(rejection)).to_be_visible()
    expect(item(page, good["name"])).to_contain_class("is-complete")
    successes = page.locator("output").text_content().splitlines()
    assert sorted(successes) == [f"{held['name']}: review", f"{good['name']}: approved"]

    # Uppy tries a failed file again whenever it is asked to upload.
    page.get_by_label("Add more files").click()
    page.locator("input[type=file]").first.set_input_files(empty)
    failed = page.evaluate("uppy.upload().then(() => uppy.getFiles().map((file) => file.error))")
    assert failed[2:] == [rejection, "The file has no bytes."]
    assert statuses(user) == ["approved", "rejected", "review"]

    for status in ("rejected", "review"):
        colleague.decide(body(user.get("/uploads", status=status))["items"][0], "approve")
    item(page, bad["name"]).get_by_label("Retry upload").click()
    expect(page.locator("output")).to_contain_text(f"{bad['name']}: approved")
    assert statuses(user) == ["approved"] * 3

    page.evaluate("useChinese()")
    expect(item(page, bad["name"])).to_have_count(0)
    page.locator("input[type=file]").first.set_input_files([card(6, "卡.png"), empty])
    failed = page.evaluate("uppy.upload().then(() => uppy.getFiles().map((file) => file.error))")
    assert failed == ["卡.png 未通过审核（涉嫌暴力内容）。", "不能上传空文件。"]


def test_a_file_that_waits_for_the_budget_says_so(dev, page):
    def over_budget(route):
        upload = route.fetch(url=route.request.url.partition("?")[0]).json()
        route.fulfill(json=upload | {"delayed": "budget", "updated_at": "2999-01-01T00:00:00Z"})

    page.route("**/complete?*", over_budget)
    with dev.emulator.holding():
        send(page, photo())
        expect(page.locator(".uppy-StatusBar")).to_contain_text("A limit for checks is used up")
    expect(page.locator("output")).to_contain_text("approved")


@pytest.mark.usefixtures("uppy_url")
def test_the_plug_in_brings_its_types(project):
    options = ["--strict", "--module", "nodenext", "--target", "es2022", "--skipLibCheck"]
    assert run("tsc", "--noEmit", *options, "uppy-types.ts", cwd=project) == ""
