"""Served copies, played and sought in Chromium."""

import base64
import uuid

import pytest
from fastapi.staticfiles import StaticFiles
from playwright.sync_api import sync_playwright

from devkit.serving import BackgroundServer
from shared.formats.model import Coverage
from testkit.builders import card, scene
from tests.formats import recordings as make
from tests.formats.examine import difference, examine, opened
from tests.formats.recordings import H264, HEVC, VP8, VP9, ffmpeg, filmed, tone
from tests.web.conftest import QUIET, chromium  # noqa: F401

PLAY = """async (url) => {
    const player = Object.assign(document.createElement("video"), {src: url, muted: true});
    document.body.replaceChildren(player);
    const event = (name) => new Promise((resolve, reject) => {
        player.addEventListener(name, resolve, {once: true});
        player.onerror = () => reject(new Error(player.error.message));
    });
    await event("loadedmetadata");
    const {duration, videoWidth: width, videoHeight: height} = player;
    const seekable = player.seekable.end(0);
    player.currentTime = duration - 0.3;
    await event("seeked");
    const reached = player.currentTime;
    await Promise.all([event("ended"), player.play()]);
    return {duration, width, height, seekable, reached, soundBytes: player.webkitAudioDecodedByteCount};
}"""
RECORD = """async (mimeType) => {
    const canvas = Object.assign(document.createElement("canvas"), {width: 240, height: 160});
    const stream = mimeType.startsWith("video") ? canvas.captureStream() : new MediaStream();
    const audio = new AudioContext(), tone = audio.createOscillator();
    stream.addTrack(tone.connect(audio.createMediaStreamDestination()).stream.getAudioTracks()[0]);
    tone.start();
    const recorder = new MediaRecorder(stream, {mimeType}), chunks = [], pen = canvas.getContext("2d");
    recorder.ondataavailable = ({data}) => chunks.push(data);
    recorder.start(100);
    for (let frame = 0; audio.currentTime < 1 || chunks.length < 2; frame++) {
        pen.fillStyle = `hsl(${frame} 60% 50%)`;
        pen.fillRect(0, 0, 240, 160);
        await new Promise(requestAnimationFrame);
    }
    await new Promise((resolve) => { recorder.onstop = resolve; recorder.stop(); });
    await audio.close();
    return btoa(Array.from(await new Blob(chunks).bytes(), (byte) => String.fromCharCode(byte)).join(""));
}"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("served")


@pytest.fixture(scope="module")
def page(chromium, folder):  # noqa: F811
    (folder / "index.html").write_text("<!doctype html><body>")
    with (
        BackgroundServer(StaticFiles(directory=folder, html=True)) as server,
        sync_playwright() as playwright,
    ):
        options = [*QUIET, "--autoplay-policy=no-user-gesture-required"]
        page = playwright.chromium.launch(executable_path=chromium, args=options).new_page()
        page.goto(server.url)
        yield page


@pytest.fixture
def play(page, folder):
    """Seek to near the end of a copy and play it out. Return the last frame, if it has frames."""

    def play(served):
        name = uuid.uuid4().hex + served.extension
        (folder / name).write_bytes(served.content)
        played = page.evaluate(PLAY, name)
        assert played["duration"] == played["seekable"] == pytest.approx(served.duration, abs=0.1)
        assert played["reached"] == pytest.approx(played["duration"] - 0.3, abs=0.01)
        assert (played["width"], played["height"]) == (served.width or 0, served.height or 0)
        assert played["soundBytes"] > 0
        return opened(page.locator("video").screenshot()) if served.width else None

    return play


@pytest.mark.parametrize(
    "build", [make.phone_video, lambda: make.hdr_video("arib-std-b67")], ids=["H.264", "HEVC in HLG"]
)
def test_a_phones_video_plays_upright_and_in_its_colours(build, play):
    assert difference(play(examine(build()).rendition), scene()) < 16


@pytest.mark.parametrize(
    "arguments",
    [f"{VP8} -c:a libopus -f webm -", f"{VP9} -f webm -", f"{H264} -f matroska -", f"{HEVC} out.mov"],
)
def test_seeking_reaches_the_right_frame(arguments, play):
    original = filmed([*[card()] * 45, *[scene()] * 15], f"{tone(6)} {arguments}")
    assert difference(play(examine(original).rendition), scene()) < 16


@pytest.mark.parametrize(
    "name", ["out.aac", "-c:a libopus out.ogg", "out.mp3", "-f wav -", "-f flac -", "amr"]
)
def test_a_voice_note_plays(name, play):
    assert play(examine(make.amr() if name == "amr" else ffmpeg(f"{tone()} {name}")).rendition) is None


@pytest.mark.parametrize("recorded_as", ["video/webm", "video/mp4", "audio/webm", "audio/mp4"])
def test_what_the_browser_records_can_seek(recorded_as, page, play):
    found = examine(base64.b64decode(page.evaluate(RECORD, recorded_as)))
    assert found.coverage in (Coverage.COMPLETE, Coverage.SAMPLED) and found.view_set.has_sound
    assert found.view_set.kind == found.rendition.content_type[:5] == recorded_as[:5]
    play(found.rendition)
