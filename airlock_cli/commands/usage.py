"""`airlock usage`: what the site has used, removed and paid."""

import sys
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from airlock_cli.commands.options import DEFAULT_DATA, Data, Token, Url, open_client
from devkit.errors import CommandError

DAY = ["%Y-%m-%d"]


class Holder(StrEnum):
    OWNER = "owner"
    SPACE = "space"


def usage(
    first: Annotated[
        datetime | None,
        typer.Option(
            "--from", formats=DAY, metavar="YYYY-MM-DD", help="The first UTC day.", show_default="30 days"
        ),
    ] = None,
    last: Annotated[
        datetime | None,
        typer.Option("--to", formats=DAY, metavar="YYYY-MM-DD", help="The last day.", show_default="today"),
    ] = None,
    top: Annotated[
        Holder | None, typer.Option(help="List those that store the most now, in place of the days.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, max=100, help="How many --top lists.")] = 20,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV, with every count.")] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write the CSV to a file.")
    ] = None,
    url: Url = None,
    token: Token = None,
    data: Data = DEFAULT_DATA,
) -> None:
    """Show each day's uploads, verdicts and cost, or who stores the most. Needs the admin role."""
    from airlock_cli import usage_tables
    from airlock_cli.spreadsheets import as_spreadsheet

    if top and (first or last):
        raise typer.BadParameter("It tells what is stored now, so it takes no days.", param_hint="--top")
    with open_client(url, token, data, roles=["admin"]) as client:
        if top:
            items = client.top_storage(top.value, limit=limit)["items"]
            rows = usage_tables.holders_in_full(top, items)
        else:
            days = client.usage(first.date() if first else None, last.date() if last else None)["days"]
            rows = usage_tables.days_in_full(days)
    if out:
        try:
            out.write_bytes(as_spreadsheet(rows))
        except OSError as error:
            raise CommandError(f"{out}: {error.strerror}.") from None
    elif as_csv:
        # As bytes, since the locale's encoding and line ends must not apply.
        sys.stdout.buffer.write(as_spreadsheet(rows))
    elif top:
        usage_tables.print_holders(top, items)
    else:
        usage_tables.print_days(days)
