"""`airlock backup`, `airlock removals` and `airlock restore`, which work directly on storage."""

import logging
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from airlock_cli.commands.options import DEFAULT_DATA, Data
from devkit.errors import CommandError
from devkit.terminal import counted

if TYPE_CHECKING:
    from airlock_cli.backup.account import Account
    from airlock_cli.backup.folder import Folder
    from shared.gateways.blobs import BlobPath

BackupFolder = Annotated[Path, typer.Argument(metavar="DIR", help="The backup's folder.", show_default=False)]
AccountOption = Annotated[
    str | None,
    typer.Option(
        "--account",
        envvar="AIRLOCK_STORAGE_ACCOUNT",
        metavar="NAME",
        help="A storage account that `az login` gives you, or a connection string.",
        show_default="the local stack",
    ),
]
AllowLoss = Annotated[
    bool, typer.Option("--allow-loss", help="Go on even if most of the last backup is gone from the account.")
]

AMENDMENTS = {
    "left out": "Uploads, documents and spaces' records left out",
    "preserved": "Removed uploads that a legal hold keeps, hidden",
    "narrowed": "Files shared less widely than in the backup",
    "held": "Files held for a moderator again",
    "block": "Entries carried over to the block list",
    "suspension": "Suspensions placed again",
    "hold": "Legal holds placed again",
}


def backup(
    directory: BackupFolder,
    allow_loss: AllowLoss = False,
    account: AccountOption = None,
    data: Data = DEFAULT_DATA,
) -> None:
    """Copy the tables and blobs to a folder, or bring an earlier copy up to date. The app may be running."""
    from airlock_cli.backup.backing_up import back_up

    with _opened(directory, account, data) as (storage, folder):
        summary = back_up(storage, folder, allow_loss=allow_loss)
    held = " and ".join(counted(number, kind) for kind, number in reversed(summary.records.items()))
    copied = f"{counted(summary.blobs_copied, 'blob')} ({summary.bytes_copied / 1e6:,.1f} MB)"
    typer.echo(f"{directory} holds {held}. This run copied {copied}.")
    _fail_for(summary.missing, "The backup is finished, but neither it nor the account has")


def removals(
    directory: BackupFolder,
    allow_loss: AllowLoss = False,
    account: AccountOption = None,
    data: Data = DEFAULT_DATA,
) -> None:
    """List what the account has removed or restricted since a backup, for `restore --without`."""
    from airlock_cli.backup.removals import removed_since

    with _opened(directory, account, data) as (storage, folder), folder.read() as catalog:
        listed = removed_since(catalog, storage, allow_loss=allow_loss)
    typer.echo("".join(f"{each}\n" for each in listed.lines()), nl=False)


def restore(
    directory: BackupFolder,
    without: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="What has been removed or restricted since."),
    ] = None,
    everything: Annotated[
        bool, typer.Option("--everything", help="Bring back even what has been removed since.")
    ] = False,
    account: AccountOption = None,
    data: Data = DEFAULT_DATA,
) -> None:
    """Write a backup into an empty account. If that is interrupted, run the same command again."""
    from airlock_cli.backup import restoring
    from airlock_cli.backup.removal_list import RemovalList

    with _opened(directory, account, data) as (storage, folder), folder.read() as catalog:
        began = f"{catalog.began_at:%Y-%m-%dT%H:%M:%SZ}"
        if everything == (without is not None):
            raise CommandError(
                f"This backup began at {began}, and would bring back whatever was removed or made private "
                "after that. Pass either --without FILE, with a list of those, or --everything. "
                "docs/run/backup.md says how to get the list."
            )
        listed = RemovalList.read(without) if without else RemovalList()
        summary = restoring.restore(storage, folder, catalog, listed)
    typer.echo(f"Restored the backup of {began}, with {counted(summary.woken, 'file')} still to be judged.")
    if without:
        for kind, label in AMENDMENTS.items():
            typer.echo(f"{summary.amendments[kind]:>9,}  {label}")
        typer.echo("Later words, policies, reports and approvals are undone. Repeat any later erasure.")
    else:
        typer.echo(
            "Whatever was taken down, deleted or erased after that time is back, and shared as it was."
        )
        typer.echo("Later blocks, suspensions and legal holds are undone. Repeat any later erasure.")
    _fail_for(summary.damaged, "All else is restored, but the backup has a missing or damaged file for")


@contextmanager
def _opened(directory: Path, account: str | None, data: Path) -> Iterator[tuple["Account", "Folder"]]:
    from airlock_cli.backup.account import Account
    from airlock_cli.backup.folder import Folder
    from devkit.stack.state import StackInfo
    from shared.errors import Unavailable

    # The SDKs would repeat, at length, what the error's one line says.
    logging.getLogger("azure").addHandler(logging.NullHandler())
    try:
        yield Account.open(account or StackInfo.read(data).settings["AzureWebJobsStorage"]), Folder(directory)
    except Unavailable as error:
        raise CommandError(f"{error}. Run the same command again, and it goes on from here.") from None
    except OSError as error:
        raise CommandError(f"{error.filename or directory}: {error.strerror}.") from None
    except sqlite3.DatabaseError as error:
        raise CommandError(f"The catalog in {directory} cannot be used: {error}.") from None


def _fail_for(blobs: Sequence["BlobPath"], problem: str) -> None:
    if blobs:
        names = "".join(sorted(f"\n  {path.container}/{path.name}" for path in blobs))
        raise CommandError(f"{problem} {counted(len(blobs), 'blob')}:{names}")
