"""The `airlock` command."""

import io
import sys

import typer

from airlock_cli.commands import (
    backup,
    blocklist,
    dev,
    doctor,
    export,
    host,
    import_documents,
    inspect,
    migrate,
    models,
    retry,
    stats,
    token,
    upload,
    usage,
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
app.command()(inspect.inspect)
app.command("import")(import_documents.import_documents)
app.command()(migrate.migrate)
app.command()(export.export)
app.command()(retry.retry)
app.command()(stats.stats)
app.command()(usage.usage)
app.command()(doctor.doctor)
app.command()(backup.backup)
app.command()(backup.removals)
app.command()(backup.restore)
app.command()(models.models)
app.add_typer(blocklist.app, name="blocklist")


def main() -> None:
    # A file's name must not stop a command in a locale that cannot show it.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="airlock")
    except Exception as error:
        # Only now, since loading the client would slow down the commands that do not use it.
        from airlock_client import AirlockError

        if not isinstance(error, CommandError | AirlockError):
            raise
        sys.exit(f"airlock: {printable(redacted(str(error)))}")
