"""The options that commands share, and the client that they describe."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from devkit.errors import CommandError
from devkit.terminal import printable

if TYPE_CHECKING:
    from airlock_client import ApiError, Client

DEFAULT_DATA = Path(".airlock")
DEFAULT_USER = "sample-user"
# A token for the local stack must outlast the longest upload.
LOCAL_TOKEN_SECONDS = 24 * 3600
# How often a request is sent through passing trouble.
ATTEMPTS = 6

Url = Annotated[
    str | None,
    typer.Option("--url", envvar="AIRLOCK_URL", help="The app's address.", show_default="the local stack"),
]
Token = Annotated[
    str | None,
    typer.Option("--token", envvar="AIRLOCK_TOKEN", help="Your JWT.", show_default="one for the local stack"),
]
Data = Annotated[Path, typer.Option("--data", metavar="DIR", help="The local stack's data folder.")]
Wait = Annotated[
    int, typer.Option("--wait", min=0, metavar="SECONDS", help="How long to wait for a verdict.")
]


def api_url(url: str) -> str:
    """Return the API's address, given the app's with or without `/api`."""
    from airlock_client import connection

    try:
        return connection.api_url(url)
    except ValueError:
        raise CommandError(
            f"--url must be an address such as https://NAME.azurewebsites.net, not {url.strip()}"
        ) from None


def open_client(
    url: str | None,
    token: str | None,
    data: Path,
    *,
    spaces: Iterable[str] = (),
    roles: Iterable[str] = (),
    waits_out_limits: bool = True,
) -> "Client":
    """Return a client for the app at `url`, or for the local stack, whose token gets `spaces` and `roles`."""
    from airlock_client import Client

    address, token = _address_and_token(url, token, data, spaces, roles)
    return Client(address, token, attempts=ATTEMPTS, on_rate_limit=_say_waiting if waits_out_limits else None)


def _address_and_token(
    url: str | None, token: str | None, data: Path, spaces: Iterable[str], roles: Iterable[str]
) -> tuple[str, str]:
    from devkit.stack.state import STACK_FILE, StackInfo

    address = api_url(url) if url else StackInfo.read(data).api_url
    if not token:
        # A back end's terminal has the stack's own address in AIRLOCK_URL. No other address gets its token.
        if not ((data / STACK_FILE).exists() and StackInfo.read(data).api_url == address):
            raise CommandError("--url needs a token too: pass --token, or set AIRLOCK_TOKEN.")
        return address, StackInfo.read(data).token(DEFAULT_USER, spaces, roles, LOCAL_TOKEN_SECONDS)
    token = token.strip().removeprefix("Bearer ")
    if not (token.isascii() and token.isprintable() and token):
        raise CommandError("--token must be a JWT, on one line.")
    return address, token


def check_encoding(name: str) -> None:
    import webencodings

    if not webencodings.lookup(name):
        raise typer.BadParameter("Use a name such as cp1252 or gb18030.", param_hint="--encoding")


def _say_waiting(refusal: "ApiError") -> None:
    print(f"{printable(refusal.detail)} Waiting.", file=sys.stderr)
