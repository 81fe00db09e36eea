"""`airlock token`: a JWT for trying the API by hand."""

import os
from enum import StrEnum
from typing import Annotated

import typer

from airlock_cli.commands.options import DEFAULT_DATA, DEFAULT_USER, Data
from devkit.errors import CommandError


class Role(StrEnum):
    IMPORTER = "importer"
    MODERATOR = "moderator"
    ADMIN = "admin"
    SERVICE = "service"


def token(
    sub: Annotated[str, typer.Option(help="The user's id.")] = DEFAULT_USER,
    space: Annotated[list[str] | None, typer.Option(help="A space that the user is in. Repeatable.")] = None,
    role: Annotated[list[Role] | None, typer.Option(help="A role that the user has. Repeatable.")] = None,
    seconds: Annotated[int, typer.Option(min=1, help="How long the token lasts.")] = 3600,
    moderates: Annotated[
        list[str] | None, typer.Option(help="A space that the user moderates. Repeatable.")
    ] = None,
    quota_bytes: Annotated[int | None, typer.Option(min=0, help="In place of QUOTA_BYTES.")] = None,
    data: Data = DEFAULT_DATA,
) -> None:
    """Print a token for the local stack or, if AUTH_JWT_SECRET is set, for the app that has that secret."""
    from devkit.stack.state import StackInfo
    from devkit.tokens import mint_token
    from shared.settings import SHORTEST_SECRET_BYTES

    settings = os.environ if os.environ.get("AUTH_JWT_SECRET") else StackInfo.read(data).settings
    if len(settings["AUTH_JWT_SECRET"].encode()) < SHORTEST_SECRET_BYTES:
        raise CommandError(f"AUTH_JWT_SECRET must be {SHORTEST_SECRET_BYTES} bytes or more.")
    print(mint_token(settings, sub, space or (), role or (), seconds, moderates or (), quota_bytes))
