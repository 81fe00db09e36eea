"""Playing a video and a voice note from the feed."""

import io
import random

import av
import pytest
from PIL import Image
from playwright.sync_api import expect

from devkit.clips import sample_voice_note
from tests.support.users import http
from tests.support.waiting import wait_for
from tests.web.group import running_group
from tests.web.screens import tile

pytestmark = pytest.mark.tables("memory")

SECONDS = 60


@pytest.fixture
def group(start_app, storage, open_page):
    with running_group(start_app, storage, open_page, READ_URL_SECONDS=6) as group:
        yield group


def video():
    """Noise, so that the file is too large for a browser to have fetched its end before it is asked to."""
    encoded, noise = io.BytesIO(), random.Random(0)
    with av.open(encoded, "w", "mp4") as container:
        stream = container.add_stream("libx264", 2, {"preset": "ultrafast", "crf": "10", "g": "2"})
        stream.width, stream.height = 320, 240
        for _ in range(2 * SECONDS):
            picture = Image.frombytes("L", (320, 240), noise.randbytes(320 * 240))
            container.mux(stream.encode(av.VideoFrame.from_image(picture)))
        container.mux(stream.encode())
    return {"name": "walk.mp4", "buffer": encoded.getvalue()}


def test_a_video_plays_on_when_its_viewer_seeks_after_the_read_url_has_expired(group):
    name = group.post(video())["name"]
    page = group.window("member-b")
    expect(tile(page, name)).to_contain_text("1:00")
    tile(page, name).click()
    player = page.locator("video")
    expect(player).to_have_js_property("videoWidth", 320)
    first_url = player.evaluate("video => video.currentSrc")
    wait_for(lambda: http.head(first_url).status_code == 403, "the URL to expire", interval=0.25)
    assert player.evaluate("video => video.buffered.end(0)") < 50

    player.evaluate("video => (video.currentTime = 50, void video.play().catch(() => {}))")
    wait_for(lambda: player.evaluate("video => video.currentTime") > 50.5, "playback")
    assert player.evaluate("video => video.currentSrc") != first_url
    assert player.evaluate("video => video.error") is None


def test_a_voice_note_plays(group):
    name = group.post({"name": "hello.ogg", "buffer": sample_voice_note(1)})["name"]
    page = group.window("member-b")
    expect(tile(page, name)).to_contain_text("0:03")
    tile(page, name).click()
    player = page.locator("audio")
    player.evaluate("audio => void audio.play().catch(() => {})")
    wait_for(lambda: player.evaluate("audio => audio.currentTime") > 0.2, "playback")
