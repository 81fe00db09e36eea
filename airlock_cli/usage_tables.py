"""Lays out the usage: in full for a spreadsheet, and in short for a terminal."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import get_args

from rich.console import Console
from rich.filesize import decimal as file_size
from rich.table import Column, Table
from rich.text import Text

from airlock_cli.spreadsheets import Cell
from airlock_client.models import StorageUse, UsageDay
from devkit.terminal import printable
from shared.uploads.rulings import Reason

# So that nothing is cut or wrapped to fit a terminal.
_WIDTH = 1000


def days_in_full(days: Sequence[UsageDay]) -> list[list[Cell]]:
    """Return a header and a row for each day. A moderator's reasons always have their columns."""
    reasons = sorted({*get_args(Reason), *_rejections(days)})
    rows: list[dict[str, Cell]] = [
        {
            "date": date.fromisoformat(day["date"]),
            "uploads": day["uploads"],
            "bytes": day["bytes"],
            "approved": day["approved"],
            "held": day["held"],
            "rejected": sum(day["rejected"].values()),
            **{f"rejected_{reason}": day["rejected"].get(reason, 0) for reason in reasons},
            "decided_by_people": day["decided_by_people"],
            "reports": day["reports"],
            "appeals": day["appeals"],
            "appeals_upheld": day["appeals_upheld"],
            "image_calls": day["calls"]["image"],
            "text_calls": day["calls"]["text"],
            "speech_seconds": day["calls"]["speech_seconds"],
            "cost_usd": Decimal(f"{day['cost']:.6f}"),
        }
        for day in days
    ]
    return [[*rows[0]], *([*row.values()] for row in rows)]


def holders_in_full(by: str, items: Sequence[StorageUse]) -> list[list[Cell]]:
    rows: list[list[Cell]] = [[each["id"], each["bytes"], each["files"]] for each in items]
    return [[by, "bytes", "files"], *rows]


def print_days(days: Sequence[UsageDay]) -> None:
    rows = [[day["date"], *_in_short([day])] for day in days]
    headings = ["UTC day", "Uploads", "Size", "Approved", "Held", "Rejected", "Reports", "Cost"]
    _print(headings, [*rows, ["Total", *_in_short(days)]])
    if rejections := _rejections(days).most_common():
        print()
        _print(["Rejected for", "Files"], [[reason, f"{count:,}"] for reason, count in rejections])


def print_holders(by: str, items: Sequence[StorageUse]) -> None:
    rows = [[each["id"], file_size(each["bytes"]), f"{each['files']:,}"] for each in items]
    _print([by.capitalize(), "Size", "Files"], rows)


def _rejections(days: Sequence[UsageDay]) -> Counter[str]:
    return sum((Counter(day["rejected"]) for day in days), Counter[str]())


def _in_short(days: Sequence[UsageDay]) -> list[str]:
    return [
        f"{sum(day['uploads'] for day in days):,}",
        file_size(sum(day["bytes"] for day in days)),
        f"{sum(day['approved'] for day in days):,}",
        f"{sum(day['held'] for day in days):,}",
        f"{_rejections(days).total():,}",
        f"{sum(day['reports'] for day in days):,}",
        f"${sum(day['cost'] for day in days):,.4f}",
    ]


def _print(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    numbers = (Column(each, justify="right") for each in headings[1:])
    table = Table(headings[0], *numbers, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(printable(cell).replace("\n", " ")) for cell in row))
    Console(width=_WIDTH).print(table)
