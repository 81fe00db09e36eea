"""Posting from the Files screen: no file is lost, doubled or deleted by surprise."""

import hashlib
import os
import re

import pytest
from playwright.sync_api import expect

from tests.support.waiting import wait_for
from tests.web.group import another_tab, running_group, send_half, toast
from tests.web.helpers import MIB, card, photo
from tests.web.screens import answer, entry, row, send, tile

pytestmark = pytest.mark.tables("memory")

API, LISTS = "**/api/**", re.compile(r"/api/uploads(\?|$)")
# One more than the tries that a failing server gets.
MANY_TRIES = 13


@pytest.fixture
def group(start_app, storage, open_page):
    with running_group(start_app, storage, open_page, MAX_UPLOAD_BYTES=8 * MIB) as group:
        yield group


def without_news(page):
    """Reloads the page so that it hears of no change: it has no push, and its lists never arrive again."""
    page.route("**/realtime/token", lambda route: route.abort())
    page.reload()
    expect(page.get_by_text("Nothing shared yet")).to_be_visible()
    page.route(LISTS, lambda route: route.abort() if route.request.method == "GET" else route.continue_())
    return page


def test_a_paused_row_learns_that_another_tab_finished_the_file(group, tmp_path):
    first = group.window()
    file, _ = send_half(first, tmp_path)
    row(first, file.name).get_by_label("Pause").click()
    second = another_tab(first)
    expect(row(second, file.name)).to_contain_text("Choose the same file again to send the rest")
    send(second, file)
    for tab in (first, second):
        expect(tile(tab, file.name)).to_be_visible()
        expect(row(tab, file.name)).to_have_count(0)
    assert group.statuses() == ["approved"]


def test_cancelling_a_stale_row_leaves_the_post_and_only_a_confirmed_delete_removes_it(group, tmp_path):
    first = without_news(group.window())
    file, _ = send_half(first, tmp_path)
    stale = row(first, file.name)
    stale.get_by_label("Pause").click()
    second = another_tab(first)
    expect(row(second, file.name)).to_contain_text("Choose the same file again to send the rest")
    expect(tile(second, send(second, file))).to_be_visible()

    stale.get_by_label("Cancel").click()
    expect(stale).to_contain_text("Already shared")
    assert group.statuses() == ["approved"]
    stale.get_by_label("Delete").click()
    answer(first, "Delete")
    assert group.statuses() == ["deleted"]


def test_dismissing_a_failure_that_hid_a_success_leaves_the_post(group):
    page = without_news(group.window())
    page.route("**/complete?*", lambda route: route.fulfill(response=route.fetch(), body="<h1>Sign in</h1>"))
    failed = row(page, send(page, photo()))
    expect(failed).to_contain_text("Failed")
    group.author.wait_until(group.latest(), "approved")
    failed.get_by_label("Dismiss").click()
    expect(failed).to_contain_text("Already shared")
    assert group.statuses() == ["approved"]


def test_a_file_whose_completion_is_never_answered_is_shown_as_posted(group):
    page = group.window()
    page.route("**/complete?*", lambda route: (route.fetch(), route.abort()))
    name = send(page, photo())
    expect(toast(page)).to_have_text(f"{name} is approved and shared.")
    expect(row(page, name)).to_have_count(0)
    page.unroute_all(behavior="ignoreErrors")
    assert group.statuses() == ["approved"]


@pytest.mark.parametrize("chosen_again", [False, True])
def test_a_second_tab_shows_the_upload_as_elsewhere_and_the_first_is_told_of_its_cancel(
    group, tmp_path, chosen_again
):
    first = group.window()
    file, _ = send_half(first, tmp_path)
    second = another_tab(first)
    if chosen_again:
        with second.expect_response(lambda response: response.status == 201):
            send(second, file)
    expect(row(second, file.name)).to_contain_text("Uploading elsewhere Another tab is sending it.")
    row(second, file.name).get_by_label("Cancel").click()
    expect(row(second, file.name)).to_have_count(0)
    expect(row(first, file.name)).to_contain_text("Cancelled It was cancelled in another tab")
    assert group.statuses() == ["deleted"]


