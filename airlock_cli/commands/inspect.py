"""`airlock inspect`: prints what Airlock makes of a file."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from devkit.errors import CommandError
from devkit.terminal import printable

HEADING_WIDTH = 11


def inspect(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, readable=True, metavar="FILE")],
    keep_metadata: Annotated[
        bool, typer.Option("--keep-metadata", help="As if its sender asked for that.")
    ] = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the lines under each heading as JSON.")
    ] = False,
) -> None:
    """Print a file's format, members, views and coverage, what would be removed, and what it would cost.

    This needs no running app, and makes no paid call. It takes the limits from the environment.
    """
    from airlock_cli.inspection.report import OfflineSettings, report_on
    from shared.pipeline.extract import limits_of
    from shared.settings import SettingsError, load_settings

    try:
        settings = load_settings(OfflineSettings)
    except SettingsError as error:
        raise CommandError(str(error)) from None
    if not file.stat().st_size:
        raise CommandError(f"{file} is empty.")
    report = report_on(
        file, settings, replace(limits_of(settings, wants_sound=True), keeps_metadata=keep_metadata)
    )
    if as_json:
        typer.echo(json.dumps({heading.lower(): lines for heading, lines in report.items()}, indent=2))
        return
    for heading, lines in report.items():
        for number, line in enumerate(lines):
            typer.echo(
                typer.style(("" if number else heading).ljust(HEADING_WIDTH), bold=True) + printable(line)
            )
