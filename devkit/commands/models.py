"""`airlock models`: a classifier and a transcriber that need no key."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from devkit.errors import CommandError

_EXTRA_MODULES = ("transformers", "torch", "torchvision", "python_multipart")


def models(
    file: Annotated[Path, typer.Argument(help="A TOML file that names the models.", show_default=False)],
    port: Annotated[int, typer.Option(min=1, max=65535)] = 7079,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    key: Annotated[
        str | None, typer.Option(envvar="AIRLOCK_MODELS_KEY", help="The API key that callers must send.")
    ] = None,
) -> None:
    """Serve Hugging Face models on OpenAI's /moderations and /audio/transcriptions."""
    import uvicorn

    from devkit.models.choice import Choice
    from devkit.serving import KEEP_ALIVE_SECONDS, LOOPBACK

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
