"""`airlock retry`: start a failed upload's processing again."""

from typing import Annotated

import typer

from airlock_cli.commands.options import DEFAULT_DATA, Data, Token, Url, Wait, open_client


def retry(
    upload_id: Annotated[str, typer.Argument(metavar="ID", show_default=False)],
    wait: Wait = 120,
    url: Url = None,
    token: Token = None,
    data: Data = DEFAULT_DATA,
) -> None:
    """Restart an upload that ended in processing_failed, and print its verdict. Needs the admin role.

    Exits as `upload` does.
    """
    from airlock_cli.verdicts import exit_code, print_verdict

    with open_client(url, token, data, roles=["admin"]) as client:
        restarted = client.retry_upload(upload_id.strip())
        result = client.wait_for_outcome(restarted, wait)
    print_verdict(result)
    raise typer.Exit(exit_code([result["status"]]))
