import base64
import io
import os
import random
import re
import subprocess
import uuid

from PIL import Image

from devkit.cards import card_image, sample_photo
from tests.support import CHECKOUT

WEB = CHECKOUT / "web"
MIB = 1024**2


def run(*command, cwd=WEB, **environment):
    """Runs a command with the workspace's tools on its PATH."""
    path = os.pathsep.join([str(WEB / "node_modules" / ".bin"), os.environ["PATH"]])
    environment = os.environ | {"PATH": path} | environment
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def documented(file_name):
    """The code that the manual prints under this title."""
    page = (CHECKOUT / "docs/build/browser-uploads.md").read_text()
    return "\n\n".join(re.findall(rf'```\w+ title="{file_name}"\n(.*?)```', page, re.DOTALL))


def unique(pattern="{}"):
    return pattern.format(uuid.uuid4().hex[:8])


def _choice(name, picture, image_format):
    # Pixels of its own, because Airlock remembers what was decided about a file, whatever its metadata.
    picture.paste(Image.frombytes("RGB", (4, 4), os.urandom(48)))
    picture.save(encoded := io.BytesIO(), image_format, quality=90)
    return {"name": name, "mimeType": Image.MIME[image_format], "buffer": encoded.getvalue()}


def photo(name=None):
    picture = Image.open(io.BytesIO(sample_photo(1, (320, 240))))
    return _choice(name or unique("photo-{}.jpg"), picture, "JPEG")


def card(severity, name=None):
    return _choice(name or unique("card-{}.png"), card_image("violence", severity), "PNG")


def large_photo(folder, parts, seed=0):
    """A JPEG on disk, padded to this many parts."""
    path = folder / unique("large-{}.jpg")
    padding = random.Random(seed).randbytes((4 * parts - 1) * MIB)
    path.write_bytes(sample_photo(1, (320, 240)) + padding)
    return path


class Network:
    """Records and hinders a page's requests, without intercepting them: that would skip CORS."""

    def __init__(self, page):
        self.requests = []
        page.on("request", lambda request: self.requests.append(request))
        self._devtools = page.context.new_cdp_session(page)
        self._devtools.send("Network.enable")

    def block_parts(self, *indexes):
        """Requests for these parts fail as on a broken link."""
        patterns = [f"*blockid={base64.b64encode(b'%06d' % index).decode()}" for index in indexes]
        self._devtools.send("Network.setBlockedURLs", {"urls": patterns})

    def slow_down(self, bytes_a_second=-1):
        """The page sees a slow link, though the server may get the bytes sooner. The default lifts it."""
        conditions = {"latency": 0, "downloadThroughput": -1, "uploadThroughput": bytes_a_second}
        self._devtools.send("Network.emulateNetworkConditions", {"offline": False, **conditions})

    def parts_sent(self):
        """The index of each part that a request has begun to send."""
        found = (re.search(r"blockid=(\w+)", request.url) for request in self.requests)
        return sorted(int(base64.b64decode(match[1])) for match in found if match)
