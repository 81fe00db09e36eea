"""`airlock doctor`: finds out which part of a running Airlock does not work."""

from collections import Counter
from typing import Annotated

import typer

from airlock_cli.commands.options import DEFAULT_DATA, Data, Token, Url, open_client
from airlock_cli.doctor.findings import Finding, Result
from devkit.errors import CommandError
from devkit.terminal import printable, redacted

COLOURS = {Result.OK: "green", Result.FAILED: "red", Result.NOT_CHECKED: "yellow"}
RESULT_WIDTH, CHECK_WIDTH = 13, 14


def doctor(
    url: Url = None,
    token: Token = None,
    origin: Annotated[
        str | None,
        typer.Option(
            metavar="URL", help="Your front end, for the CORS checks.", show_default="the local web app"
        ),
    ] = None,
    wait: Annotated[
        int,
        typer.Option(
            min=1, metavar="SECONDS", help="How long each verdict may take. The Blob trigger gets 55 at most."
        ),
    ] = 180,
    data: Data = DEFAULT_DATA,
) -> None:
    """Send a small file of each family through a running app, and name the likely cause of whatever fails."""
    from airlock_cli.doctor.examination import Examination
    from devkit.stack.state import StackInfo

    results: Counter[Result] = Counter()

    def report(finding: Finding) -> None:
        results[finding.result] += 1
        _show(finding)

    page = origin or (None if url else StackInfo.read(data).web_url)
    with open_client(url, token, data, roles=["admin"], waits_out_limits=False) as client:
        Examination(client, _origin_of(page) if page else None, wait).run(report)
    typer.echo("\n" + ", ".join(f"{results[result]} {result.lower()}" for result in Result) + ".")
    if results[Result.FAILED]:
        raise typer.Exit(1)


def _origin_of(page: str) -> str:
    """The Origin header that a browser sends from this page."""
    import httpx

    try:
        address = httpx.URL(page.strip())
        if address.scheme in ("http", "https") and address.host:
            return f"{address.scheme}://{address.netloc.decode()}"
    except httpx.InvalidURL:
        pass
    raise CommandError(f"--origin must be an address such as https://forum.example.com, not {page}")


def _show(finding: Finding) -> None:
    result = typer.style(finding.result.ljust(RESULT_WIDTH), fg=COLOURS[finding.result])
    typer.echo(f"{result}{finding.check.ljust(CHECK_WIDTH)}{printable(redacted(finding.seen))}")
    if finding.likely_cause:
        typer.echo(f"{' ' * (RESULT_WIDTH + CHECK_WIDTH)}Likely cause: {finding.likely_cause}")
