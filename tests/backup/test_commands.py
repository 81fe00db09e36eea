"""The commands on stored accounts, with no app: repeats, interruptions, damage and mistakes."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest
from filelock import FileLock

from airlock_cli.backup.account import Account
from devkit.errors import CommandError
from shared import timing
from shared.errors import Unavailable
from shared.migration import moving
from shared.migration.rows import record_in
from shared.records import keys
from shared.resources import Container, Table
from shared.uploads.record import Upload
from shared.uploads.states import Place, Visibility
from tests.records import samples
from tests.support import CHECKOUT
from tests.support.backstage import Backstage


def load(name, account):
    samples.load(CHECKOUT / f"tests/records/{name}.json", account)


@pytest.fixture(scope="module")
def storage(new_account):
    """Shared by these tests, so none may change it."""
    load("format-2", account := new_account())
    return account


def contents(account):
    """Return the rows and the blobs, less what a restore works out afresh."""
    backstage = Backstage(account)
    rows = {
        key: dict(row) if "json" in row or "indexes" in row else row.get("used", row.get("number"))
        for key, row in backstage.rows().items()
        if ".clearing." not in key
    }
    blobs = {
        (container, name): backstage.blob(container, name).download_blob().readall()
        for container in set(Container) - {Container.INCOMING}
        for name in backstage.blobs(container)
        # A document's earlier text is about to be removed.
        if container != Container.DOCUMENTS or f'"revision":"{name.rpartition("/")[2]}"' in str(rows)
    }
    return rows, blobs


def files_in(folder):
    return sorted(path for path in (folder / "contents").rglob("*") if path.is_file())


def fail_after(monkeypatch, method, calls):
    real, left = getattr(Account, method), iter(range(calls))

    def failing(*arguments):
        if next(left, None) is None:
            raise Unavailable("Storage", "the test has cut it off")
        return real(*arguments)

    monkeypatch.setattr(Account, method, failing)


def test_an_account_of_the_first_release_comes_back_in_its_own_format(run, new_account):
    load("format-1", old := new_account())
    Backstage(old)._blobs.delete_container(Container.VIEWS)
    run("backup", account=old)
    Backstage(old)._blobs.create_container(Container.VIEWS)
    run("restore", "--everything", account=(restored := new_account()))
    assert contents(restored) == contents(old)


def test_an_interrupted_backup_and_restore_go_on_and_a_repeat_copies_nothing(
    run, storage, new_account, monkeypatch
):
    empty = new_account()
    with monkeypatch.context() as outage, pytest.raises(CommandError, match="Run the same command again"):
        fail_after(outage, "download", 3)
        run("backup")
    with pytest.raises(CommandError, match="no finished backup"):
        run("restore", "--everything", account=empty)
    assert f"copied {len(contents(storage)[1]) - 3} blobs" in run("backup")
    assert "copied 0 blobs" in run("backup")

    with monkeypatch.context() as outage, pytest.raises(CommandError, match="Run the same command again"):
        fail_after(outage, "commit", 20)
        run("restore", "--everything", account=empty)
    with pytest.raises(CommandError, match="restore into this account is unfinished"):
        run("backup", account=empty)
    run("restore", "--everything", account=empty)
    assert contents(empty) == contents(storage)


def test_a_backup_keeps_what_storage_has_lost_and_drops_what_was_erased(run, folder, new_account):
    load("format-2", account := new_account())
    backstage = Backstage(account)
    run("backup", account=account)
    (variant,) = (name for name in backstage.blobs("served") if "variant" in name)
    kept = backstage.blob("served", variant).download_blob().readall()
    backstage.blob("served", variant).delete_blob()

    run("backup", account=account)
    (file,) = (path for path in files_in(folder) if path.read_bytes() == kept)
    file.write_bytes(bytes(len(kept)))
    with pytest.raises(CommandError, match=f"damaged file for 1 blob:\n  served/{variant}"):
        run("restore", "--everything", account=new_account())
    file.unlink()
    with pytest.raises(CommandError, match=f"neither it nor the account has 1 blob:\n  served/{variant}"):
        run("backup", account=account)

    assert b"It is a painting" in (folder / "catalog.sqlite").read_bytes()
    empty = new_account()
    for command in ("backup", "removals"):
        with pytest.raises(CommandError, match="damaged, or the wrong one"):
            run(command, account=empty)
    assert files_in(folder)
    run("backup", "--allow-loss", account=empty)
    assert files_in(folder) == []
    assert b"It is a painting" not in (folder / "catalog.sqlite").read_bytes()


def test_each_mistake_is_named(run, folder, storage, tmp_path, monkeypatch):
    def refusal(*arguments, **options):
        with pytest.raises(CommandError) as caught:
            run(*arguments, **options)
        return str(caught.value)

    (folder / "contents").mkdir(parents=True)
    assert "Choose an empty folder" in refusal("backup")
    (folder / "contents").rmdir()
    run("backup")
    (workbook := tmp_path / "removed.xlsx").write_bytes(b"PK\3\4" + bytes(range(32)) * 9)

    assert "would bring back" in refusal("restore")
    assert "either" in refusal("restore", "--everything", "--without", workbook)
    assert "is not text" in refusal("restore", "--without", workbook)
    assert "No such file" in refusal("restore", "--without", tmp_path / "absent.txt")
    assert "holds data already" in refusal("restore", "--everything")
    assert "a connection string" in refusal("backup", account="My Account")
    monkeypatch.setattr(timing, "SHORT_OUTAGE_SECONDS", 0)
    assert "must be reachable" in refusal("backup", account=storage.replace("AccountKey=", "AccountKey=AAAA"))
    with FileLock(folder / "lock"):
        assert "Another backup" in refusal("backup")
    with closing(sqlite3.connect(folder / "catalog.sqlite")) as catalog:
        catalog.execute("PRAGMA user_version = 99")
    assert "newer release" in refusal("backup")
    (folder / "catalog.sqlite").write_text("Something else entirely")
    assert "cannot be used" in refusal("restore", "--everything")


@pytest.mark.parametrize("sample", ["format-1", "format-2"])
def test_an_older_row_is_narrowed_in_its_own_format(sample, new_account):
    load(sample, account := new_account())
    storage = Account.open(account)
    rows = [row for row in storage.rows(Table.RECORDS) if row.key.startswith("upload.")]
    row, upload = next((row, each) for row in rows if (each := record_in(row, Upload)).shown_in_space)

    moved = replace(row, values=moving.narrowed(row, Place(None, Visibility.PRIVATE)))

    assert moved.values["format"] == row.values["format"]
    assert keys.digest(upload.space) in row.values["indexes"]
    assert keys.digest(upload.space) not in moved.values["indexes"]
    after = record_in(moved, Upload)
    assert (after.place, after.served, after.name) == ((None, "private"), upload.served, upload.name)
