"""`airlock export`: give a user their files, or hand over their originals."""

import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from airlock_cli.commands.options import DEFAULT_DATA, Data, Token, Url, open_client
from devkit.errors import CommandError
from devkit.terminal import printable


def export(
    owner: Annotated[str, typer.Option(help="The user's id.", show_default=False)],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", dir_okay=False, help="The ZIP to write.", show_default="OWNER.zip"),
    ] = None,
    originals: Annotated[
        bool,
        typer.Option(
            "--originals", help="Write every original that is kept, with its history. Needs the admin role."
        ),
    ] = False,
    url: Url = None,
    token: Token = None,
    data: Data = DEFAULT_DATA,
) -> None:
    """Write a ZIP of a user's approved files, with an index of every upload, held and rejected ones included.

    Needs the service, moderator or admin role, or that user's own token.
    """
    from rich.console import Console

    from airlock_cli.exporter import export_owner
    from airlock_client import AirlockError

    target = out or Path(re.sub(r"[^\w@-]+", "_", owner)[:60] + ".zip")
    done = missing = 0

    def note(upload_id: str, failure: AirlockError | None) -> None:
        nonlocal done, missing
        done += 1
        spinner.update(f"Uploads exported: {done:,}")
        if failure:
            missing += 1
            print(
                printable(f"airlock: The file of upload {upload_id} is left out: {failure}"),
                file=sys.stderr,
            )

    with (
        open_client(url, token, data, roles=["admin" if originals else "service"]) as client,
        Console(stderr=True).status("Exporting") as spinner,
    ):
        try:
            statuses = export_owner(client, owner, target, note, originals=originals)
        except OSError as error:
            raise CommandError(f"Cannot write {target}: {error.strerror}.") from None
    if not statuses:
        raise CommandError(f"{owner} has no uploads, so nothing was written.")
    print(
        printable(f"Wrote {target}: " + ", ".join(f"{n:,} {status}" for status, n in statuses.items()) + ".")
    )
    raise typer.Exit(1 if missing else 0)
