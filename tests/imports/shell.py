"""Someone who imports documents with the command."""

import re
import subprocess

from tests.support.stack import AIRLOCK, airlock, clean_environment

PREVIEW = re.compile(r"http://[\d.:]+/api/preview/[0-9a-f]{32}(?:\.\w+)?")


class Shell:
    """A folder of documents, and a token for the app."""

    def __init__(self, app, folder):
        self.folder = folder
        self._address = {"AIRLOCK_URL": app.api_url, "AIRLOCK_TOKEN": app.token(roles=["importer"])}

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)

    def read(self, name, encoding="utf-8"):
        """With `PREVIEW` in place of each new link."""
        return PREVIEW.sub("PREVIEW", (self.folder / name).read_bytes().decode(encoding))

    def run(self, *arguments):
        return airlock("import", *arguments, cwd=self.folder, **self._address)

    def start(self, *arguments, **streams):
        environment = clean_environment() | self._address | {"TERM": "xterm"}
        return subprocess.Popen([*AIRLOCK, "import", *arguments], cwd=self.folder, env=environment, **streams)
