"""The model server as a process: `python -m devkit.models FILE PORT`, with its key in AIRLOCK_MODELS_KEY."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

import uvicorn

from devkit.errors import CommandError
from devkit.models.choice import Choice
from devkit.serving import KEEP_ALIVE_SECONDS, LOOPBACK

_EXTRA_MODULES = ("transformers", "torch", "torchvision", "python_multipart")


def serve(file: Path, host: str, port: int, key: str | None) -> None:
    choice = Choice.read(file)
    key = key and key.strip()
    if host != LOOPBACK and not key:
        raise CommandError("--host opens the models to others, so set AIRLOCK_MODELS_KEY too.")
    if not all(map(find_spec, _EXTRA_MODULES)):
        raise CommandError("The models need an extra: run `make dev-models`, or `pip install '.[models]'`.")
    # PyTorch's threads would otherwise spin while they wait, which is very slow on cores that are shared.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    from devkit.models.inference import load
    from devkit.models.server import create_app

    app = create_app(load(choice), key)
    settings = choice.settings(f"http://{host}:{port}/v1")
    print("The models are loaded:", *(f"{name}={url}" for name, url in settings.items()), flush=True)
    uvicorn.run(app, host=host, port=port, log_level="warning", timeout_keep_alive=KEEP_ALIVE_SECONDS)


if __name__ == "__main__":
    try:
        serve(Path(sys.argv[1]), LOOPBACK, int(sys.argv[2]), os.environ.get("AIRLOCK_MODELS_KEY"))
    except CommandError as error:
        sys.exit(f"airlock: {error}")
