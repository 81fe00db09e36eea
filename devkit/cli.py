"""The `airlock` command."""

import sys

import typer

from devkit.commands import (
    backup,
    blocklist,
    dev,
    doctor,
    host,
    import_documents,
    models,
    retry,
    stats,
    token,
    upload,
)
from devkit.errors import CommandError
from devkit.terminal import printable, redacted

app = typer.Typer(
    help="Run Airlock on this machine, or talk to one that is running.",
    no_args_is_help=True,
    add_completion=False,
    # A decorated traceback shows local variables, and with them tokens.
    pretty_exceptions_enable=False,
)
app.command()(dev.dev)
app.command()(host.host)
app.command()(token.token)
app.command()(upload.upload)
app.command("import")(import_documents.import_documents)
app.command()(retry.retry)
app.command()(stats.stats)
app.command()(doctor.doctor)
app.command()(backup.backup)
app.command()(backup.removals)
app.command()(backup.restore)
app.command()(models.models)
app.add_typer(blocklist.app, name="blocklist")


def main() -> None:
    try:
        app(prog_name="airlock")
    except CommandError as error:
        sys.exit(f"airlock: {printable(redacted(str(error)))}")