def test_a_cancel_on_another_device_is_told_to_the_one_that_sends(group, tmp_path):
    laptop, phone = group.window(), group.window()
    file, _ = send_half(laptop, tmp_path)
    expect(row(phone, file.name)).to_contain_text("It was started on another device")
    row(phone, file.name).get_by_label("Cancel").click()
    expect(row(laptop, file.name)).to_contain_text("Cancelled")
    row(laptop, file.name).get_by_label("Dismiss").click()
    expect(row(laptop, file.name)).to_have_count(0)


def test_a_file_that_is_chosen_while_paused_and_again_once_posted_is_posted_once(group, tmp_path):
    page = group.window()
    file, network = send_half(page, tmp_path)
    row(page, file.name).get_by_label("Pause").click()
    network.block_parts()
    expect(tile(page, send(page, file))).to_be_visible()
    expect(row(page, file.name)).to_have_count(0)
    send(page, file)
    expect(toast(page)).to_have_text(f"{file.name} is already shared.")
    assert group.statuses() == ["approved"]


def test_the_same_bytes_with_a_newer_date_carry_on_after_a_reload(group, tmp_path):
    page = group.window()
    file, network = send_half(page, tmp_path)
    page.reload()
    expect(row(page, file.name)).to_contain_text("Unfinished")
    os.utime(file, (file.stat().st_atime, file.stat().st_mtime + 3600))
    network.requests.clear()
    network.block_parts()
    expect(tile(page, send(page, file))).to_be_visible()
    expect(row(page, file.name)).to_have_count(0)
    assert (network.parts_sent(), group.statuses()) == ([1], ["approved"])


def test_a_file_with_one_byte_changed_is_not_joined_to_the_parts_already_sent(group, tmp_path):
    page = group.window()
    file, network = send_half(page, tmp_path)
    page.reload()
    edited = bytearray(file.read_bytes())
    edited[MIB] ^= 1
    file.write_bytes(edited)
    network.block_parts()
    expect(tile(page, send(page, file))).to_be_visible()
    assert group.latest()["sha256"] == hashlib.sha256(edited).hexdigest()


def test_a_reload_warns_first_and_afterwards_names_every_file_to_its_owner_alone(group):
    page, photos, warnings = group.window(), [photo() for _ in range(10)], []
    page.on("dialog", lambda dialog: (warnings.append(dialog.type), dialog.accept()))
    page.route("**/incoming/**", lambda route: None)
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose files").click()
    chooser.value.set_files(photos)
    expect(entry(page, "Your uploads", "Uploading")).to_have_count(6)
    # Each file is read for a moment before it gets its ticket, and no person reloads as soon as this.
    is_stored = "names => names.every(name => JSON.stringify(localStorage).includes(name))"
    page.wait_for_function(is_stored, arg=[chosen["name"] for chosen in photos])
    page.reload()
    assert warnings == ["beforeunload"]
    for chosen in photos:
        expect(row(page, chosen["name"])).to_contain_text("Choose the same file again")

    other_user = another_tab(page, f"{group.web_url}/?user=member-b")
    expect(other_user.get_by_text("Nothing shared yet")).to_be_visible()
    expect(row(other_user, "photo-")).to_have_count(0)

    page.unroute_all(behavior="ignoreErrors")
    page.set_input_files("input[type=file]", photos)
    expect(tile(page, "photo-")).to_have_count(10)
    expect(row(page, "photo-")).to_have_count(0)
    page.reload()
    assert (warnings, group.statuses()) == (["beforeunload"], ["approved"] * 10)


