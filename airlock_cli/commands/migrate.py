"""`airlock migrate`: move a site's old files in, with their owners and dates."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from airlock_cli.commands.options import DEFAULT_DATA, Data, Token, Url, check_encoding, open_client
from airlock_cli.commands.upload import Visibility
from devkit.errors import CommandError
from devkit.terminal import printable, redacted

if TYPE_CHECKING:
    from airlock_cli.bulk_upload.estimate import Estimate
    from airlock_cli.bulk_upload.rows import BadRow, Row


def migrate(
    source: Annotated[Path, typer.Argument(metavar="FOLDER_OR_MANIFEST", exists=True, show_default=False)],
    owner: Annotated[str | None, typer.Option(help="For files that name no owner.")] = None,
    space: Annotated[str | None, typer.Option(help="For files that name no space.")] = None,
    visibility: Annotated[
        Visibility | None, typer.Option(help="For files that name none.", show_default="private, or space")
    ] = None,
    trusted: Annotated[
        bool, typer.Option("--trusted", help="Skip the paid checks and the review list.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only check and list the rows, and estimate the cost.")
    ] = False,
    map_path: Annotated[
        Path | None,
        typer.Option(
            "--map", dir_okay=False, help="Where to write the new links.", show_default="NAME.map.jsonl"
        ),
    ] = None,
    root: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            exists=True,
            file_okay=False,
            help="Where relative paths start.",
            show_default="the manifest's folder",
        ),
    ] = None,
    timezone: Annotated[str, typer.Option(help="Of dates that name none, such as Europe/Paris.")] = "UTC",
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read 01/02/2019.")
    ] = None,
    encoding: Annotated[str, typer.Option(help="Of a manifest that has no byte order mark.")] = "utf-8",
    parallel: Annotated[int, typer.Option(min=1, max=32, help="How many files to send at once.")] = 4,
    wait: Annotated[
        int, typer.Option(min=0, metavar="SECONDS", help="How long to wait when no verdict comes.")
    ] = 600,
    url: Url = None,
    token: Token = None,
    data: Data = DEFAULT_DATA,
) -> None:
    """Upload a folder, or the files of a CSV or JSONL manifest, in their owners' names. Needs the admin role.

    Run it again to resume, or to retry the bad rows.
    Exits with 1 if a row is bad or an upload failed, and with 5 if a verdict or the budget is lacking.
    """
    from dateutil import tz

    from airlock_cli.bulk_upload import report
    from airlock_cli.bulk_upload.dates import DateReader
    from airlock_cli.bulk_upload.manifest import read_manifest
    from airlock_cli.bulk_upload.rows import RowReader

    check_encoding(encoding)
    if not (zone := tz.gettz(timezone)):
        raise typer.BadParameter("Use a name such as Europe/Paris.", param_hint="--timezone")
    map_path = map_path or Path(f"{source.resolve().stem}.map.jsonl")
    _check_source(source, map_path, owner, root)
    if source.is_dir() and visibility is Visibility.SPACE and not space:
        raise typer.BadParameter("This needs --space too.", param_hint="--visibility")
    given = {"owner": owner, "space": space, "visibility": visibility}
    reader = RowReader(
        source if source.is_dir() else root or source.parent,
        {name: str(value) for name, value in given.items() if value},
        DateReader(zone, day_first),
    )

    def rows() -> Iterator["Row | BadRow"]:
        return reader.from_folder() if source.is_dir() else read_manifest(source, encoding, reader)

    try:
        # Counting also finds any trouble with the whole manifest before a file is sent.
        if not (total := sum(1 for _ in rows())):
            raise CommandError(f"{source} has no files.")
        if dry_run:
            raise typer.Exit(report.dry_run(rows(), None if trusted else _estimate(url, token, data)))
        with open_client(url, token, data, roles=["admin"]) as client:
            code = report.migrate(
                client, rows(), total, map_path, trusted=trusted, parallel=parallel, wait=wait
            )
    except KeyboardInterrupt:
        print("Interrupted. Run the same command to resume.", file=sys.stderr)
        raise
    except OSError as error:
        raise CommandError(f"{error.filename or source}: {error.strerror}.") from None
    raise typer.Exit(code)


def _estimate(url: str | None, token: str | None, data: Path) -> "Estimate":
    """Ask the app for its prices and its budget. The rows can be checked without an app, too."""
    from airlock_cli.bulk_upload.estimate import Estimate
    from airlock_client import AirlockError

    try:
        with open_client(url, token, data, roles=["admin"]) as client:
            return Estimate.by_stats(client.stats())
    except (AirlockError, CommandError) as error:
        print(printable(redacted(f"The estimate uses the default PRICES and DAILY_BUDGET. {error}")))
        return Estimate.by_default()


def _check_source(source: Path, map_path: Path, owner: str | None, root: Path | None) -> None:
    if map_path.resolve().is_relative_to(source.resolve()):
        cause = "be moved in with the folder" if source.is_dir() else "overwrite the manifest"
        raise typer.BadParameter(f"{map_path} would {cause}. Choose another place.", param_hint="--map")
    if not source.is_dir() and not source.is_file():
        raise CommandError("A manifest is read twice, so it must be a file and not a pipe.")
    if source.is_dir() and not owner:
        raise typer.BadParameter("A folder's files need one.", param_hint="--owner")
    if source.is_dir() and root:
        raise typer.BadParameter("It has a meaning only with a manifest.", param_hint="--root")
