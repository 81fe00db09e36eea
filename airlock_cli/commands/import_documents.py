"""`airlock import`: import the files that Markdown documents link to, and write the documents rewritten."""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from airlock_cli.commands.options import DEFAULT_DATA, Data, Token, Url, check_encoding, open_client
from airlock_cli.commands.upload import Visibility
from devkit.errors import CommandError
from devkit.terminal import counted, printable

if TYPE_CHECKING:
    from rich.progress import Progress

    from airlock_cli.importer import Importer, Job
    from airlock_cli.local_files import Disk
    from airlock_client.models import Document, DocumentLink, DocumentOptions, DryRun, Skipped

DOCUMENTS_AT_ONCE = 16
FAILED, UNFINISHED = 1, 5
# A document may lie in a home folder.
MOST_UNSENT_NAMED = 1000

# The API's remedies name its fields, and these name the command's options.
REASONS = {
    "relative_address": "The address is relative. Pass --local, or its folder on the converter as --base.",
    "outside_prefix": "It is outside the converter's folder. If it is a file on this disk, pass --local.",
    "no_converter": "The app has no converter to fetch it from. If it is a file on this disk, pass --local.",
    "other_site": "It is on another site, and stays hot-linked, unjudged. Pass --remote to import it.",
}
DELAYS = {
    "budget": (
        "Your hourly limit or the day's budget for checks is used up. The files are safe, and the app goes "
        "on by itself when the limit starts afresh, within the hour or at midnight UTC."
    ),
    "service_unavailable": "The automatic check is unavailable. The app goes on by itself once it is back.",
}

# An exit code, and the lines to print.
Report = tuple[int, list[str]]


def import_documents(
    documents: Annotated[list[Path], typer.Argument(metavar="DOC.md...", show_default=False)],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the documents.")] = Path(
        "imported"
    ),
    local: Annotated[
        bool, typer.Option("--local", help="Send the files that lie beside a document. Takes folders too.")
    ] = False,
    root: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", exists=True, file_okay=False, help="Let --local also read in this folder."
        ),
    ] = None,
    base: Annotated[
        str | None, typer.Option(metavar="PATH", help="The documents' folder on the converter.")
    ] = None,
    remote: Annotated[bool, typer.Option("--remote", help="Also import images from other sites.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list what would be imported.")] = False,
    space: Annotated[str | None, typer.Option(help="The space to share the files in.")] = None,
    visibility: Annotated[
        Visibility | None, typer.Option(help="Who may see the files.", show_default="public, or space")
    ] = None,
    link_template: Annotated[str | None, typer.Option(help="Such as /attachments/{id}.")] = None,
    keep_failed_links: Annotated[
        bool, typer.Option("--keep-failed-links", help="Leave links that cannot be fetched as they are.")
    ] = False,
    encoding: Annotated[str, typer.Option(help="Of documents that have no byte order mark.")] = "utf-8",
    wait: Annotated[
        int, typer.Option(min=0, metavar="SECONDS", help="How long to wait when no link makes progress.")
    ] = 600,
    url: Url = None,
    token: Token = None,
    data: Data = DEFAULT_DATA,
) -> None:
    """Import the files that documents link to, and write the documents with their new links.

    Run it again to resume, or to retry the links that failed.
    Exits with 1 if a link or a document failed, and with 5 if one is still importing.
    """
    from airlock_cli.importer import Importer
    from airlock_cli.local_files import Disk

    if root and not local:
        raise typer.BadParameter("It has a meaning only with --local.", param_hint="--root")
    check_encoding(encoding)
    fields: DocumentOptions = {
        "remote": remote,
        "link_template": link_template,
        "keep_failed_links": keep_failed_links,
    }
    if base:
        fields["base"] = base
    if space:
        fields |= {"space": space, "visibility": "space"}
    if visibility:
        fields["visibility"] = visibility.value
    disk = Disk(root) if local else None
    targets = _targets(documents, out, disk)
    with open_client(url, token, data, spaces=[space] if space else (), roles=["importer"]) as client:
        try:
            codes, sent = _run(Importer(client, fields, wait, disk), targets, encoding, dry_run)
        except KeyboardInterrupt:
            print("Interrupted. Run the same command to resume.", file=sys.stderr)
            raise
    if disk:
        folders = dict.fromkeys(path if path.is_dir() else path.parent for path in documents)
        unsent = disk.other_files(filter(Path.is_dir, folders), [*targets, *targets.values(), *sent], out)
        _print_lines(_unsent_lines(unsent))
    raise typer.Exit(FAILED if FAILED in codes else max(codes))


def _targets(given: list[Path], out: Path, disk: "Disk | None") -> dict[Path, Path]:
    """The folders below the documents' common one are kept, so two of one name do not collide."""
    documents, folders = [], []
    for path in given:
        is_folder = disk and path.is_dir()
        documents += _documents_in(path, out, disk) if disk and is_folder else [path]
        folders.append((path if is_folder else path.parent).resolve())
    distinct = {document.parent.resolve() / document.name: document for document in documents}
    common = os.path.commonpath(folders)
    return {document: out / path.relative_to(common) for path, document in distinct.items()}


def _documents_in(folder: Path, out: Path, disk: "Disk") -> list[Path]:
    from airlock_cli.importer import HOW_TO_CONVERT

    documents = []
    for document in disk.documents_in(folder, out):
        if disk.may_read(folder, document):
            documents.append(document)
        else:
            warning = f"airlock: {document}: It is a link out of the folder, so it was not read. See --root."
            print(printable(warning), file=sys.stderr)
    if not documents:
        raise CommandError(
            f"{folder} holds no .md or .markdown file. Is it in another format? {HOW_TO_CONVERT}"
        )
    return documents


