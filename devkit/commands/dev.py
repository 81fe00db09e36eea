"""`airlock dev`: the whole stack on this machine."""

import json
import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from devkit.commands.options import DEFAULT_DATA, Data
from devkit.errors import CommandError
from devkit.terminal import interrupt_on_stop_signal, print_logs, stop_signal

if TYPE_CHECKING:
    from devkit.stack.launch import Stack
    from devkit.stack.state import StackInfo

LOCAL_SETTINGS = Path("local.settings.json")

log = logging.getLogger("devkit")


def dev(
    data: Data = DEFAULT_DATA,
    port: Annotated[
        int,
        typer.Option(
            min=0, max=65528, help="The API's port. The other parts take the next seven; 0 picks any."
        ),
    ] = 7071,
    no_host: Annotated[bool, typer.Option("--no-host", help="Leave the app to `func start`.")] = False,
    demo: Annotated[
        bool, typer.Option("--demo", help="Send a sample photo and a test card through.")
    ] = False,
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(metavar="URL", help="Also let pages from here call the stack. Repeatable."),
    ] = None,
    models: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Judge with the models that this file names: see `airlock models`."
        ),
    ] = None,
) -> None:
    """Run the app, Azurite, Centrifugo and the Content Safety emulator on this machine."""
    from devkit.stack.launch import launch

    if demo and no_host:
        raise CommandError("--demo needs the host, so it cannot go with --no-host.")
    print_logs()
    interrupt_on_stop_signal()
    origins = [origin.rstrip("/") for origin in allow_origin or ()]
    with launch(data, port, with_host=not no_host, more_origins=origins, models=models) as stack:
        stopping = stop_signal()
        if no_host:
            _hand_over_to_func(stack.info)
        stack.info.write(data)
        if demo:
            _demonstrate(stack.info, data)
        _announce(stack, data)
        while not stopping.wait(0.25):
            for child in list(stack.children):
                if ended := child.obituary():
                    log.error("%s The rest of the stack is still running.", ended)
                    stack.children.remove(child)
    print("Stopped.")


def _announce(stack: "Stack", data: Path) -> None:
    lines = ["", "Airlock is ready. Ctrl-C stops it.", f"  Web app  {stack.info.web_url}"]
    lines += [f"  API      {stack.info.api_url}", f"  Data     {data}", ""]
    if stack.emulated:
        lines += [
            "Content Safety is emulated. That is no classifier: it passes everything but test cards.",
            "",
        ]
    print("\n".join(lines), flush=True)


def _demonstrate(info: "StackInfo", data: Path) -> None:
    from devkit.cards import card_image, sample_photo
    from devkit.client import Client
    from devkit.commands.options import DEFAULT_USER
    from devkit.commands.upload import upload_files

    photo, card = data / "sample-photo.jpg", data / "test-card.png"
    photo.write_bytes(sample_photo(1))
    card_image("violence", 6).save(card)
    with Client(info.api_url, info.token(DEFAULT_USER)) as client:
        upload_files(client, [photo, card], {"visibility": "public"}, wait_seconds=30)


def _hand_over_to_func(info: "StackInfo") -> None:
    from urllib.parse import urlsplit

    from devkit.stack.state import write_private

    wanted = {
        "IsEncrypted": False,
        "Values": {"FUNCTIONS_WORKER_RUNTIME": "python", **info.settings},
        "Host": {"LocalHttpPort": urlsplit(info.api_url).port, "CORS": ",".join(info.cors_origins)},
    }
    text = json.dumps(wanted, indent=2)
    if not LOCAL_SETTINGS.exists():
        write_private(LOCAL_SETTINGS, text)
        log.info("Wrote %s. Now run `func start` in this folder.", LOCAL_SETTINGS)
    elif LOCAL_SETTINGS.read_bytes().strip() != text.encode():
        log.warning(
            "Kept your %s, which differs from this stack's settings. Delete it for a new one.", LOCAL_SETTINGS
        )
