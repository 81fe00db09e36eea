"""`airlock migrate` and `airlock export`, against the real app."""

import json
import os
import random
import subprocess
import zipfile
from datetime import UTC, datetime, timedelta

import pytest
from starlette.responses import HTMLResponse, RedirectResponse, Response
from typer.testing import CliRunner

from airlock_cli import cli
from airlock_client import Client
from devkit.serving import BackgroundServer
from tests.support.stack import AIRLOCK, clean_environment
from tests.support.users import User, card, download, http, photo, unique
from tests.support.waiting import wait_for


@pytest.fixture(scope="module")
def app(start_shared_app):
    return start_shared_app(disable=["blob_arrived"], MAX_UPLOAD_BYTES=100_000)


@pytest.fixture(scope="module")
def client(app):
    with Client(app.api_url, app.token("operator", roles=["admin"])) as connected:
        yield connected


@pytest.fixture
def run(app, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, roles=("admin",)):
        address = ["--url", app.api_url, "--token", app.token("operator", roles=roles)]
        return CliRunner().invoke(cli.app, [*arguments, *address])

    return invoke


def read_map(path):
    return {entry["id"]: entry for entry in map(json.loads, path.read_text().splitlines())}


def test_a_bulk_upload_that_is_killed_and_run_again_moves_each_file_once(app, client, run, space, tmp_path):
    owners, first_day = [unique("ada"), unique("bob")], datetime(2015, 1, 1, tzinfo=UTC)
    days = random.Random(1).sample(range(3000), 24)
    rows = [(f"{day}.txt", owners[day % 2], first_day + timedelta(days=day)) for day in days]
    for name, _, _ in rows:
        (tmp_path / name).write_text(f"The note {name}")
    lines = [f"{name};{owner};{date:%d.%m.%Y}\r\n" for name, owner, date in rows]
    (tmp_path / "old.csv").write_text("Path;Owner;Created at\r\n" + "".join(lines), encoding="utf-8-sig")
    arguments = ["migrate", "old.csv", "--space", space]

    def listed(**whose):
        uploads = client.list_uploads(**whose)
        return [(each["name"], each["owner"], datetime.fromisoformat(each["created_at"])) for each in uploads]

    address = {"AIRLOCK_URL": app.api_url, "AIRLOCK_TOKEN": app.token("operator", roles=["admin"])}
    with subprocess.Popen([*AIRLOCK, *arguments], env=clean_environment() | address) as first:
        wait_for(lambda: len(listed(space=space)) >= 8, "a third of the files", 90, interval=0.2)
        # From here it cannot finish, however slow this test is.
        app.emulator.hold()
        rival = run(*arguments)
        first.kill()
    assert "Another migration" in str(rival.exception)
    assert len(listed(space=space)) < len(rows)
    app.emulator.release()

    second = run(*arguments)
    assert (second.exit_code, "had been moved before" in second.stdout) == (0, True), second.output
    newest_first = sorted(rows, key=lambda row: row[2], reverse=True)
    assert listed(space=space) == newest_first
    for owner in owners:
        assert listed(owner=owner) == [row for row in newest_first if row[1] == owner]
    links = read_map(tmp_path / "old.map.jsonl")
    assert {name: entry["url"] for name, entry in links.items()} == {
        each["name"]: each["preview_url"] for each in client.list_uploads(space=space)
    }

    # Nor does it need its journal, and what an owner has deleted since stays deleted.
    client.delete_upload(deleted := links.pop(rows[0][0])["upload_id"])
    assert run(*arguments, "--map", "again.jsonl").exit_code == 0
    again = read_map(tmp_path / "again.jsonl")
    assert again.pop(rows[0][0]).items() >= {"upload_id": deleted, "status": "deleted"}.items()
    assert again == links