def _run(
    importer: "Importer", targets: dict[Path, Path], encoding: str, dry_run: bool
) -> tuple[list[int], list[Path]]:
    """Return the documents' exit codes, and the files on this disk that they link to.

    One document's trouble does not stop the others. A refused token or option stops them all.
    """
    from concurrent.futures import ThreadPoolExecutor, as_completed

    from airlock_cli.importer import DocumentError, MarkdownFile

    def handle(source: Path) -> Report:
        job = importer.prepare(MarkdownFile.read(source, encoding))
        linked.extend(each.location for each in job.local_files)
        return _preview(importer, job) if dry_run else _import(importer, job, targets[source], bars)

    codes: list[int] = []
    linked: list[Path] = []
    with _progress_bars() as bars, ThreadPoolExecutor(DOCUMENTS_AT_ONCE) as pool:
        overall = bars.add_task("Documents", total=len(targets), visible=len(targets) > 1)
        try:
            work = {pool.submit(handle, source): source for source in targets}
            for future in as_completed(work):
                try:
                    code, lines = future.result()
                except (DocumentError, OSError) as error:
                    print(printable(f"airlock: {_cause(work[future], error)}"), file=sys.stderr)
                    code, lines = FAILED, []
                _print_lines(lines)
                codes.append(code)
                bars.advance(overall)
        finally:
            importer.stop()
            pool.shutdown(cancel_futures=True)
    return codes, linked


def _print_lines(lines: list[str]) -> None:
    for line in lines:
        print(printable(line).replace("\n", " "), flush=True)


def _unsent_lines(unsent: Iterator[Path]) -> list[str]:
    lines = [f"  unsent   {path}" for path in islice(unsent, MOST_UNSENT_NAMED)]
    if next(unsent, None):
        lines.append("  and more. Put the documents and their files in a folder of their own.")
    return ["No imported link leads to these files, so they were not sent:", *lines] if lines else []


def _progress_bars() -> "Progress":
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        disable=not console.is_terminal,
    )


def _preview(importer: "Importer", job: "Job") -> Report:
    plan = importer.dry_run(job)
    links = plan["links"]
    new = sum(link["action"] == "import" for link in links)
    lines = [f"  {link['action']:6} {link['source']}  {link['reason'] or ''}".rstrip() for link in links]
    return 0, [
        f"{job.file.path}: would import {new} of {counted(len(links), 'link')}",
        *lines,
        *_notices(plan, job),
    ]


def _import(importer: "Importer", job: "Job", target: Path, bars: "Progress") -> Report:
    file = job.file
    bar = bars.add_task(printable(file.path.name), total=None)
    try:
        document = importer.run(
            job,
            lambda done, total: bars.update(bar, completed=done, total=total),
            lambda delay: print(printable(f"airlock: {file.path}: {_why(delay)}"), file=sys.stderr),
        )
    finally:
        bars.remove_task(bar)
    summary, has_failed_link = _summary(document, job), document["counts"]["failed"] > 0
    details = [_trouble(link) for link in document["links"] if link["status"] not in ("approved", "pending")]
    delays = Counter(link["delayed"] for link in document["links"] if link["delayed"])
    details += [f"  delayed  {counted(count, 'link')}  {_why(delay)}" for delay, count in delays.items()]
    details += _notices(document, job)
    if document["status"] != "completed":
        return UNFINISHED, [f"{summary}, still importing. Run the same command again.", *details]
    if has_failed_link and file.is_at(target) and not importer.fields["keep_failed_links"]:
        return FAILED, [f"{summary}, not overwritten: the failed addresses would be lost.", *details]
    file.write_rewritten(document["markdown"], target)
    lacks_a_file = any(
        each["code"] == "relative_address" and each["path"] in job.unsendable for each in document["skipped"]
    )
    return FAILED if has_failed_link or lacks_a_file else 0, [
        f"{summary} -> {target}  key {file.key}",
        *details,
    ]


def _summary(document: "Document", job: "Job") -> str:
    counts = document["counts"]
    tally = ", ".join(f"{count} {status}" for status, count in counts.items() if count and status != "total")
    parts = [f"{job.file.path}: {counted(counts['total'], 'link')}" + (f" ({tally})" if tally else "")]
    if job.local_files:
        parts.append(f"{counted(job.files_sent, 'file')} sent")
    if document["skipped"]:
        parts.append(f"{len(document['skipped'])} skipped")
    return ", ".join(parts)


def _notices(answer: "Document | DryRun", job: "Job") -> list[str]:
    def reason(skipped: "Skipped") -> str:
        return job.unsendable.get(skipped["path"] or "") or REASONS.get(skipped["code"]) or skipped["reason"]

    return [
        *(f"  skipped  line {each['line']}: {each['source']}  {reason(each)}" for each in answer["skipped"]),
        *(f"  warning  line {each['line']}: {each['message']}" for each in answer["warnings"]),
    ]


def _why(delay: str) -> str:
    return DELAYS.get(delay, f"The verdict has been put off: {delay}.")


def _trouble(link: "DocumentLink") -> str:
    cause = f"  {link['error']['message']}" if link["error"] else ""
    return f"  {link['status']:8} {link['source']}{cause}"


def _cause(source: Path, error: Exception) -> str:
    if isinstance(error, OSError):
        return f"{error.filename2 or error.filename or source}: {error.strerror}"
    return f"{source}: {error}"
