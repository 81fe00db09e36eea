"""`airlock models`: a classifier and a transcriber that need no key."""

from pathlib import Path
from typing import Annotated

import typer


def models(
    file: Annotated[Path, typer.Argument(help="A TOML file that names the models.", show_default=False)],
    port: Annotated[int, typer.Option(min=1, max=65535)] = 7079,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    key: Annotated[
        str | None, typer.Option(envvar="AIRLOCK_MODELS_KEY", help="The API key that callers must send.")
    ] = None,
) -> None:
    """Serve Hugging Face models on OpenAI's /moderations and /audio/transcriptions."""
    from devkit.models.__main__ import serve

    serve(file, host, port, key)