def test_bad_rows_are_listed_and_the_rest_are_moved_from_disk_and_from_urls(client, run, tmp_path):
    owner, answers = unique("ada"), {"/moved.jpg": RedirectResponse("/a.jpg"), "/a.jpg": Response(photo(5))}
    answers |= {"/login.jpg": HTMLResponse("<p>Sign in"), "/big.jpg": Response(b"x" * 100_001)}

    async def old_site(scope, receive, send):
        if scope["type"] == "http":
            await answers.get(scope["path"], Response(status_code=404))(scope, receive, send)

    (tmp_path / "f3a9").write_bytes(card("hate", 6))
    (tmp_path / "empty").touch()
    with BackgroundServer(old_site) as site:
        rows = [
            {"id": 1, "url": f"{site.url}/moved.jpg", "visibility": "public"},
            {"id": 2, "path": "f3a9", "name": "card.png"},
            {"id": 2, "path": "f3a9", "name": "card.png"},
            {"id": 2, "path": "empty"},
            {"id": 3, "path": "later.txt"},
            {"id": 4, "url": f"{site.url}/gone.jpg?key=secret"},
            {"id": 5, "url": f"{site.url}/login.jpg"},
            {"id": 6, "url": f"{site.url}/big.jpg"},
            {"id": 7, "path": "empty"},
        ]
        (tmp_path / "old.jsonl").write_text("\n".join(map(json.dumps, rows)))
        arguments = ["migrate", "old.jsonl", "--owner", owner]
        rehearsal = run(*arguments, "--dry-run")
        assert (rehearsal.exit_code, "Would move 5 files" in rehearsal.stdout) == (1, True)
        assert run(*arguments, roles=["service"]).exception.code == "forbidden"
        assert not list(client.list_uploads(owner=owner)) and not list(tmp_path.glob("*map*"))

        result = run(*arguments)
        *listed, total = result.stderr.splitlines()
        causes = ["an id of its own", "no file", "404", "web page", "limit of 100,000", "no bytes"]
        assert all(cause in line for cause, line in zip(causes, sorted(listed), strict=True)), listed
        assert (result.exit_code, "6 bad rows" in total, "secret" in result.output) == (1, True, False)
        assert "line 2: f3a9: rejected (hate" in result.stdout

        (tmp_path / "later.txt").write_text("Found at last")
        assert "Moved 1 file, and skipped 3" in run(*arguments).stdout
    links = read_map(tmp_path / "old.map.jsonl")
    statuses = {old_id: entry["status"] for old_id, entry in links.items()}
    assert statuses == {"1": "approved", "2": "rejected", "3": "approved"}
    assert http.get(links["1"]["url"], follow_redirects=True).content[-100:] == photo(5)[-100:]
    assert {each["name"] for each in client.list_uploads(owner=owner)} == {
        "moved.jpg",
        "card.png",
        "later.txt",
    }


def test_a_trusted_folder_keeps_its_dates_and_costs_no_paid_call(app, client, run, tmp_path):
    owner, paid = unique("ada"), app.emulator.counts().paid
    (tmp_path / "uploads/2016").mkdir(parents=True)
    (tmp_path / "uploads/.DS_Store").write_bytes(b"x")
    (file := tmp_path / "uploads/2016/card.png").write_bytes(card("violence", 6, side=130))
    os.utime(file, (0, 1_460_000_000))
    assert run("migrate", "uploads").exit_code == run("migrate", ".", "--owner", owner).exit_code == 2
    assert run("migrate", "uploads", "--owner", owner, "--trusted").exit_code == 0
    [upload] = client.list_uploads(owner=owner)
    assert (upload["created_at"], upload["moderation"]["reason"]) == ("2016-04-07T03:33:20Z", "trusted")
    assert (list(read_map(tmp_path / "uploads.map.jsonl")), app.emulator.counts().paid) == (
        ["2016/card.png"],
        paid,
    )

    # A journal from another app, or from before an erasure, does not make it skip the file.
    client.erase(owner=owner, wait=60)
    assert "Moved 1 file." in run("migrate", "uploads", "--owner", owner, "--trusted").stdout


def test_an_export_has_the_approved_files_and_an_index_of_every_upload(app, run, tmp_path):
    user = User(app)
    drawing = (
        b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><rect width="9" height="9"/></svg>'
    )
    approved = [user.upload(text, 'Wer? "图"' + "图" * 200 + ".txt") for text in (b"First", b"Second")]
    approved.append(user.upload(drawing, "logo.svg"))
    held, rejected = user.upload(card("sexual", 4), "held.png"), user.upload(card("sexual", 6), "bad.png")
    unfinished, deleted = user.create(5), user.create(5)
    user.delete(f"/uploads/{deleted['id']}")
    User(app).upload(b"Somebody else's", "other.txt")

    result = run("export", "--owner", user.sub, roles=["moderator"])
    assert result.exit_code == 0, result.output
    with zipfile.ZipFile(tmp_path / f"{user.sub}.zip") as archive:
        archive.extractall(tmp_path / "unpacked")
        assert len(archive.namelist()) == 4
    text = (tmp_path / "unpacked/index.json").read_text()
    index = {entry["id"]: entry for entry in json.loads(text)}
    for upload in approved:
        member = index.pop(upload["id"])["file"]
        assert (tmp_path / "unpacked" / member).read_bytes() == download(upload["file"]["url"])
        assert not set('?"') & set(member)
    assert member.endswith(".png")
    assert index[rejected["id"]]["moderation"]["reason"] == "sexual"
    assert {key: (entry["status"], entry["file"]) for key, entry in index.items()} == {
        held["id"]: ("review", None),
        rejected["id"]: ("rejected", None),
        unfinished["id"]: ("pending", None),
        deleted["id"]: ("deleted", None),
    }
    assert "sig=" not in text and '"review":' not in text

    assert run("export", "--owner", user.sub, "--out", "b.zip", roles=[]).exception.code == "forbidden"
    assert "no uploads" in str(run("export", "--owner", "nobody").exception)
    assert {path.name for path in tmp_path.iterdir()} == {f"{user.sub}.zip", "unpacked"}