@pytest.mark.parametrize("approved_meanwhile", [False, True])
def test_a_cancel_made_offline_outlives_its_tab_and_claims_no_more_than_is_true(
    group, emulator, approved_meanwhile
):
    page = group.window()
    emulator.hold()
    name = send(page, photo())
    expect(row(page, name)).to_contain_text("Checking")
    emulator.wait_for_held()
    page.context.set_offline(True)
    # Playwright puts a closing tab back online for a moment, in which its cancel could get through.
    page.evaluate("() => { window.fetch = () => Promise.reject(new TypeError('Failed to fetch')); }")
    row(page, name).get_by_label("Cancel").click()
    expect(row(page, name)).to_contain_text("Cancelling Waiting for the server to confirm.")
    expect(page.get_by_text("Cancelled")).to_have_count(0)
    url = page.url
    page.goto("about:blank")
    page.close()
    if approved_meanwhile:
        emulator.release()
        group.author.wait_until(group.latest(), "approved")

    page.context.set_offline(False)
    reopened = another_tab(page, url)
    if approved_meanwhile:
        expect(row(reopened, name)).to_contain_text("It was shared before your cancel arrived")
    else:
        wait_for(lambda: group.statuses() == ["deleted"], "the cancel")
        expect(row(reopened, name)).to_have_count(0)


def test_a_file_that_is_chosen_again_while_its_cancel_comes_too_late_is_posted_once(group, emulator):
    page, file = group.window(), photo()
    with emulator.holding():
        name = send(page, file)
        emulator.wait_for_held()
        page.context.set_offline(True)
        row(page, name).get_by_label("Cancel").click()
        send(page, file)
        expect(row(page, name)).to_have_count(2)
    group.author.wait_until(group.latest(), "approved")
    page.context.set_offline(False)
    expect(tile(page, name)).to_be_visible()
    expect(row(page, name)).to_have_count(0)
    assert group.statuses() == ["approved"]


def test_an_upload_outlasts_a_dead_network_that_the_browser_takes_for_a_live_one(group):
    page, unanswered = group.window(), []
    page.clock.install()
    page.route("**/api/uploads", lambda route: (unanswered.append(route), route.abort()))
    name = send(page, photo())
    wait_for(lambda: page.clock.fast_forward(15_000) or len(unanswered) >= MANY_TRIES, "many tries")
    expect(row(page, name)).to_contain_text("It will carry on by itself")
    page.unroute_all()
    page.clock.fast_forward(15_000)
    expect(tile(page, name)).to_be_visible()


def test_a_member_is_told_that_a_failing_check_only_delays_their_file(group, emulator):
    page = group.window()
    emulator.fail(503)
    name = send(page, photo())
    expect(row(page, name)).to_contain_text("Delayed")
    expect(row(page, name)).to_contain_text("will go through by itself")
    emulator.clear_faults()
    expect(tile(page, name)).to_be_visible()


def test_held_and_rejected_files_keep_their_rows_under_a_hundred_newer_uploads(group):
    held, rejected = group.post(card(4)), group.post(card(6))
    for _ in range(101):
        group.author.create(1, space="book-club")
    page = group.window()
    expect(row(page, held["name"]).get_by_label("Delete")).to_be_visible()
    expect(row(page, rejected["name"]).get_by_role("button")).to_have_count(2)
    expect(row(page, rejected["name"]).get_by_role("button", name="Appeal")).to_be_visible()


def test_a_refused_appeal_keeps_the_reason_and_is_not_offered_again(group):
    page, upload = group.window(), group.post(card(6))
    rejected = row(page, upload["name"])
    rejected.get_by_role("button", name="Appeal").click()
    answer(page, "Send appeal", "It is a film still")
    expect(rejected).to_contain_text("In review")
    group.moderator.decide(upload, "reject")
    expect(rejected).to_contain_text("Rejected Flagged for violence. A moderator rejected it.")
    expect(rejected.get_by_role("button", name="Appeal")).to_have_count(0)


def test_refusals_and_outages_are_worded_for_a_member(group):
    page = group.window()
    large = row(page, send(page, {**photo(), "buffer": bytes(9 * MIB)}))
    expect(large).to_contain_text("Failed This file is 9 MB, which is too large.")
    large.get_by_label("Dismiss").click()
    expect(large).to_have_count(0)
    expect(row(page, send(page, {**photo(), "buffer": b""}))).to_contain_text("The file is empty.")
    page.route(API, lambda route: route.abort())
    page.get_by_label("Group").select_option("book-club")
    expect(page.get_by_role("alert")).to_contain_text("No answer from the server. Check your connection.")
