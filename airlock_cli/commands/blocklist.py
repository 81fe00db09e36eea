"""`airlock blocklist`: exchange hashes with other sites and with hash-sharing programmes."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated

import typer

from airlock_cli.commands.options import DEFAULT_DATA, Data, Token, Url, open_client
from airlock_cli.hash_lists import HashList, Kind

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
    with open_client(url, token, data, roles=["moderator"]) as client:
        client.add_hashes(listed.id, kind.value, listed.hashes, note=note or typer.format_filename(file.name))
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
        open_client(url, token, data, roles=["moderator"]) as client,
        ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool,
    ):
        ids = [each["id"] for each in client.list_blocklist() if not (own and each["is_list"])]
        lists = pool.map(lambda entry_id: client.get_hashes(entry_id, kind.value), ids)
        hashes = {each for listed in lists for each in listed}
    typer.echo("".join(f"{each}\n" for each in sorted(hashes)), nl=False)
