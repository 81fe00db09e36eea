"""`airlock stats`: is anything stuck?"""

import json
from datetime import timedelta
from typing import Annotated

import typer

from airlock_cli.commands.options import DEFAULT_DATA, Data, Token, Url, open_client
from devkit.terminal import printable

# Where the API stops counting.
MOST_UNDELIVERED_COUNTED = 1000


def stats(
    as_json: Annotated[bool, typer.Option("--json", help="Print the API's answer as it is.")] = False,
    url: Url = None,
    token: Token = None,
    data: Data = DEFAULT_DATA,
) -> None:
    """Show the backlog, waits, budget, undelivered events and uploads to retry. Needs the admin role."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    with open_client(url, token, data, roles=["admin"]) as client:
        answer = client.stats()
    if as_json:
        print(json.dumps(answer, indent=2))
        return
    backlog, poison = answer["backlog"], answer["poison"]
    table = Table(
        "Queue",
        Column("Backlog", justify="right"),
        Column("Poison", justify="right"),
        box=None,
        pad_edge=False,
    )
    for queue in backlog | poison:
        table.add_row(Text(queue), str(backlog.get(queue, "-")), str(poison.get(queue, "-")))
    Console().print(table)
    print(f"\nLongest wait for a verdict:   {_duration(answer['oldest_waiting_seconds'])}")
    print(f"Longest wait for a moderator: {_duration(answer['oldest_review_seconds'])}")
    if (waiting := answer.get("waiting_for_review")) is not None:
        print(f"Waiting for a moderator:      {waiting}")
    if budget := answer.get("budget"):
        warning = ". Four fifths or more are used" if budget["is_nearly_used"] else ""
        print(f"Today's budget:               ${budget['used']:.2f} of ${budget['limit']:.2f}{warning}")
    if over_limit := answer.get("waiting_for_budget"):
        print(f"Waiting for a limit:          {over_limit}")
    if undelivered := answer.get("undelivered"):
        webhooks = _undelivered(undelivered["webhooks"], undelivered["oldest_webhook_seconds"])
        print(f"Undelivered webhooks:         {webhooks}")
        pushes = _undelivered(undelivered["pushes"], undelivered["oldest_push_seconds"])
        print(f"Undelivered pushes:           {pushes}")
    if retryable := answer["retryable"]:
        print("\nFailed, and waiting for `airlock retry ID`:", *map(printable, retryable), sep="\n  ")


def _undelivered(count: int, oldest_seconds: int | None) -> str:
    more = " or more" if count >= MOST_UNDELIVERED_COUNTED else ""
    return f"{count:,}{more}, the oldest for {_duration(oldest_seconds)}" if count else "none"


def _duration(seconds: float | None) -> str:
    return "none" if seconds is None else str(timedelta(seconds=round(seconds)))
