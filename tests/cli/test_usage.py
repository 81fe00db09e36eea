"""`airlock usage`, and the commands that send files when the day's budget is used up."""

import csv
import io
import re
from decimal import Decimal
from pathlib import Path

import pytest
from typer.testing import CliRunner

from airlock_cli import cli
from airlock_cli.bulk_upload.estimate import Estimate
from airlock_cli.bulk_upload.rows import Row
from airlock_cli.spreadsheets import as_spreadsheet
from tests.support.users import User, body, card
from tests.support.waiting import wait_for

A_DOLLAR_EACH = "image=1,text=1,speech=1"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def invoke(app, *arguments):
        address = ["--url", app.api_url, "--token", app.token("operator", roles=["admin"])] if app else []
        return CliRunner().invoke(cli.app, [*arguments, *address])

    return invoke


def cells(content):
    assert content.startswith(b"\xef\xbb\xbf")
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def test_the_table_and_the_csv_say_what_was_removed_and_why(start_app, run):
    app = start_app(disable=["blob_arrived"], PRICES=A_DOLLAR_EACH)
    writer, trickster = User(app, "王小明", spaces=["[bold]"]), User(app, "=1+1")
    writer.upload(b"A longer note", space="[bold]")
    trickster.upload(b"A note")
    writer.upload(card("hate", 6))
    User(app, roles=["moderator"]).decide(writer.upload(b"A song"), "reject", reason="copyright")
    app.sweep()

    table = run(app, "usage").stdout
    assert re.search(r"^Total +4 .* 3 +0 +2 +0 +\$4\.0000$", table, re.MULTILINE), table
    assert re.search(r"^copyright +1$", table, re.MULTILINE)
    assert run(app, "usage", "--out", "days.csv").stdout == ""
    header, *days = cells(Path("days.csv").read_bytes())
    totals = {name: sum(Decimal(day[at]) for day in days) for at, name in enumerate(header) if at}
    expected = {"rejected": 2, "rejected_hate": 1, "rejected_copyright": 1, "rejected_spam": 0, "cost_usd": 4}
    assert len(days) == 30 and totals.items() >= (expected | {"decided_by_people": 1}).items()
    period = run(app, "usage", "--csv", "--from", "2020-02-28", "--to", "2020-03-01").stdout_bytes
    assert [day[0] for day in cells(period)] == ["date", "2020-02-28", "2020-02-29", "2020-03-01"]

    owners = cells(run(app, "usage", "--top", "owner", "--csv").stdout_bytes)
    assert owners == [["owner", "bytes", "files"], ["王小明", "13", "1"], ["'=1+1", "6", "1"]]
    assert re.search(r"^\[bold\] +13 bytes +1$", run(app, "usage", "--top", "space").stdout, re.MULTILINE)
    assert run(app, "usage", "--top", "owner", "--from", "2020-01-01").exit_code == 2
    assert "on or before" in str(run(app, "usage", "--from", "2021-01-01", "--to", "2020-01-01").exception)


def test_users_text_stays_text_in_a_spreadsheet():
    risky = [
        "=A1",
        "+1",
        "-1",
        "@x",
        "\t=1",
        " =1",
        "\r=1",
        "\uff1d1",
        "007",
        "1e9",
        "TRUE",
        "mar1",
        "'a",
        "#N/A",
    ]
    plain = ["ada", "王小明", "a;=1", 'a",=1', "a\n=1", "marian"]

    written = cells(as_spreadsheet([each, -1] for each in risky + plain))

    assert written == [[each, "-1"] for each in [*(f"'{each}" for each in risky), *plain]]


def test_a_migration_is_told_its_cost_and_stops_with_the_reason_when_the_budget_is_used_up(start_app, run):
    settings = {"disable": ["blob_arrived"], "PRICES": A_DOLLAR_EACH}
    app = start_app(DAILY_BUDGET=2, **settings)
    Path("old").mkdir()
    for number in range(5):
        Path(f"old/{number}.txt").write_text(f"Note {number}")
    Path("late.txt").write_text("A late note")
    migrate = "migrate", "old", "--owner", "ada", "--parallel", "1"

    rehearsal = run(app, *migrate, "--dry-run").stdout
    assert "would cost about $5.00" in rehearsal and "they take 3 days" in rehearsal
    assert "no paid check" in run(app, *migrate, "--dry-run", "--trusted").stdout
    offline = run(None, *migrate, "--dry-run")
    assert (
        offline.exit_code == 0 and "default PRICES" in offline.stdout and "fit into today" in offline.stdout
    )

    # Neither waits, or this test would take the hour.
    stopped = run(app, *migrate, "--wait", "3600")
    assert stopped.exit_code == 5 and "Waiting for it: 1 file. Not sent yet: 2 rows" in stopped.stderr
    waiting = run(app, "upload", "late.txt", "--wait", "3600")
    assert waiting.exit_code == 5 and "waits for a limit on paid checks" in waiting.stdout

    app = start_app(DAILY_BUDGET=20, **settings)
    app.sweep()
    wait_for(lambda: "5 approved" in run(app, *migrate).stdout, "the files that waited")
    assert len(body(User(app, "ada").get("/uploads"))["items"]) == 5


@pytest.mark.parametrize(
    ("name", "size", "least", "most"),
    [
        ("IMG_1.HEIC", 2_000_000, "0.00075", "0.001125"),
        ("notes.txt", 30_000, "0.00375", "0.01125"),
        ("voice.mp3", 240_000, "0.0002", "0.012375"),
        ("clip.mp4", 60_000_000, "0.00175", "0.136375"),
        ("https://old.example/thesis.pdf?v=1.jpg", None, "0.000375", "0.37575"),
    ],
)
def test_each_kind_of_file_is_estimated_as_the_manual_says(name, size, least, most):
    estimate = Estimate.by_default()

    estimate.add(Row("line 1", name, name, None, "ada", None, "private", None), size)

    assert (estimate.least, estimate.most) == (Decimal(least), Decimal(most))
