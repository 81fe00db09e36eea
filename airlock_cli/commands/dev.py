"""`airlock dev`: the whole stack on this machine."""

import json
import logging
import os
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from airlock_cli.commands.options import DEFAULT_DATA, Data
from devkit.errors import CommandError
from devkit.terminal import interrupt_on_stop_signal, print_logs, stop_signal

if TYPE_CHECKING:
    from devkit.stack.launch import Stack
    from devkit.stack.state import StackInfo

LOCAL_SETTINGS = Path("local.settings.json")
HOST_LOG = "host.log"

log = logging.getLogger("airlock_cli")


def dev(
    command: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="-- COMMAND",
            help="Your own back end, which is run with AIRLOCK_URL and the stack's settings.",
            show_default=False,
        ),
    ] = None,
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
    webhook: Annotated[
        str | None, typer.Option(metavar="URL", help="Send webhooks here, signed with the stack's secret.")
    ] = None,
    logs: Annotated[
        bool | None,
        typer.Option(
            help=f"Print the app's log, or keep it in {HOST_LOG} under --data.",
            show_default="printed, unless this is a terminal",
        ),
    ] = None,
) -> None:
    """Run the app, Azurite, Centrifugo and the Content Safety emulator on this machine."""
    from devkit.stack.launch import launch

    if demo and no_host:
        raise CommandError("--demo needs the host, so it cannot go with --no-host.")
    if command and not shutil.which(command[0]):
        raise CommandError(f"There is no program called {command[0]} to run with the stack.")
    print_logs()
    interrupt_on_stop_signal()
    origins = [origin.rstrip("/") for origin in allow_origin or ()]
    prints_logs = not sys.stdout.isatty() if logs is None else logs
    host_log = None if prints_logs or no_host else data / HOST_LOG
    with launch(
        data,
        port,
        with_host=not no_host,
        more_origins=origins,
        models=models,
        webhook_url=webhook,
        host_log=host_log,
    ) as stack:
        stopping = stop_signal()
        if no_host:
            _hand_over_to_func(stack.info)
        if command:
            _run_back_end(stack, command)
        stack.info.write(data)
        if demo:
            _demonstrate(stack.info, data)
        _announce(stack, host_log)
        while not stopping.wait(0.25):
            stack.supervise()
    print("Stopped.")


def _run_back_end(stack: "Stack", command: list[str]) -> None:
    from devkit.stack.process import Child

    environment = os.environ | stack.info.settings | {"AIRLOCK_URL": stack.info.api_url}
    stack.add("command", Child(Path(command[0]).name, command, environment, ports=[]))


def _announce(stack: "Stack", host_log: Path | None) -> None:
    places = {"Web app": stack.info.web_url, "API": stack.info.api_url, "Data": stack.data, "Log": host_log}
    lines = ["", "Airlock is ready. Ctrl-C stops it."]
    lines += [f"  {name:9}{place}" for name, place in places.items() if place]
    if stack.emulated:
        lines += [
            "",
            "Content Safety is emulated. That is no classifier: it passes everything but test cards.",
        ]
    settings = stack.info.settings
    if "TRANSCRIPTION_URL" not in settings and settings.get("SPEECH_ENDPOINT") == stack.info.emulator_url:
        lines += ["So is Speech. It hears only test sounds, and passes any real speech."]
    if stack.late_centrifugo:
        lines += ["", "Push starts when Centrifugo is installed. Until then clients poll."]
    print("\n".join([*lines, ""]), flush=True)


def _demonstrate(info: "StackInfo", data: Path) -> None:
    from airlock_cli.commands.options import DEFAULT_USER
    from airlock_cli.commands.upload import upload_files
    from airlock_client import Client
    from devkit.cards import card_image, sample_photo

    photo, card = data / "sample-photo.jpg", data / "test-card.png"
    photo.write_bytes(sample_photo(1))
    card_image("violence", 6).save(card)
    with Client(info.api_url, info.token(DEFAULT_USER)) as client:
        upload_files(client, [photo, card], {"visibility": "public"}, wait_seconds=30)


def _hand_over_to_func(info: "StackInfo") -> None:
    from urllib.parse import urlsplit

    from devkit.stack.environment import SPEECH_SETTINGS
    from devkit.stack.state import write_private

    # The file may be edited to name a real classifier, beside which the emulator must not seem to listen.
    left_out = SPEECH_SETTINGS if info.settings.get("SPEECH_ENDPOINT") == info.emulator_url else ()
    settings = {name: value for name, value in info.settings.items() if name not in left_out}
    wanted = {
        "IsEncrypted": False,
        "Values": {"FUNCTIONS_WORKER_RUNTIME": "python", **settings},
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
