"""The client uploads a video in Firefox, which then plays the served copy and seeks in it.

The page runs by itself and posts its result, so Firefox needs no driver.
"""

import json
import shutil
import subprocess

import pytest

from devkit.stack.process import end_with_parent
from tests.formats.recordings import phone_video
from tests.support.receiver import Receiver
from tests.support.waiting import wait_for

PREFERENCES = {
    "media.autoplay.default": 0,
    # The test's addresses are numeric, so this keeps Firefox from calling its makers' services.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
}
SCRIPT = """
const happens = (target, event) =>
  new Promise((resolve, reject) => {
    target.addEventListener(event, resolve, { once: true });
    target.addEventListener("error", () => reject(new Error(target.error.message)), { once: true });
  });

async function uploadAndPlay() {
  if (!document.createElement("video").canPlayType('video/mp4; codecs="avc1.64001f, mp4a.40.2"')) return null;
  const file = new File([await (await fetch("firefox.mp4")).blob()], "clip.mp4");
  const upload = await new Airlock(options).upload(file).outcome;
  const video = Object.assign(document.createElement("video"), { src: upload.file.url, muted: true });
  document.body.append(video);
  await happens(video, "loadeddata");
  video.currentTime = 1.5;
  await happens(video, "seeked");
  const soughtTo = video.currentTime;
  await Promise.all([happens(video, "ended"), video.play()]);
  return { file: upload.file, soughtTo, size: [video.videoWidth, video.videoHeight] };
}

const result = await uploadAndPlay().catch((error) => ({ error: String(error) }));
await fetch(reportTo, { method: "POST", mode: "no-cors", body: JSON.stringify(result) });
"""


@pytest.fixture
def open_in_firefox(tmp_path):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Needs Firefox: `apt-get install firefox-esr libavcodec-extra`")
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in PREFERENCES.items())
    (tmp_path / "user.js").write_text("".join(lines))
    running = []

    def open_page(url):
        command = [program, "--headless", "--no-remote", "--profile", tmp_path, url]
        running.append(subprocess.Popen(command, env={"HOME": str(tmp_path)}, preexec_fn=end_with_parent()))

    yield open_page
    for process in running:
        process.terminate()
        process.wait(30)


def test_a_phone_s_video_is_uploaded_played_and_sought_in(dev, project, site, open_in_firefox):
    pages, options = project / "dist", {"url": dev.api_url, "token": dev.token()}
    (pages / "firefox.mp4").write_bytes(phone_video())
    with Receiver() as results:
        given = f"const options = {json.dumps(options)}, reportTo = {json.dumps(results.url)};"
        page = (pages / "client.html").read_text() + f'<script type="module">{given}{SCRIPT}</script>'
        (pages / "firefox.html").write_text(page)

        open_in_firefox(f"{site}/pages/firefox.html")

        result = json.loads(wait_for(lambda: results.received, "Firefox's report", timeout=120)[0].body)
    if result is None:
        pytest.skip("Needs H.264 and AAC in Firefox: `apt-get install libavcodec-extra`")
    assert "error" not in result, result
    assert (result["soughtTo"], result["size"]) == (1.5, [result["file"]["width"], result["file"]["height"]])
