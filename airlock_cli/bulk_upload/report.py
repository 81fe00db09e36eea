"""Runs a bulk upload, or a dry run of one, and tells the user how it goes."""

import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from rich import progress
from rich.console import Console

from airlock_cli.bulk_upload.estimate import Estimate
from airlock_cli.bulk_upload.journal import Journal
from airlock_cli.bulk_upload.mover import Mover, claim
from airlock_cli.bulk_upload.rows import BadRow, Row, RowError
from airlock_cli.bulk_upload.sources import locate
from airlock_client import Client
from devkit.terminal import counted, printable, redacted

T = TypeVar("T")
FAILED, UNFINISHED = 1, 5
# Where there is no terminal for a bar, as in a log.
PROGRESS_LINE_SECONDS = 10


def dry_run(rows: Iterable[Row | BadRow], estimate: Estimate | None) -> int:
    """Print each row as it was understood and what the checks would cost, and return the exit code."""
    tally: Counter[str] = Counter()
    with closing(Journal(None)) as journal:
        for row in filter(None, (claim(journal, each) for each in rows)):
            try:
                if isinstance(row, BadRow):
                    raise RowError(row.cause)
                size = locate(row.source).stat().st_size if isinstance(row.source, Path) else None
            except RowError as error:
                _list(BadRow(row.place, str(error)))
                tally["bad"] += 1
                continue
            tally.update(good=1, bytes=size or 0)
            if estimate:
                estimate.add(row, size)
            date = f"{row.created_at:%Y-%m-%d %H:%M:%S} UTC" if row.created_at else "no date"
            space = f" in {row.space}" if row.space else ""
            print(_one_line(f"{row.id.partition('?')[0]}: {row.owner}{space}, {row.visibility}, {date}"))
    print(f"Would move {counted(tally['good'], 'file')}, with {tally['bytes']:,} bytes on this disk.")
    print(*estimate.describe() if estimate else ["With --trusted they need no paid check."], sep="\n")
    return _close_list(tally["bad"])


def migrate(
    client: Client,
    rows: Iterable[Row | BadRow],
    total: int,
    map_path: Path,
    *,
    trusted: bool,
    parallel: int,
    wait: int,
) -> int:
    """Move the rows, write the map, and return the exit code."""
    # Only an admin may read this, so a wrong token stops here, before the journal is compared with the app.
    client.stats()
    tally: Counter[str] = Counter()
    with closing(Journal(map_path.with_name(f"{map_path.name}.journal"))) as journal:
        mover = Mover(client, journal, trusted=trusted, parallel=parallel)
        try:
            mover.refresh()
            with closing(mover.move(rows)) as results, _progress_bar() as bar:
                for result in _with_progress(results, total, bar):
                    tally["bad" if isinstance(result, BadRow) else "new" if result else "before"] += 1
                    if isinstance(result, BadRow):
                        _list(result)
            mover.wait_for_verdicts(wait)
        finally:
            journal.write_map(map_path)
        for status in ("review", "rejected", "failed"):
            for batch in journal.batches(status):
                for file in batch:
                    print(_one_line(f"{file['place']}: {status} ({file['cause']})  id {file['upload_id']}"))
        counts, over_limit = journal.counts(), mover.over_limit()
    before = f", and skipped {tally['before']:,} that had been moved before" if tally["before"] else ""
    statuses = ", ".join(f"{number:,} {status}" for status, number in counts.items())
    print(f"Moved {counted(tally['new'], 'file')}{before}.")
    print(printable(f"The map is in {map_path}: {statuses or 'it is empty'}."))
    unsent = total - tally.total()
    if over_limit or unsent:
        print(
            f"The day's budget is used up. Waiting for it: {counted(over_limit, 'file')}. Not sent yet: "
            f"{counted(unsent, 'row')}. Members' files wait too. Raise DAILY_BUDGET, or wait until midnight "
            "UTC, and run the same command again.",
            file=sys.stderr,
        )
    if _close_list(tally["bad"]) or "failed" in counts:
        return FAILED
    return UNFINISHED if unsent or "processing" in counts else 0


def _progress_bar() -> progress.Progress:
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn())
    return progress.Progress(
        "Moving", *columns, console=console, transient=True, disable=not console.is_terminal
    )


def _with_progress(results: Iterable[T], total: int, bar: progress.Progress) -> Iterator[T]:
    task, said_at = bar.add_task("", total=total), time.monotonic()
    for done, result in enumerate(results, 1):
        yield result
        bar.advance(task)
        if bar.disable and time.monotonic() - said_at > PROGRESS_LINE_SECONDS:
            print(f"{done:,} of {total:,} rows are done.", file=sys.stderr)
            said_at = time.monotonic()


def _list(row: BadRow) -> None:
    print(_one_line(f"airlock: {row.place}: {row.cause}"), file=sys.stderr)


def _close_list(bad_rows: int) -> int:
    if bad_rows:
        print(f"Left out {counted(bad_rows, 'bad row')}, listed above. Mend and run again.", file=sys.stderr)
    return FAILED if bad_rows else 0


def _one_line(text: str) -> str:
    return printable(redacted(text)).replace("\n", " ")
