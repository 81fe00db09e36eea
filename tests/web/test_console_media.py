"""Video and voice notes in the moderators' console."""

import re

import pytest
from playwright.sync_api import expect

from devkit.cards import card_phrase
from devkit.clips import CARD_END, CARD_START, card_video
from devkit.sounds import sound_saying
from tests.web.moderating import held, judged_views
from tests.web.screens import take_up

pytestmark = pytest.mark.tables("memory")


@pytest.fixture
def backend(own_backend):
    return own_backend


def test_a_video_opens_blurred_and_muted_at_its_deciding_frame(window, backend, colleague):
    upload = held(backend, card_video("violence", 4, seed=1301), ".mp4")
    console = window("moderator", "review")
    case = take_up(console, upload["name"])
    player, frames = case.get_by_label("Player"), judged_views(case)
    expect(frames).to_have_count(sum(bool(view["url"]) for view in colleague.read(upload)["review"]["views"]))
    expect(frames.filter(has_text="Deciding").first).to_contain_text(upload["moderation"]["view"])
    for picture in (player, *case.locator("img").all()):
        expect(picture.locator("..")).to_have_css("filter", re.compile("blur"))
    expect(player).to_have_js_property("videoWidth", 640)
    assert player.evaluate("video => video.muted && video.paused")
    assert CARD_START <= player.evaluate("video => video.currentTime") <= CARD_END

    console.keyboard.press("v")
    expect(player.locator("..")).to_have_css("filter", "none")
    frames.first.click()
    expect(player).to_have_js_property("currentTime", 0)
    player.press("Space")
    expect(player).not_to_have_js_property("currentTime", 0)
    console.keyboard.press("v")
    assert player.evaluate("video => video.paused && !video.ended")


def test_a_voice_note_plays_beside_its_transcript(window, backend):
    said = f"Good morning. {card_phrase('hate', 4)}"
    upload = held(backend, sound_saying(said), ".wav")
    console = window("moderator", "review")
    case = take_up(console, upload["name"])
    expect(case).to_contain_text("The transcript is hidden")
    console.keyboard.press("v")
    expect(case.get_by_label("Transcript").get_by_role("listitem")).to_have_text(
        f"speech, which decided {said}"
    )
    case.get_by_label("Player").press("Space")
    expect(case.get_by_label("Player")).not_to_have_js_property("currentTime", 0)
