"""`airlock blocklist`: exchange hashes with other sites and with hash-sharing programmes."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from devkit.commands.options import DEFAULT_DATA, Data, Token, Url, connect
from devkit.hash_lists import HashList, Kind

if TYPE_CHECKING:
    from devkit.client import Client, Json

# The API's limit.
HASHES_IN_A_REQUEST = 3200
REQUESTS_AT_ONCE = 8

KindOption = Annotated[Kind, typer.Option(case_sensitive=False, help="Which hashes. The two look alike.")]

app = typer.Typer(help="Import and export lists of hashes. Needs the moderator role.", no_args_is_help=True)


@app.command("import")
def import_list(
    file: Annotated[Path, typer.Argument(help="One hash on each line.", show_default=False)],
    kind: KindOption,
    note: Annotated[str | None, typer.Option(help="For moderators.", show_default="the file's name")] = None,
    url: Url = None,
    token: Token = None,
    data: Data = DEFAULT_DATA,
) -> None:
    """Add a list as one entry. A new upload is rejected for a SHA-256 in it, and held for a PDQ hash."""
    listed = HashList.read(file, kind)
    fields = {"kind": kind, "note": note or typer.format_filename(file.name)}
    with connect(url, token, data, roles=["moderator"]) as client:
        for start in range(0, len(listed.hashes), HASHES_IN_A_REQUEST):
            hashes = listed.hashes[start : start + HASHES_IN_A_REQUEST]
            client.post(f"/blocklist/{listed.id}/hashes", fields | {"hashes": hashes})
    count = len(listed.hashes)
    typer.echo(f"Entry {listed.id} has {count:,} {kind} {'hash' if count == 1 else 'hashes'}.")
    if listed.apparent_kind is not kind:
        typer.echo(
            f"They look like {listed.apparent_kind} hashes. If they are, they will match nothing: "
            f"remove the entry, and import them with --kind {listed.apparent_kind}.",
            err=True,
        )


@app.command("export")
def export_list(
    kind: KindOption,
    own: Annotated[bool, typer.Option("--own", help="Leave out the lists that were imported.")] = False,
    url: Url = None,
    token: Token = None,
    data: Data = DEFAULT_DATA,
) -> None:
    """Print the hashes of everything that is blocked, one on each line."""
    with (
        connect(url, token, data, roles=["moderator"]) as client,
        ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool,
    ):
        paths = [
            f"/blocklist/{each['id']}/hashes" for each in _entries(client) if not (own and each["is_list"])
        ]
        answers = pool.map(lambda path: client.get(path, kind=kind.value), paths)
        hashes = {each for answer in answers for each in answer["hashes"]}
    typer.echo("".join(f"{each}\n" for each in sorted(hashes)), nl=False)


def _entries(client: "Client") -> Iterator["Json"]:
    page = client.get("/blocklist")
    yield from page["items"]
    while page["next_cursor"]:
        page = client.get("/blocklist", cursor=page["next_cursor"])
        yield from page["items"]
