"""`airlock models`, as a part of the stack."""

import os
import sys
from pathlib import Path

from devkit.models.choice import Choice
from devkit.serving import local_url
from devkit.stack.process import Child


class ModelServer(Child):
    # The first start downloads the models.
    start_seconds = 3600

    def __init__(self, file: Path, port: int, key: str) -> None:
        self.settings = Choice.read(file).settings(f"{local_url(port)}/v1")
        self.settings |= {name.replace("_URL", "_KEY"): key for name in self.settings}
        command = [sys.executable, "-P", "-m", "devkit.models", str(file), str(port)]
        super().__init__("The model server", command, os.environ | {"AIRLOCK_MODELS_KEY": key}, [port])
