"""`airlock upload`: send files, and hear their verdicts."""

import json
import sys
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from airlock_cli.commands.options import DEFAULT_DATA, Data, Token, Url, Wait, open_client
from airlock_cli.folders import files_in
from devkit.errors import CommandError
from devkit.terminal import printable

if TYPE_CHECKING:
    from airlock_client import Client, Upload
    from airlock_client.models import UploadOptions


class Visibility(StrEnum):
    PRIVATE = "private"
    SPACE = "space"
    PUBLIC = "public"


def upload(
    files: Annotated[list[Path], typer.Argument(metavar="FILE_OR_FOLDER...", show_default=False)],
    space: Annotated[str | None, typer.Option(help="The space to share the files in.")] = None,
    visibility: Annotated[
        Visibility | None, typer.Option(help="Who may see the files.", show_default="private, or space")
    ] = None,
    keep_metadata: Annotated[
        bool, typer.Option("--keep-metadata", help="Serve documents and archives byte for byte.")
    ] = False,
    parallel: Annotated[int, typer.Option(min=1, max=32, help="How many parts to send at once.")] = 4,
    wait: Wait = 120,
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON for each file.")] = False,
    url: Url = None,
    token: Token = None,
    data: Data = DEFAULT_DATA,
) -> None:
    """Upload files, or all that are in a folder, and print their verdicts. Run it again to resume one.

    Exits with 0 if all are approved; otherwise 1 (failed), 3 (rejected), 4 (in review) or 5 (no verdict yet).
    """
    from airlock_cli.verdicts import exit_code

    sharing: UploadOptions = {"keep_metadata": True} if keep_metadata else {}
    if space:
        sharing["space"] = space
    if visibility:
        sharing["visibility"] = visibility.value
    with open_client(url, token, data, spaces=[space] if space else ()) as client:
        try:
            statuses = upload_files(client, files, sharing, wait, parallel, as_json=as_json)
        except KeyboardInterrupt:
            print("Interrupted. Run the same command to resume.", file=sys.stderr)
            raise
    raise typer.Exit(exit_code(statuses))


def upload_files(
    client: "Client",
    paths: Sequence[Path],
    sharing: "UploadOptions",
    wait_seconds: int,
    parallel: int = 4,
    *,
    as_json: bool = False,
) -> list[str]:
    """Print each file's verdict and return its status. One file's trouble does not stop the others."""
    from airlock_cli.verdicts import print_verdict
    from airlock_client import AirlockError

    statuses: list[str] = []

    def fail(path: Path, cause: object, code: str = "unreadable") -> None:
        statuses.append("failed")
        print(printable(f"airlock: {path}: {cause}"), file=sys.stderr)
        if as_json:
            error = {"code": code, "message": str(cause)}
            print(json.dumps({"path": str(path), "status": "failed", "error": error}), flush=True)

    for given in paths:
        count_before = len(statuses)
        for path in files_in(given, fail) if given.is_dir() else [given]:
            try:
                result = _upload_file(client, path, sharing, wait_seconds, parallel)
            except AirlockError as error:
                fail(path, error, error.code)
            except (CommandError, OSError) as error:
                fail(path, error.strerror if isinstance(error, OSError) else error)
            else:
                statuses.append(result["status"])
                if as_json:
                    print(json.dumps({"path": str(path), **result}), flush=True)
                else:
                    print_verdict(result, None if path is given else str(path))
        if len(statuses) == count_before:
            fail(given, "This folder has no files.")
    return statuses


def _upload_file(
    client: "Client", path: Path, sharing: "UploadOptions", wait: int, parallel: int
) -> "Upload":
    from rich import progress as bars
    from rich.console import Console

    from airlock_cli.resumption import ResumableFile
    from airlock_cli.verdicts import complete
    from airlock_client import OUTCOMES

    if path.exists() and not path.is_file():
        raise CommandError("This is not a regular file.")
    console, name = Console(stderr=True, markup=False, highlight=False, emoji=False), printable(path.name)
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.DownloadColumn(binary_units=True),
        bars.TransferSpeedColumn(),
        bars.TimeRemainingColumn(),
    )
    with bars.Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as progress:
        bar = progress.add_task(f"Reading {name}", total=None)
        file = ResumableFile(client, path, sharing)
        begun = file.begin()
        if stored := begun["progress"]["bytes"]:
            console.print(f"Resuming {name}: {begun['progress']['percent']}% is already there.")
        progress.reset(bar, description=f"Sending {name}", total=begun["size"], completed=stored)
        client.send_parts(
            begun, path, parallel=parallel, on_progress=lambda sent, _: progress.update(bar, completed=sent)
        )
        progress.update(bar, description=f"Checking {name}")
        result = complete(client, begun, wait)
    # Until there is a verdict, another run should ask for it, and not send the file again.
    if result["status"] in OUTCOMES:
        file.forget()
    return result
