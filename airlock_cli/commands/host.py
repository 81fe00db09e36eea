"""`airlock host`: one more instance of the app."""

from typing import Annotated

import typer

from airlock_cli.commands.options import DEFAULT_DATA, Data


def host(
    data: Data = DEFAULT_DATA,
    port: Annotated[int, typer.Option(min=0, max=65535, help="Its port; 0 picks any.")] = 0,
) -> None:
    """Run one more host on a running stack, as Azure does when it scales out."""
    from devkit.host.__main__ import serve
    from devkit.stack.environment import adopt
    from devkit.stack.state import StackInfo

    stack = StackInfo.read(data)
    adopt(stack.settings)
    serve(port, stack.cors_origins, announce=True)
